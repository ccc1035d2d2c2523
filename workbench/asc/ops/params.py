"""The parameter structs of Ascend C. Each field knows the range that the chip keeps it in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any

from ...machine.arguments import ArgumentError, ranged
from ...messages import say
from ..enums import QuantModes
from .declare import Struct

U8, U16, U32 = 2**8 - 1, 2**16 - 1, 2**32 - 1


def upto(high: int, default: int = 0) -> Any:
    """A field that the chip keeps between 0 and `high`."""
    return field(default=default, metadata={"high": high})


@cache
def _limits(kind: type) -> list[tuple[str, int]]:
    return [(f.name, f.metadata["high"]) for f in fields(kind) if "high" in f.metadata]


@cache
def _limited_values(kind: Any) -> Callable[[Any], tuple[Any, ...]]:
    """What reads a struct's fields that have a range."""
    names = [name for name, _ in _limits(kind)]
    return attrgetter(*names) if len(names) > 1 else lambda params: tuple(getattr(params, n) for n in names)


@lru_cache(maxsize=1024, typed=True)
def _are_in_range(kind: Any, *values: Any) -> bool:
    pairs = zip(values, _limits(kind), strict=True)
    return all(type(value) is int and 0 <= value <= high for value, (_, high) in pairs)


def require_in_range(params: Any, kind: Any) -> None:
    """Fields may be set one by one, so their ranges are checked by the call that uses them."""
    if not isinstance(params, kind):
        raise ArgumentError(
            say("argument/struct", "expected an asc.{kind}, not {given!r}", kind=kind.__name__, given=params)
        )
    try:
        if _are_in_range(kind, *_limited_values(kind)(params)):
            return
    except TypeError:  # a field holds something that no cache can keep, such as a list
        pass
    for name, high in _limits(kind):
        value = getattr(params, name)
        if type(value) is not int or not 0 <= value <= high:
            setattr(params, name, ranged(value, f"{kind.__name__}.{name}", high))


@Struct(aliases={"src_stride": "src_gap", "dst_stride": "dst_gap"})
@dataclass(slots=True)
class DataCopyParams:
    """Bursts for data_copy, in units of 32 B. The strides are gaps, from one burst's end to the next."""

    block_count: int = upto(4095, 1)
    block_len: int = upto(U16)
    src_stride: int = upto(U16)
    dst_stride: int = upto(U16)


@Struct()
@dataclass(slots=True)
class DataCopyExtParams:
    """Bursts for data_copy_pad. `block_len` is in bytes."""

    block_count: int = upto(4095, 1)
    block_len: int = upto(2**21 - 1)
    src_stride: int = upto(U32)
    dst_stride: int = upto(U32)
    rsv: int = 0


@Struct(template_over="DataCopyPadParams")
@dataclass(slots=True)
class DataCopyPadExtParams:
    """Elements of padding around each burst, at most 32 B a side. `padding_value` needs `is_pad`."""

    dtype: Any = None
    is_pad: bool = False
    left_padding: int = 0
    right_padding: int = 0
    padding_value: Any = 0

    def __post_init__(self) -> None:
        if isinstance(self.dtype, int):  # the fields in the order of C++ would all be one place off
            raise ArgumentError(
                say("argument/pad-type", "DataCopyPadExtParams takes the element type first, and then is_pad")
            )


@Struct()
@dataclass(slots=True)
class DataCopyPadParams:
    """The padding of DataCopyPadExtParams, without the element type."""

    is_pad: bool = False
    left_padding: int = 0
    right_padding: int = 0
    padding_value: Any = 0


@Struct()
@dataclass(slots=True)
class Nd2NzParams:
    """`nd_num` matrices of `n_value` rows by `d_value` columns, from GM to L1. Strides go start to start."""

    nd_num: int = upto(4095)
    n_value: int = upto(16384)
    d_value: int = upto(U16)
    src_nd_matrix_stride: int = upto(U16)  # in elements
    src_d_value: int = upto(U16)  # the source's row pitch, in elements
    dst_nz_c0_stride: int = upto(16384)  # between strips, in 32 B
    dst_nz_n_stride: int = upto(16384)  # between the rows of a strip, in 32 B
    dst_nz_matrix_stride: int = upto(16384)  # in elements


@Struct(defaults={"repeat_times": 0}, also_called=("LoadData2dParams",))
@dataclass(slots=True)
class LoadData2DParams:
    """Repeat i copies fractal `start_index + i * src_stride` to fractal `i * (1 + dst_gap)`."""

    start_index: int = upto(U16)
    repeat_times: int = upto(U8, 1)
    src_stride: int = upto(U16)
    sid: int = upto(U8)
    dst_gap: int = upto(U16)
    if_transpose: bool = False
    addr_mode: int = upto(U8)


@Struct(fewest=5, defaults={"repeat_times": 0})
@dataclass(slots=True)
class LoadData2dTransposeParams:
    """The source fields count squares, and the destination fields count fractals."""

    start_index: int = upto(U16)
    repeat_times: int = upto(U8, 1)
    src_stride: int = upto(U16)
    dst_gap: int = upto(U16)
    dst_frac_gap: int = upto(U16)
    addr_mode: int = upto(U8)


_WINDOW = (
    "pad_list l1_h l1_w channel_size k_extension m_extension k_start_pt m_start_pt stride_w stride_h "
    "filter_w filter_h dilation_filter_w dilation_filter_h en_transpose en_small_k pad_value"
)
_WHOLE_WINDOW = f"{_WINDOW} filter_size_w filter_size_h f_matrix_ctrl"


@Struct(
    order=_WHOLE_WINDOW,
    other_orders=(_WINDOW, _WHOLE_WINDOW),
    defaults=dict.fromkeys(["l1_h", "l1_w", "channel_size", "k_extension", "m_extension"], 0),
    typed=True,
)
@dataclass(slots=True)
class LoadData3DParamsV2:
    """A window of a matrix in NZ order, which has `l1_h * l1_w` rows and `channel_size` columns.

    The m fields count its rows, and the k fields its columns. The others are for convolutions, which are not emulated.
    """

    pad_list: Sequence[int] = (0, 0, 0, 0)
    l1_h: int = upto(32767, 1)
    l1_w: int = upto(32767, 1)
    channel_size: int = upto(U16, 1)
    k_extension: int = upto(U16, 1)
    m_extension: int = upto(U16, 1)
    k_start_pt: int = upto(U16)
    m_start_pt: int = upto(32767)
    stride_w: int = upto(63, 1)
    stride_h: int = upto(63, 1)
    filter_w: int = upto(U8, 1)
    filter_h: int = upto(U8, 1)
    dilation_filter_w: int = upto(U8, 1)
    dilation_filter_h: int = upto(U8, 1)
    en_transpose: bool = False
    pad_value: Any = 0
    filter_size_w: bool = False
    filter_size_h: bool = False
    f_matrix_ctrl: bool = False
    en_small_k: bool = False


@Struct(
    order="m n k unit_flag cmatrix_source cmatrix_init_val",
    fewest=3,
    other_orders=("m n k is_bias fm_offset en_ssparse en_winograd_a en_winograd_b",),
)
@dataclass(slots=True)
class MmadParams:
    """An m x k matrix times a k x n one. With `cmatrix_init_val` false, the product is added to C or to a bias."""

    m: int = upto(4095)
    n: int = upto(4095)
    k: int = upto(4095)
    unit_flag: int = upto(3)
    cmatrix_source: bool = False
    cmatrix_init_val: bool = True
    k_direction_align: bool = False  # each row of A's fractals of float is padded to a k of 16, not 8
    is_bias: bool = False  # the older way to add to C. It has nothing to do with BT
    # Older chips read these, and the 910B and 310B ignore them.
    fm_offset: int = 0
    en_ssparse: bool = False
    en_winograd_a: bool = False
    en_winograd_b: bool = False


@Struct(order="n_size m_size dst_stride src_stride quant_pre relu_pre channel_split nz2nd_en")
@dataclass(slots=True)
class DataCopyCO12DstParams:
    """`m_size` rows by `n_size` columns out of L0C, for data_copy. The strides are those of FixpipeParamsV220."""

    n_size: int = upto(4095)
    m_size: int = upto(U16)
    dst_stride: int = upto(U32)
    src_stride: int = upto(U16)
    quant_pre: QuantModes = QuantModes.NoQuant
    relu_pre: int = upto(1)
    channel_split: bool = False
    nz2nd_en: bool = False  # write rows, and not strips
    unit_flag: int = upto(3)
    sid: int = upto(U8)
    clip_relu_pre: int = upto(1)
    elt_wise_op: int = upto(2)


@Struct(
    order="n_size m_size src_stride dst_stride relu_en quant_pre deq_scalar nd_num "
    "src_nd_stride dst_nd_stride unit_flag is_channel_split",
    fewest=4,
    also_called=("FixpipeParamsM300",),
)
@dataclass(slots=True)
class FixpipeParamsV220:
    """`m_size` rows by `n_size` columns, from L0C to GM."""

    n_size: int = upto(4095)
    m_size: int = upto(U16)
    src_stride: int = upto(U16)  # rows from one 16-column strip to the next: m, rounded up to 16
    dst_stride: int = upto(U32)  # the row pitch in elements; for NZ, the strip pitch in 32 B
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: int = 0
    nd_num: int = upto(U16, 1)
    src_nd_stride: int = upto(512)  # in fractals of 1024 B
    dst_nd_stride: int = upto(U16)  # in elements
    relu_en: bool = False
    unit_flag: int = upto(3)
    is_channel_split: bool = False
