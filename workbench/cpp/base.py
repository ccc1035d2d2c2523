"""The headers with which every kernel, or every host, begins. They are parsed once, and then loaded precompiled.

In a preprocessed text one line stands for them, so that all which reads or edits that text has little to read.
"""

import hashlib
import re
from collections.abc import Iterable

FILE = "base.h"
_EXPANDED = re.compile(r'^# 1 "/workbench/base\.h" 1$', re.MULTILINE)
_END = re.compile(r'\n# \d+ "<(?:command-line|built-in)>" 2\n')
_LINE = re.compile(r"#pragma wb_base (\w+)\n")
_SPECIAL_FUNCTION = re.compile(
    r"\b(?:(?:assoc|comp|cyl|sph)_\w+|ellint_\d|beta|expint|hermite|laguerre|legendre|riemann_zeta)[fl]?\s*\("
)
# What a host may name of the standard library without bringing in the rest of it.
_FEW_NAMES = r"(?:min|max|vector|string|size_t|u?int\d+_t|numeric_limits|ceil|floor|sqrt|abs|printf|memcpy)\b"
_MORE_OF_STD = re.compile(rf"\bstd\b(?!\s*::\s*{_FEW_NAMES})|\b(?:min|max)\s*\(\s*\{{")

_texts: dict[str, str] = {}  # by checksum


def including(header: str, files: Iterable[str]) -> str:
    """The text of a base. The costly parts of the standard library are in it only if the files may use them."""
    code = "\n".join(files)
    # The lines keep their places, or else the same headers would give several bases.
    maths = "" if _SPECIAL_FUNCTION.search(code) else '#include "wb_plain_maths.h"'
    library = "" if _MORE_OF_STD.search(code) else "#define WB_LITTLE_OF_STD"
    return f'{maths}\n{library}\n#include "{header}"'


def folded(text: str) -> str:
    """A preprocessed text, with one line in place of its base."""
    start = _EXPANDED.search(text)
    end = _END.search(text, start.end()) if start else None
    if start is None or end is None:
        return text
    expanded = text[start.start() : end.end()]
    checksum = hashlib.sha256(expanded.encode("utf-8", "surrogateescape")).hexdigest()[:32]
    _texts[checksum] = expanded
    return f"{text[: start.start()]}#pragma wb_base {checksum}\n{text[end.end() :]}"


def of(text: str) -> str:
    """The base that was folded out of a text."""
    line = _LINE.search(text)
    return _texts[line[1]] if line else ""


def replaced(text: str, lines: str) -> str:
    """A folded text, with these lines where its base was."""
    return _LINE.sub(lambda _: lines, text, count=1)
