"""Chapter 6: any size."""

import numpy as np

from .basics import STAGES
from .writing import exercise

AWKWARD = [(1,), (17,), (1009,), (16_384,), (16_400,)]

EXERCISES = [
    exercise(
        "last_tile",
        STAGES,
        {
            "    for offset in range(start, start + share, tile):\n": (
                "    for offset in range(start, start + share, tile):\n"
                "        exactly = asc.DataCopyExtParams(1, min(tile, size - offset) * x.dtype.sizeof())\n"
            ),
            "asc.data_copy(": "asc.data_copy_pad(",
            "offset), tile)": "offset), exactly)",
            "offset), y_local, tile)": "offset), y_local, exactly)",
        },
        chapter="06_tiling",
        kind="mend it",
        task="Make this y = |x| work at any size, on one core.",
        reference=np.abs,
        cases=AWKWARD,
        hints=[
            "How many elements are left for the last tile?",
            "`data_copy_pad` takes that length in bytes, as the second argument of an `asc.DataCopyExtParams(1, ...)` in the place of the count. "
            "Use it for both copies.",
        ],
        reasoning="Only the copies need the exact length. Computing on the rest of the tile is harmless, since it is dropped.",
    ),
    exercise(
        "uneven_shares",
        """
@asc.jit
def NAME(x, y, size):
    share = size // asc.get_block_num()
    start = asc.get_block_idx() * share
    if share > 0:
        tile = asc.LocalTensor(x.dtype, asc.TPosition.VECCALC, 0, share)
        exactly = asc.DataCopyExtParams(1, share * x.dtype.sizeof())
        asc.data_copy_pad(tile, kit.in_gm(x + start), exactly)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy_pad(kit.in_gm(y + start), tile, exactly)
""",
        {
            "size // asc.get_block_num()": "(size + asc.get_block_num() - 1) // asc.get_block_num()",
            "    if share": "    share = min(share, size - start)\n    if share",
        },
        chapter="06_tiling",
        kind="mend it",
        task="This copies x to y on 7 cores, one tile for each. Make it copy all of x.",
        reference=lambda x: x,
        cases=AWKWARD,
        cores=7,
        hints=[
            "`//` drops the remainder. Round up instead.",
            "The last shares must then be cut short, some to nothing.",
        ],
        reasoning="Rounding the share up covers everything, and `min` keeps the last cores inside the array.",
    ),
    exercise(
        "host_plan",
        """
class ReluTiling(asc.TilingData):
    total: asc.uint32
    tile: asc.uint32


def plan_relu(context):
    tiling = context.get_tiling_data(ReluTiling)
    tiling.tile = 2048
    context.set_block_dim(1)


def relu_kernel(x, y, tiling):
    plan = asc.get_tiling_data(ReluTiling, tiling)
    for y_local, x_local, count in kit.Stream(x.dtype, plan.tile).tiles(plan.total, y, x):
        asc.relu(y_local, x_local, count)


NAME = wb.operator(relu_kernel, plan_relu)
""",
        {
            "    context.set_block_dim(1)": """    tiling.total = int(np.prod(context.shapes[0]))
    tiles = (tiling.total + tiling.tile - 1) // tiling.tile
    context.set_block_dim(min(context.core_count, tiles))"""
        },
        chapter="06_tiling",
        task="The kernel is finished. Finish its host function, and use enough cores to be quick at large sizes.",
        reference=lambda x: np.maximum(x, 0),
        cases=[(17,), (16_400,), (200_003,)],
        budget={"cycles": 1.5},
        hints=[
            "A field that you do not set is 0, and the kernel reads `total`.",
            "`context.shapes[0]` is the shape of x, and `np.prod` of that is its size.",
            "Use one core for each tile, up to `context.core_count`.",
        ],
        reasoning="The struct starts as zeros, so the host must fill in `total`. More cores than tiles would only stand idle.",
    ),
    exercise(
        "exam_sigmoid",
        """
@asc.jit
def NAME(x, y, size):
    ...
""",
        {
            "...": """stream = kit.Stream(x.dtype, tile=1024)
    wide, ones = stream.scratch(asc.float32), stream.scratch(asc.float32)
    asc.duplicate(ones, 1, 1024)
    for y_local, x_local, count in stream.tiles(size, y, x):
        if x.dtype == asc.half:
            asc.cast(wide, x_local, asc.RoundMode.CAST_NONE, count)
        asc.muls(wide, wide if x.dtype == asc.half else x_local, -1, count)
        asc.exp(wide, wide, count)
        asc.adds(wide, wide, 1, count)
        asc.div(wide if x.dtype == asc.half else y_local, ones, wide, count)
        if x.dtype == asc.half:
            asc.cast(y_local, wide, asc.RoundMode.CAST_RINT, count)"""
        },
        chapter="06_tiling",
        task="A capstone in the style of the exam: y = 1 / (1 + e^-x) on 8 cores, at any size, in half and in float. "
        "`asc.duplicate(tensor, number, count)` fills a tensor. The library's `asc.sigmoid` is forbidden. For the full exam, do without `kit` too.",
        forbid=["library"],
        reference=lambda x: 1 / (1 + np.exp(-x)),
        cases=AWKWARD,
        dtypes=["float16", "float32"],
        values=(-12, 12),
        cores=8,
        hints=[
            "`asc.reciprocal` keeps only 9 bits, which is not enough.",
            "Divide a tile of ones by the denominator.",
        ],
        reasoning="`div` is accurate where `reciprocal` is not, and computing in float keeps e^-x from overflowing half.",
    ),
]
