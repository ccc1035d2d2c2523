"""Where the engine, the checks and the results meet: from a kernel's body to its Run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..checks.audit import Audit
from ..checks.findings import Finding
from ..checks.registry import attach_checks
from ..machine.budget import Sized
from ..machine.chips import Chip
from ..machine.dtypes import Array
from ..machine.execution import Body, execute
from ..machine.launch import Grouping, Launch, Regroup
from ..machine.memory import NEVER_WRITTEN, GlobalArray
from ..machine.source import Site
from ..messages import Phrase
from ..results.errors import KernelError
from ..results.run import Run
from ..results.values import ValueKeeper
from .auditing import guarded_inputs
from .failed_plans import failure_among
from .freeing import free_one_by_one
from .going_on import with_errors_as_faults
from .repeats import LeftOut

_WRAPPED = Phrase("launch/wrapped", "The likely cause is a number that wraps, at {place}.")
# The stops that a wrong type or a wrapped size explains.
_OF_SIZES = ("out-of-bounds", "capacity", "field-range")


@dataclass
class Setting:
    """How to run a kernel, apart from its arguments."""

    chip: Chip
    cores: int
    limit: int
    outputs: Sequence[Array] = ()
    workspace: Array | None = None
    tiling_key: int = 0
    grouping: Grouping | None = None  # that of the kernel's type, if it declares one

    def launch(
        self,
        name: str,
        entry: Site,
        arrays: dict[str, GlobalArray],
        body: Body,
        known: Sequence[Finding] = (),
        suspects: Sequence[Finding] = (),
    ) -> Run:
        """Run `body` for each block, under all the checks.

        `known` is what was found before, as by a compiler. `suspects` is read after the run, and is told only if
        the result is wrong or a size is out of range.
        """
        self._give_roles(arrays)
        if failure := failure_among(arrays.values()):
            known, body = [failure.warning(), *known], failure.blamed_for(body)
        grouping = self.grouping if self.chip.split else None
        launch = Launch(
            entry, self.chip, self.cores, list(arrays.values()), self.limit, self.tiling_key, grouping
        )
        log = attach_checks(launch)
        if (inputs := guarded_inputs.get()) is not None:
            launch.attach(Audit(launch, log, inputs))
        values = ValueKeeper()
        launch.attach(values)
        for finding in known:
            log.add(replace(finding, blocks=set()), 0)
        try:
            fault = execute(launch, with_errors_as_faults(body))
        except Regroup as regroup:
            return replace(self, grouping=regroup.args[0]).launch(name, entry, arrays, body, known, suspects)
        finally:
            free_one_by_one(launch.blocks)
        suspects = [*suspects, *log.suspects.listed()]
        if fault is None:
            run = Run(name, self.chip, launch.blocks, launch.arrays, log.listed(), False, suspects)
            run.tiling_key, run._values = self.tiling_key, values.kept
            return run
        stop = Finding.of(fault.statement, fault.site or entry)
        if fault.block is not None:
            stop.blocks.add(fault.block)
        likely = [
            each for each in suspects if each.rule in ("dtype", "field-range") and stop.rule in _OF_SIZES
        ]
        if wrap := next((each for each in likely if each.rule == "field-range"), None):
            stop.hint = _WRAPPED(place=wrap.site.beside(stop.site))
        run = Run(name, self.chip, launch.blocks, launch.arrays, [stop, *likely, *log.listed()], stopped=True)
        run.tiling_key, run._values = self.tiling_key, values.kept
        launch.state(LeftOut).tell(run)
        if isinstance(fault, Sized):
            return run
        raise KernelError(stop, run, likely).with_traceback(fault.__traceback__)

    def _give_roles(self, arrays: dict[str, GlobalArray]) -> None:
        for label, array in arrays.items():
            if any(array.array is output for output in self.outputs):
                array.role = "output"
            elif array.array is self.workspace or label == "workspace":
                array.role = "workspace"
            if array.array is self.workspace:  # the emulator made it, so nobody has written it
                array.storage.shadow = bytearray([NEVER_WRITTEN]) * array.nbytes
