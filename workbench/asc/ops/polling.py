"""The scalar unit's loads and stores, and the flags that a kernel makes of them.

One core stores a number in GM and flushes it, and another reads that place in a loop until it changes. The store
then acts as a signal, and the loop as a wait. Cores run one after the other here, so a loop that finds nothing new
lets the others run. And a first read gets the old value, as it may on the chip: only by coming back does a core show
that it waits, and does not merely race.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from ...checks.traffic import CACHE_LINE, is_cached
from ...machine import costs
from ...machine.core import Core
from ...machine.dtypes import Array, DType
from ...machine.forms import Flush, Link
from ...machine.launch import Launch
from ...machine.memory import Memory, Region
from ...machine.scheduler import Wait
from ...machine.source import Site
from ...machine.trace import Instruction, S
from ...messages import Mistake, nouns
from .links import Knowledge, known_to, vouched, wait_for

Place = tuple[Memory, int]  # an address in GM, or the number of a cache line
_FENCES = ("data_sync_barrier", "pipe_barrier", "sync_all")

_OVERTAKEN = Mistake(
    "core-conflict/flag-overtakes",
    "{call} reads what core {other} stored at {place}, after waiting for the flag that it stored at {flag}. Nothing "
    "keeps those two stores in order, so on the chip the flag may land first.",
    "Call {api.data_sync_barrier} between the two stores.",
)


@dataclass
class _Store:
    """A scalar store to GM."""

    core: Core
    instruction: Instruction
    before: Array  # the bytes that it replaced
    sent_by: Instruction | None = None  # what took it to GM: a flush, or the store itself
    link: Link | None = None  # what its core knew then
    phase: int = 0  # how many sync_all calls came before that


class _FlushAndSignal(Link, Flush):
    """A flush that another core turns out to wait for."""


@dataclass
class _Loop:
    """The reads that one line makes of one address, while its core does only scalar work."""

    progress: tuple[int, int]  # see _progress
    flushes: int = 0  # those of its cache line, as of the last read
    reads: list[Instruction] = field(default_factory=list)
    is_wait: bool = False  # it has seen another core's store arrive


class _Scalar:
    """One core's side."""

    def __init__(self) -> None:
        self.unflushed: dict[Place, list[_Store]] = defaultdict(list)  # by cache line
        self.flushes: Counter[Place | None] = Counter()  # None stands for the whole cache
        self.loops: dict[tuple[Site, Place], _Loop] = {}
        self.flags: dict[Core, list[_Store]] = defaultdict(
            list
        )  # those that it has waited for, by their setter


class _Shared:
    """The launch's side."""

    def __init__(self) -> None:
        self.stores: dict[Place, list[_Store]] = defaultdict(list)  # by address
        self.polls: dict[int, Wait] = {}  # by core, oldest first: each is ready once its place has changed


def _can_be_flag(core: Core, region: Region) -> bool:
    """It takes GM, and several cores that run at the same time."""
    launch = core.launch
    if not region.buffer.storage.is_global or launch.core_count == 1:
        return False
    return launch.block_count <= core.chip.cores(core.trace.kind)


def _place(region: Region) -> Place:
    return region.buffer.storage, region.start


def _line(region: Region) -> Place:
    return region.buffer.storage, region.start // CACHE_LINE


def _bytes(region: Region) -> Array:
    return region.take(region.buffer.storage.data).copy()


def _phase(core: Core) -> int:
    return core.launch.state(Knowledge).arrivals[core.block]


def _progress(core: Core) -> tuple[int, int]:
    """This stays the same while a core does nothing but scalar work."""
    return _phase(core), len(core.trace.instructions) - len(core.trace.by_pipe[S])


# The side that sets


def store(core: Core, op: str, region: Region, value: Array) -> None:
    instruction = Instruction(op, S, (), (region,), costs.SCALAR_ACCESS)
    if not _can_be_flag(core, region):
        return core.issue(instruction, value)
    stored = _Store(core, instruction, _bytes(region))
    core.issue(instruction, value)
    core.launch.state(_Shared).stores[_place(region)].append(stored)
    if is_cached(instruction):
        core.state(_Scalar).unflushed[_line(region)].append(stored)
    else:
        _send(core, [stored], instruction)


def flush(core: Core, op: str, where: Region | None) -> None:
    """Write back and forget the line of this byte, or else all lines."""
    instruction = Instruction(op, S, (), (), costs.SCALAR_ACCESS, form=Flush(where))
    core.issue(instruction)
    own, line = core.state(_Scalar), None if where is None else _line(where)
    own.flushes[line] += 1
    for each in [line] if line else list(own.unflushed):
        if each in own.unflushed:
            _send(core, own.unflushed.pop(each), instruction)


def _send(core: Core, stores: list[_Store], sent_by: Instruction) -> None:
    link = Link("GM", core.block, vouched(core, S), waits=False)
    for each in stores:
        each.sent_by, each.link, each.phase = sent_by, link, _phase(core)


# The side that waits


def load(core: Core, op: str, region: Region, dtype: DType) -> Any:
    """One element as a Python number."""
    instruction = Instruction(op, S, (region,), (), costs.SCALAR_ACCESS)
    old = _meet_stores(core, instruction, region) if _can_be_flag(core, region) else None
    values, taint = core.read(region, dtype)
    if old is not None:
        values = old.view(dtype.dtype)
    core.consume(values, taint, nouns.SCALAR)
    core.issue(instruction)
    return values[0].item()


def _meet_stores(core: Core, read: Instruction, region: Region) -> Array | None:
    """Wait, if this read is a further turn of a loop. Returns the old bytes, if it is to get those."""
    own, key = core.state(_Scalar), (core.site, _place(region))
    flushes = own.flushes[None] + own.flushes[_line(region)]
    loop, old = own.loops.get(key), None
    if loop is None or loop.progress != _progress(core):
        loop = own.loops[key] = _Loop(_progress(core))
        if news := _news(core, region):
            old = news[0].before
        else:
            _tell_if_overtaken(core, read.op, region)
    elif flushes > loop.flushes or not is_cached(read):
        if not _news(core, region):
            _let_others_run(core, read.op, region)
        if news := _news(core, region):
            _wait_for_store(core, read.op, news[-1])
            loop.is_wait = True
    loop.flushes = flushes
    loop.reads.append(read)
    while loop.is_wait and loop.reads:  # they are meant to race with the store, so no check is to see them
        loop.reads.pop().reads = ()
    return old


def _news(core: Core, region: Region) -> list[_Store]:
    """The latest stores here that other cores have sent, and that nothing orders before this core's read."""
    news: list[_Store] = []
    for each in reversed(core.launch.state(_Shared).stores.get(_place(region), [])):
        if each.core is core or len(each.before) != region.nbytes:
            break
        if each.sent_by:
            if each.phase < _phase(core) or known_to(core)[each.core.block, S] >= each.instruction.seq:
                break
            news.append(each)
    return news[::-1]


def _wait_for_store(core: Core, op: str, flag: _Store) -> None:
    sent_by, link = flag.sent_by, flag.link
    assert sent_by and link
    if isinstance(sent_by.form, Flush):
        link = _FlushAndSignal(link.label, link.core, link.known, waits=False)
        link.line = sent_by.form.line
    sent_by.form = link
    wait_for(core, op, [sent_by], link.label)
    core.state(_Scalar).flags[flag.core].append(flag)


def _let_others_run(core: Core, op: str, region: Region) -> None:
    """Until these bytes change. The loop may have another way out, so it also goes on when no other core can."""
    launch, seen = core.launch, _bytes(region).tobytes()
    polls = launch.state(_Shared).polls

    def has_changed() -> bool:
        return _bytes(region).tobytes() != seen

    def may_go_on() -> bool:
        return has_changed() or (next(iter(polls)) == core.block and _all_are_stuck(launch))

    polls[core.block] = Wait(core.trace.name, core.site, op, has_changed)
    launch.scheduler.wait(core.block, Wait(core.trace.name, core.site, op, may_go_on))
    del polls[core.block]


def _all_are_stuck(launch: Launch) -> bool:
    waits = launch.scheduler.waits | launch.state(_Shared).polls
    unfinished = set(range(launch.core_count)) - set(launch.scheduler.ended)
    return all(index in waits and not waits[index].ready() for index in unfinished)


def _tell_if_overtaken(core: Core, op: str, region: Region) -> None:
    """Stores that go past the cache may land in any order, unless a barrier stands between them."""
    stores = core.launch.state(_Shared).stores.get(_place(region))
    if not stores or stores[-1].phase < _phase(core) or is_cached(stores[-1].instruction):
        return
    setter, data = stores[-1].core, stores[-1].instruction
    flags = [flag.instruction for flag in core.state(_Scalar).flags[setter]]
    if not flags or data in flags or flags[-1].seq < data.seq:
        return
    if not any(each.op in _FENCES for each in setter.trace.by_pipe[S][data.seq : flags[-1].seq]):
        places = {"place": core.site_of(data.site), "flag": core.site_of(flags[-1].site)}
        core.remark(_OVERTAKEN.rule, lambda: _OVERTAKEN(call=op, other=setter.trace.name, **places), region)
