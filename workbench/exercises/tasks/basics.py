"""Chapters 0 and 1: stages, queues, shares and tiles."""

import numpy as np

from .writing import edited, exercise

# A sound y = |x|, with every step in view. Several starters are this with one thing wrong.
STAGES = """
@asc.jit
def NAME(x, y, size):
    tile, share = 256, size // asc.get_block_num()
    start, pipe = asc.get_block_idx() * share, asc.TPipe()
    in_x, out_y = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    for queue in (in_x, out_y):
        pipe.init_buffer(queue, 2, tile * x.dtype.sizeof())
    for offset in range(start, start + share, tile):
        x_local = in_x.alloc_tensor(x.dtype)
        asc.data_copy(x_local, kit.in_gm(x + offset), tile)
        in_x.enque(x_local)
        x_local, y_local = in_x.deque(x.dtype), out_y.alloc_tensor(x.dtype)
        asc.abs(y_local, x_local, tile)
        out_y.enque(y_local)
        in_x.free_tensor(x_local)
        y_local = out_y.deque(x.dtype)
        asc.data_copy(kit.in_gm(y + offset), y_local, tile)
        out_y.free_tensor(y_local)
"""

EXERCISES = [
    exercise(
        "triple",
        """
@asc.jit
def NAME(x, y, size):
    for y_local, x_local, count in kit.Stream(x.dtype, tile=1024).tiles(size, y, x):
        asc.muls(y_local, x_local, 1, count)
""",
        {"x_local, 1,": "x_local, 3,"},
        chapter="00_tour",
        task="`kit.Stream` brings each tile into UB and takes the result back. `asc.muls(destination, source, number, "
        "count)` multiplies by a number. Make the kernel compute y = 3x.",
        reference=lambda x: 3 * x,
        hints=["Only one character needs to change."],
        reasoning="A vector call names its destination first, and works on `count` elements of a tile at once.",
    ),
    exercise(
        "subtract",
        """
@asc.jit
def NAME(x, y, z, size):
    stream = kit.Stream(x.dtype, tile=1024, inputs=2)
    for z_local, x_local, y_local, count in stream.tiles(size, z, x, y):
        ...
""",
        {"...": "asc.sub(z_local, x_local, y_local, count)"},
        chapter="01_add",
        task="Fill in Compute so that z = x - y. `kit.Stream` does CopyIn and CopyOut, just as this chapter did.",
        reference=np.subtract,
        inputs=2,
        cores=2,
        hints=["The chapter's Compute called `asc.add`.", "`asc.sub` takes the same four arguments."],
        reasoning="The stages stay the same for every element-wise operator. Only the arithmetic changes.",
    ),
    exercise(
        "own_share",
        edited(STAGES, {"asc.get_block_idx() * share": "0"}),
        {"pipe = 0,": "pipe = asc.get_block_idx() * share,"},
        chapter="01_add",
        kind="mend it",
        task="This should compute y = |x| on 4 cores, but only a quarter of y comes out.",
        reference=np.abs,
        cores=4,
        hints=[
            "What is different from one block to the next?",
            "`start` must depend on `asc.get_block_idx()`.",
        ],
        reasoning="All blocks run the same code with the same arguments. Only the block index tells them apart.",
    ),
    exercise(
        "give_it_back",
        edited(STAGES, {"        in_x.free_tensor(x_local)\n": ""}),
        {"out_y.enque(y_local)\n": "out_y.enque(y_local)\n        in_x.free_tensor(x_local)\n"},
        chapter="01_add",
        kind="mend it",
        task="This y = |x| would hang the chip at its third tile.",
        reference=np.abs,
        hints=["Count the four calls of each queue.", "Free `x_local` once `asc.abs` has read it."],
        reasoning="A queue has only the buffers that `init_buffer` gave it, and each must be freed before it is used again.",
    ),
    exercise(
        "second_buffer",
        edited(STAGES, {"queue, 2,": "queue, 1,"}),
        {"queue, 1,": "queue, 2,"},
        chapter="01_add",
        kind="make it faster",
        task="This y = |x| is right, but its pipes take turns. Make them overlap, with at most twice the UB.",
        reference=np.abs,
        budget={"cycles": 1.1, "ub": 1},
        hints=[
            "Open the lab, and look at the gaps in the MTE2 row.",
            "What does MTE2 need in order to fetch ahead?",
        ],
        reasoning="With two buffers in a queue, one is filled while the other is read.",
    ),
    exercise(
        "fewer_transfers",
        STAGES,
        {"= 256,": "= 2048,"},
        chapter="01_add",
        kind="make it faster",
        task="Every size here is a multiple of 2,048. Bring the transfers of this y = |x| down to an eighth.",
        reference=np.abs,
        budget={"transfers": 1},
        hints=["Each tile costs two transfers, whatever its size."],
        reasoning="The bytes stay the same, and the start-up of a copy is paid an eighth as often.",
    ),
]
