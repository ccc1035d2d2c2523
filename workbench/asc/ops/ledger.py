"""Who stored what in GM through the scalar unit, and who has read it: the books that polling.py keeps.

Batches enter them whole. They are taken apart only if a core reads where another has sent something.
"""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from ...checks.batches import Batch, singles
from ...checks.traffic import CACHE_LINE
from ...machine.core import Core
from ...machine.dtypes import Array
from ...machine.forms import Link
from ...machine.memory import Memory, Region
from ...machine.scheduler import Wait
from ...machine.source import Site
from ...machine.trace import Instruction, S
from .links import Knowledge

Place = tuple[Memory, int]  # an address in GM, or the number of a cache line


class Sending(NamedTuple):
    """What took a store to GM: a flush, or the store itself."""

    by: Instruction
    link: Link  # what its core knew then
    phase: int  # how many sync_all calls came before it


@dataclass(slots=True)
class Store:
    """A scalar store to GM."""

    core: Core
    instruction: Instruction
    before: Array  # the bytes that it replaced
    turn: int  # orders the stores of a launch
    sent: Sending | None = None


@dataclass
class Loop:
    """The reads that one line makes of one address."""

    flushes: int  # its core's, as of the last read
    reads: list[Instruction] = field(default_factory=list)
    is_wait: bool = False  # it has seen another core's store arrive


@dataclass
class Reader:
    """The reads that one line makes while its core does only scalar work."""

    progress: tuple[int, int]  # see progress_of
    flushes: int  # its core's, as of the first read. Batches come only before the next flush
    loops: dict[Place, Loop] = field(default_factory=dict)
    batches: list[Batch] = field(default_factory=list)
    in_batches: dict[Memory, set[int]] = field(default_factory=dict)  # the addresses, once they are asked for

    def has_in_batches(self, region: Region) -> bool:
        storage = region.buffer.storage
        if storage not in self.in_batches:
            own = [batch for batch in self.batches if batch.element.buffer.storage is storage]
            self.in_batches[storage] = {address for batch in own for address in batch.addresses().tolist()}
        return region.start in self.in_batches[storage]


class Own:
    """One core's side."""

    def __init__(self) -> None:
        self.unflushed: dict[Place, list[Store]] = defaultdict(list)  # by cache line
        self.flushes = 0
        # By cache line, where None stands for the whole cache: the number of the last flush, and the flushes
        # that may have sent a batch.
        self.last_flush: dict[Place | None, int] = {}
        self.sendings: dict[Place | None, list[Sending]] = defaultdict(list)
        self.has_batches = False
        self.sent_in = -1  # the last phase in which it sent anything
        self.readers: dict[Site, Reader] = {}
        self.flags: dict[Core, list[Store]] = defaultdict(
            list
        )  # those that it has waited for, by their setter


class Shared:
    """The launch's side."""

    def __init__(self) -> None:
        self.stores: dict[Place, list[Store]] = defaultdict(list)  # by address, oldest first
        self.turns = count()
        self.batches: dict[Memory, list[tuple[Core, int, list[Batch]]]] = defaultdict(list)  # with their turn
        self.reach: dict[Memory, dict[Core, range]] = defaultdict(dict)  # the bytes that span a core's stores
        self.polls: dict[int, Wait] = {}  # by core, oldest first: each is ready once its place has changed

    def widen(self, core: Core, region: Region) -> None:
        reach = self.reach[region.buffer.storage]
        old = reach.get(core, range(region.start, region.end))
        reach[core] = range(min(old.start, region.start), max(old.stop, region.end))


def can_be_flag(core: Core, region: Region) -> bool:
    """It takes GM, and several cores that run at the same time."""
    launch = core.launch
    if not region.buffer.storage.is_global or launch.core_count == 1:
        return False
    return launch.block_count <= core.chip.cores(core.trace.kind)


def place_of(region: Region) -> Place:
    return region.buffer.storage, region.start


def line_of(region: Region) -> Place:
    return region.buffer.storage, region.start // CACHE_LINE


def phase_of(core: Core) -> int:
    return core.launch.state(Knowledge).arrivals[core.block]


def progress_of(core: Core) -> tuple[int, int]:
    """This stays the same while a core does nothing but scalar work."""
    return phase_of(core), len(core.trace.instructions) - len(core.trace.by_pipe[S])


def reader_at(core: Core, site: Site) -> Reader:
    own, progress = core.state(Own), progress_of(core)
    if site not in own.readers or own.readers[site].progress != progress:
        own.readers[site] = Reader(progress, own.flushes)
    return own.readers[site]


def may_be_polling(core: Core, region: Region) -> bool:
    """Whether the line being run has read GM before, with a flush since."""
    return can_be_flag(core, region) and reader_at(core, core.site).flushes < core.state(Own).flushes


def sent_by_others(core: Core, storage: Memory) -> list[range]:
    """Outside these bytes, no other core has sent a store since this one's last sync_all."""
    phase, reach = phase_of(core), core.launch.state(Shared).reach.get(storage, {})
    return [span for other, span in reach.items() if other is not core and other.state(Own).sent_in >= phase]


def note_batches(core: Core, batches: list[Batch]) -> None:
    """Enter the batches of one stretch."""
    shared, stores = core.launch.state(Shared), defaultdict(list)
    for batch in batches:
        if not can_be_flag(core, batch.element):
            continue
        if batch.writes:
            stores[batch.element.buffer.storage].append(batch)
            shared.widen(core, batch.writes[0])
        else:
            reader_at(core, batch.site).batches.append(batch)
    for storage, alike in stores.items():
        shared.batches[storage].append((core, next(shared.turns), alike))
        core.state(Own).has_batches = True


def stores_at(core: Core, region: Region) -> list[Store]:
    """All stores to an address, oldest first, or none if no other core can have sent one since the last sync_all."""
    storage, shared = region.buffer.storage, core.launch.state(Shared)
    if not any(region.start in span for span in sent_by_others(core, storage)):
        return []
    changed = set()
    for setter, turn, batches in shared.batches.pop(storage, []):
        for single, batch, row in singles(batches):
            assert batch.before is not None
            store = Store(setter, single, batch.before[row], turn, _first_flush_after(setter, single))
            if store.sent is None:
                setter.state(Own).unflushed[line_of(single.writes[0])].append(store)
            shared.stores[place_of(single.writes[0])].append(store)
            changed.add(place_of(single.writes[0]))
    for place in changed:
        shared.stores[place].sort(key=lambda store: store.turn)
    return shared.stores.get(place_of(region), [])


def _first_flush_after(core: Core, store: Instruction) -> Sending | None:
    found = []
    for line in (None, line_of(store.writes[0])):
        sendings = core.state(Own).sendings.get(line, [])
        first = bisect_left(sendings, store.seq, key=lambda sending: sending.by.seq)
        found += sendings[first : first + 1]
    return min(found, key=lambda sending: sending.by.seq, default=None)
