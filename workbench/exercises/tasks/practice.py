"""Further practice in Python, for chapters 2, 3, 6 and 7. Each starts from a blank kernel."""

import numpy as np

from .writing import exercise

EXERCISES = [
    exercise(
        "distance",
        "@asc.jit\ndef NAME(x, y, z, size):\n    ...",
        {
            "...": """stream = kit.Stream(x.dtype, tile=1024, inputs=2)
    total, square = stream.scratch(asc.float32), stream.scratch(asc.float32)
    for z_local, x_local, y_local, count in stream.tiles(size, z, x, y):
        asc.cast(total, x_local, asc.RoundMode.CAST_NONE, count)
        asc.mul(total, total, total, count)
        asc.cast(square, y_local, asc.RoundMode.CAST_NONE, count)
        asc.mul(square, square, square, count)
        asc.add(total, total, square, count)
        asc.sqrt(total, total, count)
        asc.cast(z_local, total, asc.RoundMode.CAST_RINT, count)"""
        },
        chapter="02_sinh",
        task="From a blank kernel: z = sqrt(x² + y²) in half, for x and y from -1,000 to 1,000. "
        "`kit.Stream` takes `inputs=2`, as in chapter 1's `subtract`.",
        forbid=["library"],
        reference=np.hypot,
        inputs=2,
        cases=[(2048,), (1009,), (24_577,)],
        values=(-1000, 1000),
        hints=[
            "The loop is `for z_local, x_local, y_local, count in stream.tiles(size, z, x, y)`.",
            "The largest half is 65,504. How large can x² be?",
            "Cast x and y into two tiles from `stream.scratch(asc.float32)`. Square, add and take the root there, "
            "and cast back with `asc.RoundMode.CAST_RINT`.",
        ],
        reasoning="The inputs and the result fit in half, and the squares do not. Choose a type for the largest value "
        "on the way.",
    ),
    exercise(
        "blend",
        "@asc.jit\ndef NAME(a, b, t, y, size):\n    ...",
        {
            "...": """stream = kit.Stream(a.dtype, tile=1024, inputs=3)
    for y_local, a_local, b_local, t_local, count in stream.tiles(size, y, a, b, t):
        asc.sub(y_local, b_local, a_local, count)
        asc.mul(y_local, y_local, t_local, count)
        asc.add(y_local, y_local, a_local, count)"""
        },
        chapter="03_fusion",
        task="From a blank kernel: y = (1 - t) a + t b, for three arrays of float. Move each byte once, in tiles of at "
        "least 1,024, with at most 32 KiB of UB.",
        reference=lambda a, b, t: (1 - t) * a + t * b,
        inputs=3,
        cases=[(2048,), (1009,), (24_577,)],
        dtypes=["float32"],
        budget={"bytes": 1, "transfers": 1, "ub": 1},
        hints=[
            "`kit.Stream` takes `inputs=3`. Its `tiles` then takes y, a, b and t, and yields a tile of each.",
            "Four queues, each with two buffers of 1,024 floats, are 32 KiB. That leaves no room for scratch.",
            "The same formula is a + t (b - a), which can be built up in `y_local`.",
        ],
        reasoning="As written, the formula holds two products at once. Rearranged, each step needs only the one "
        "before it, and there are fewer calls.",
    ),
    exercise(
        "neighbours",
        "@asc.jit\ndef NAME(x, y, size):\n    ...",
        {
            "...": """stream = kit.Stream(x.dtype, tile=1024, inputs=2)
    for y_local, later, earlier, count in stream.tiles(size - 1, y, x + 1, x):
        asc.sub(y_local, later, earlier, count)"""
        },
        chapter="06_tiling",
        task="From a blank kernel: y[i] = x[i + 1] - x[i] in half, on 4 cores, at any size. x has `size` elements, and y "
        "has one fewer.",
        reference=np.diff,
        cases=[(2,), (17,), (1025,), (1026,), (16_400,)],
        cores=4,
        hints=[
            "The last result of a tile needs the first element of the next tile.",
            "In UB an operand must start on a multiple of 32 bytes, so you cannot shift a tile by one element there. "
            "A copy from GM may start anywhere.",
            "Give `kit.Stream` two inputs, `x + 1` and `x`, and the size of y.",
        ],
        reasoning="Tile the output, and fetch whatever each tile needs. The copy does the shift that the vector unit "
        "cannot, at the price of reading x twice.",
    ),
    exercise(
        "dot_product",
        "@asc.jit\ndef NAME(x, y, z, size):\n    ...",
        {
            "...": """tile, pipe = 1024, asc.TPipe()
    in_x, in_y = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    buffers = [asc.TBuf(asc.TPosition.VECCALC) for _ in range(3)]
    for queue in (in_x, in_y):
        pipe.init_buffer(queue, 2, tile * 4)
    for buffer in buffers:
        pipe.init_buffer(buffer, tile * 4)
    products, work, result = (buffer.get(asc.float32) for buffer in buffers)
    total = 0.0
    for offset, count in kit.my_tiles(size, tile):
        for queue, address in ((in_x, x), (in_y, y)):
            local = queue.alloc_tensor(asc.float32)
            asc.data_copy_pad(local, kit.in_gm(address + offset), asc.DataCopyExtParams(1, count * 4))
            queue.enque(local)
        x_local, y_local = in_x.deque(asc.float32), in_y.deque(asc.float32)
        asc.mul(products, x_local, y_local, count)
        in_x.free_tensor(x_local)
        in_y.free_tensor(y_local)
        asc.reduce_sum(result, products, work, count)
        total += result.get_value(0)
    kit.in_gm(z).set_value(0, total)"""
        },
        chapter="07_debugging",
        task="From a blank kernel: z[0] is the sum of x[i] y[i], in float, on one core. The size may be anything, and "
        "the arrays may not fit in UB. `kit.Stream` writes a tile for each that it reads, so make your own queues.",
        forbid=["library"],
        reference=np.dot,
        inputs=2,
        cases=[(1,), (17,), (1025,), (30_011,)],
        dtypes=["float32"],
        values=(0, 2),
        hints=[
            "`kit.my_tiles(size, tile)` gives each tile's offset and count, and `asc.data_copy_pad` fetches exactly that.",
            "Multiply the tiles, and give `asc.reduce_sum` the true count: the rest of the last tile is left over from "
            "an earlier one.",
            "Add each `result.get_value(0)` to a Python number, and end with `kit.in_gm(z).set_value(0, total)`.",
        ],
        reasoning="The vector unit sums each tile, and the scalar unit sums those few sums. Only the total goes to GM.",
    ),
]
