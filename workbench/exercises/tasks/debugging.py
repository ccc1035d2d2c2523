"""Chapter 7: silent mistakes."""

from typing import Any

import numpy as np

from .basics import STAGES
from .writing import edited, exercise

_HAND_OVER = "asc.set_flag(asc.HardEvent.{0}, 0)\n        asc.wait_flag(asc.HardEvent.{0}, 0)\n        "


def _softmax(x: Any) -> Any:
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


EXERCISES = [
    exercise(
        "freed_too_soon",
        edited(
            STAGES,
            {
                "        in_x.free_tensor(x_local)\n": "",
                "        asc.abs": "        in_x.free_tensor(x_local)\n        asc.abs",
            },
        ),
        {
            "        in_x.free_tensor(x_local)\n": "",
            "out_y.enque(y_local)\n": "out_y.enque(y_local)\n        in_x.free_tensor(x_local)\n",
        },
        chapter="07_debugging",
        kind="mend it",
        task="Every call that y = |x| needs is here.",
        reference=np.abs,
        hints=["What may MTE2 do as soon as a buffer is freed?"],
        reasoning="The flag that `free_tensor` sets vouches only for the work before it, so it must come after the last read.",
    ),
    exercise(
        "by_hand",
        f"""
@asc.jit
def NAME(x, y, size):
    tile = asc.LocalTensor(x.dtype, asc.TPosition.VECCALC, 0, 1024)
    for offset in range(0, size, 1024):
        asc.data_copy(tile, kit.in_gm(x + offset), 1024)
        {_HAND_OVER.format("MTE2_V")}asc.abs(tile, tile, 1024)
        asc.data_copy(kit.in_gm(y + offset), tile, 1024)
""",
        {
            "asc.data_copy(kit": _HAND_OVER.format("V_MTE3") + "asc.data_copy(kit",
            "offset), tile, 1024)": "offset), tile, 1024)\n        "
            + _HAND_OVER.format("MTE3_MTE2").rstrip(),
        },
        chapter="07_debugging",
        kind="mend it",
        task="This y = |x| has one buffer and no queues. It has one hand-over between pipes, and needs three.",
        reference=np.abs,
        hints=[
            "The copy out must wait for `asc.abs`: set and await `V_MTE3` between the two.",
            "And the next tile's copy in must wait for this tile's copy out: set and await `MTE3_MTE2` at the end of the loop.",
        ],
        reasoning="The buffer goes round from MTE2 to V to MTE3 and back. The last hand-over is the easy one to forget.",
    ),
    exercise(
        "padded_sum",
        """
@asc.jit
def NAME(x, y, size):
    padded = (size + 63) // 64 * 64
    pipe, buffers = asc.TPipe(), [asc.TBuf(asc.TPosition.VECCALC) for _ in range(3)]
    for buffer in buffers:
        pipe.init_buffer(buffer, padded * 4)
    values, work, total = (buffer.get(asc.float32) for buffer in buffers)
    asc.data_copy_pad(values, kit.in_gm(x), asc.DataCopyExtParams(1, size * 4))
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.reduce_sum(total, values, work, padded)
    kit.in_gm(y).set_value(0, total.get_value(0))
""",
        {"work, padded)": "work, size)"},
        chapter="07_debugging",
        kind="mend it",
        task="`asc.reduce_sum(destination, source, work, count)` puts a sum in `destination[0]`. This one is right only at "
        "some sizes.",
        forbid=["library"],
        reference=np.sum,
        cases=[(1024,), (17,), (1009,)],
        dtypes=["float32"],
        hints=["What lies in `values` after the last element?", "Sum only the first `size` elements."],
        reasoning="Padding is harmless in element-wise work, since it is dropped. A reduction mixes it into the result.",
    ),
    exercise(
        "row_softmax",
        """
@asc.jit
def NAME(x, y, rows, columns):
    stream = kit.Stream(x.dtype, tile=columns)
    work, result = stream.scratch(x.dtype), stream.scratch(x.dtype)
    for y_local, x_local, count in stream.tiles(rows * columns, y, x):
        asc.reduce_max(result, x_local, work, count)
        largest = result.get_value(0)
        ...
""",
        {
            "...": """asc.adds(y_local, x_local, -largest, count)
        asc.exp(y_local, y_local, count)
        asc.reduce_sum(result, y_local, work, count)
        asc.muls(y_local, y_local, 1 / result.get_value(0), count)"""
        },
        chapter="07_debugging",
        task="A capstone. Each tile is one row. Finish its softmax: e^x divided by the row's sum of e^x, for x up to 100.",
        forbid=["library"],
        reference=_softmax,
        inputs=lambda rows, columns: [(rows, columns)],
        cases=[(1, 5), (9, 100), (20, 1009)],
        dtypes=["float32"],
        values=(85, 100),
        tolerance=1e-6,
        cores=4,
        hints=[
            "e^100 overflows even float. Subtracting the same number from a whole row changes nothing.",
            "Take `largest` off with `asc.adds`. `asc.reduce_sum` takes the same arguments as `asc.reduce_max`.",
        ],
        reasoning="With the largest value taken off, every power is at most 1. The scalar unit carries each reduction's "
        "result into the next vector call.",
    ),
]
