"""The device that one program sees: its memory, its streams, the launches so far, and what the host got wrong."""

from collections.abc import Callable, Iterator
from enum import IntEnum

from ...checks.findings import Finding, causes_first
from ...checks.traffic import collect, spans, union
from ...machine.chips import Chip
from ...machine.faults import Fault
from ...machine.source import Site
from ...messages import Statement
from ...results.errors import KernelError
from ...results.run import Run
from .. import arena
from . import mistakes
from .memory import Allocations
from .streams import Streams, Task, Use

MOST_LAUNCHES = 1000


class Status(IntEnum):
    """As in wb_acl.h and wb_aclnn.h."""

    SUCCESS = 0
    INVALID_PARAM = 100000
    REPEAT_INITIALIZE = 100002
    PARAM_INVALID = 107000
    INVALID_DEVICEID = 107001
    CONTEXT_NULL = 107002
    ACLNN_PARAM_NULLPTR = 161001
    ACLNN_PARAM_INVALID = 161002
    MEMORY_ALLOCATION = 207001
    DRV_INTERNAL_ERROR = 507899
    ACLNN_TILING_ERROR = 561002


class Refused(Exception):
    """A call of the runtime fails with a status, and the program goes on."""

    def __init__(self, status: Status, statement: Statement | None = None) -> None:
        self.status, self.statement = status, statement


class Device:
    """Any Python code can launch on it: take views of `memory.find(address).data`, and call `launch`."""

    def __init__(self, chip: Chip, site: Site) -> None:
        self.chip = chip
        self.site = site  # the host's line
        self.memory, self.streams = Allocations(), Streams()
        self.is_set = False
        self.runs: list[Run] = []
        self.findings: list[Finding] = []
        self.suspects: list[Finding] = []  # told only if the program fails
        self._lacked_device = False

    def report(self, statement: Statement, other: Site | None = None) -> None:
        """A mistake at the host's line. All that follows a call without a device is left out, as a consequence."""
        if self._lacked_device:
            return
        self._lacked_device = statement.id in (mistakes.NO_DEVICE.id, mistakes.NO_SUCH_DEVICE.id)
        for known in self.findings:
            if (known.rule, known.site, known.hint) == (statement.rule, self.site, statement.hint):
                known.count += 1
                return
        self.findings.append(Finding.of(statement, self.site, other=other))

    def require_set(self, name: str) -> None:
        if not self.is_set:
            raise Refused(Status.CONTEXT_NULL, mistakes.NO_DEVICE(name=name))

    def require_stream(self, name: str, stream: int) -> None:
        self.require_set(name)
        if stream not in self.streams.ends:
            raise Refused(Status.PARAM_INVALID, mistakes.BAD_HANDLE(name=name, maker="aclrtCreateStream"))

    def check_order(self, name: str, uses: list[Use], stream: int | None, frees: bool = False) -> None:
        """Tell of a race between these uses and a task that may be under way. Without a stream they are the host's."""
        found = self.streams.conflict(uses, stream)
        if found is None:
            return
        use, task = found
        mistake = mistakes.WRITTEN_TOO_EARLY if use.writes else mistakes.READ_TOO_EARLY
        if stream is not None:
            mistake = mistakes.STREAMS_RACE
        elif frees:
            mistake = mistakes.FREED_TOO_EARLY
        memory, place = use.allocation.described(self.site), task.site.beside(self.site)
        self.report(mistake(name=name, memory=memory, task=task.name, place=place), task.site)

    def launch(self, start: Callable[[], Run], stream: int | None) -> Run:
        """Record the Run that `start` makes, as a task of a stream, or with None as one that the host waits for.

        A KernelError passes on, and ends the program.
        """
        if len(self.runs) == MOST_LAUNCHES:
            raise Fault(mistakes.TOO_MANY_LAUNCHES(most=MOST_LAUNCHES), site=self.site)
        token = arena.lender.set(self.memory.lend)
        try:
            run = start()
        except KernelError as error:
            if error.run.name != "host":  # or else no block ever ran
                self.runs.append(error.run)
            raise
        finally:
            arena.lender.reset(token)
        self.runs.append(run)
        self._hold_back_gaps(run)
        task = Task(mistakes.LAUNCH_OF(kernel=run.name), self.site, list(self._uses(run)))
        self.check_order(task.name, task.uses, stream)
        if stream is not None:
            self.streams.enqueue(task, stream, run.time_us)
        return run

    def _uses(self, run: Run) -> Iterator[Use]:
        traffic = collect(run.blocks)
        for array in run.arrays:
            allocation, offset = self.memory.under(array) or (None, 0)
            if allocation is None:
                continue
            allocation.name = array.name
            if array.unpriced or array.role == "tiling":  # a plain pointer leaves no trace
                yield Use.of(allocation, offset + array.start, array.nbytes, array.untraced)
            accesses = [each for each in traffic.get(array.storage, []) if each.region.buffer is array]
            for writes in (True, False):
                if chosen := [each for each in accesses if each.writes == writes]:
                    starts, ends = union(*spans(chosen)[:2])
                    yield Use(allocation, starts + offset, ends + offset, writes)

    def _hold_back_gaps(self, run: Run) -> None:
        """A launch may write only a part of an allocation. That matters only if the host then fetches the rest."""
        for array in run.arrays:
            allocation, _ = self.memory.under(array) or (None, 0)
            gaps = [
                each
                for each in run.findings
                if each.rule == "unwritten-output" and each.region and each.region.buffer is array
                if not (each.cause or each.fails)
            ]
            if allocation and allocation.shadow is not None and gaps:
                allocation.gaps = [(run, each) for each in gaps]
                run.findings = causes_first([each for each in run.findings if each not in gaps])
