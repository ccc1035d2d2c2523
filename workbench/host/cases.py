"""The sizes that `verify` tries when it is given none."""

from __future__ import annotations

from ..machine.dtypes import DType
from ..machine.memory import DATA_BLOCK
from ..results.run import Run

ROUND, _PRIME, JUST_OVER = 16_384, 1_009, 16_400


def awkward_sizes(probe: Run, dtype: DType) -> list[int]:
    """Around a data block, and around the tile and the share that the operator chose for a round size."""
    data_block = DATA_BLOCK // dtype.itemsize
    cores = len(probe.blocks)
    loads = (i.nbytes for i in probe.blocks[0].instructions if i.route and i.route[0] == "GM")
    tile = min(max(loads, default=0) // dtype.itemsize or 128, ROUND)
    edges = {data_block, tile, ROUND // cores, min(tile * cores, ROUND)}
    return sorted(
        {1, data_block, _PRIME, ROUND, JUST_OVER, *(edge + step for edge in edges for step in (-1, 1))}
        - {0, -1}
    )
