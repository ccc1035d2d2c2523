"""The kernel language: Ascend C, spelled in Python. See docs/api.md."""

from ..host.kernel import ConstExpr, jit
from ..host.structs import TilingData
from ..machine.dtypes import (
    bfloat16,
    bool_,
    float32,
    float64,
    half,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)  # fmt: skip
from ..machine.global_memory import GlobalAddress
from . import adv, lib
from .adv import exports as _library
from .adv.exports import *  # noqa: F403
from .enums import TPosition
from .ops import exports as _instructions
from .ops.exports import *  # noqa: F403
from .ops.missing import stand_in as __getattr__  # noqa: F401
from .ops.tiling import get_tiling_data, tiling_key_is
from .queues import TBuf, TQue, TQueBind
from .sync import get_block_idx, get_block_num, pipe_barrier, set_flag, wait_flag
from .tensors import GlobalTensor, LocalTensor
from .tpipe import TPipe

float16 = half
float_ = float32
QuePosition = TPosition

__all__ = [  # noqa: RUF022
    "jit", "ConstExpr", "adv", "lib",
    "half", "float16", "bfloat16", "float32", "float_", "float64", "bool_",
    "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
    "GlobalAddress", "GlobalTensor", "LocalTensor",
    "TPipe", "TQue", "TQueBind", "TBuf", "QuePosition",
    "get_block_idx", "get_block_num", "set_flag", "wait_flag", "pipe_barrier",
    "TilingData", "get_tiling_data", "tiling_key_is",
]  # fmt: skip
__all__ += _instructions.__all__
__all__ += _library.__all__
