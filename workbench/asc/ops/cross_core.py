"""Synchronisation between cores: flags, sync_all, and ib_set with ib_wait. All are made of links.py's two instructions."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import Any

from ...machine.arguments import member, ranged
from ...machine.core import Core
from ...machine.dtypes import int32
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK
from ...machine.scheduler import Wait
from ...machine.trace import PIPES, Instruction, S
from ...messages import Mistake, nouns, spelled
from ...messages.engine import CORE_KINDS
from ...messages.sync import TOO_MANY_BLOCKS
from ..call import enter
from ..enums import PipeID
from ..tensors import GlobalTensor, LocalTensor, require_tensor
from .declare import Form, exported, instruction
from .kernel_types import KernelType, declare_type
from .links import Knowledge, signal, wait_for
from .support import require_910b
from .workspaces import require_workspaces

_NO_HARDWARE_SYNC = Mistake(
    "flag/no-hardware-sync",
    "{call} needs the chip's hardware for synchronising cores, which a kernel of this type does not get.",
    "Declare a MIX kernel type, such as MIX_AIV_1_0 for vector cores alone.",
)
_NO_GROUP = Mistake(
    "flag/no-group",
    "mode {mode} joins the cores of a group, and this kernel has only one kind of core.",
    "Declare the kernel type MIX_AIC_1_2 or MIX_AIC_1_1, or use mode 0.",
)
_NO_CUBE = Mistake(
    "flag/no-cube",
    "this {api.sync_all} waits for the cube cores too, and the kernel has none. The chip would hang.",
    "Use the form that joins only the vector cores, which is the default.",
)
_BAD_PIPE = Mistake(
    "flag/cross-core-pipe",
    "a {kind} core cannot set a cross-core flag on {pipe}.",
    "Name the pipe whose work the other core waits for: MTE3 after a copy out of UB, and FIX after {api.fixpipe}.",
)
_ID_TAKEN = Mistake(
    "flag/id-taken",
    "cross-core flag {id} is the kernel's own at {place}, and {owner} uses it too. Either can release the other too early.",
    "Keep to the ids that are free: from twice the number of Matmul objects, up to 10.",
)
_IB_WORKSPACE = Mistake(
    "flag/ib-workspace",
    "{call} keeps its flag at byte {start:,} of {name}, which is not zero. On the chip a wait could pass at once, or hang.",
    "Give it a workspace in GM that starts as zeros.",
)
_PIPES_OF = {"vector": ("V", "MTE2", "MTE3"), "cube": ("M", "MTE1", "MTE2", "MTE3", "FIX")}
_SYNC_ALL_IDS = range(11, 15)
Signals = tuple[Instruction, ...]


class _Exchange:
    """What the cores of one launch have sent each other."""

    def __init__(self) -> None:
        # By (flag, sender): signals that wait until all senders have sent.
        self.sent: dict[Any, deque[Instruction]] = defaultdict(deque)
        self.delivered: dict[Any, deque[Signals]] = defaultdict(deque)  # by (flag, receiver): its counter
        self.own_ids: dict[int, str] = {}  # the flag ids that the kernel uses, and where
        self.taken_ids: dict[int, str] = {}  # those that a library call uses, and which


def _exchange(core: Core) -> _Exchange:
    return core.launch.state(_Exchange)


def _send(core: Core, flag: Any, sent: Instruction, senders: Sequence[int], receivers: Iterable[int]) -> None:
    """Once every sender has set the flag, each receiver's counter gains 1."""
    exchange = _exchange(core)
    exchange.sent[flag, core.block].append(sent)
    if all(exchange.sent[flag, sender] for sender in senders):
        signals = tuple(exchange.sent[flag, sender].popleft() for sender in senders)
        for receiver in receivers:
            exchange.delivered[flag[0], receiver].append(signals)


def _receive(core: Core, op: str, counter: deque[Signals], label: str) -> None:
    """Let the other cores run until the counter is above 0, then take 1 off."""
    if not counter:
        core.launch.scheduler.wait(core.block, Wait(core.trace.name, core.site, op, lambda: bool(counter)))
    wait_for(core, op, counter.popleft(), label)


def all_of_kind(core: Core, kind: str) -> range:
    """The numbers of the launch's vector cores, or of its cube cores."""
    launch = core.launch
    if not launch.is_mixed:
        return range(launch.core_count)
    vectors = launch.core_count - launch.block_count
    return range(vectors) if kind == "vector" else range(vectors, launch.core_count)


def require_all_at_once(core: Core, op: str) -> None:
    require_910b(core, op)
    blocks, cores = core.launch.block_count, core.chip.cores(core.trace.kind)
    if blocks > cores:
        raise Fault(TOO_MANY_BLOCKS(call=op, blocks=blocks, chip=core.chip, cores=cores))


def take_flag_ids(core: Core, ids: Iterable[int], owner: str) -> None:
    """Say that a library call uses these cross-core flags."""
    for flag_id in ids:
        _exchange(core).taken_ids[flag_id] = owner
        _warn_if_taken(core, flag_id)


def _warn_if_taken(core: Core, flag_id: int) -> None:
    exchange = _exchange(core)
    if flag_id in exchange.own_ids and flag_id in exchange.taken_ids:
        place, owner = exchange.own_ids[flag_id], exchange.taken_ids[flag_id]
        core.remark("flag", lambda: _ID_TAKEN(id=flag_id, place=place, owner=owner))


@instruction(Form("flag_id", template="mode_id, pipe"))
def cross_core_set_flag(flag_id: int, mode_id: int, pipe: PipeID) -> None:
    """Set a flag for other cores, once this pipe's work so far is complete. It holds nothing up.

    Mode 0 joins all cores of one kind, and mode 1 the vector cores of a group. Mode 2 goes from a group's cube core
    to each of its vector cores, or from all of them together to the cube core.
    """
    core, op, pipe_name = enter(), "cross_core_set_flag", member(PipeID, pipe).name.removeprefix("PIPE_")
    mode, flag_id = ranged(mode_id, "mode_id", 2), ranged(flag_id, "flag_id", 2**16 - 1) % 16
    if mode and core.launch.grouping is None:
        declare_type(core, KernelType.MIX_AIC_1_2)
    if core.launch.grouping and not core.launch.grouping.syncs:
        raise Fault(_NO_HARDWARE_SYNC(call=op))
    if mode and not core.launch.is_mixed:
        raise Fault(_NO_GROUP(mode=mode))
    require_all_at_once(core, op)
    kind = core.trace.kind
    if pipe_name not in _PIPES_OF[kind]:
        raise Fault(_BAD_PIPE(kind=CORE_KINDS[kind], pipe=pipe_name))
    _exchange(core).own_ids.setdefault(flag_id, str(core.site))
    _warn_if_taken(core, flag_id)

    cube, *vectors = [peer.block for peer in core.peers]
    senders: Sequence[int]
    receivers: Sequence[int]
    if mode == 0:
        senders = receivers = all_of_kind(core, kind)
    elif kind == "cube":
        senders, receivers = [cube], vectors if mode == 2 else []
    else:
        senders, receivers = vectors, [cube] if mode == 2 else vectors
    _send(core, (flag_id, mode), signal(core, op, PIPES.index(pipe_name), str(flag_id)), senders, receivers)


@instruction(Form("flag_id", template="mode_id, pipe", result="void"))
def cross_core_wait_flag(flag_id: int, mode_id: int = 0, pipe: PipeID = PipeID.PIPE_S) -> None:
    """Issue nothing more until the flag has been set for this core. The 910B ignores the mode and the pipe."""
    core, op = enter(), "cross_core_wait_flag"
    require_910b(core, op)
    flag_id = ranged(flag_id, "flag_id", 2**16 - 1) % 16
    if core.launch.grouping is None and not _exchange(core).own_ids:  # it waits for a core of the other kind
        declare_type(core, KernelType.MIX_AIC_1_2)
    _receive(core, op, _exchange(core).delivered[flag_id, core.block], str(flag_id))


@exported
def sync_all(*workspaces: object, is_aiv_only: bool = True) -> None:
    """Wait until every vector core, or else every core, has finished its work so far.

    The software form takes a workspace in GM and one in UB.
    """
    core, op = enter(), "sync_all"
    launch, kind = core.launch, core.trace.kind
    require_all_at_once(core, op)
    if launch.is_mixed and is_aiv_only and kind == "cube":
        return
    if workspaces:
        require_workspaces(core, *workspaces)
    elif launch.grouping and not launch.grouping.syncs:
        core.remark("flag", lambda: _NO_HARDWARE_SYNC(call=op))
    else:
        take_flag_ids(core, _SYNC_ALL_IDS, spelled(op))
    vectors_alone = kind == "vector" and not launch.is_mixed and bool(core.memories or launch.grouping)
    if vectors_alone and not is_aiv_only and not workspaces:
        raise Fault(_NO_CUBE())
    if launch.is_mixed:
        members = all_of_kind(core, "vector") if is_aiv_only else range(launch.core_count)
        core.barrier_all()
        _send(core, ((op, is_aiv_only),), signal(core, "sync_arrive", S, "all"), members, members)
        _receive(core, "sync_wait", _exchange(core).delivered[(op, is_aiv_only), core.block], "all")
        return
    core.barrier_all(op)
    arrivals = launch.state(Knowledge).arrivals
    arrivals[core.block] += 1
    mine = arrivals[core.block]

    def all_have_come() -> bool:
        return all(arrivals[block] >= mine for block in range(launch.core_count))

    launch.scheduler.wait(core.block, Wait(core.trace.name, core.site, op, all_have_come))


def _ib_flag(core: Core, op: str, gm: GlobalTensor, ub: LocalTensor, block_idx: int, event_id: int) -> Any:
    """The place in GM that stands for one flag, once it is known to be there and to be zero."""
    require_all_at_once(core, op)
    require_tensor(gm, op)
    require_tensor(ub, op)
    cores = len(all_of_kind(core, "vector"))
    slot = cores * ranged(event_id, nouns.EVENT_ID) + ranged(block_idx, "block_idx")
    ub._region(core, op, DATA_BLOCK)
    region = gm._region(core, op, DATA_BLOCK, skip=slot * DATA_BLOCK)
    if core.read(region, int32)[0].any():
        start = region.start - region.buffer.start
        core.remark("flag", lambda: _IB_WORKSPACE(call=op, start=start, name=region.buffer.name), region)
    return region.buffer.storage, region.start


@instruction(Form("gm_workspace, ub_workspace, block_idx, event_id", template="is_aiv_only"))
def ib_set(
    gm_workspace: GlobalTensor,
    ub_workspace: LocalTensor,
    block_idx: int,
    event_id: int,
    is_aiv_only: bool = True,
) -> None:
    """Tell one other vector core that this one's work so far is complete. `block_idx` is this core's index."""
    core, op = enter(), "ib_set"
    if not (core.launch.is_mixed and core.trace.kind == "cube"):
        flag = _ib_flag(core, op, gm_workspace, ub_workspace, block_idx, event_id)
        core.barrier_all()
        _exchange(core).delivered[flag].append((signal(core, op, S, f"{block_idx}:{event_id}"),))


@instruction(Form("gm_workspace, ub_workspace, block_idx, event_id", template="is_aiv_only", result="void"))
def ib_wait(
    gm_workspace: GlobalTensor,
    ub_workspace: LocalTensor,
    block_idx: int,
    event_id: int,
    is_aiv_only: bool = True,
) -> None:
    """Wait for the ib_set that has the same workspace in GM, `block_idx` and `event_id`."""
    core, op = enter(), "ib_wait"
    if not (core.launch.is_mixed and core.trace.kind == "cube"):
        flag = _ib_flag(core, op, gm_workspace, ub_workspace, block_idx, event_id)
        _receive(core, op, _exchange(core).delivered[flag], f"{block_idx}:{event_id}")
