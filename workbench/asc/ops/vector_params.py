"""The parameter structs and enumerations of the vector unit. Strides go start to start, in data blocks."""

from dataclasses import dataclass

from ..enums import Named
from .declare import Enumeration, Struct
from .params import U8, U16, upto


@Enumeration(base="uint8_t")
class CMPMODE(Named):
    """The test that `compare` makes."""

    LT, GT, EQ, LE, GE, NE = range(6)


@Enumeration("SELMODE", base="uint8_t")
class SelMode(Named):
    """CMPMASK_SPR reuses the first repeat's bits in every repeat. The others use the bits in sequence."""

    VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE = range(3)


@Enumeration(base="uint8_t")
class MaskMode(Named):
    """Whether the length given to `set_vector_mask` is a number of lanes, or a count for counter mode."""

    NORMAL, COUNTER = range(2)


@Enumeration()
class ReduceType(Named):
    """What `reduce_repeat`, `reduce_data_block` and `reduce_pair_elem` make of each group."""

    SUM, MAX, MIN = range(3)


@Enumeration()
class ReduceOrder(Named):
    """What `whole_reduce_max` and `whole_reduce_min` write for each repeat."""

    ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX = range(4)


@Struct()
@dataclass(slots=True)
class BinaryRepeatParams:
    """For two sources: the strides between the data blocks of a repeat, then between repeats."""

    dst_blk_stride: int = upto(U8, 1)
    src0_blk_stride: int = upto(U8, 1)
    src1_blk_stride: int = upto(U8, 1)
    dst_rep_stride: int = upto(U8, 8)
    src0_rep_stride: int = upto(U8, 8)
    src1_rep_stride: int = upto(U8, 8)


@Struct()
@dataclass(slots=True)
class UnaryRepeatParams:
    """For one source: the strides between the data blocks of a repeat, then between repeats."""

    dst_blk_stride: int = upto(U16, 1)
    src_blk_stride: int = upto(U16, 1)
    dst_rep_stride: int = upto(U8, 8)
    src_rep_stride: int = upto(U8, 8)


@Struct()
@dataclass(slots=True)
class CopyRepeatParams:
    """For `copy`: the strides between the data blocks of a repeat, then between repeats."""

    dst_stride: int = upto(U16, 1)
    src_stride: int = upto(U16, 1)
    dst_repeat_size: int = upto(4095, 8)
    src_repeat_size: int = upto(4095, 8)


@Struct()
@dataclass(slots=True)
class BrcbRepeatParams:
    """Where `brcb` puts its data blocks."""

    dst_blk_stride: int = upto(U16, 1)
    dst_rep_stride: int = upto(U16, 8)


@Struct()
@dataclass(slots=True)
class GatherRepeatParams:
    """Where `gatherb` puts its data blocks. A block stride of 0 counts as 1."""

    dst_blk_stride: int = upto(U8, 1)
    dst_rep_stride: int = upto(U8, 8)


@Struct(defaults={"repeat_times": 0, "src1_repeat_stride": 8})
@dataclass(slots=True)
class GatherMaskParams:
    """For `gather_mask`: src0 is the data, and src1 is a pattern given as a tensor."""

    src0_block_stride: int = upto(U8, 1)
    repeat_times: int = upto(U16, 1)
    src0_repeat_stride: int = upto(U16, 8)
    src1_repeat_stride: int = upto(U8)
