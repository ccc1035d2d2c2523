"""The sizes that `verify` tries when it is given none."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..machine.dtypes import DType
from ..machine.memory import DATA_BLOCK
from ..results.run import Run

ROUND, _PRIME, JUST_OVER = 16_384, 1_009, 16_400
HIGHEST_RANK = 8
_USUAL_TILE, _USUAL_CORES = 128, 8


def awkward_sizes(probe: Run | None, dtype: DType) -> list[int]:
    """Around a data block, and around the tile and the share that the operator chose for a round size.

    Without a probe, the sizes are the same for every operator.
    """
    data_block = DATA_BLOCK // dtype.itemsize
    tile, cores = _USUAL_TILE, _USUAL_CORES
    if probe:
        cores = len(probe.blocks)
        loads = (i.nbytes for i in probe.blocks[0].instructions if i.route and i.route[0] == "GM")
        tile = min(max(loads, default=0) // dtype.itemsize or _USUAL_TILE, ROUND)
    edges = {data_block, tile, ROUND // cores, min(tile * cores, ROUND)}
    return sorted(
        {1, data_block, _PRIME, ROUND, JUST_OVER, *(edge + step for edge in edges for step in (-1, 1))}
        - {0, -1}
    )


def shapes_of_rank(rank: int) -> list[tuple[int, ...]]:
    """A round shape, and one whose rows are no whole data blocks."""
    leading = rank - 2
    friendly = (*[2] * leading, 8, 2048 // 2**leading)
    awkward = (*[3, 2, 1, 2, 1, 2][:leading], 7, 131)
    return [friendly, awkward]


def broadcast_sizes(count: int, places: Sequence[int], rank: int) -> list[list[Any]]:
    """Shapes for `count` inputs, in which one of `places` is a row, a column or a single element."""
    sizes = []
    for full in shapes_of_rank(max(rank, 2)):
        *leading, columns = full
        for place in places:
            for small in ((columns,), (*leading, 1)):
                sizes.append([small if each == place else full for each in range(count)])
    return [*sizes, [(1,) if each == places[-1] else full for each in range(count)]]
