"""The system counter. A launch is timed when it is over, so a block that asks earlier is timed apart, up to that call."""

from contextvars import Context
from copy import copy

from ...checks.clock import Reading, Readings, ticks
from ...machine import costs
from ...machine.bus import Bus
from ...machine.core import Core
from ...machine.timing import Pipe, Simulation
from ...machine.trace import PIPES, BlockTrace, Instruction, S
from ..call import enter
from .declare import Form, instruction
from .support import require_910b


class _BlockAlone(Simulation):
    """Times copies of the instructions of one block's cores, as they come. No other block is on the chip."""

    def __init__(self, peers: list[Core]) -> None:
        launch = peers[0].launch
        bus = Context().run(Bus, launch.chip, launch.arrays)  # an empty context has no shared L2 to disturb
        blocks = [BlockTrace(peer.block, core=number) for number, peer in enumerate(peers)]
        super().__init__(launch.chip, blocks, bus, mixed=True)
        self._traces = [peer.trace for peer in peers]
        self._pipes = [
            Pipe(block, block.by_pipe[pipe_id]) for block in blocks for pipe_id in range(len(PIPES))
        ]
        self._twins: dict[Instruction, Instruction] = {}

    def begin(self, index: int, time: int) -> None:
        """All its cores start at 0, and no block follows them."""

    def start_of(self, original: Instruction) -> int:
        self._copy_new_work()
        self.runnable = list(self._pipes)
        self.unfinished = dict.fromkeys(self.blocks, len(PIPES))
        self.simulate()
        return self._twins[original].start

    def _copy_new_work(self) -> None:
        new, twins = [], self._twins
        for trace, block in zip(self._traces, self.blocks, strict=True):
            for original in trace.instructions[len(block.instructions) :]:
                twin = twins[original] = copy(original)
                block.instructions.append(twin)
                block.by_pipe[twin.pipe_id].append(twin)
                new.append(twin)
        for twin in new:
            twin.scalar = twins[twin.scalar] if twin.scalar else None
            twin.after = tuple(twins[needed] for needed in twin.after if needed in twins)


class _Stopwatch:
    """The first core of a block keeps it for all of them."""

    timing: _BlockAlone | None = None


@instruction(Form("", result="int64_t"))
def get_system_cycle() -> int:
    """Ticks since the block began, 50 to a microsecond. It does not wait for other pipes: use `pipe_barrier` first."""
    core, op = enter(), "get_system_cycle"
    require_910b(core, op)
    reading = Instruction(op, S, (), (), costs.ISSUE)
    core.issue(reading)
    stopwatch = core.peers[0].state(_Stopwatch)
    stopwatch.timing = stopwatch.timing or _BlockAlone(core.peers)
    answer = ticks(core.chip, stopwatch.timing.start_of(reading))
    core.launch.state(Readings).append(Reading(core.trace, reading, answer))
    return answer
