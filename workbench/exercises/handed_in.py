"""What a learner hands in, as a kernel that can be launched."""

import linecache
from pathlib import Path
from typing import Any

from ..host.kernel import Kernel
from ..host.unbuilt import Unbuilt
from ..messages import say
from ..results.errors import KernelError, host_error
from .slips import SlipError

# What an exercise's source text may use without importing it, as in a chapter.
_PRELUDE = """
import numpy as np
import workbench as wb
from workbench import asc
from workbench.exercises import kit
"""


def kernel_from(given: Any, name: str, file: str) -> Any:
    """The kernel that was handed in, or that its text defines. Python text is quoted under the name `file`."""
    if isinstance(given, Path) or (isinstance(given, str) and "__global__" in given):
        from ..cpp import compile_cpp  # loads the C++ bridge

        return compile_cpp(given)
    if isinstance(given, Unbuilt):
        raise host_error(given._finding)
    if not isinstance(given, str):
        return given if isinstance(given, Kernel) else Kernel(given)
    linecache.cache[file] = (len(given), None, given.splitlines(keepends=True), file)
    variables: dict[str, Any] = {}
    exec(_PRELUDE, variables)
    try:
        exec(compile(given, file, "exec"), variables)
    except KernelError:
        raise
    except Exception as error:
        raise SlipError(error, None) from error
    kernels = [value for value in variables.values() if isinstance(value, Kernel)]
    if name not in variables and not kernels:
        raise ValueError(
            say(
                "exercise/no-kernel",
                "this text defines no kernel; call it {name}, or mark it with @asc.jit",
                name=name,
            )
        )
    return variables.get(name) or kernels[-1]
