"""What stays in L1. This is all that tells the two configs apart.

A packet is what one copy brings from GM. Base blocks of an input are numbered (side, k): `side` goes along M for A,
and along N for B. A policy says which slot is to hold a block's packet, and under what key. The engine copies the
packet unless the slot holds that key already.
"""

from collections.abc import Hashable
from itertools import cycle

from .slots import Slot


class Norm:
    """A packet is one base block. Those that fit are kept, and the rest stream through two slots."""

    packet = 1, 1

    def __init__(self, slots: list[Slot], k_steps: int, step: int, is_grouped: bool) -> None:
        """`is_grouped`: each sweep comes back to `step` sides of this input, and not just to one."""
        depth, self._k_steps = len(slots), k_steps
        kept = depth if depth >= k_steps * step else max(0, depth - 2)
        if k_steps == 1 and depth == 2:
            kept = 0
        self._kept, self._streaming = slots[:kept], cycle(slots[kept:])
        self._sides = step if is_grouped else 1

    def find(self, side: int, k: int) -> tuple[Slot, Hashable]:
        number = side % self._sides * self._k_steps + k
        if number < len(self._kept):
            return self._kept[number], (self, side, k)
        return next(self._streaming), object()


class Mdl:
    """A packet is `step` x `step_k` base blocks. It outlasts a block of C only if it covers all of K."""

    def __init__(self, slots: list[Slot], step: int, step_k: int) -> None:
        self.packet = step, step_k
        self._slots = cycle(slots)
        self._slot, self._key = slots[0], object()
        self._place: tuple[int, int] | None = None

    def find(self, side: int, k: int) -> tuple[Slot, Hashable]:
        step, step_k = self.packet
        place = side // step, k // step_k
        if place != self._place:
            self._slot, self._key, self._place = next(self._slots), object(), place
        return self._slot, self._key
