"""From a learner's files to a program, or to the error that says why there is none."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..system.unavailable import require_processes
from . import mistakes
from .building import cache as builds
from .building import compiler as cxx
from .building import steps
from .diagnostics import Sources, build_error, compile_error
from .rewrite import repaired

_VENDOR_HEADER = re.compile(
    r'#\s*include\s*[<"]((?:kernel_\w+|cpu_debug_launch|tikicpulib|lib|acl|ascendc|basic_api|adv_api|register|graph'
    r"|tiling|exe_graph|platform|c_api|simt_api|tensor_api|aclnn|securec"
    r"|log/log|util/(?:math|platform)_util"
    r'|utils/(?:base|context|debug|log|std|tiling|common_types))(?:/\w+)*\.h)[>"]'
)
_STAND_INS = {
    "log/log.h": "wb_log.h",
    "util/math_util.h": "wb_util.h",
    "util/platform_util.h": "wb_util.h",
    "graph/operator_reg.h": "wb_prototype.h",
}


def compiler() -> list[str]:
    """The command in CXX, or else g++ or clang++ from PATH."""
    require_processes()
    if command := cxx.find():
        return command
    if named := cxx.named():
        raise build_error(mistakes.BAD_CXX(command=named[0]))
    raise build_error(mistakes.NO_COMPILER())


@contextmanager
def _in_time() -> Iterator[None]:
    try:
        yield
    except subprocess.TimeoutExpired:
        raise build_error(mistakes.COMPILER_TIMEOUT(seconds=cxx.TIMEOUT)) from None


def _stub(header: str) -> str:
    """Our headers come ahead of the learner's code, so only a few have anything left to do."""
    if header in _STAND_INS:
        return f'#include "{_STAND_INS[header]}"'
    is_matmuls = os.path.basename(header) in ("matmul_intf.h", "matmul.h", "matmul_client.h")
    return '#include "wb_matmul_intf.h"' if is_matmuls else ""


@_in_time()
def preprocess(
    sources: Sources, files: Mapping[str, str], mains: Sequence[str], header: str, prelude: str = ""
) -> str:
    """Preprocess a copy of the files, so that nothing is ever written into the learner's project.

    Ahead of them come one of our headers, as the text's base, and then the prelude.
    """
    compiler()
    stubs = {name: _stub(name) for text in files.values() for name in _VENDOR_HEADER.findall(text)}
    done = steps.preprocess(files, mains, header, prelude, stubs)
    if done.returncode:
        raise compile_error(sources, done.stderr)
    return done.stdout


@_in_time()
def build(sources: Sources, *texts: str) -> tuple[Path, str]:
    """The program for some preprocessed texts, and the compiler's warnings."""
    compiler()
    key = cxx.key(*texts)
    if kept := builds.find(key):
        return kept
    with tempfile.TemporaryDirectory(prefix="workbench-") as scratch:
        while True:
            done = steps.compile_program(texts, scratch)
            if not done.returncode:
                return builds.keep(key, Path(scratch, "program"), done.stderr), done.stderr
            texts, before = tuple(repaired(text, done.stderr) for text in texts), texts
            if texts == before:
                raise compile_error(sources, done.stderr)


@_in_time()
def source_lines(program: Path, addresses: Sequence[int]) -> list[tuple[str, int]]:
    """The file and line of each address in a program, where addr2line is installed."""
    tool = shutil.which("addr2line")
    said = cxx.execute([tool, "-e", str(program), *map(hex, addresses)]).stdout if tool and addresses else ""
    return [(file, int(line)) for file, line in re.findall(r"^(.*):(\d+)", said, re.MULTILINE)]
