"""The planner's last choice: how many base blocks of A and of B come into L1 at a time."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ..machine.memory import ceil_div
from .plan_rules import one_divides_the_other


class Side(NamedTuple):
    """One core's share of A or of B."""

    blocks: int  # across K
    nbytes: int  # of one base block


class Packets(NamedTuple):
    """What L1 holds of one side: `copies` packets, each of `across` x `along` base blocks."""

    across: int
    along: int  # K
    copies: int

    @property
    def depth(self) -> int:
        return self.across * self.along * self.copies


def _up_to(limit: int) -> list[int]:
    """1, 2, 4 and so on, then the limit itself."""
    return sorted({2**power for power in range(limit.bit_length())} | {limit})


def _choices(side: Side, k_blocks: int, widest: int, room: int) -> Iterator[Packets]:
    for along in _up_to(k_blocks):
        for across in _up_to(widest if along == k_blocks else 1):  # the steps cover K first
            for copies in (1, 2):
                packets = Packets(across, along, copies)
                if packets.depth * side.nbytes <= room:
                    yield packets


def choose_packets(
    outer: Side, inner: Side, k_blocks: int, room: int, grouped: bool
) -> tuple[Packets, Packets]:
    """The packets of both sides. For each block of `outer`, the core goes through all blocks of `inner`.

    If `grouped`, it may take several blocks of `outer` at once, which changes the order of C's blocks.
    """

    def is_legal(pair: tuple[Packets, Packets]) -> bool:
        first, second = pair
        fits = first.depth * outer.nbytes + second.depth * inner.nbytes <= room
        return fits and one_divides_the_other(
            ceil_div(k_blocks, first.along), ceil_div(k_blocks, second.along)
        )

    def merit(pair: tuple[Packets, Packets]) -> tuple[int, ...]:
        """Loads that overlap with work come first, then the least to fetch, then the longest packets."""
        first, second = pair
        outer_loads = 1 if first.along == k_blocks else inner.blocks
        inner_loads = ceil_div(outer.blocks, first.across) if second.along == k_blocks else outer.blocks
        outer_stays = first.along == k_blocks and first.across == outer.blocks
        inner_stays = second.along == k_blocks and inner.blocks == 1
        if inner_stays:
            inner_loads = 1
        outer_lasts = first.along == k_blocks and inner.blocks > 1  # so the wait for the next one is rare
        overlapping = (first.copies == 2 or outer_stays or outer_lasts) + (second.copies == 2 or inner_stays)
        fetched = outer_loads * outer.blocks * outer.nbytes + inner_loads * inner.blocks * inner.nbytes
        right_copies = (first.copies == (1 if outer_stays else 2)) + (
            second.copies == (1 if inner_stays else 2)
        )
        shorter, longer = sorted((first.along, second.along))
        return overlapping, -fetched, shorter, right_copies, longer

    pairs = product(
        _choices(outer, k_blocks, outer.blocks if grouped else 1, room), _choices(inner, k_blocks, 1, room)
    )
    return max(filter(is_legal, pairs), key=merit)
