"""Work that a notebook's spare core does before it is asked for."""

import os
import threading
from contextlib import suppress
from functools import cache

from ..results.errors import KernelError
from . import base, toolchain
from .diagnostics import Sources


def precompile_host_header() -> None:
    """The header with which most operators' host code begins. A failure is left for a real build to report."""
    files = {"host.cpp": ""}
    with suppress(KernelError, OSError):
        text = toolchain.preprocess(Sources(files, ""), files, list(files), "wb_host.h")
        if its_base := base.of(text):
            toolchain.precompiled(its_base)


@cache
def start() -> None:
    """Once in a process. Python waits for the thread at its exit, so no compiler is left running."""
    if (os.cpu_count() or 1) > 1:
        threading.Thread(target=precompile_host_header, name="workbench-host-header").start()
