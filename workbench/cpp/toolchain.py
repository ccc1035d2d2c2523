"""Running the compiler, with a cache of what it has built."""

import hashlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from ..system.unavailable import require_processes
from . import base, mistakes
from . import cache as builds
from .diagnostics import Sources, build_error, compile_error
from .rewrite import repaired

INCLUDE = Path(__file__).with_name("include")
_TIMEOUT = 120  # seconds for one call of the compiler
_FLAGS = ("-std=gnu++17", "-Wno-narrowing", "-fpermissive", "-fno-strict-aliasing", "-fwrapv")
# Taken where the compiler has them. They keep sloppy code behaving the same on every run and machine.
_IF_KNOWN = (
    "-ftrivial-auto-var-init=zero",
    "-fno-unreachable-traps",
    "-fno-strict-return",
    "-ffp-contract=off",
    "-fconcepts",  # for rewrite.repaired
)
_VENDOR_HEADER = re.compile(
    r'#\s*include\s*[<"]((?:kernel_\w+|cpu_debug_launch|tikicpulib|lib|acl|ascendc|basic_api|adv_api|register|graph'
    r"|tiling|exe_graph|platform|c_api|simt_api|tensor_api|aclnn|securec"
    r"|log/log|util/(?:math|platform)_util"
    r'|utils/(?:base|context|debug|log|std|tiling|common_types))(?:/\w+)*\.h)[>"]'
)
_HEADER_REFUSED = re.compile(r"\bPCH\b|precompiled header|\.gch\b|internal compiler error")
_GOLD = "-fuse-ld=gold"
_LINK_FAILED = re.compile(r"^collect2: .*error|linker command failed", re.MULTILINE)
_STAND_INS = {
    "log/log.h": "wb_log.h",
    "util/math_util.h": "wb_util.h",
    "util/platform_util.h": "wb_util.h",
    "graph/operator_reg.h": "wb_prototype.h",
}

_latest_base: dict[str, base.Base] = {}  # by the key of its source
_not_precompiled: set[str] = set()  # the keys of bases that this compiler failed to write or to load
_header_locks: dict[str, threading.Lock] = {}  # by key, so that a build waits for a header that is being made


def compiler() -> list[str]:
    """The command in CXX, or else g++ or clang++ from PATH."""
    require_processes()
    named = shlex.split(os.environ.get("CXX", ""))
    candidates = [named] if named else [["g++"], ["clang++"]]
    for command in candidates:
        if os.name == "posix" and (path := shutil.which(command[0])):
            return [path, *command[1:]]
    if named:
        raise build_error(mistakes.BAD_CXX(command=named[0]))
    raise build_error(mistakes.NO_COMPILER())


def _execute(
    command: Sequence[str], text: str = "", folder: str | None = None
) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"LC_ALL": "C"}
    try:
        return subprocess.run(
            command,
            input=text,
            cwd=folder,
            env=environment,
            timeout=_TIMEOUT,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
        )
    except subprocess.TimeoutExpired:
        raise build_error(mistakes.COMPILER_TIMEOUT(seconds=_TIMEOUT)) from None


@cache
def _command(*cxx: str) -> list[str]:
    known = [
        flag for flag in _IF_KNOWN if not _execute([*cxx, "-Werror", flag, "-E", "-xc++", "-"]).returncode
    ]
    return [*cxx, *_FLAGS, *known]


@cache
def self_description(*cxx: str) -> str:
    """What the compiler says of its version and its include folders."""
    return _execute([*cxx, "-E", "-v", "-xc++", "-"]).stderr


@cache
def _has_gold(*cxx: str) -> bool:
    """That linker takes a third of the usual one's time. One that CXX chooses is left alone."""
    if any(word.startswith("-fuse-ld") for word in cxx):
        return False
    return "GNU gold" in _execute([*cxx, _GOLD, "-Wl,--version"]).stdout


def _stub(header: str) -> str:
    """Our headers come ahead of the learner's code, so only a few have anything left to do."""
    if header in _STAND_INS:
        return f'#include "{_STAND_INS[header]}"'
    is_matmuls = os.path.basename(header) in ("matmul_intf.h", "matmul.h", "matmul_client.h")
    return '#include "wb_matmul_intf.h"' if is_matmuls else ""


def preprocess(
    sources: Sources, files: Mapping[str, str], mains: Sequence[str], header: str, prelude: str = ""
) -> str:
    """Preprocess a copy of the files, so that nothing is ever written into the learner's project.

    Ahead of them come one of our headers, as the text's base, and then the prelude.
    """
    ahead = base.opening_files(header, prelude, files.values())
    recipe = _key(ahead[base.FILE])
    known = _latest_base.get(recipe)
    command = [*_command(*compiler()), "-E", "-xc++", f"-I{INCLUDE}"]
    with tempfile.TemporaryDirectory(prefix="workbench-") as folder:
        stubs = {
            f"stubs/{name}": _stub(name) for text in files.values() for name in _VENDOR_HEADER.findall(text)
        }
        copies = {f"src/{name}": text for name, text in files.items()}
        for name, text in (copies | stubs | ahead).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text + "\n", "utf-8")
        if known and (kept := _kept_header(known)):
            Path(folder, f"{base.FILE}.gch").symlink_to(kept)  # g++ looks for it beside the header
            command += ["-g1", "-fno-working-directory", "-fpch-preprocess"]
        homes = dict.fromkeys(os.path.dirname(name) for name in (*mains, *files))
        command += [*(f"-I./{home}" for home in homes), f"-I{folder}/stubs"]
        command += [word for name in ahead for word in ("-include", f"{folder}/{name}")]
        command += [word for name in mains[:-1] for word in ("-include", f"./{name}")]
        done = _execute([*command, f"./{mains[-1]}"], folder=f"{folder}/src")
    if done.returncode:
        raise compile_error(sources, done.stderr)
    text = base.folded(done.stdout.replace(folder, "/workbench"), ahead[base.FILE], known)
    if its_base := base.of(text):
        _latest_base[recipe] = its_base
    return text


def _key(*texts: str) -> str:
    command = _command(*compiler())
    return hashlib.sha256(repr((command, os.stat(command[0]).st_mtime, *texts)).encode()).hexdigest()[:32]


@cache
def _headers_checksum() -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(INCLUDE.rglob("*.h")))).hexdigest()


def _header_key(its_base: base.Base) -> str:
    """A precompiled header also holds the macros, which the base's expansion does not show."""
    return _key(its_base.checksum, _headers_checksum())


def _kept_header(its_base: base.Base) -> Path | None:
    key = _header_key(its_base)
    return None if key in _not_precompiled else builds.find_header(key, ".gch")


def _new_header(its_base: base.Base) -> Path | None:
    """A base as g++ can load it. Other compilers read its text each time."""
    key = _header_key(its_base)
    if key in _not_precompiled or "\ngcc version" not in self_description(*compiler()):
        return None
    with tempfile.TemporaryDirectory(prefix="workbench-") as scratch:
        source, built = Path(scratch, base.FILE), Path(scratch, "base.gch")
        source.write_text(its_base.source, "utf-8")
        flags = ["-g1", "-ftrack-macro-expansion=0", f"-I{INCLUDE}", "-xc++-header", str(source)]
        done = _execute([*_command(*compiler()), *flags, "-o", str(built)])
        header = None if done.returncode else builds.keep_header(key, built)
    if header is None and done.returncode != -signal.SIGINT:
        _not_precompiled.add(key)
    return header


def precompiled(its_base: base.Base) -> Path | None:
    """The base's precompiled header, which is made if the cache has none."""
    with _header_locks.setdefault(_header_key(its_base), threading.Lock()):
        return _kept_header(its_base) or _new_header(its_base)


def _compile(texts: Sequence[str], scratch: str) -> subprocess.CompletedProcess[str]:
    """Make `program` in the scratch folder. If the precompiled base is refused, its text serves."""
    shared = base.of(texts[0])
    if shared and (header := precompiled(shared)):
        link = Path(scratch, "base.gch")  # the cache's own path may have any characters
        link.unlink(missing_ok=True)
        link.symlink_to(header)
        loading = '#pragma GCC pch_preprocess "base.gch"\n'
        units = [
            base.replaced(text, loading if base.of(text) == shared else base.expansion(text))
            for text in texts
        ]
        done = _compile_units(units, scratch)
        if not done.returncode or not _HEADER_REFUSED.search(done.stderr):
            return done
        builds.discard(header)
        _not_precompiled.add(_header_key(shared))
    return _compile_units([base.replaced(text, base.expansion(text)) for text in texts], scratch)


def _compile_units(texts: Sequence[str], scratch: str) -> subprocess.CompletedProcess[str]:
    names = [f"unit{number}.ii" for number in range(len(texts))]
    for name, text in zip(names, texts, strict=True):
        Path(scratch, name).write_text(text, "utf-8", "surrogateescape")
    flags = ["-g1", "-pipe", "-xc++-cpp-output", *names, "-o", "program", "-ldl"]
    command = [*_command(*compiler()), *flags]
    if _has_gold(*compiler()):
        done = _execute([*command, _GOLD], folder=scratch)
        if not _LINK_FAILED.search(done.stderr):
            return done
    return _execute(command, folder=scratch)  # diagnostics.py reads the usual linker's words


def build(sources: Sources, *texts: str) -> tuple[Path, str]:
    """The program for some preprocessed texts, and the compiler's warnings."""
    key = _key(*texts)
    if kept := builds.find(key):
        return kept
    with tempfile.TemporaryDirectory(prefix="workbench-") as scratch:
        while True:
            done = _compile(texts, scratch)
            if not done.returncode:
                return builds.keep(key, Path(scratch, "program"), done.stderr), done.stderr
            texts, before = tuple(repaired(text, done.stderr) for text in texts), texts
            if texts == before:
                raise compile_error(sources, done.stderr)


def source_lines(program: Path, addresses: Sequence[int]) -> list[tuple[str, int]]:
    """The file and line of each address in a program, where addr2line is installed."""
    tool = shutil.which("addr2line")
    said = _execute([tool, "-e", str(program), *map(hex, addresses)]).stdout if tool and addresses else ""
    return [(file, int(line)) for file, line in re.findall(r"^(.*):(\d+)", said, re.MULTILINE)]
