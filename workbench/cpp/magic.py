"""The `%%ascendc` cell magic."""

import re
import shlex
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from ..checks.findings import Finding
from ..host import chips
from ..host.kernel import Kernel
from ..host.starters import EXERCISE_ENTRIES, Untouched
from ..host.tracebacks import at_learners_line
from ..host.unbuilt import Unbuilt
from ..machine.source import Site, python_site
from ..messages import Mistake, say
from ..results.errors import BuildError, KernelError
from ..system.unavailable import CPP, IN_BROWSER, Unavailable
from . import toolchain
from .kernel import from_text
from .program import running
from .program.build import Program, has_main
from .program.cell import CellKernel
from .program.result import ProgramResult

_ENTRY = re.compile(r"__global__[^(){};]*?(\w+)\s*\(")
_UNFINISHED = Mistake("compile/unfinished", "The build of this cell did not finish.", "Run the cell again.")

# The variable of each cell, by the id that JupyterLab gives the cell: a slip may hide the entry's name.
_last_built: dict[str | None, str] = {}


@at_learners_line
def ascendc(line: str, cell: str) -> Kernel | ProgramResult:
    """`%%ascendc [variable] [NAME=value ...]` builds the cell. The variable is by default named after the entry.

    A cell with a main is also run, and the variable's `program` is the result.
    If the build fails, the variable holds a kernel that repeats the error, in place of the one built before.
    """
    shell: Any = sys.modules["IPython"].get_ipython()
    cell_id = getattr(shell, "parent_header", {}).get("metadata", {}).get("cellId")
    names = [word for word in line.split() if word.isidentifier()][:1]
    if IN_BROWSER:
        raise Unavailable(CPP, variables=tuple(names or _ENTRY.findall(cell)))
    frame = sys._getframe()
    while frame.f_back and not shell.compile.format_code_name(frame.f_code.co_filename):
        frame = frame.f_back
    start = python_site(frame.f_code.co_filename, 1) if frame.f_back else Site("cell", 1)
    label = start.file
    try:
        variable, defines = _read_line(line)
        text = "\n" * start.line + cell  # the magic's own line counts, and any blank ones above it
        build = partial(from_text, text, label, defines, variable)
        program = _program_in(cell, partial(running.from_text, text, label, defines), build)
        if program is None:
            kernel = _exercise_not_to_build(cell, build) or build()
    except BaseException as error:
        finding = (
            error.finding if isinstance(error, KernelError) else Finding.of(_UNFINISHED(), Site(label, 1))
        )
        for name in {*(names or _ENTRY.findall(cell)), _last_built.get(cell_id)}:
            if name and (name not in shell.user_ns or isinstance(shell.user_ns[name], Kernel)):
                shell.user_ns[name] = Unbuilt(name, finding)
        raise
    if program is not None:
        entries = [variable] if variable else [each.name for each in program.kernels]
        kernels = {name: CellKernel(name, partial(from_text, text, label, defines, name)) for name in entries}
        return _run_main(shell, cell_id, program, kernels)
    variable = variable or kernel.__name__
    shell.user_ns[variable] = kernel
    if cell_id:
        _last_built[cell_id] = variable
    return kernel


def _program_in(
    cell: str, build: Callable[[], Program], build_kernel: Callable[[], Kernel]
) -> Program | None:
    """None if there is no main to run. One that does not build costs the cell its kernel only if that fails too."""
    if not has_main(cell) or any(name in EXERCISE_ENTRIES for name in _ENTRY.findall(cell)):
        return None
    try:
        return build()
    except BuildError as error:
        try:
            build_kernel()
        except BuildError:
            raise error from None
        print(say("cpp/main-not-built", "The kernel is built, but main is not:\n{error}", error=error))
        return None


def _run_main(
    shell: Any, cell_id: str | None, program: Program, kernels: dict[str, CellKernel]
) -> ProgramResult:
    """The variables are set first, so that an interrupted main leaves no older kernel in them."""
    shell.user_ns.update(kernels)
    if cell_id and kernels:
        _last_built[cell_id] = next(iter(kernels))
    result = running.execute(program, chips.chip("910B1"))
    for kernel in kernels.values():
        kernel.program = result
    return result


def _exercise_not_to_build(cell: str, build: Callable[[], Kernel]) -> Kernel | None:
    """What stands for an exercise's kernel if it is untouched, or if there is no compiler. Its card says which."""
    name = next((name for name in _ENTRY.findall(cell) if name in EXERCISE_ENTRIES), None)
    if name is None:
        return None
    no_compiler = None
    try:
        toolchain.compiler()
    except KernelError as error:
        no_compiler = error.finding
    if cell.strip() == EXERCISE_ENTRIES[name]:
        return Untouched(name, build, no_compiler)
    return Unbuilt(name, no_compiler) if no_compiler else None


def _read_line(line: str) -> tuple[str | None, dict[str, str]]:
    """The variable, if one is named, and the macros."""
    words = shlex.split(line)
    defines = dict(word.removeprefix("-D").split("=", 1) for word in words if "=" in word)
    names = [word for word in words if "=" not in word]
    if len(names) > 1 or not all(name.isidentifier() for name in names):
        raise ValueError(
            say(
                "cpp/magic-line",
                "%%ascendc takes one variable name and NAME=value pairs, not {line!r}",
                line=line,
            )
        )
    return (names[0] if names else None), defines
