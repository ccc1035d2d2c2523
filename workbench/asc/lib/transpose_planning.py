"""The host's side of `confusion_transpose`."""

from ...machine.arguments import ranged
from ...machine.memory import DATA_BLOCK
from ..adv.transpose_tiling import ConfusionTransposeTiling, require_plain_transpose, transposable
from .declare import Shape, TmpSize, host_function
from .row_sizes import matrix_shape


@host_function(also_called=("GetConfusionTransposeMaxMinTmpSize",))
def get_transpose_max_min_tmp_size(shape: Shape, type_size: int, transpose_type: int) -> TmpSize:
    """A plain transpose takes no scratch."""
    require_plain_transpose(transpose_type)
    return TmpSize(0, 0)


@host_function(also_called=("GetConfusionTransposeTilingInfo",))
def get_transpose_tiling_info(
    shape: Shape, tmp_size: int, type_size: int, transpose_type: int, tiling: ConfusionTransposeTiling
) -> None:
    """Fill the tiling of `confusion_transpose`, for a source of this shape."""
    require_plain_transpose(transpose_type)
    get_confusion_transpose_only_tiling_info(shape, tmp_size, type_size, tiling)


@host_function()
def get_confusion_transpose_only_tiling_info(
    shape: Shape, tmp_size: int, type_size: int, tiling: ConfusionTransposeTiling
) -> None:
    """The older way to fill the tiling of a plain transpose."""
    rows, columns = transposable(*matrix_shape("confusion_transpose", shape))
    block = DATA_BLOCK // ranged(type_size, "type_size", 4, low=2)
    tiling.param0, tiling.param1, tiling.param2 = block, rows, columns
    tiling.param3, tiling.param4, tiling.param5 = rows // 16, rows, columns // block
