"""The host's side of RmsNorm and LayerNorm: how much scratch they take, and their tilings."""

from typing import NamedTuple

from ...machine.memory import DATA_BLOCK, round_up
from ..adv.row_params import LayerNormSeparateTiling, LayerNormTiling, RmsNormTiling
from ..adv.row_rules import is_basic_shape
from ..adv.row_scratch import (
    FLOAT,
    Demand,
    layernorm_copies,
    layernorm_demand,
    rmsnorm_demand,
    rstd_demand,
    rstd_least,
)
from .declare import Shape, TmpSize, dimensions, host_function
from .row_arguments import element_size, lengths

_BSH, _BSHH, _AR = "[B, S, H]", "[B, S, stored H, true H]", "[A, R]"
_MOST_REPEATS = 255


class CheckedTmpSize(NamedTuple):
    """Bytes of scratch, which are 0 where the shape is not valid."""

    max: int
    min: int
    is_valid: bool


@host_function("shape, type_size, max, min, is_basic_block", name="GetRmsNormMaxMinTmpSize")
def get_rmsnorm_max_min_tmp_size(
    shape: Shape, type_size: int, is_basic_block: bool = False
) -> CheckedTmpSize:
    """For a shape [B, S, H]. It is not valid if it breaks the promise of a basic block."""
    batch, sequence, pitch = lengths(shape, _BSH)
    rows, demand = batch * sequence, rmsnorm_demand(pitch, element_size(type_size))
    if is_basic_block and not is_basic_shape(rows, pitch):
        return CheckedTmpSize(0, 0, False)
    most = FLOAT * (rows * demand.per_row + round_up(rows, DATA_BLOCK // type_size))
    return CheckedTmpSize(most, demand.least, True)


@host_function(name="GetRmsNormTilingInfo")
def get_rmsnorm_tiling_info(
    shape: Shape,
    original_shape: Shape,
    scratch_bytes: int,
    type_size: int,
    tiling: RmsNormTiling,
    is_basic_block: bool = False,
) -> bool:
    """Fill in the tiling, from the stored [B, S, H] and the true one. False for a bad shape or too little scratch."""
    stored, true = dimensions(shape), dimensions(original_shape)
    if len(stored) != 3 or len(true) != 3 or stored[:2] != true[:2]:
        return False
    rows, pitch, columns = stored[0] * stored[1], stored[2], true[2]
    if not 0 < columns <= pitch or pitch * element_size(type_size) % DATA_BLOCK:
        return False
    each = rmsnorm_demand(pitch, type_size).rows_in(scratch_bytes, rows)
    if not each or (is_basic_block and not is_basic_shape(rows, pitch)):
        return False
    if not is_basic_block:
        each = min(each, _MOST_REPEATS)
    elif each > 8:
        each -= each % 8

    tiling.b_length, tiling.s_length, tiling.h_length = stored
    tiling.original_h_length, tiling.reciprocal_of_h_length = columns, 1 / columns
    tiling.main_bs_length, tiling.main_bsh_length = each, each * pitch
    tiling.main_bs_length_align = round_up(each, 8)
    tiling.loop_round, tiling.tail_bs_length = divmod(rows, each)
    tiling.tail_bsh_length = tiling.tail_bs_length * pitch
    tiling.input_tail_pos = rows * pitch - tiling.tail_bsh_length
    return True


def _fill_passes(
    tiling: LayerNormTiling | LayerNormSeparateTiling,
    rows: int,
    pitch: int,
    demand: Demand,
    scratch_bytes: int,
) -> int:
    """The fields that both LayerNorms have. Gives the rows of a pass, and fills nothing if not even one fits."""
    each = demand.rows_in(scratch_bytes, rows)
    if not each:
        return 0
    passes, tail = divmod(rows, each)
    tiling.input_x_size, tiling.mean_var_size = rows * pitch, rows
    tiling.tmp_buf_size, tiling.number_of_tmp_buf = scratch_bytes // FLOAT, demand.per_row // pitch
    tiling.variance_tmp_tensor_size = round_up(rows, 8)
    tiling.one_tmp_size = tiling.input_round_size = each * pitch
    tiling.first_tmp_start_pos, tiling.second_tmp_start_pos = demand.fixed, demand.fixed + each * pitch
    tiling.loop_round, tiling.mean_var_round_size = passes, each
    tiling.mean_var_tail_size, tiling.input_tail_size = tail, tail * pitch
    tiling.mean_var_tail_pos, tiling.input_tail_pos = rows - tail, (rows - tail) * pitch
    return each


@host_function(name="GetLayerNormMaxMinTmpSize")
def get_layernorm_max_min_tmp_size(shape: Shape, type_size: int, is_reuse_source: bool = False) -> TmpSize:
    """For a shape [B, S, H], which may end with the true H as well."""
    batch, sequence, pitch, *_ = lengths(shape, _BSH, _BSHH)
    demand = layernorm_demand(batch * sequence, pitch, element_size(type_size), is_reuse_source)
    return TmpSize(demand.bytes_for(batch * sequence), demand.least)


@host_function(name="GetLayerNormNDTilingInfo", also_called=("GetLayerNormNDTillingInfo",))
def get_layernorm_nd_tiling_info(
    shape: Shape, scratch_bytes: int, type_size: int, is_reuse_source: bool, tiling: LayerNormTiling
) -> None:
    """Fill in the tiling, from four lengths: [B, S, stored H, true H]. With too little scratch, nothing is filled."""
    batch, sequence, pitch, columns = lengths(shape, _BSHH)
    rows, results = batch * sequence, round_up(batch * sequence, 8)
    copies = layernorm_copies(element_size(type_size), is_reuse_source)
    demand = Demand(
        copies * pitch, fixed=0 if type_size == FLOAT else 2 * results
    )  # float results need no copy
    each = _fill_passes(tiling, rows, pitch, demand, scratch_bytes)
    if each:
        tiling.b_length, tiling.s_length, tiling.h_length = batch, sequence, pitch
        tiling.original_h_length, tiling.last_dim_value_back = columns, 1 / columns
        tiling.mean_tmp_tensor_size = tiling.variance_tmp_tensor_pos = results
        tiling.third_tmp_start_pos = demand.fixed + 2 * each * pitch
        tiling.bs_cur_length, tiling.bsh_cur_length = each, each * pitch


def _padded(shape: Shape, type_size: int) -> tuple[int, int, int]:
    """The rows, their stored length and their true one."""
    rows, columns = lengths(shape, _AR)
    return rows, round_up(columns, DATA_BLOCK // element_size(type_size)), columns


@host_function(name="GetLayerNormMaxMinTmpSize")
def get_layernorm_rstd_max_min_tmp_size(
    shape: Shape,
    type_size: int,
    is_reuse_source: bool = False,
    is_compute_rstd: bool = True,
    is_only_output: bool = False,
) -> TmpSize:
    """For a true shape [A, R]."""
    rows, pitch, _ = _padded(shape, type_size)
    most = rstd_demand(rows, pitch).bytes_for(round_up(rows, 8) + 1)  # one more, for gamma and beta
    return TmpSize(most, rstd_least(rows, pitch, type_size))


@host_function(name="GetLayerNormNDTilingInfo")
def get_layernorm_rstd_nd_tiling_info(
    shape: Shape,
    scratch_bytes: int,
    type_size: int,
    is_reuse_source: bool,
    is_compute_rstd: bool,
    tiling: LayerNormSeparateTiling,
) -> None:
    """Fill in the tiling, from the true shape [A, R]. With too little scratch, nothing is filled."""
    rows, pitch, columns = _padded(shape, type_size)
    each = _fill_passes(tiling, rows, pitch, rstd_demand(rows, pitch), scratch_bytes)
    if each:
        tiling.a_length, tiling.r_length, tiling.r_value_back = rows, columns, 1 / columns
        tiling.a_cur_length, tiling.ar_cur_length = each, each * pitch
