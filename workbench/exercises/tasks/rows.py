"""Chapter 10: operators over the rows of a matrix."""

import numpy as np

from .writing import exercise

_BLANK = """
@asc.jit
def NAME(x, y, rows, columns):
    pass
"""
_ROWS = {
    "chapter": "10_rows",
    "inputs": lambda rows, columns: [(rows, columns)],
    "dtypes": ["float32"],
    "forbid": ["library"],
}


def _first_five_doubled(x: np.ndarray) -> np.ndarray:
    return np.where(np.arange(x.shape[1]) < 5, 2 * x, x)


def _softmax(x: np.ndarray) -> np.ndarray:
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


EXERCISES = [
    exercise(
        "rows_one_call",
        """
@asc.jit
def NAME(x, y, rows, columns):
    desk = kit.Desk()
    x_local = desk.load(x, rows * columns)
    for row in range(rows):
        asc.muls(x_local[row * columns :], x_local[row * columns :], 2, 5)
    desk.store(y, x_local, rows * columns)
""",
        {
            "    for row in range(rows):\n        asc.muls(x_local[row * columns :], x_local[row * columns :], 2, 5)": "    pitch = columns // 8\n"
            "    asc.muls(x_local, x_local, 2, 5, rows, asc.UnaryRepeatParams(1, 1, pitch, pitch))"
        },
        kind="make it faster",
        task="This doubles the first five floats of each row, with one call for each row. Do it with one call in all. "
        "There are at most 255 rows, and the columns are a multiple of 8.",
        reference=_first_five_doubled,
        cases=[(250, 8), (200, 24)],
        budget={"cycles": 1.1},
        hints=[
            "Make one repeat one row. What is the mask, and how many repeats are there?",
            "The repeat stride is the length of a row in data blocks, for the destination and the source alike.",
        ],
        reasoning="A mask of 5 picks the lanes, and a repeat stride of `columns // 8` moves on by one row.",
        **_ROWS,
    ),
    exercise(
        "rows_choose",
        """
@asc.jit
def NAME(x, y, size):
    pass
""",
        {
            "    pass": """    desk = kit.Desk()
    x_local = desk.load(x, size)
    halved = desk.space(asc.float32, size)
    bits = desk.space(asc.uint8, size // 8)
    asc.muls(halved, x_local, 0.5, size)
    asc.compare_scalar(bits, x_local, 1, asc.CMPMODE.GT, size)
    asc.select(halved, bits, x_local, halved, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, size)
    desk.store(y, halved, size)"""
        },
        task="y is x where x is above 1, and half of x elsewhere. The data is float, fits in UB, and its size is a "
        "multiple of 64.",
        reference=lambda x: np.where(x > 1, x, x / 2),
        cases=[(64,), (448,), (4096,)],
        hints=[
            "Work out both alternatives for every lane, and then choose.",
            "The bits need one byte for every eight elements.",
            "To select between two tensors, the mode is `VSEL_TENSOR_TENSOR_MODE`.",
        ],
        reasoning="There are no branches: every lane is halved, and the bits decide whether that is kept.",
        **_ROWS | {"inputs": 1, "forbid": ["library", "get_value"]},
    ),
    exercise(
        "rows_centre",
        _BLANK,
        {
            "    pass": """    desk, pitch = kit.Desk(), columns // 8
    x_local = desk.load(x, rows * columns)
    means = desk.space(asc.float32, rows)
    spread = desk.space(asc.float32, rows * 8)
    asc.whole_reduce_sum(means, x_local, columns, rows, 1, 1, pitch)
    asc.muls(means, means, 1 / columns, rows)
    asc.brcb(spread, means, rows // 8, asc.BrcbRepeatParams())
    asc.sub(x_local, x_local, spread, columns, rows, asc.BinaryRepeatParams(1, 1, 0, pitch, pitch, 1))
    desk.store(y, x_local, rows * columns)"""
        },
        task="Subtract from each row of floats its mean. The rows are a multiple of 8, up to 248. The columns are a "
        "multiple of 8 and at most 64, so a row is one repeat, and the `Rows` above will not do.",
        reference=lambda x: x - x.mean(axis=1, keepdims=True),
        cases=[(8, 64), (16, 8), (248, 40)],
        hints=[
            "A row fits in one repeat, so there is nothing to fold. The mask is the number of columns.",
            "`whole_reduce_sum` ends with three strides: the destination's, then the source's block and repeat strides.",
            "Reduce, scale, `brcb`, and subtract with a block stride of 0.",
        ],
        reasoning="One repeat is one row throughout, so four calls serve any number of rows.",
        **_ROWS | {"forbid": ["library", "get_value"]},
    ),
    exercise(
        "rows_ragged",
        """
@asc.jit
def NAME(x, y, rows, columns):
    desk, padded = kit.Desk(), (columns + 7) // 8 * 8  # each row starts on a data block
    x_local = desk.space(asc.float32, rows * padded)
    per_row = desk.space(asc.float32, rows)
    spread = desk.space(asc.float32, rows * 8)
    row_by_row = asc.DataCopyExtParams(rows, columns * 4)
    zeros = asc.DataCopyPadExtParams(asc.float32, True, 0, padded - columns, 0)
    asc.data_copy_pad(x_local, kit.in_gm(x), row_by_row, zeros)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    mask, pitch = padded, padded // 8
    strides = asc.BinaryRepeatParams(1, 1, 0, pitch, pitch, 1)
    asc.whole_reduce_max(per_row, x_local, mask, rows, 1, 1, pitch, asc.ReduceOrder.ORDER_ONLY_VALUE)
    asc.brcb(spread, per_row, rows // 8, asc.BrcbRepeatParams())
    asc.sub(x_local, x_local, spread, mask, rows, strides)
    asc.exp(x_local, x_local, rows * padded)
    asc.whole_reduce_sum(per_row, x_local, mask, rows, 1, 1, pitch)
    asc.brcb(spread, per_row, rows // 8, asc.BrcbRepeatParams())
    asc.div(x_local, x_local, spread, mask, rows, strides)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy_pad(kit.in_gm(y), x_local, row_by_row)
""",
        {"mask, pitch = padded,": "mask, pitch = columns,"},
        kind="mend it",
        task="This softmax is right with 32 columns, and wrong with 10. Make it right for any number up to 64. "
        "The rows are a multiple of 8.",
        reference=_softmax,
        cases=[(8, 32), (8, 10), (24, 61), (16, 1)],
        values=(-124, -120),  # so that a maximum which counts the padding does harm
        hints=[
            "The padding is zeros, and these scores are all negative. What does the kernel take for the maximum?",
            "The padding must take no part in the reductions.",
        ],
        reasoning="Zeros are harmless in a plain sum, but they can be a row's maximum, and after `exp` they are no longer "
        "zeros. A mask of the true length leaves them out.",
        **_ROWS,
    ),
]
