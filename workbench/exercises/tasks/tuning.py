"""Chapter 9: right kernels that are too slow. Every budget is in cycles."""

import numpy as np

from .writing import exercise

_RELU = """
@asc.jit
def NAME(x, y, size):
    tile, buffers = TILE
    share = size // asc.get_block_num()
    start, pipe = asc.get_block_idx() * share, asc.TPipe()
    in_x, out_y = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    for queue in (in_x, out_y):
        pipe.init_buffer(queue, buffers, tile * x.dtype.sizeof())
    for offset in range(start, start + share, tile):
        x_local = in_x.alloc_tensor(x.dtype)
        asc.data_copy(x_local, kit.in_gm(x + offset), tile)
        in_x.enque(x_local)
        x_local, y_local = in_x.deque(x.dtype), out_y.alloc_tensor(x.dtype)
        asc.relu(y_local, x_local, tile)
        out_y.enque(y_local)
        in_x.free_tensor(x_local)
        y_local = out_y.deque(x.dtype)
        asc.data_copy(kit.in_gm(y + offset), y_local, tile)
        out_y.free_tensor(y_local)
"""
_ROW_MAXIMA = """
    pipe, in_x, scratch = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1), asc.TBuf()
    pipe.init_buffer(in_x, 2, columns * 2)
    pipe.init_buffer(scratch, columns * 2)
    largest = scratch.get(asc.half)

    def largest_of(rows, destination):
        asc.duplicate(largest, -65504, columns)
        for row in rows:
            x_local = in_x.alloc_tensor(asc.half)
            asc.data_copy(x_local, kit.in_gm(x + row * columns), columns)
            in_x.enque(x_local)
            x_local = in_x.deque(asc.half)
            asc.max(largest, largest, x_local, columns)
            in_x.free_tensor(x_local)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(kit.in_gm(y + destination * columns), largest, columns)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    core = asc.get_block_idx()
"""
_FASTER = {"chapter": "09_tuning", "kind": "make it faster"}

EXERCISES = [
    exercise(
        "tune_tiles",
        _RELU.replace("TILE", "512, 1"),
        {"512, 1": "8192, 2"},
        task="This y = relu(x) runs on one core, and every size is a multiple of 32,768. Bring it near the floor "
        "for that core. One change will not be enough.",
        reference=lambda x: np.maximum(x, 0),
        cases=[(65_536,), (163_840,)],
        budget={"cycles": 1.1},
        hints=[
            "Open the lab, and its profile. How much of the critical path is latency?",
            "Large copies pay the latency less often, and a second buffer hides what is left.",
            "Try tiles of 8,192 with two buffers.",
        ],
        reasoning="With two large buffers MTE2 never pauses, and the time is what one core's port needs for the bytes.",
        **_FASTER,
    ),
    exercise(
        "tune_cores",
        _RELU.replace("TILE", "4096, 2").replace(
            "share = size // asc.get_block_num()", "share = size // 2 if asc.get_block_idx() < 2 else 0"
        ),
        {"size // 2 if asc.get_block_idx() < 2 else 0": "size // asc.get_block_num()"},
        task="This y = relu(x) is launched on 16 cores, and every size is a multiple of 65,536. Put them all to work.",
        reference=lambda x: np.maximum(x, 0),
        cases=[(131_072,), (393_216,)],
        cores=16,
        budget={"cycles": 1.2},
        hints=[
            "Open the lab, and look at the use of each core in its profile.",
            "Every block should take `size // asc.get_block_num()` elements.",
        ],
        reasoning="One core's port carries only a small part of what HBM can give, so light work needs many cores.",
        **_FASTER,
    ),
    exercise(
        "tune_strided",
        """
@asc.jit
def NAME(x, y, rows, columns):
    left = asc.LocalTensor(asc.half, asc.TPosition.VECCALC, 0, rows * 64)
    for row in range(rows):
        asc.data_copy(left[row * 64 :], kit.in_gm(x + row * columns), 64)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(kit.in_gm(y), left, rows * 64)
""",
        {
            """    for row in range(rows):
        asc.data_copy(left[row * 64 :], kit.in_gm(x + row * columns), 64)
""": "    asc.data_copy(left, kit.in_gm(x), asc.DataCopyParams(rows, 4, (columns - 64) // 16, 0))\n"
        },
        task="This takes the first 64 columns of a matrix of half, whose rows are a multiple of 32 bytes. Fetch them "
        "in one copy.",
        reference=lambda x: x[:, :64],
        inputs=lambda rows, columns: [(rows, columns)],
        cases=[(128, 256), (400, 1024)],
        budget={"cycles": 1.2},
        hints=[
            "In place of a count, `asc.data_copy` takes an `asc.DataCopyParams`: bursts, their length, and two gaps.",
            "The length and the gaps count 32 bytes, which is 16 half. A gap runs from one burst's end to the next.",
            "Use `asc.DataCopyParams(rows, 4, (columns - 64) // 16, 0)`.",
        ],
        reasoning="Every copy holds its pipe for a least time, however short it is. A burst within a copy costs far less.",
        **_FASTER,
    ),
    exercise(
        "tune_banks",
        """
@asc.jit
def NAME(x, y, size):
    base = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, size)
    power = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 65536, size)
    asc.data_copy(base, kit.in_gm(x), size)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.duplicate(power, 1, size)
    for _ in range(24):
        asc.mul(power, power, base, size)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(kit.in_gm(y), power, size)
""",
        {"65536": "65536 + 256"},
        task="This y = x^24 is bound by V. Change one number to make it faster. (There is also a cleverer way.)",
        forbid=["library"],
        reference=lambda x: x**24,
        cases=[(4096,), (16_384,)],
        dtypes=["float32"],
        values=(0.9, 1.1),
        budget={"cycles": 1.1},
        hints=[
            "Both sources of `asc.mul` start on a multiple of 512 bytes, so they need the same banks.",
            "Move `power` on by 256 bytes.",
        ],
        reasoning="Sources that lie 256 bytes apart use different banks, so a repeat takes one cycle in place of two. "
        "The cleverer way is to square: x^24 needs only five products.",
        **_FASTER,
    ),
    exercise(
        "tune_stagger",
        "@asc.jit\ndef NAME(x, y, rows, columns):" + _ROW_MAXIMA + "    largest_of(range(rows), core)\n",
        {"largest_of(range(rows), core)": "largest_of([(core + i) % rows for i in range(rows)], core)"},
        task="Each of 48 cores needs the largest value of every column of x, and writes its own copy. They all start "
        "at row 0.",
        reference=lambda x: np.tile(x.max(axis=0), (48, 1)),
        inputs=lambda rows, columns: [(rows, columns)],
        cases=[(48, 8192), (60, 8192)],
        cores=48,
        budget={"cycles": 1.15},
        hints=[
            "Cores that read the same line of GM at the same moment are served in turn.",
            "A maximum can be taken in any order. Let core i start at row i, and wrap round.",
        ],
        reasoning="Staggered, each core fetches another row from HBM, and later finds all the rest in L2.",
        **_FASTER,
    ),
    exercise(
        "tune_balance",
        "@asc.jit\ndef NAME(x, y, rows, columns):"
        + _ROW_MAXIMA
        + """    share = rows // asc.get_block_num()
    for row in range(core * share, (core + 1) * share):
        largest_of(range(row + 1), row)
""",
        {
            """    share = rows // asc.get_block_num()
    for row in range(core * share, (core + 1) * share):
""": "    for row in range(core, rows, asc.get_block_num()):\n"
        },
        task="Row i of y is the largest of rows 0 to i of x, so later rows are more work. Each of 4 cores has the same "
        "number of rows. Even out their work.",
        reference=lambda x: np.maximum.accumulate(x, axis=0),
        inputs=lambda rows, columns: [(rows, columns)],
        cases=[(32, 4096), (48, 2048)],
        cores=4,
        budget={"cycles": 1.1},
        hints=[
            "The run lasts as long as its slowest core. Look at the use of each core in the lab's profile.",
            "Deal the rows out like cards: `range(core, rows, asc.get_block_num())`.",
        ],
        reasoning="Dealt in turn, every core gets short rows and long ones. Causal attention has the same triangle.",
        **_FASTER,
    ),
]
