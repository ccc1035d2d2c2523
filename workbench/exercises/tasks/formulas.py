"""Chapters 2 and 3: scratch space, precision and fusion."""

import numpy as np

from .writing import exercise

_TWO_PASSES = """
@asc.jit
def NAME(x, y, size):
    stream = kit.Stream(x.dtype, tile=1024)
    for y_local, x_local, count in stream.tiles(size, y, x):
        asc.muls(y_local, x_local, 0.5, count)
    for y_local, half_x, count in stream.tiles(size, y, y):
        asc.exp(y_local, half_x, count)
"""
_BARRIER = "    asc.pipe_barrier(asc.PipeID.PIPE_ALL)\n    for y_local, half_x"

EXERCISES = [
    exercise(
        "cosh",
        """
@asc.jit
def NAME(x, y, size):
    stream = kit.Stream(x.dtype, tile=1024)
    scratch = stream.scratch(x.dtype)
    for y_local, x_local, count in stream.tiles(size, y, x):
        asc.muls(scratch, x_local, -1, count)
        ...
""",
        {
            "...": """asc.exp(scratch, scratch, count)
        asc.exp(y_local, x_local, count)
        asc.add(y_local, y_local, scratch, count)
        asc.muls(y_local, y_local, 0.5, count)"""
        },
        chapter="02_sinh",
        task="Finish y = cosh x = (e^x + e^-x) / 2.",
        forbid=["library"],
        reference=np.cosh,
        hints=[
            "Keep e^-x in `scratch` and e^x in `y_local`.",
            "Four more calls: two of exp, an add and a muls.",
        ],
        reasoning="Both exponentials must exist at once, so one of them needs the scratch buffer.",
    ),
    exercise(
        "less_scratch",
        """
@asc.jit
def NAME(x, y, size):
    stream = kit.Stream(x.dtype, tile=1024)
    square, shifted = stream.scratch(x.dtype), stream.scratch(x.dtype)
    for y_local, x_local, count in stream.tiles(size, y, x):
        asc.mul(square, x_local, x_local, count)
        asc.adds(shifted, square, 1, count)
        asc.sqrt(y_local, shifted, count)
""",
        {
            "    square, shifted = stream.scratch(x.dtype), stream.scratch(x.dtype)\n": "",
            "square": "y_local",
            "shifted": "y_local",
        },
        chapter="02_sinh",
        kind="make it faster",
        task="This y = sqrt(x² + 1) is right. Make it use a third less UB, without more transfers.",
        reference=lambda x: np.sqrt(x * x + 1),
        budget={"ub": 1, "transfers": 1},
        hints=[
            "Is any value needed again after the next step has read it?",
            "A call's destination may be its source.",
        ],
        reasoning="Each step needs only the one before it, so all can work in place. UB that is saved allows larger tiles.",
    ),
    exercise(
        "no_overflow",
        """
@asc.jit
def NAME(x, y, size):
    stream = kit.Stream(x.dtype, tile=1024)
    for y_local, x_local, count in stream.tiles(size, y, x):
        asc.exp(y_local, x_local, count)
        asc.adds(y_local, y_local, 1, count)
        asc.ln(y_local, y_local, count)
""",
        {
            "    for": "    wide = stream.scratch(asc.float32)\n    for",
            "asc.exp(y_local, x_local,": "asc.cast(wide, x_local, asc.RoundMode.CAST_NONE, count)\n        asc.exp(wide, wide,",
            "(y_local, y_local,": "(wide, wide,",
            "ln(wide, wide, count)": "ln(wide, wide, count)\n        asc.cast(y_local, wide, asc.RoundMode.CAST_RINT, count)",
        },
        chapter="02_sinh",
        kind="mend it",
        task="This is y = ln(1 + e^x) in half, for x up to 20. The result fits easily, and yet it comes out as inf.",
        reference=lambda x: np.log1p(np.exp(x)),
        values=(-20, 20),
        hints=[
            "Which value on the way is too large?",
            "Cast to a float scratch tile, compute there, and cast back.",
            "`stream.scratch(asc.float32)` gives the tile. `asc.cast(destination, source, mode, count)` takes "
            "`asc.RoundMode.CAST_NONE` on the way up, and `asc.RoundMode.CAST_RINT` on the way down.",
        ],
        reasoning="e^x passes the largest half long before the logarithm brings it down again. Float has the room.",
    ),
    exercise(
        "read_back",
        _TWO_PASSES,
        {"    for y_local, half_x": _BARRIER},
        chapter="03_fusion",
        kind="mend it",
        task="This computes y = exp(x / 2) in two passes, and gives the right numbers here. Make it safe on a chip.",
        reference=lambda x: np.exp(x / 2),
        dtypes=["float32"],
        hints=["Which pipe writes y, and which reads it back?", "Queues do not guard GM. A barrier does."],
        reasoning="MTE2 may start on the second pass before MTE3 has finished the first. A barrier on all pipes orders them.",
    ),
    exercise(
        "fuse",
        _TWO_PASSES.replace("    for y_local, half_x", _BARRIER),
        {f"{_BARRIER}, count in stream.tiles(size, y, y):\n": "", "half_x": "y_local"},
        chapter="03_fusion",
        kind="make it faster",
        task="Here is the mended y = exp(x / 2). Halve the bytes that it moves.",
        reference=lambda x: np.exp(x / 2),
        dtypes=["float32"],
        budget={"bytes": 1},
        hints=["Why does x / 2 travel to GM at all?"],
        reasoning="One pass does both steps while the tile is in UB, and the barrier goes too.",
    ),
    exercise(
        "swish",
        """
@asc.jit
def NAME(x, y, size):
    stream = kit.Stream(x.dtype, tile=1024)
    for y_local, x_local, count in stream.tiles(size, y, x):
        ...
""",
        {
            "...": """asc.muls(y_local, x_local, -1, count)
        asc.exp(y_local, y_local, count)
        asc.adds(y_local, y_local, 1, count)
        asc.div(y_local, x_local, y_local, count)"""
        },
        chapter="03_fusion",
        task="Write y = x / (1 + e^-x) as one fused pass, with no scratch buffer. `asc.div` divides one tensor by another.",
        forbid=["library"],
        reference=lambda x: x / (1 + np.exp(-x)),
        dtypes=["float32"],
        budget={"bytes": 1, "ub": 1},
        hints=["Build the denominator in `y_local`.", "`x_local` is still there for the last step."],
        reasoning="Four operators would make eight transfers for each tile. Fused, they make two.",
    ),
]
