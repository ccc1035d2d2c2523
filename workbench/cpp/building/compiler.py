"""The compiler's command, and what it can do."""

import hashlib
import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

INCLUDE = Path(__file__).parent.with_name("include")
TIMEOUT = 120  # seconds for one call of the compiler
_FLAGS = ("-std=gnu++17", "-Wno-narrowing", "-fpermissive", "-fno-strict-aliasing", "-fwrapv")
# Taken where the compiler has them. They keep sloppy code behaving the same on every run and machine.
_IF_KNOWN = (
    "-ftrivial-auto-var-init=zero",
    "-fno-unreachable-traps",
    "-fno-strict-return",
    "-ffp-contract=off",
    "-fconcepts",  # for rewrite.repaired
)
GOLD = "-fuse-ld=gold"


def named() -> list[str]:
    return shlex.split(os.environ.get("CXX", ""))


def find() -> list[str]:
    """The command in CXX, or else g++ or clang++ from PATH. Empty if there is none."""
    for words in [named()] if named() else [["g++"], ["clang++"]]:
        if os.name == "posix" and (path := shutil.which(words[0])):
            return [path, *words[1:]]
    return []


def execute(words: Sequence[str], folder: str | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        words,
        stdin=subprocess.DEVNULL,
        cwd=folder,
        env=os.environ | {"LC_ALL": "C"},
        timeout=TIMEOUT,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
    )


@cache
def _with_flags(*cxx: str) -> list[str]:
    def is_known(flag: str) -> bool:
        return not execute([*cxx, "-Werror", flag, "-E", "-xc++", "-"]).returncode

    with ThreadPoolExecutor() as pool:
        known = dict(zip(_IF_KNOWN, pool.map(is_known, _IF_KNOWN), strict=True))
    return [*cxx, *_FLAGS, *filter(known.get, _IF_KNOWN)]


def command() -> list[str]:
    """With the flags that every call has."""
    return _with_flags(*find())


@cache
def _self_description(*cxx: str) -> str:
    """What the compiler says of its version and its include folders."""
    return execute([*cxx, "-E", "-v", "-xc++", "-"]).stderr


def is_gcc() -> bool:
    return "\ngcc version" in _self_description(*find())


def include_folders() -> list[str]:
    listed = _self_description(*find()).partition("#include <...>")[2].partition("End of search list")[0]
    return [line[1:] for line in listed.splitlines() if line.startswith(" /")]


@cache
def _has_gold(*cxx: str) -> bool:
    if any(word.startswith("-fuse-ld") for word in cxx):
        return False
    return "GNU gold" in execute([*cxx, GOLD, "-Wl,--version"]).stdout


def has_gold() -> bool:
    """That linker takes a third of the usual one's time. One that CXX chooses is left alone."""
    return _has_gold(*find())


@cache
def _our_checksum() -> str:
    files = sorted([*INCLUDE.rglob("*.h"), *INCLUDE.glob("*.cpp")])
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def key(*texts: str) -> str:
    """For what this compiler makes of some texts, with our headers' macros and our runtime, which they do not show."""
    words = command()
    facts = words, os.stat(words[0]).st_mtime, _our_checksum(), *texts
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]
