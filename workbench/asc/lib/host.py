"""The host's planners for the Matmul object, and the library's host functions. See docs/tiling.md and library.md."""

from . import exports as _library
from .enums import CubeFormat, DataType, DequantType, MatrixMadType, MatrixTraverse, ScheduleType, TPosition
from .exports import *  # noqa: F403
from .matmul_tiling import MatmulApiTiling, MatmulConfigParams, MultiCoreMatmulTiling
from .platform import PlatformAscendC, get_ascendc_platform

__all__ = [
    "CubeFormat",
    "DataType",
    "DequantType",
    "MatmulApiTiling",
    "MatmulConfigParams",
    "MatrixMadType",
    "MatrixTraverse",
    "MultiCoreMatmulTiling",
    "PlatformAscendC",
    "ScheduleType",
    "TPosition",
    "get_ascendc_platform",
]
__all__ += _library.__all__
