"""Scalar loops, made cheap. A stretch is a core's scalar accesses from one other call to the next.

An access normally goes the exact way, as an instruction of its own that every check sees. Once a loop is plainly
long, such an access also opens a *window*: the addresses at which its line may do the same again with nothing to find
and nothing to wait for. An access inside a window only moves its bytes and is noted, and the notes become batches in
the trace (see checks/batches.py). All else, such as an element that is unsound or out of bounds, goes the exact way.

In C++ the exact way is a round trip to another process, so a loop in UB gets its windows before it is long. Their notes
become the single instructions that the exact way would have left.
"""

from __future__ import annotations

from array import array
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from ...checks.audit import Audit
from ...checks.batches import Addresses, Batch, Interleaving, compact, spelled_out
from ...machine.core import Core
from ...machine.dtypes import Array
from ...machine.memory import Region
from ...machine.source import Site
from ...machine.trace import Instruction, S
from . import ledger

# So many accesses are instructions of their own first. A short loop thus has a picture for each.
EXACT_IN_LAUNCH, EXACT_IN_CORE = 2048, 128
EXACT_IN_STRETCH = 8  # so many go the exact way before a window opens, unless the line has used one well
ACCESSES_PER_CALL = 6  # how many inside windows count as one call towards the limit
MOST_NOTES = 1 << 15  # before they go into the trace
MOST_WINDOWS = 256  # so that a byte can tell them apart
_REACH = 1 << 18  # of a window to either side, in bytes, where each access must look at a shadow
_BITS = np.array([128, 64, 32, 16, 8, 4, 2, 1], np.uint8)  # in the order of np.packbits


class Window:
    """Accesses like `model` may start at the addresses from `low` to `high`."""

    def __init__(self, model: Instruction, bounds: range, number: int, is_shared: bool) -> None:
        self.model, self.number = model, number
        self.region = (model.reads or model.writes)[0]
        self.size = self.region.burst
        self.low, self.high = bounds.start, bounds.stop - self.size
        # If it stores where other cores may meet it: each element's bits before the store, and after.
        self.changes: array[int] | None = array("Q") if is_shared else None

    def single(self, address: int) -> Instruction:
        model, regions = self.model, (Region(self.region.buffer, address, self.size),)
        reads, writes = ((), regions) if model.writes else (regions, ())
        return Instruction(model.op, S, reads, writes, model.cost)

    def batch(self, addresses: Addresses, interleaving: Interleaving) -> Batch:
        batch = Batch(self.model, self.region, addresses, interleaving, self.number)
        if self.changes is not None:
            both = np.frombuffer(self.changes, np.uint8).reshape(-1, 2, 8)[:, :, : self.size]
            batch.before, batch.altered = both[:, 0].copy(), _altered(both[:, 0] != both[:, 1])
            del both  # an array cannot shrink while NumPy looks at it
            del self.changes[:]
        return batch


def _altered(differs: Array) -> Array:
    """A row of bits for each row of up to 8 bytes."""
    return (differs.view(np.uint8) @ _BITS[: differs.shape[1]])[:, None]


class Notes(NamedTuple):
    """Accesses that were made inside windows."""

    keys: Array  # for each, the number of its window
    by_window: dict[Window, Addresses]  # the window that was used last comes last

    def last_site(self) -> Site:
        return next(reversed(self.by_window)).model.site


class _Experience:
    """What a launch has seen of its scalar loops."""

    def __init__(self) -> None:
        self.exact = 0  # accesses that are instructions of their own
        self.long_loops: set[Site] = set()  # the lines whose last window was well used


class Stretch:
    """It is `core.stretch` while it lasts."""

    def __init__(self, core: Core) -> None:
        self.core = core
        self.windows: list[Window] = []
        self.notes: list[
            int
        ] = []  # a Python kernel's, until they are recorded: address * MOST_WINDOWS + window
        self.room = 0  # how many of those there may be
        self._exact = 0
        self._experience = core.launch.state(_Experience)
        # How a Python kernel finds the windows: see elements.py.
        self.by_caller: dict[Hashable, Window] = {}
        self.readers: dict[Hashable, Any] = {}
        self.writers: dict[Hashable, Any] = {}

    def may_be_long(self) -> bool:
        """Whether it has a window, or the line being run would get one at its first access."""
        return bool(self.windows) or self.core.site in self.core.launch.state(_Experience).long_loops

    def is_full(self) -> bool:
        return 0 < self.room <= len(self.notes) or len(self.windows) == MOST_WINDOWS

    def record(self) -> None:
        """Put the noted accesses into the trace."""
        if not self.notes:
            return
        packed = np.array(self.notes, np.int64)
        self.notes.clear()
        keys, addresses = (packed % MOST_WINDOWS).astype(np.uint8), packed // MOST_WINDOWS
        numbers = keys.tobytes()
        used = [window for window in self.windows if window.number in numbers]
        used.sort(key=lambda window: numbers.rindex(window.number))
        self.enter(Notes(keys, {window: compact(addresses[keys == window.number]) for window in used}))

    def enter(self, notes: Notes) -> None:
        """Put these into the trace."""
        given = self.core.site
        if self._singles_due() > 0:
            self._enter_singles(notes)
        else:
            self._enter_batches(notes)
        if self.core.site_is_given:
            self.core.site = given
        for window, addresses in notes.by_window.items():
            if len(addresses) >= EXACT_IN_STRETCH:
                self._experience.long_loops.add(window.model.site)

    def _singles_due(self) -> int:
        """How many more accesses are to be instructions of their own."""
        return max(EXACT_IN_LAUNCH - self._experience.exact, EXACT_IN_CORE - len(self.core.trace.by_pipe[S]))

    def _enter_singles(self, notes: Notes) -> None:
        core = self.core
        addresses = {
            window.number: iter(spelled_out(own).tolist()) for window, own in notes.by_window.items()
        }
        for number in notes.keys.tolist():
            window = self.windows[number]
            core.site, window.region.buffer.seen_as = window.model.site, window.region.dtype
            core.issue(window.single(next(addresses[number])))
        self._experience.exact += len(notes.keys)
        core.launch.budget.calls += len(notes.keys)

    def _enter_batches(self, notes: Notes) -> None:
        core, interleaving = self.core, Interleaving(notes.keys)
        for window, addresses in notes.by_window.items():
            core.site, window.region.buffer.seen_as = window.model.site, window.region.dtype
            core.issue(window.batch(addresses, interleaving))
        ledger.note_batches(core, interleaving.batches)
        core.launch.budget.calls += _as_calls(interleaving)

    def open_window(self, region: Region) -> Window | None:
        """After a plain access that went the exact way: a window for more like it, if it is time for one."""
        core, experience = self.core, self._experience
        scalar_work = core.trace.by_pipe[S]
        if not scalar_work or region not in scalar_work[-1].reads + scalar_work[-1].writes:
            core.end_stretch()  # this kind of core has skipped it, or it was a wait
            return None
        self._exact += 1
        experience.exact += 1
        singles = self._singles_due()
        if singles > 0 and (region.buffer.storage.is_global or not core.site_is_given):
            if self.windows:  # the last one must be for the last access: see cpp/desk.py
                core.end_stretch()
            return None
        if self._exact < EXACT_IN_STRETCH and not self.windows and core.site not in experience.long_loops:
            return None
        experience.long_loops.discard(core.site)
        model, budget = scalar_work[-1], core.launch.budget
        if not (bounds := _quiet_bounds(core, model)):
            core.end_stretch()
            return None
        is_shared = bool(model.writes) and region.buffer.storage.is_global and core.launch.core_count > 1
        self.windows.append(Window(model, bounds, len(self.windows), is_shared))
        calls = budget.next_review - budget.calls + 1
        self.room = min(MOST_NOTES, min(singles, calls - 1) if singles > 0 else calls * ACCESSES_PER_CALL)
        return self.windows[-1]


def _as_calls(stretch: Interleaving) -> int:
    """How much it counts towards the limit. Where each line only reads one element over and over, that is a call each."""
    for batch in stretch.batches:
        if not batch.reads or batch.reads[0].nbytes != batch.element.nbytes:
            return len(stretch.keys) // ACCESSES_PER_CALL
    return len(stretch.keys)


def _quiet_bounds(core: Core, model: Instruction) -> range | None:
    """The bytes around an access that no other pipe may be busy with, and to which no other core has sent news."""
    element, writing = (model.reads or model.writes)[0], bool(model.writes)
    buffer = element.buffer
    if core.trace.overflowed or element.end > buffer.end:
        return None
    if writing and any(isinstance(each, Audit) and each.guards(buffer) for each in core.launch.observers):
        return None
    if not writing and ledger.may_be_polling(core, element):
        return None
    bounds: range | None = range(buffer.start, buffer.end)
    if buffer.storage.shadow is not None:
        bounds = range(max(buffer.start, element.start - _REACH), min(buffer.end, element.end + _REACH))
    for news in () if writing else ledger.sent_by_others(core, buffer.storage):
        bounds = _clear_of(bounds, element, news)
    while bounds and (busy := core.ordering.unfinished(Region(buffer, bounds.start, len(bounds)), writing)):
        bounds = _clear_of(bounds, element, range(busy.start, busy.end))
    return bounds


def _clear_of(bounds: range | None, element: Region, other: range) -> range | None:
    """The part of the bounds that is on the element's side of some other bytes."""
    if bounds and other.stop <= element.start:
        return range(max(bounds.start, other.stop), bounds.stop)
    if bounds and other.start >= element.end:
        return range(bounds.start, min(bounds.stop, other.start))
    return None
