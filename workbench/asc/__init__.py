"""The kernel language: Ascend C, spelled in Python. See docs/api.md."""

from ..machine.dtypes import (
    bfloat16,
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
)
from .cast import cast
from .copies import data_copy
from .elementwise import (
    abs,
    add,
    adds,
    axpy,
    div,
    duplicate,
    exp,
    leaky_relu,
    ln,
    max,
    maxs,
    min,
    mins,
    mul,
    muls,
    reciprocal,
    relu,
    rsqrt,
    sqrt,
    sub,
)
from .enums import HardEvent, PipeID, RoundMode, TPosition
from .kernel import ConstExpr, jit
from .missing import stand_in as __getattr__  # noqa: F401
from .params import DataCopyParams
from .queues import TBuf, TPipe, TQue, TQueBind
from .sync import get_block_idx, get_block_num, pipe_barrier, set_flag, wait_flag
from .tensors import GlobalAddress, GlobalTensor, LocalTensor

float16 = half
float_ = float32
QuePosition = TPosition

__all__ = [
    "ConstExpr",
    "DataCopyParams",
    "GlobalAddress",
    "GlobalTensor",
    "HardEvent",
    "LocalTensor",
    "PipeID",
    "QuePosition",
    "RoundMode",
    "TBuf",
    "TPipe",
    "TPosition",
    "TQue",
    "TQueBind",
    "abs",
    "add",
    "adds",
    "axpy",
    "bfloat16",
    "cast",
    "data_copy",
    "div",
    "duplicate",
    "exp",
    "float16",
    "float32",
    "float64",
    "float_",
    "get_block_idx",
    "get_block_num",
    "half",
    "int8",
    "int16",
    "int32",
    "int64",
    "jit",
    "leaky_relu",
    "ln",
    "max",
    "maxs",
    "min",
    "mins",
    "mul",
    "muls",
    "pipe_barrier",
    "reciprocal",
    "relu",
    "rsqrt",
    "set_flag",
    "sqrt",
    "sub",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "wait_flag",
]
