"""The host's side of the softmax calls: how much scratch they take, and their tilings."""

from math import prod

from ...machine.memory import DATA_BLOCK
from ..adv.row_params import LogSoftMaxTiling, SoftmaxPasses, SoftMaxTiling
from ..adv.row_scratch import Demand, flash_demand, softmax_demand
from .declare import Shape, host_function
from .row_arguments import element_size, lengths

_BASIC_PASS = 16384  # a pass over basic blocks has fewer elements than this


def _matrix(shape: Shape) -> tuple[int, int]:
    *leading, pitch = lengths(shape)
    return prod(leading), pitch


def _is_basic(rows: int, pitch: int) -> bool:
    return rows % 8 == 0 and pitch % 64 == 0


def _basic_pass(rows: int, pitch: int, most: int) -> int:
    """The most rows, up to `most`, that split basic blocks into equal passes."""
    fitting = (each for each in range(8, most + 1, 8) if rows % each == 0 and each * pitch < _BASIC_PASS)
    return max(fitting, default=min(most, 8))


def _fill(tiling: SoftmaxPasses, rows: int, pitch: int, statistic_size: int, each: int) -> None:
    block = DATA_BLOCK // statistic_size
    tiling.src_m, tiling.src_k, tiling.src_size = rows, pitch, rows * pitch
    tiling.out_max_m, tiling.out_max_k, tiling.out_max_size = rows, block, rows * block
    tiling.split_m, tiling.split_k, tiling.split_size = each, pitch, each * pitch
    tiling.reduce_m, tiling.reduce_k, tiling.reduce_size = each, block, each * block
    tiling.range_m, tiling.tail_m = divmod(rows, each) if each else (0, 0)
    tiling.tail_split_size, tiling.tail_reduce_size = tiling.tail_m * pitch, tiling.tail_m * block


def _whole_steps(each: int, rows: int, step: int) -> int:
    """Where there are several passes, each has a multiple of `step` rows if it can."""
    return each - each % step if step < each < rows else each


def _plan(shape: Shape, type_size: int, scratch_bytes: int, tiling: SoftmaxPasses) -> None:
    rows, pitch = _matrix(shape)
    each = _whole_steps(softmax_demand(pitch, element_size(type_size)).rows_in(scratch_bytes, rows), rows, 8)
    if _is_basic(rows, pitch):
        each = _basic_pass(rows, pitch, each)
    _fill(tiling, rows, pitch, type_size, each)


@host_function(name="GetSoftMaxMinTmpSize", also_called=("GetLogSoftMaxMinTmpSize",))
def get_softmax_min_tmp_size(shape: Shape, type_size: int, is_reuse_source: bool = False) -> int:
    """The bytes for one row at a time, in any softmax but the flash one. `type_size` is that of the statistics."""
    _, pitch = _matrix(shape)
    return softmax_demand(pitch, element_size(type_size)).least


@host_function(name="GetSoftMaxMaxTmpSize", also_called=("GetLogSoftMaxMaxTmpSize",))
def get_softmax_max_tmp_size(shape: Shape, type_size: int, is_reuse_source: bool = False) -> int:
    """The bytes for all rows at once."""
    rows, pitch = _matrix(shape)
    return softmax_demand(pitch, element_size(type_size)).bytes_for(rows)


@host_function(name="SoftMaxTilingFunc")
def softmax_tiling_func(shape: Shape, type_size: int, scratch_bytes: int, tiling: SoftMaxTiling) -> None:
    """Fill in the tiling of `softmax` or `simple_softmax`."""
    _plan(shape, type_size, scratch_bytes, tiling)


@host_function(name="LogSoftMaxTilingFunc")
def log_softmax_tiling_func(
    shape: Shape, type_size: int, scratch_bytes: int, tiling: LogSoftMaxTiling
) -> None:
    """Fill in the tiling of `log_softmax`."""
    _plan(shape, type_size, scratch_bytes, tiling)


def _flash(shape: Shape, type_size: int, statistic_size: int, is_basic: bool, is_dense: bool) -> Demand:
    return flash_demand(
        *_matrix(shape), element_size(type_size), element_size(statistic_size), is_basic, is_dense
    )


@host_function(name="GetSoftMaxFlashV2MinTmpSize")
def get_softmax_flash_v2_min_tmp_size(
    shape: Shape,
    type_size: int,
    statistic_size: int,
    is_update: bool,
    is_basic_block: bool = False,
    is_flash_output_brc: bool = False,
) -> int:
    """The bytes for the smallest pass. Set `is_flash_output_brc` for SOFTMAX_OUTPUT_WITHOUT_BRC."""
    return _flash(shape, type_size, statistic_size, is_basic_block, is_flash_output_brc).least


@host_function(name="GetSoftMaxFlashV2MaxTmpSize")
def get_softmax_flash_v2_max_tmp_size(
    shape: Shape,
    type_size: int,
    statistic_size: int,
    is_update: bool,
    is_basic_block: bool = False,
    is_flash_output_brc: bool = False,
) -> int:
    """The bytes for the largest pass."""
    rows, pitch = _matrix(shape)
    demand = _flash(shape, type_size, statistic_size, is_basic_block, is_flash_output_brc)
    if is_basic_block and _is_basic(rows, pitch):
        rows = _basic_pass(rows, pitch, rows)
    return max(demand.least, demand.bytes_for(rows))


@host_function(name="SoftMaxFlashV2TilingFunc")
def softmax_flash_v2_tiling_func(
    shape: Shape,
    type_size: int,
    statistic_size: int,
    scratch_bytes: int,
    tiling: SoftMaxTiling,
    is_update: bool,
    is_basic_block: bool = False,
    is_flash_output_brc: bool = False,
) -> None:
    """Fill in the tiling of `softmax_flash_v2`."""
    rows, pitch = _matrix(shape)
    each = _flash(shape, type_size, statistic_size, is_basic_block, is_flash_output_brc).rows_in(
        scratch_bytes, rows
    )
    if is_basic_block and _is_basic(rows, pitch) and not is_flash_output_brc:
        each = _basic_pass(rows, pitch, each)
    step = DATA_BLOCK // type_size if is_flash_output_brc else 8
    _fill(tiling, rows, pitch, statistic_size, _whole_steps(each, rows, step))
