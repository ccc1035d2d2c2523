"""Cores that go one after another: block by block in ascending order, or one set of vector cores before another."""

from collections import Counter, defaultdict
from typing import Any

from ...machine.arguments import ArgumentError, member, ranged
from ...machine.core import Core
from ...machine.dtypes import uint8
from ...machine.faults import Fault
from ...machine.global_memory import GlobalAddress
from ...machine.memory import DATA_BLOCK, Region
from ...machine.scheduler import Wait
from ...machine.trace import MTE3, Instruction, S
from ...messages import Mistake, say
from ..call import enter
from ..enums import Named
from ..tensors import GlobalTensor, LocalTensor
from .cross_core import all_of_kind, require_all_at_once
from .declare import Enumeration, Form, exported, instruction
from .links import signal, wait_for

_MESSAGE = 512  # the bytes of a GroupBarrier's workspace for each core of its larger side

_NOT_SET_UP = Mistake(
    "flag/turns-not-set-up",
    "{call} uses {tensor}, which this core has not given to {api.init_determine_compute_workspace}.",
    "Call that once on every core, before the first turn.",
)
_SCALAR_MODE = Mistake("flag/barrier-mode", "a GroupBarrier works only in MTE3_MODE.", "Give it that mode.")
_OFF_LINE = Mistake(
    "alignment/barrier-workspace",
    "the workspace of a GroupBarrier starts at byte {start:,} of {name}, and must start at a multiple of 512.",
    "{api.get_workspace_len} gives the distance from one barrier to the next.",
)
_NOT_ZERO = Mistake(
    "flag/barrier-workspace",
    "the workspace of this GroupBarrier, in {name}, is not zero. On the chip a wait could pass at once, or hang.",
    "Give it a workspace in GM that starts as zeros.",
)


@Enumeration(base="uint8_t", last="MAX")
class PipeMode(Named):
    """The pipe that carries a GroupBarrier's messages. Only MTE3_MODE works."""

    SCALAR_MODE, MTE3_MODE = range(2)


class _Messages:
    """What went through each workspace of a launch. A key is a workspace and a core's number there."""

    def __init__(self) -> None:
        self.sent: dict[Any, list[Instruction]] = defaultdict(list)
        self.waits: Counter[Any] = Counter()
        self.set_up: set[Any] = set()


def _place(workspace: Region) -> Any:
    return workspace.buffer.storage, workspace.start


def _is_idle_cube(core: Core) -> bool:
    return core.launch.is_mixed and core.trace.kind == "cube"


def _await_round(core: Core, op: str, senders: list[list[Instruction]], number: int) -> None:
    """Wait for the signal of this number, from each of the senders."""

    def all_have_sent() -> bool:
        return all(len(sent) > number for sent in senders)

    if not all_have_sent():
        core.launch.scheduler.wait(core.block, Wait(core.trace.name, core.site, op, all_have_sent))
    wait_for(core, op, [sent[number] for sent in senders], str(number))


def _workspace_for_turns(core: Core, op: str, gm: object, ub: object) -> Any:
    """The place that stands for these turns, once both workspaces are known to be large enough."""
    if not (isinstance(gm, GlobalTensor) and isinstance(ub, LocalTensor)):
        raise ArgumentError(say("argument/turns", "{call} takes a GlobalTensor and a LocalTensor", call=op))
    require_all_at_once(core, op)
    nbytes = len(all_of_kind(core, "vector")) * DATA_BLOCK
    ub._region(core, op, nbytes + DATA_BLOCK)
    return _place(gm._region(core, op, nbytes))


def _begin_step(core: Core, op: str, gm: GlobalTensor, ub: LocalTensor) -> Any:
    place = _workspace_for_turns(core, op, gm, ub)
    if (place, core.block) not in core.launch.state(_Messages).set_up:
        raise Fault(_NOT_SET_UP(call=op, tensor=gm._name()))
    core.barrier_all()
    return place


@instruction()
def init_determine_compute_workspace(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Prepare for turns. GM needs 32 B for each vector core, and UB 32 B more. Neither has to be zero."""
    core = enter()
    if not _is_idle_cube(core):
        place = _workspace_for_turns(core, "init_determine_compute_workspace", gm_workspace, ub_workspace)
        core.launch.state(_Messages).set_up.add((place, core.block))
        core.barrier_all()


@instruction(Form("gm_workspace, ub_workspace", result="void"))
def wait_pre_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Finish all work so far, then wait for this core's turn. After the last core, it is core 0's again."""
    core, op = enter(), "wait_pre_block"
    if _is_idle_cube(core):
        return
    place, messages = _begin_step(core, op, gm_workspace, ub_workspace), core.launch.state(_Messages)
    turn = messages.waits[place, core.block]
    messages.waits[place, core.block] += 1
    if core.block > 0:
        _await_round(core, op, [messages.sent[place, core.block - 1]], turn)
    elif turn > 0:
        _await_round(core, op, [messages.sent[place, all_of_kind(core, "vector")[-1]]], turn - 1)


@instruction()
def notify_next_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Finish all work so far, then end this core's turn."""
    core, op = enter(), "notify_next_block"
    if not _is_idle_cube(core):
        place = _begin_step(core, op, gm_workspace, ub_workspace)
        sent = core.launch.state(_Messages).sent[place, core.block]
        sent.append(signal(core, op, S, str(len(sent))))


@exported
class GroupBarrier:
    """Holds `wait_size` vector cores until `arrive_size` others have arrived. It may be used again and again."""

    def __init__(
        self,
        group_workspace: GlobalAddress,
        arrive_size: int,
        wait_size: int,
        pipe_mode: PipeMode = PipeMode.MTE3_MODE,
    ) -> None:
        core, tensor = enter(), GlobalTensor()
        require_all_at_once(core, "GroupBarrier")
        if member(PipeMode, pipe_mode) is not PipeMode.MTE3_MODE:
            raise Fault(_SCALAR_MODE())
        self._arrive_size = ranged(arrive_size, "arrive_size", core.chip.vector_cores, low=1)
        self._wait_size = ranged(wait_size, "wait_size", core.chip.vector_cores, low=1)
        tensor.set_global_buffer(group_workspace)
        workspace = tensor._region(core, "GroupBarrier", self.get_workspace_len())
        start, name = workspace.start - workspace.buffer.start, workspace.buffer.name
        if start % _MESSAGE:
            raise Fault(_OFF_LINE(start=start, name=name))
        self._workspace = workspace

    def get_workspace_len(self) -> int:
        """The bytes of GM that it takes."""
        return max(self._arrive_size, self._wait_size) * _MESSAGE

    def _messages(self, core: Core) -> _Messages:
        workspace = self._workspace
        if core.read(workspace, uint8)[0].any():
            core.remark(_NOT_ZERO.rule, lambda: _NOT_ZERO(name=workspace.buffer.name), workspace)
        return core.launch.state(_Messages)

    def arrive(self, arrive_index: int) -> None:
        """Arrive, once this core's copies to GM so far are complete. It holds nothing up."""
        core, index = enter(), ranged(arrive_index, "arrive_index", self._arrive_size - 1)
        if not _is_idle_cube(core):
            sent = self._messages(core).sent[_place(self._workspace), index]
            sent.append(signal(core, "arrive", MTE3, str(len(sent))))

    def wait(self, wait_index: int) -> None:
        """Issue nothing more until every core of the other side has arrived once more."""
        core, index = enter(), ranged(wait_index, "wait_index", self._wait_size - 1)
        if _is_idle_cube(core):
            return
        place, messages = _place(self._workspace), self._messages(core)
        number = messages.waits[place, index]
        messages.waits[place, index] += 1
        _await_round(core, "wait", [messages.sent[place, each] for each in range(self._arrive_size)], number)


@instruction(Form("", template="auto..."))
def wait_pre_task_end() -> None:
    """It lets the kernels of a SuperKernel overlap. In a launch of one kernel it does nothing, on the chip too."""
    enter()


@instruction(Form("", template="auto..."))
def set_next_task_start() -> None:
    """The other half of `wait_pre_task_end`."""
    enter()
