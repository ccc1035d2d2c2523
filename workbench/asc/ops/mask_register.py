"""A vector core's mask register: a mode and 128 bits, which both last from call to call.

In normal mode the bits switch on the lanes of each repeat. In counter mode the low 64 of them are the number of
elements in the whole instruction. The register also remembers who set it, to tell what went wrong.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ...checks.doubts import Doubts
from ...checks.masks import Counting
from ...machine.arguments import ranged
from ...machine.core import Core
from ...machine.costs import REPEAT
from ...machine.faults import Fault
from ...machine.forms import Strides
from ...machine.source import Site
from ...messages import Mistake
from . import mask_mistakes as mistakes
from .lanes import WORD, Lanes, counted_with_strides, first_bits

FULL = 2**128 - 1


class Call(NamedTuple):
    """A call that changed the register for its own ends."""

    op: str
    site: Site


@dataclass
class Setting:
    """What the kernel last gave to `set_vector_mask`, and what became of it."""

    bits: int
    site: Site
    is_count: bool
    used: bool = False
    undone_by: Call | None = None
    replaced: bool = False  # the call that undid it was given a mask, which may be meant to stay


def _remark(core: Core, mistake: Mistake, **fields: Any) -> None:
    core.remark(mistake.rule, lambda: mistake(**fields))


def _doubt(core: Core, mistake: Mistake, **fields: Any) -> None:
    core.launch.state(Doubts).add(core, mistake, "uninitialized", **fields)


class MaskRegister:
    """Each core has one: `core.state(MaskRegister)`."""

    def __init__(self) -> None:
        self.bits = FULL
        self.counting_since: Site | None = None  # None in normal mode
        self.is_fresh = False  # it was written since an instruction last used it
        self._length = 0  # the number of lanes that the bits were made from, if they were
        self._setting: Setting | None = None
        self._mode_ended_by: Call | None = None

    # Writing it

    def set_mode(self, core: Core, counting: bool) -> None:
        """As `set_mask_count` and `set_mask_norm` do."""
        if core.parent and not counting:
            self.end_counting(core, core.parent[0])
            return
        if not core.parent:
            self._mode_ended_by = None
            if self._setting and self._setting.undone_by and not counting:
                self._setting = None  # the kernel is done with its count
        self._switch(core, core.site if counting else None)

    def set_by_hand(self, core: Core, bits: int, is_count: bool = False, length: int = 0) -> None:
        """As `set_vector_mask` does."""
        if core.parent:
            self.overwrite(core, core.parent[0], bits)
        else:
            self._setting = Setting(bits, core.site, is_count)
        self.bits, self._length, self.is_fresh = bits, length, True

    def reset(self, core: Core) -> None:
        """As `reset_mask` does."""
        if not core.parent:
            self._setting = None
        self.overwrite(core, "reset_mask", FULL)
        self.is_fresh = True

    def overwrite(self, core: Core, op: str, bits: int) -> None:
        """A call leaves these bits behind, and the mode as it was."""
        if self._setting and not self._setting.undone_by:
            self._setting.undone_by = _call(core, op)
        self.bits, self._length, self.is_fresh = bits, 0, False

    def end_counting(self, core: Core, op: str) -> None:
        """A call leaves normal mode behind."""
        if self.counting_since:
            self._mode_ended_by = self._mode_ended_by or _call(core, op)
            self._switch(core, None)

    def restore(self, core: Core, op: str) -> None:
        """A count form leaves normal mode and a full mask behind."""
        if self.counting_since or self.bits != FULL:
            self.end_counting(core, op)
            self.overwrite(core, op, FULL)

    def take_argument(self, core: Core, op: str, bits: int, length: int) -> None:
        """The repeat form puts its own mask here. `length` is its number of lanes, if it was given as one."""
        setting = self._setting
        if setting and not setting.undone_by and not core.parent:
            setting.replaced = True
            if not bits and not setting.used:
                _doubt(core, mistakes.PLACEHOLDER_USED, call=op, place=core.site_of(setting.site))
        self.overwrite(core, op, bits)
        self._length = length

    def _switch(self, core: Core, since: Site | None) -> None:
        cores = core.launch.state(Counting)
        if since:
            cores[core.trace] = since
        else:
            cores.pop(core.trace, None)
        self.counting_since, self.is_fresh = since, True

    # Reading it

    def lanes(self, core: Core, op: str, size: int, repeat_times: Any, strides: Strides, most: int) -> Lanes:
        """What an instruction on elements of `size` bytes works on."""
        if self.counting_since:
            return counted_with_strides(size, self._count(core, op, size, self.counting_since), strides)
        width = REPEAT // size
        bits, repeats = self.bits & first_bits(width), ranged(repeat_times, "repeat_times", most)
        return Lanes(width, repeats * bits.bit_count(), repeats, bits, strides)

    def _count(self, core: Core, op: str, size: int, since: Site) -> int:
        count = self.bits & WORD
        is_too_many = count * size > core.chip.ub
        fields: dict[str, Any] = {"call": op, "count": count}
        if self._length > 1:
            fields |= {"lanes": self._length, "place": core.site_of(since)}
            if is_too_many:
                raise Fault(mistakes.LANES_AS_COUNT(**fields))
            _remark(core, mistakes.LANES_AS_COUNT, **fields)
        elif count >= 2**24:  # with repeat strides of 0, a count may well pass the size of UB
            raise Fault(mistakes.NO_COUNT(place=core.site_of(since), **fields))
        elif self.bits and not count:
            place = core.site_of(self._setting.site if self._is_as_set() and self._setting else core.site)
            _remark(core, mistakes.NOTHING_IN_LOW_WORD, call=op, place=place, high=self.bits >> 64)
        return count

    def _is_as_set(self) -> bool:
        return bool(self._setting and not self._setting.undone_by)

    def review(self, core: Core, op: str, lanes: Lanes, mask: Any) -> None:
        """A call has left the mask to the register. Tell if its lanes cannot be what the kernel meant."""
        setting = self._setting
        if setting is None or core.parent:
            return
        if setting.undone_by:
            _review_undone(core, op, lanes, mask, setting, setting.undone_by)
            return
        setting.used = True
        if self.counting_since:
            setting.is_count = True
        elif setting.is_count:
            self._tell_of_count_as_bits(core, op, lanes, setting)
        else:
            _review_words(core, op, lanes, setting)

    def _tell_of_count_as_bits(self, core: Core, op: str, lanes: Lanes, setting: Setting) -> None:
        count, ender = setting.bits & WORD, self._mode_ended_by
        if lanes.count == count <= 1:  # 0 and 1 mean the same in both modes
            return
        fields = {"call": op, "count": count, "lanes": lanes.bits.bit_count(), "width": lanes.width}
        if ender:
            _remark(core, mistakes.MODE_UNDONE, other_call=ender.op, other=core.site_of(ender.site), **fields)
        else:
            _remark(core, mistakes.COUNT_AS_BITS, place=core.site_of(setting.site), **fields)


def _call(core: Core, op: str) -> Call:
    """Whatever happens within a library call goes by that call's name."""
    return Call(core.parent[0] if core.parent else op, core.site)


def _review_undone(core: Core, op: str, lanes: Lanes, mask: Any, setting: Setting, other: Call) -> None:
    if setting.is_count:
        is_as_meant = lanes.count == setting.bits & WORD
    else:
        is_as_meant = lanes.bits == setting.bits & first_bits(lanes.width)
    is_as_written = isinstance(mask, int) and mask > 0 and lanes.bits == first_bits(min(mask, lanes.width))
    if is_as_meant or is_as_written:
        return
    # A kernel may rely on what the other call left behind, once its own mask has served.
    may_be_meant = setting.replaced or (setting.used and not setting.is_count)
    tell = _doubt if may_be_meant else _remark
    places = {"place": core.site_of(setting.site), "other": core.site_of(other.site)}
    tell(core, mistakes.UNDONE, call=op, other_call=other.op, count=lanes.count, **places)


def _review_words(core: Core, op: str, lanes: Lanes, setting: Setting) -> None:
    high, low = divmod(setting.bits, 2**64)
    swapped = low << 64 | high
    if high and not low and lanes.width <= 64:
        _remark(core, mistakes.NOTHING_IN_LOW_WORD, call=op, place=core.site_of(setting.site), high=high)
    elif high > low and swapped == first_bits(swapped.bit_length()) and lanes.width > 64:
        place = core.site_of(setting.site)
        _doubt(core, mistakes.GAP_IN_LOW_WORD, place=place, high=high, low=low, lanes=swapped.bit_length())
