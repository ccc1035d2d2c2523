"""How a matrix lies in memory, as the Matmul object is told it."""

from ..enums import Named
from ..ops.declare import Enumeration


@Enumeration(namespace="wb::library")
class CubeFormat(Named):
    """ND is row after row. NZ is strips of 32 B, and ND_ALIGN rounds each row up to 32 B."""

    ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR = range(8)


@Enumeration(namespace="wb::library")
class LayoutMode(Named):
    """The order of axes in a batch of matrices. NONE is a single matrix."""

    NONE, BSNGD, SBNGD, BNGS1S2, NORMAL = range(5)
