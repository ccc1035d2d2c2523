"""Building a program and running it, from files or from a cell."""

import io
import os
import posixpath
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

from ...checks.findings import Finding, causes_first
from ...host import chips
from ...host.caching import shared_l2
from ...host.tracebacks import at_learners_line
from ...machine.faults import Fault
from ...messages import in_cpp, say
from ...results.errors import BuildError, KernelError
from ..diagnostics import Sources
from ..kernel import Recipe, _cpp_defines
from ..project import decode
from .aclnn_headers import called_operators
from .build import Program
from .device import Device
from .process import HostProcess
from .result import ProgramResult
from .sources import PathName, read_program

DEFAULT_TIMEOUT = 60.0  # seconds of the host's own time
MOST_OUTPUT = 1_000_000  # characters


class _Output(io.StringIO):
    """Keeps what is printed and passes it on, up to a cap."""

    def __init__(self, passes_on: bool) -> None:
        super().__init__()
        self._shown = sys.stdout if passes_on else io.StringIO()

    def write(self, text: str) -> int:
        room = MOST_OUTPUT - self.tell()
        if room >= 0:
            kept = text[:room]
            if len(text) > room:
                note = say("program/output-cut", "[output cut after {most:,} characters]", most=MOST_OUTPUT)
                kept += f"\n{note}\n"
            super().write(kept)
            self._shown.write(kept)
        return len(text)

    def flush(self) -> None:
        if not self._shown.closed:
            self._shown.flush()


@at_learners_line
def run_program(
    path: PathName | Sequence[PathName],
    args: Sequence[Any] = (),
    *,
    defines: Mapping[str, Any] | None = None,
    include: PathName | Sequence[PathName] = (),
    chip: str | chips.Chip = "910B1",
    cwd: PathName | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    quiet: bool = False,
    project: PathName | None = None,
) -> ProgramResult:
    """Build a C++ program from a file or a list of files, and run its main. This runs native code, and is no sandbox.

    `args` go to main. `defines` sets macros as in `compile_cpp`, and `include` lists folders of headers. The program
    reads and writes files in `cwd`, or else in the present folder. `timeout` caps the host's seconds, without its
    launches. With `quiet`, what it prints is only kept in the result. `project` is the operator project whose
    aclnn functions it calls.
    """
    target = chips.chip(chip)
    if not timeout > 0:
        raise ValueError(
            say("program/timeout", "the timeout must be above 0, not {timeout}", timeout=timeout)
        )
    folder = None if cwd is None else os.path.expanduser(cwd)
    if folder is not None and not os.path.isdir(folder):
        raise ValueError(say("program/no-cwd", "there is no folder {path} to run in", path=cwd))
    sources, units = read_program(_listed(path), _listed(include))
    program = Program(
        sources,
        units,
        Recipe("", defines=_cpp_defines(defines or {}), family=target.family),
        called_operators(sources, project),
    )
    return execute(program, target, [str(word) for word in _listed(args)], folder, timeout, quiet)


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def from_text(text: str, name: str, defines: Mapping[str, Any]) -> Program:
    """The program in a notebook's cell."""
    return Program(
        Sources({name: decode(text.encode("utf-8"))}, ""), [name], Recipe("", defines=_cpp_defines(defines))
    )


def execute(
    program: Program,
    chip: chips.Chip,
    arguments: Sequence[str] = (),
    folder: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    quiet: bool = False,
) -> ProgramResult:
    """Whatever stops the program is a finding of the result, and raises nothing."""
    device = Device(chip, program.main)
    host, output = HostProcess(program, device, arguments, folder, timeout), _Output(not quiet)
    with in_cpp(), shared_l2(), redirect_stdout(output):
        try:
            host.serve()
        except Fault as fault:
            device.findings.append(Finding.of(fault.statement, fault.site or host.site))
        except BuildError:  # an operator's kernel is built at its first launch
            raise
        except KernelError as error:
            if error.run not in device.runs:
                device.findings.append(error.finding)
    findings = device.findings if host.exit_status == 0 else [*device.findings, *device.suspects[:1]]
    name = posixpath.basename(program.main.file)
    return ProgramResult(name, host.exit_status, output.getvalue(), device.runs, causes_first(findings))
