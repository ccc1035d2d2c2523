"""Precompiling the headers on a notebook's spare core, before any cell asks for them. `__main__.py` does the work.

A build that needs one of them meanwhile waits for it: see `cache.making`.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from . import cache, compiler, steps

_START = "import runpy, sys; sys.path.append(sys.argv[1]); runpy.run_module('building', run_name='__main__')"


def _is_due(stamp: Path) -> bool:
    """Once for each cache and each version of our headers."""
    changed = max(path.stat().st_mtime for path in compiler.INCLUDE.rglob("*"))
    return not stamp.exists() or stamp.stat().st_mtime < changed


def _meanwhile(process: subprocess.Popen[bytes]) -> None:
    """This process has its own questions for the compiler, whose answers it remembers."""
    with suppress(OSError, RuntimeError, subprocess.SubprocessError):  # Python may be exiting
        compiler.is_gcc(), compiler.has_gold()
        process.wait()  # until then it needs the spare core more
        steps.empty_text("wb_kernel.h")
        steps.empty_text("wb_host.h")


def start() -> subprocess.Popen[bytes] | None:
    """The process, if there is anything for it to do and a core to do it on. It ends by itself in a few seconds."""
    stamp = cache.usual_folder() / "started-ahead"
    with suppress(OSError, ValueError):  # a real build reports what is wrong with CXX
        if (os.cpu_count() or 1) > 1 and compiler.find() and _is_due(stamp):
            stamp.parent.mkdir(parents=True, exist_ok=True)
            stamp.touch()
            command = [sys.executable, "-P", "-c", _START, str(Path(__file__).parent.parent)]
            nothing = subprocess.DEVNULL
            process = subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing)
            threading.Thread(target=_meanwhile, args=[process], name="workbench-ahead", daemon=True).start()
            return process
    return None
