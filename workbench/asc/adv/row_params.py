"""The tiling structs, the settings and the C++ forms of the softmax and normalisation calls."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...host.structs import TilingData
from ..enums import Named
from ..ops.declare import Enumeration, Form, Struct
from ..ops.params import U32, upto
from .declare import LibraryTiling

if TYPE_CHECKING:
    uint32 = int
else:
    from ...machine.dtypes import uint32


@Enumeration()
class SoftmaxMode(Named):
    """Whether each row's statistics fill a data block, or lie side by side."""

    SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC = range(2)


@Struct(fewest=1)
@dataclass(slots=True)
class SoftmaxConfig:
    """Settings that C++ fixes at compile time. A true shape given here replaces that of the call."""

    is_check_tiling: bool = True
    ori_src_m: int = upto(U32)
    ori_src_k: int = upto(U32)
    mode: SoftmaxMode = SoftmaxMode.SOFTMAX_NORMAL


@Struct(fewest=1)
@dataclass(slots=True)
class SoftMaxShapeInfo:
    """The rows and columns that are stored, padding included, and then the true ones."""

    src_m: int = upto(U32)
    src_k: int = upto(U32)
    ori_src_m: int = upto(U32)
    ori_src_k: int = upto(U32)


@Struct(fewest=1)
@dataclass(slots=True)
class LayerNormConfig:
    """What `layernorm_rstd` leaves out. The 910B has only the defaults of the last two."""

    is_no_beta: bool = False
    is_no_gamma: bool = False
    is_only_output: bool = False
    is_output_rstd: bool = True


@Struct(fewest=1)
@dataclass(slots=True)
class LayerNormPara:
    """The rows, their true length, and their stored length."""

    a_length: int = upto(U32)
    r_length: int = upto(U32)
    r_length_with_padding: int = upto(U32)


class SoftmaxPasses(TilingData):
    """The fields of both softmax tilings. There are `range_m` passes of `split_m` rows, and one of `tail_m`."""

    src_m: uint32
    src_k: uint32
    src_size: uint32
    out_max_m: uint32
    out_max_k: uint32
    out_max_size: uint32
    split_m: uint32
    split_k: uint32
    split_size: uint32
    reduce_m: uint32
    reduce_k: uint32
    reduce_size: uint32
    range_m: uint32
    tail_m: uint32
    tail_split_size: uint32
    tail_reduce_size: uint32


@LibraryTiling()
class SoftMaxTiling(SoftmaxPasses):
    """The plan of `softmax`, `simple_softmax` and `softmax_flash_v2`. One for another shape is made afresh."""


@LibraryTiling()
class LogSoftMaxTiling(SoftmaxPasses):
    """The plan of `log_softmax`."""


@LibraryTiling()
class RmsNormTiling(TilingData):
    """The shape of an `rmsnorm`, and its passes of `main_bs_length` rows."""

    b_length: uint32
    s_length: uint32
    h_length: uint32
    original_h_length: uint32
    reciprocal_of_h_length: float
    main_bsh_length: uint32
    main_bs_length: uint32
    main_bs_length_align: uint32
    loop_round: uint32
    input_tail_pos: uint32
    tail_bsh_length: uint32
    tail_bs_length: uint32


@LibraryTiling()
class LayerNormTiling(TilingData):
    """The shape of a `layernorm`, and its passes of `mean_var_round_size` rows. Sizes and places count floats."""

    b_length: uint32
    s_length: uint32
    h_length: uint32
    original_h_length: uint32
    input_x_size: uint32
    mean_var_size: uint32
    number_of_tmp_buf: uint32
    mean_tmp_tensor_pos: uint32
    mean_tmp_tensor_size: uint32
    variance_tmp_tensor_pos: uint32
    variance_tmp_tensor_size: uint32
    tmp_buf_size: uint32
    one_tmp_size: uint32
    first_tmp_start_pos: uint32
    second_tmp_start_pos: uint32
    third_tmp_start_pos: uint32
    loop_round: uint32
    input_round_size: uint32
    input_tail_size: uint32
    input_tail_pos: uint32
    mean_var_round_size: uint32
    mean_var_tail_size: uint32
    mean_var_tail_pos: uint32
    bsh_cur_length: uint32
    bs_cur_length: uint32
    last_dim_value_back: float


@LibraryTiling()
class LayerNormSeparateTiling(TilingData):
    """The passes of a `layernorm_rstd`, of `mean_var_round_size` rows. Sizes and places count floats."""

    a_length: uint32
    r_length: uint32
    half_add_repeat_times: uint32
    r_head_length: uint32
    k2_rec: float
    k2_r_rec: float
    input_x_size: uint32
    mean_var_size: uint32
    number_of_tmp_buf: uint32
    variance_tmp_tensor_pos: uint32
    variance_tmp_tensor_size: uint32
    tmp_buf_size: uint32
    one_tmp_size: uint32
    first_tmp_start_pos: uint32
    second_tmp_start_pos: uint32
    third_tmp_start_pos: uint32
    loop_round: uint32
    input_round_size: uint32
    input_tail_size: uint32
    input_tail_pos: uint32
    mean_var_round_size: uint32
    mean_var_tail_size: uint32
    mean_var_tail_pos: uint32
    ar_cur_length: uint32
    a_cur_length: uint32
    r_value_back: float


def with_and_without_scratch(before: str, after: str, template: str, **computed: str) -> list[Form]:
    """The two C++ forms of a call. The scratch has its type, as only that tells some overloads apart."""
    arguments = f"{before}, temp_buffer: const LocalTensor<uint8_t>&, {after}"
    return [
        Form(f"{before}, {after}", template, computed),
        Form(arguments, template, computed | {"temp_buffer": "wb::Sized(tempBuffer)"}),
    ]
