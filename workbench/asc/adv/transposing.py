"""The transpose of a matrix, 16 rows at a time."""

from ...machine.dtypes import float32, half, int16, int32, uint16, uint32
from ...machine.memory import round_up
from ..ops.params import U8
from ..ops.transposes import LIST_SIZE, TransDataTo5HDParams, TransposeType, trans_data_to_5hd
from ..tensors import LocalTensor
from .calls import library_call
from .matrix import Matrix, per_block, require_types
from .scratch import bytes_of, forbid_overlap, passes
from .transpose_tiling import ConfusionTransposeTiling, require_plain_transpose, transposable


def transpose_matrix(dst: Matrix, src: Matrix) -> None:
    """For 16- and 32-bit elements. The rows of src are whole data blocks, and those of dst are written as such.

    Each repeat takes one data block from each of 16 rows. Where fewer are left, some are taken twice.
    """
    block = per_block(src.tensor.dtype)
    for first, rows in passes(src.rows, LIST_SIZE):
        width = round_up(rows, block)
        taken = [first + min(i % width, rows - 1) for i in range(LIST_SIZE)]
        # A column of 16 floats becomes two data blocks.
        made = [(row, first + start % width) for row in range(block) for start in range(0, LIST_SIZE, block)]
        for start, repeats in passes(src.columns // block, U8):
            sources = [src.at(row, start * block) for row in taken]
            targets = [dst.at(start * block + row, column) for row, column in made]
            strides = (block * dst.stride, 1) if repeats > 1 else (0, 0)
            trans_data_to_5hd(targets, sources, TransDataTo5HDParams(False, False, repeats, *strides))


@library_call(
    "dst, src, transpose_type, tiling", "dst, src, tmp, transpose_type, tiling", also_called=("Transpose",)
)
def confusion_transpose(
    dst: LocalTensor,
    src: LocalTensor,
    transpose_type: TransposeType,
    tiling: ConfusionTransposeTiling,
    tmp: LocalTensor | None = None,
) -> None:
    """With TRANSPOSE_ND2ND_ONLY, transpose a matrix whose sides are multiples of 16. It takes no scratch."""
    require_plain_transpose(transpose_type)
    require_types((half, float32, int16, uint16, int32, uint32), dst, src)
    rows, columns = transposable(tiling.param1, tiling.param2)
    forbid_overlap(bytes_of(dst, rows * columns), bytes_of(src, rows * columns))
    transpose_matrix(Matrix(dst, columns, rows, rows), Matrix(src, rows, columns, columns))
