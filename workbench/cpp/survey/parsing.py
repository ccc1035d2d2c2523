"""From a text that g++ has preprocessed to libclang's tree.

The text's base is parsed once, and then loaded. No survey enters its functions, so their bodies are left out.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from clang.cindex import (
    Diagnostic,
    Index,
    TranslationUnit,
    TranslationUnitLoadError,
    TranslationUnitSaveError,
)

MARKER = re.compile(rb'^# (\d+) "(.*)"((?: \d)*)$', re.MULTILINE)
NAME = "unit.cpp"
BASE_NAME = "/workbench/base.h"
_FLAGS = (
    "-std=gnu++17",
    "-nostdinc",
    "-w",
    "-Wno-c++11-narrowing",
    "-ferror-limit=0",
    "-fno-spell-checking",
    "-fdelayed-template-parsing",  # a template that nobody uses costs nothing
    '-Dwb_aicore=__attribute__((annotate("aicore")))',
)


def parse(text: bytes, scratch: Path, folders: list[str]) -> TranslationUnit:
    base = (scratch / "base").read_bytes()
    flags = [*_FLAGS, *(f"-isystem{folder}" for folder in folders)]
    if b"/wb_plain_maths.h" in base + text:
        flags.append("-D_GLIBCXX_BITS_SPECFUN_H")
    files = [(NAME, _portable(text, *folders)), (BASE_NAME, _portable(base, *folders))]
    index = Index.create()

    def with_precompiled(header: Path) -> TranslationUnit | None:
        with suppress(TranslationUnitLoadError):
            tree = index.parse(NAME, [*flags, "-include-pch", str(header)], files)
            if not any(each.severity == Diagnostic.Fatal for each in tree.diagnostics):
                return tree
        return None

    kept, new = scratch / "kept.pch", scratch / "new.pch"
    if kept.exists() and (tree := with_precompiled(kept)):
        return tree
    with suppress(TranslationUnitLoadError, TranslationUnitSaveError):
        index.parse(
            BASE_NAME,
            [*flags, "-xc++-header", "-fpch-instantiate-templates"],
            files[1:],
            TranslationUnit.PARSE_INCOMPLETE | TranslationUnit.PARSE_SKIP_FUNCTION_BODIES,
        ).save(new)
        if tree := with_precompiled(new):
            return tree
    return index.parse(NAME, [*flags, "-include", BASE_NAME], files)


def _system_header(path: str, folders: Sequence[str]) -> str | None:
    path, homes = os.path.normpath(path), sorted(map(os.path.normpath, folders), key=len, reverse=True)
    return next((path[len(home) + 1 :] for home in homes if path.startswith(f"{home}/")), None)


@lru_cache(maxsize=4)  # the base comes again and again
def _portable(preprocessed: bytes, *folders: str) -> bytes:
    """Each system header is an #include again, since g++ expands them into what only g++ can read."""
    text = bytearray(preprocessed)
    start, depth, header = 0, 0, None
    for marker in MARKER.finditer(preprocessed):
        text[marker.start() : marker.end()] = b" " * len(marker[0])
        enters, leaves = b"1" in marker[3], b"2" in marker[3]
        if header:
            depth += enters - leaves
            if not depth:
                text[start : marker.end()] = f"#include <{header}>".encode().ljust(marker.end() - start)
                header = None
        elif enters:
            start, depth, header = marker.start(), 1, _system_header(os.fsdecode(marker[2]), folders)
    return bytes(text)
