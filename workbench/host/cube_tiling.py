"""The tiling struct that plans a matmul."""

from typing import TYPE_CHECKING

from ..messages import cpp_call, cpp_field, speaking_cpp
from .structs import TilingData

if TYPE_CHECKING:
    int32 = int
else:
    from ..machine.dtypes import int32


class TCubeTiling(TilingData):
    """The plan of a matmul. `single_core_*` is one core's share, and `base_*` is one Mmad."""

    used_core_num: int32
    m: int32
    n: int32
    k_a: int32
    k_b: int32
    single_core_m: int32
    single_core_n: int32
    single_core_k: int32
    base_m: int32
    base_n: int32
    base_k: int32
    depth_a1: int32
    depth_b1: int32
    step_m: int32
    step_n: int32
    is_bias: int32
    trans_length: int32
    iterate_order: int32
    share_mode: int32
    share_l1_size: int32
    share_l0c_size: int32
    share_ub_size: int32
    batch_m: int32
    batch_n: int32
    single_batch_m: int32
    single_batch_n: int32
    step_k_a: int32
    step_k_b: int32
    depth_a_l1_cache_ub: int32
    depth_b_l1_cache_ub: int32
    db_l0a: int32
    db_l0b: int32
    db_l0c: int32
    a_layout_info_b: int32
    a_layout_info_s: int32
    a_layout_info_n: int32
    a_layout_info_g: int32
    a_layout_info_d: int32
    b_layout_info_b: int32
    b_layout_info_s: int32
    b_layout_info_n: int32
    b_layout_info_g: int32
    b_layout_info_d: int32
    c_layout_info_b: int32
    c_layout_info_s1: int32
    c_layout_info_n: int32
    c_layout_info_g: int32
    c_layout_info_s2: int32
    batch_num: int32
    mx_type_para: int32


_IRREGULAR = {
    "m": "M",
    "n": "N",
    "k_a": "Ka",
    "k_b": "Kb",
    "step_k_a": "stepKa",
    "step_k_b": "stepKb",
    "share_l0c_size": "shareL0CSize",
    "depth_a_l1_cache_ub": "depthAL1CacheUB",
    "depth_b_l1_cache_ub": "depthBL1CacheUB",
    "db_l0a": "dbL0A",
    "db_l0b": "dbL0B",
    "db_l0c": "dbL0C",
    "batch_num": "BatchNum",
}


def cpp_name(field: str) -> str:
    """The C++ name of one of its fields."""
    if "_layout_info_" in field:
        return cpp_call(field)
    return _IRREGULAR.get(field) or cpp_field(field)


def field_name(field: str) -> str:
    """One of its fields in the learner's language."""
    return cpp_name(field) if speaking_cpp() else field
