"""The answers of `get_value`, while the calls around it are owed.

A kernel that reads data needs that data to be right. So each call that bears on what it reads is rehearsed: its bytes
are put in place, with no checks and no trace. A call that finds the bytes that it found in the last round leaves what
it left then. Else an element-wise call or a plain copy is worked out, and any other call ends the credit. Before the
owed calls are carried out, the memories are put back as they were.
"""

from collections.abc import Callable
from typing import Any

from ...machine.arguments import scalar_of
from ...machine.core import Core
from ...machine.dtypes import Array
from ...machine.forms import LaneWise
from ...machine.memory import Memory, Region
from ...machine.trace import Instruction
from ..ops import polling, stretches
from ..ops.elements import plain_kinds
from ..ops.elementwise import OPERATIONS
from .frozen import Unfit
from .table import ACCESSES

_MOST_BYTES = 32 << 20  # that one watch copies

Effect = Callable[[Any], Any]  # from a call's free number, if it has one, to its answer
Extent = tuple[Memory, int, int]


class _Footprint:
    """What one call did to the data."""

    def __init__(self, issued: list[Instruction], number: Any, is_read: bool) -> None:
        self.issued, self.number, self.is_read = issued, number, is_read
        self.reads = [region for each in issued for region in each.reads]
        self.writes = [region for each in issued for region in each.writes]
        self.written = self.spans(self.writes)
        self.after = [span.tobytes() for span in self.written]

    def spans(self, regions: list[Region]) -> list[memoryview]:
        """Each region from its first byte to its last. A library call may pad anywhere in its buffers."""
        if self.issued and self.issued[0].parent:
            extents = _buffers(regions)
        else:
            extents = {(each.buffer.storage, each.start, min(each.end, each.buffer.end)) for each in regions}
        return [storage.data[start:end].data for storage, start, end in extents]

    def leave(self) -> None:
        """Put in place what the call left."""
        for span, after in zip(self.written, self.after, strict=False):
            span[:] = after


class _Store:
    """The effect of a call that writes. Make it while the memories hold what that call found."""

    def __init__(self, core: Core, seen: _Footprint) -> None:
        regions = seen.reads + seen.writes
        self._seen, self._dtype = seen, regions[0].dtype
        self._found = [(span, span.tobytes()) for span in seen.spans(regions)]
        self._number, self._plain_kinds = seen.number, plain_kinds(self._dtype)
        self._constants = [] if seen.number is None else [scalar_of(seen.number, self._dtype)]
        self._first_constant = b"".join(each.tobytes() for each in self._constants)
        self._has_first_number = True
        self._formula = _formula(core, seen)
        if self._formula:
            *self._sources, self._target = map(_elements, regions)
            self._sources += self._constants

    def __call__(self, number: Any) -> None:
        if number is not self._number:
            self._take(number)
        if self._has_first_number and self._finds_the_same():
            self._seen.leave()
        elif self._formula:
            self._target[:] = self._formula(*self._sources)
        else:
            raise Unfit

    def _take(self, number: Any) -> None:
        [constant] = self._constants
        if type(number) is float and float in self._plain_kinds:
            constant[0] = number
        else:
            constant[:] = scalar_of(number, self._dtype)
        self._number, self._has_first_number = number, constant.tobytes() == self._first_constant

    def _finds_the_same(self) -> bool:
        for span, found in self._found:  # noqa: SIM110 (a generator would take longer than the comparisons)
            if span.tobytes() != found:
                return False
        return True


def _formula(core: Core, seen: _Footprint) -> Callable[..., Array] | None:
    """What makes the call's result from its sources and its number, if it is as plain as that."""
    [instruction, *others], regions = seen.issued, seen.reads + seen.writes
    if others or instruction.parent or instruction.atomic:
        return None
    if any(region.offsets is not None or region.end > region.buffer.end for region in regions):
        return None
    op, form = instruction.op, instruction.form
    if op == "data_copy":
        is_plain = form is None and all(region.buffer.memory in ("GM", "UB") for region in regions)
        return _itself if is_plain and len({(each.dtype, each.burst) for each in regions}) == 1 else None
    if op in ("set_value", "duplicate"):
        return _itself
    if op not in OPERATIONS or OPERATIONS[op].shifts or core.chip.saturates:
        return None
    assert isinstance(form, LaneWise)
    may_feed_itself = form.grid.strides and form.grid.repeats > 1
    return None if may_feed_itself else OPERATIONS[op].compute


def _itself(values: Array) -> Array:
    return values


def _elements(region: Region) -> Array:
    return region.buffer.storage.data[region.start : region.end].view(region.dtype.dtype)


def _reading(region: Region) -> Effect:
    element = _elements(region)
    return lambda _: element.item(0)


def _buffers(regions: list[Region]) -> set[Extent]:
    return {(region.buffer.storage, region.buffer.start, region.buffer.end) for region in regions}


def _overlap(these: set[Extent], those: set[Extent]) -> bool:
    return any(
        storage is other and start < other_end and other_start < end
        for storage, start, end in these
        for other, other_start, other_end in those
    )


def _bearing_on_reads(calls: list[_Footprint]) -> set[_Footprint]:
    """The calls whose results may reach a `get_value`, in this round or a later one."""
    needed = _buffers([call.reads[0] for call in calls if call.is_read])
    while True:
        bearing = {call for call in calls if _overlap(_buffers(call.writes), needed)}
        used = _buffers([region for call in bearing for region in call.reads + call.writes])
        if used <= needed:
            return bearing
        needed |= used


class Rehearsal:
    """One watch's. It is told of each call that is seen, and then gives the effects of the round."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._issued = 0  # instructions before the call that is being seen
        self._accesses = 0  # in a row
        self._calls: list[_Footprint] = []  # from the first read on
        self._nbytes = 0
        self._rehearsed: set[_Footprint] = set()
        self._restore: Callable[[], None] = lambda: None
        self._stretch: stretches.Stretch | None = None

    def is_full(self) -> bool:
        return self._nbytes > _MOST_BYTES

    def before_call(self) -> None:
        self._issued = len(self._core.trace.instructions)

    def after_call(self, name: str, number: Any) -> None:
        issued = self._core.trace.instructions[self._issued :]
        self._accesses = self._accesses + 1 if name in ACCESSES else 0
        if self._accesses and not self._is_plain_access(name, issued):
            raise Unfit
        if self._calls or name == "get_value":
            self._calls.append(_Footprint(issued, number, name == "get_value"))
            self._nbytes += sum(map(len, self._calls[-1].after))

    def _is_plain_access(self, name: str, issued: list[Instruction]) -> bool:
        """Whether it will always count as one call, and meet only this core's own stores."""
        core = self._core
        if self._accesses >= stretches.EXACT_IN_STRETCH or (core.stretch and core.stretch.may_be_long()):
            return False
        if not issued or issued[-1].op != name:  # this kind of core has skipped it
            return False
        if name == "set_value":
            return True
        reads = issued[-1].reads  # none, if it was a wait
        return len(issued) == 1 and bool(reads) and polling.is_undisturbed(core, reads[0])

    def begin(self, period: int) -> list[Effect | None]:
        """The effects of the last so many calls, with None for each that needs no rehearsal."""
        if not period:
            raise Unfit
        earlier, last = self._calls[-2 * period : -period], self._calls[-period:]
        effects: list[Effect | None] = [None] * period
        if any(call.is_read for call in last):
            if len(earlier) < period:
                raise Unfit
            for call in earlier:  # back to the start of the last round, so as to see what each call found
                call.leave()
            self._rehearsed = _bearing_on_reads(last)
            for place, call in enumerate(last):
                if call.is_read:
                    effects[place] = _reading(call.reads[0])
                elif call in self._rehearsed:
                    effects[place] = _Store(self._core, call)
                call.leave()
            self._restore = self.save()
        self._calls = []
        self._stretch, self._core.stretch = self._core.stretch, None
        return effects

    def save(self) -> Callable[[], None]:
        """Returns what undoes all effects from now on."""
        saved = [(span, span.tobytes()) for call in self._rehearsed for span in call.written]

        def restore() -> None:
            for span, held in saved:
                span[:] = held

        return restore

    def rewind(self) -> None:
        """Put all back as it was at `begin`."""
        self._restore()
        if self._stretch:
            self._core.stretch = self._stretch
        self._restore, self._stretch = lambda: None, None
