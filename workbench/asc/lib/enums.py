"""The enumerations of the planners. The host has its own, apart from the kernel's."""

from ..enums import Named
from ..ops.declare import Enumeration

_of_the_planners = Enumeration(namespace="matmul_tiling")


@_of_the_planners
class TPosition(Named):
    """Where an operand lies."""

    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, SPM, TSCM = range(14)
    LCM = VECCALC
    SHM = SPM


@_of_the_planners
class CubeFormat(Named):
    """How an operand is laid out."""

    ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR = range(8)


@_of_the_planners
class DataType(Named):
    """The type of an operand. DT_BF16 and DT_BFLOAT16 mean the same."""

    DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8 = range(5)
    DT_INT16, DT_UINT16, DT_UINT32, DT_INT64, DT_UINT64, DT_DOUBLE, DT_BOOL = range(6, 13)
    DT_BF16, DT_UNDEFINED, DT_INT4, DT_BFLOAT16 = 27, 28, 29, 33


@_of_the_planners
class MatrixTraverse(Named):
    """The axis along which C's base blocks follow one another."""

    NOSET, FIRSTM, FIRSTN = range(3)


@_of_the_planners
class DequantType(Named):
    """Whether a quantised C has one scale, or one for each column."""

    SCALAR, TENSOR = range(2)


@_of_the_planners
class ScheduleType(Named):
    """The order of the loads into L0. It does not change a plan here."""

    INNER_PRODUCT, OUTER_PRODUCT = range(2)


@_of_the_planners
class MatrixMadType(Named):
    """The cube's mode of arithmetic. It does not change a plan here."""

    NORMAL, HF32 = range(2)
