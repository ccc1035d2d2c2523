"""The scalar unit's loads and stores, and the flags that a kernel makes of them.

One core stores a number in GM and flushes it, and another reads that place in a loop until it changes. The store
then acts as a signal, and the loop as a wait. Cores run one after the other here, so a loop that finds nothing new
lets the others run. And a first read gets the old value, as it may on the chip: only by coming back does a core show
that it waits, and does not merely race.
"""

from typing import Any

from ...checks.traffic import is_cached
from ...machine import costs
from ...machine.core import Core
from ...machine.dtypes import Array, DType
from ...machine.forms import Flush, Link
from ...machine.launch import Launch
from ...machine.memory import Region
from ...machine.scheduler import Wait
from ...machine.trace import Instruction, S
from ...messages import Mistake, nouns
from .ledger import (
    Loop,
    Own,
    Reader,
    Sending,
    Shared,
    Store,
    can_be_flag,
    line_of,
    phase_of,
    place_of,
    reader_at,
    stores_at,
)
from .links import known_to, vouched, wait_for

_FENCES = ("data_sync_barrier", "pipe_barrier", "sync_all")

_OVERTAKEN = Mistake(
    "core-conflict/flag-overtakes",
    "{call} reads what core {other} stored at {place}, after waiting for the flag that it stored at {flag}. Nothing "
    "keeps those two stores in order, so on the chip the flag may land first.",
    "Call {api.data_sync_barrier} between the two stores.",
)


class _FlushAndSignal(Link, Flush):
    """A flush that another core turns out to wait for."""


def _bytes(region: Region) -> Array:
    return region.take(region.buffer.storage.data).copy()


# The side that sets


def store(core: Core, op: str, region: Region, value: Array) -> None:
    instruction = Instruction(op, S, (), (region,), costs.SCALAR_ACCESS)
    if not can_be_flag(core, region):
        return core.issue(instruction, value)
    shared = core.launch.state(Shared)
    stored = Store(core, instruction, _bytes(region), next(shared.turns))
    core.issue(instruction, value)
    shared.stores[place_of(region)].append(stored)
    shared.widen(core, region)
    if is_cached(instruction):
        core.state(Own).unflushed[line_of(region)].append(stored)
    else:
        stored.sent = _sending(core, instruction)


def flush(core: Core, op: str, where: Region | None) -> None:
    """Write back and forget the line of this byte, or else all lines."""
    instruction = Instruction(op, S, (), (), costs.SCALAR_ACCESS, form=Flush(where))
    core.issue(instruction)
    own, line = core.state(Own), None if where is None else line_of(where)
    own.flushes += 1
    own.last_flush[line] = own.flushes
    lines = [line] if line else list(own.unflushed)
    stores = [stored for each in lines for stored in own.unflushed.pop(each, [])]
    if stores or own.has_batches:
        sending = _sending(core, instruction)
        for stored in stores:
            stored.sent = sending
        if own.has_batches:
            own.sendings[line].append(sending)


def _sending(core: Core, by: Instruction) -> Sending:
    core.state(Own).sent_in = phase_of(core)
    return Sending(by, Link("GM", core.block, vouched(core, S), waits=False), phase_of(core))


# The side that waits


def load(core: Core, op: str, region: Region, dtype: DType) -> Any:
    """One element as a Python number."""
    instruction = Instruction(op, S, (region,), (), costs.SCALAR_ACCESS)
    old = _meet_stores(core, instruction, region) if can_be_flag(core, region) else None
    values, taint = core.read(region, dtype)
    if old is not None:
        values = old.view(dtype.dtype)
    core.consume(values, taint, nouns.SCALAR)
    core.issue(instruction)
    return values[0].item()


def _meet_stores(core: Core, read: Instruction, region: Region) -> Array | None:
    """Wait, if this read is a further turn of a loop. Returns the old bytes, if it is to get those."""
    own, reader = core.state(Own), reader_at(core, core.site)
    last_flush = max(own.last_flush.get(None, 0), own.last_flush.get(line_of(region), 0))
    loop, old = reader.loops.get(place_of(region)), None
    if loop is None and reader.flushes < own.flushes and reader.has_in_batches(region):
        loop = reader.loops[place_of(region)] = Loop(reader.flushes)
    if loop is None:
        loop = reader.loops[place_of(region)] = Loop(own.flushes)
        if news := _news(core, region):
            old = news[0].before
        else:
            _tell_if_overtaken(core, read.op, region)
    elif last_flush > loop.flushes or not is_cached(read):
        if not _news(core, region):
            _let_others_run(core, read.op, region)
        if news := _news(core, region):
            _wait_for_store(core, read.op, news[-1])
            _mark_in_batches(reader, region)
            loop.is_wait = True
    loop.flushes = own.flushes
    loop.reads.append(read)
    while loop.is_wait and loop.reads:  # they are meant to race with the store, so no check is to see them
        loop.reads.pop().reads = ()
    return old


def _mark_in_batches(reader: Reader, region: Region) -> None:
    for batch in reader.batches:
        if batch.element.buffer.storage is region.buffer.storage and region.start not in batch.polled:
            batch.polled += (region.start,)


def _news(core: Core, region: Region) -> list[Store]:
    """The latest stores here that other cores have sent, and that nothing orders before this core's read."""
    news: list[Store] = []
    for each in reversed(stores_at(core, region)):
        if each.core is core or len(each.before) != region.nbytes:
            break
        if each.sent:
            if each.sent.phase < phase_of(core) or known_to(core)[each.core.block, S] >= each.instruction.seq:
                break
            news.append(each)
    return news[::-1]


def _wait_for_store(core: Core, op: str, flag: Store) -> None:
    assert flag.sent
    sent_by, link, _ = flag.sent
    if isinstance(sent_by.form, Flush):
        link = _FlushAndSignal(link.label, link.core, link.known, waits=False)
        link.line = sent_by.form.line
    sent_by.form = link
    wait_for(core, op, [sent_by], link.label)
    core.state(Own).flags[flag.core].append(flag)


def _let_others_run(core: Core, op: str, region: Region) -> None:
    """Until these bytes change. The loop may have another way out, so it also goes on when no other core can."""
    core.end_stretch()  # its windows rest on what the others have done so far
    launch, seen = core.launch, _bytes(region).tobytes()
    polls = launch.state(Shared).polls

    def has_changed() -> bool:
        return _bytes(region).tobytes() != seen

    def may_go_on() -> bool:
        return has_changed() or (next(iter(polls)) == core.block and _all_are_stuck(launch))

    polls[core.block] = Wait(core.trace.name, core.site, op, has_changed)
    launch.scheduler.wait(core.block, Wait(core.trace.name, core.site, op, may_go_on))
    del polls[core.block]


def _all_are_stuck(launch: Launch, but: int | None = None) -> bool:
    waits = launch.scheduler.waits | launch.state(Shared).polls
    unfinished = set(range(launch.core_count)) - {but, *launch.scheduler.ended}
    return all(index in waits and not waits[index].ready() for index in unfinished)


def may_give_way(core: Core) -> bool:
    """Whether a `get_value` of GM may let another core run."""
    launch = core.launch
    is_alone = not launch.state(Shared).polls and _all_are_stuck(launch, but=core.block)
    return core.state(Own).flushes > 0 and not is_alone


def is_undisturbed(core: Core, region: Region) -> bool:
    """Whether a `get_value` here simply gets the bytes, and will for as long as this core signals to no other."""
    return not can_be_flag(core, region) or not (may_give_way(core) or _news(core, region))


def _tell_if_overtaken(core: Core, op: str, region: Region) -> None:
    """Stores that go past the cache may land in any order, unless a barrier stands between them."""
    stores = stores_at(core, region)
    if not stores or is_cached(stores[-1].instruction):
        return
    if stores[-1].sent and stores[-1].sent.phase < phase_of(core):
        return
    setter, data = stores[-1].core, stores[-1].instruction
    flags = [flag.instruction for flag in core.state(Own).flags[setter]]
    if not flags or data in flags or flags[-1].seq < data.seq:
        return
    if not any(each.op in _FENCES for each in setter.trace.by_pipe[S][data.seq : flags[-1].seq]):
        places = {"place": core.site_of(data.site), "flag": core.site_of(flags[-1].site)}
        core.remark(_OVERTAKEN.rule, lambda: _OVERTAKEN(call=op, other=setter.trace.name, **places), region)
