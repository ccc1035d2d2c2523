"""The host's planners for the Matmul object. See docs/tiling.md."""

from .enums import CubeFormat, DataType, DequantType, MatrixMadType, MatrixTraverse, ScheduleType, TPosition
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
