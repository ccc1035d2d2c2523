"""The single accesses of a batch, where the checks across cores and caches need them: in lines that are contested."""

from collections import Counter
from itertools import groupby, islice

import numpy as np

from ..machine.budget import DEFAULT_LIMIT
from ..machine.dtypes import Array
from ..machine.trace import BlockTrace
from .batches import Batch, singles
from .traffic import CACHE_LINE, Access, is_cached, spans, union

_MOST_SINGLES = DEFAULT_LIMIT  # for one stretch of GM. Each block gets its share, and the rest go unexamined
_PAST_THE_CACHES = -1  # the party of all copies


def one_by_one(accesses: list[Access]) -> list[Access]:
    """The accesses to one stretch of GM, with each batch replaced by those of its own that may meet another party's."""
    if not any(type(access.instruction) is Batch for access in accesses):
        return accesses
    contested = _contested_lines(accesses)

    def is_wanted(batch: Batch, addresses: Array) -> Array:
        lasts = addresses + batch.element.burst - 1
        wanted: Array = contested[addresses // CACHE_LINE] | contested[lasts // CACHE_LINE]
        return wanted & ~np.isin(addresses, batch.polled) if batch.polled else wanted

    share = _MOST_SINGLES // len({access.block for access in accesses})
    taken: Counter[BlockTrace] = Counter()
    found: list[Access] = []
    for interleaving, group in groupby(
        accesses, lambda each: getattr(each.instruction, "interleaving", None)
    ):
        alike = list(group)
        block, phase = alike[0].block, alike[0].phase
        if interleaving is None:
            found += alike
        elif taken[block] < share:
            batches = [access.instruction for access in alike if isinstance(access.instruction, Batch)]
            for single, batch, row in islice(singles(batches, is_wanted), share - taken[block]):
                region = (single.reads or single.writes)[0]
                found.append(Access(block, phase, single, region, bool(single.writes), (batch, row)))
                taken[block] += 1
    return found


def _contested_lines(accesses: list[Access]) -> Array:
    """For each line, whether it is written, and reached in two ways: by two cores' caches, or by one and by a copy."""
    by_party: dict[int, list[Access]] = {}
    for access in accesses:
        party = access.block.index if is_cached(access.instruction) else _PAST_THE_CACHES
        by_party.setdefault(party, []).append(access)
    size = max(access.region.end for access in accesses) // CACHE_LINE + 2
    parties = _depth([_lines(own) for own in by_party.values()], size)
    written = _depth([_lines([access for access in accesses if access.writes])], size)
    contested: Array = (parties > 1) & (written > 0)
    return contested


def _lines(accesses: list[Access]) -> tuple[Array, Array]:
    """The lines that they touch, as disjoint ranges."""
    starts, ends, _ = spans(accesses)
    return union(starts // CACHE_LINE, (ends - 1) // CACHE_LINE + 1)


def _depth(ranges: list[tuple[Array, Array]], size: int) -> Array:
    """For each line, in how many of the ranges it lies."""
    starts, ends = (np.concatenate(column) for column in zip(*ranges, strict=True))
    return np.cumsum(np.bincount(starts, minlength=size) - np.bincount(ends, minlength=size))
