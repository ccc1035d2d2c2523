"""The headers with which every kernel, or every host, begins. They are parsed once, and then loaded precompiled.

In a preprocessed text one line stands for them, so that all which reads or edits that text has little to read.
"""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass

FILE = "base.h"
_EXPANDED = re.compile(r'^# 1 "/workbench/base\.h" 1$', re.MULTILINE)
_END = re.compile(r'\n# \d+ "<(?:command-line|built-in)>" 2\n')
_LOADED = re.compile(r'#pragma GCC pch_preprocess "/workbench/base\.h\.gch"\n# \d+ "<command-line>"\n')
_COMMAND_LINE = re.compile(r'\n# \d+ "<command-line>"')
_LEARNERS_FILE = re.compile(r'\n# \d+ "[^/<]')
_LINE = re.compile(r"#pragma wb_base (\w+)\n")
_SPECIAL_FUNCTION = re.compile(
    r"\b(?:(?:assoc|comp|cyl|sph)_\w+|ellint_\d|beta|expint|hermite|laguerre|legendre|riemann_zeta)[fl]?\s*\("
)
# What a host may name of the standard library without bringing in the rest of it.
_FEW_NAMES = r"(?:min|max|vector|string|size_t|u?int\d+_t|numeric_limits|ceil|floor|sqrt|abs|printf|memcpy)\b"
_MORE_OF_STD = re.compile(rf"\bstd\b(?!\s*::\s*{_FEW_NAMES})|\b(?:min|max)\s*\(\s*\{{")


@dataclass(frozen=True)
class Base:
    source: str
    expanded: str
    checksum: str  # of both


_by_checksum: dict[str, Base] = {}


def opening_files(header: str, prelude: str, files: Iterable[str]) -> dict[str, str]:
    """The base and the prelude. The costly parts of the standard library come only if the files may use them."""
    code = "\n".join([prelude, *files])
    maths = "" if _SPECIAL_FUNCTION.search(code) else '#include "wb_plain_maths.h"\n'
    library = "" if _MORE_OF_STD.search(code) else "#define WB_LITTLE_OF_STD\n"
    if header == "wb_host.h":
        return {FILE: f'{maths}{library}#include "{header}"\n', "prelude.h": prelude}
    return {FILE: f'{maths}#include "{header}"\n', "prelude.h": library + prelude}


def folded(text: str, source: str, known: Base | None) -> str:
    """A preprocessed text, with one line in place of its base. It is the same if the known base was loaded."""
    if known and (loaded := _LOADED.search(text)):
        return _with_line(text, loaded.start(), loaded.end(), known)
    start = _EXPANDED.search(text)
    end = _END.search(text, start.end()) if start else None
    if start is None or end is None:
        return text
    expanded = text[start.start() : end.end()]
    if _LEARNERS_FILE.search(expanded):  # it has the name of a system header, and has taken its place
        return text
    checksum = hashlib.sha256((source + expanded).encode("utf-8", "surrogateescape")).hexdigest()[:32]
    _by_checksum[checksum] = Base(source, expanded, checksum)
    return _with_line(text, start.start(), end.end(), _by_checksum[checksum])


def _with_line(text: str, start: int, end: int, base: Base) -> str:
    rest = _COMMAND_LINE.sub('\n# 0 "<command-line>"', text[end:])  # g++ numbers these in two ways
    return f"{text[:start]}#pragma wb_base {base.checksum}\n{rest}"


def of(text: str) -> Base | None:
    """The base that was folded out of a text."""
    line = _LINE.search(text)
    return _by_checksum[line[1]] if line else None


def expansion(text: str) -> str:
    base = of(text)
    return base.expanded if base else ""


def replaced(text: str, lines: str) -> str:
    """A folded text, with these lines where its base was."""
    return _LINE.sub(lambda _: lines, text, count=1)
