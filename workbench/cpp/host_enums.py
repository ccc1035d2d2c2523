"""The enumerations that only C++ has. Their headers are generated from these."""

from enum import IntEnum

from ..asc.ops.declare import Enumeration
from ..machine import dtypes


class DataType(IntEnum):
    """ge::DataType, without the prefix DT_."""

    FLOAT, FLOAT16, INT8, INT32, UINT8 = range(5)
    INT16, UINT16, UINT32, INT64, UINT64, DOUBLE, BOOL, STRING = range(6, 14)
    COMPLEX64, COMPLEX128 = 16, 17
    BF16, UNDEFINED, INT4 = 27, 28, 29
    COMPLEX32 = 33


@Enumeration(namespace="ge", scoped=False)
class Format(IntEnum):
    """The layout of an operator's tensor."""

    FORMAT_NCHW, FORMAT_NHWC, FORMAT_ND, FORMAT_NC1HWC0, FORMAT_FRACTAL_Z = range(5)
    FORMAT_HWCN, FORMAT_NDC1HWC0 = 16, 32
    FORMAT_NDHWC, FORMAT_FRACTAL_NZ, FORMAT_NCDHW, FORMAT_NCL = 27, 29, 30, 47


@Enumeration(namespace="ops", scoped=False)
class Option(IntEnum):
    """Whether a parameter of an operator must be given."""

    IGNORE, OPTIONAL, REQUIRED, DYNAMIC = range(4)


@Enumeration(namespace="platform_ascendc")
class CoreMemType(IntEnum):
    """A memory whose size a tiling function can ask for."""

    L0_A, L0_B, L0_C, L1, L2, UB, HBM = range(7)


@Enumeration(namespace="platform_ascendc")
class SocVersion(IntEnum):
    """A family of chips."""

    ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND910_93 = range(5)
    RESERVED_VERSION = 99999


ELEMENT_TYPES: dict[int, dtypes.DType] = {
    DataType.FLOAT: dtypes.float32,
    DataType.FLOAT16: dtypes.half,
    DataType.BF16: dtypes.bfloat16,
    DataType.DOUBLE: dtypes.float64,
    DataType.BOOL: dtypes.bool_,
    DataType.INT8: dtypes.int8,
    DataType.INT16: dtypes.int16,
    DataType.INT32: dtypes.int32,
    DataType.INT64: dtypes.int64,
    DataType.UINT8: dtypes.uint8,
    DataType.UINT16: dtypes.uint16,
    DataType.UINT32: dtypes.uint32,
    DataType.UINT64: dtypes.uint64,
}
TYPE_NUMBERS = {dtype: int(number) for number, dtype in ELEMENT_TYPES.items()}
