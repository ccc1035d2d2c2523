"""The element types of Ascend C, each backed by a NumPy dtype."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..system.unavailable import BFLOAT16, Unavailable

Array = NDArray[Any]


class DType:
    """An element type. NumPy accepts it wherever it takes a dtype, and it equals that dtype."""

    __slots__ = ("dtype", "is_float", "itemsize", "name")

    def __init__(self, name: str, scalar_type: Any) -> None:
        self.name = name
        self.dtype: np.dtype[Any] = np.dtype(scalar_type)
        self.itemsize = self.dtype.itemsize
        self.is_float = self.dtype.kind not in "iub"
        _BY_NUMPY[self.dtype] = self

    def sizeof(self) -> int:
        """Bytes in one element."""
        return self.itemsize

    def __getitem__(self, count: int | tuple[int, ...]) -> np.dtype[Any]:
        """`asc.uint32[4]` is the type of an array in a tiling struct."""
        return np.dtype((self.dtype, count if isinstance(count, tuple) else (count,)))

    __mul__ = __getitem__
    __iter__ = None

    def __eq__(self, other: object) -> bool:
        return self is other or self is find(other)

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __repr__(self) -> str:
        return self.name


class _Missing(DType):
    """bfloat16 without ml_dtypes. Tables can list it, but nothing can be stored in it."""

    def __init__(self) -> None:
        self.name, self.itemsize, self.is_float = "bfloat16", 2, True

    def __getattr__(self, name: str) -> Any:
        raise Unavailable(BFLOAT16) if name in ("dtype", "__numpy_dtype__") else AttributeError(name)

    def __hash__(self) -> int:
        return hash(self.name)


def find(dtype: Any) -> DType | None:
    """The element type that a NumPy dtype, a name or a DType stands for, if the chip has it."""
    if isinstance(dtype, DType):
        return dtype
    if isinstance(dtype, str) and dtype == "bfloat16":  # a name that NumPy knows only with ml_dtypes
        return bfloat16
    if dtype is None or dtype is float or dtype is int:  # NumPy would read these as 64 bits wide
        return None
    try:
        return _BY_NUMPY.get(np.dtype("float32" if isinstance(dtype, str) and dtype == "float" else dtype))
    except (TypeError, ValueError):
        return None


_BY_NUMPY: dict[np.dtype[Any], DType] = {}

half = DType("half", np.float16)
try:
    import ml_dtypes

    bfloat16 = DType("bfloat16", ml_dtypes.bfloat16)
except ModuleNotFoundError:  # as in a browser
    bfloat16 = _Missing()
float32 = DType("float", np.float32)
float64 = DType("double", np.float64)
int8 = DType("int8", np.int8)
int16 = DType("int16", np.int16)
int32 = DType("int32", np.int32)
int64 = DType("int64", np.int64)
uint8 = DType("uint8", np.uint8)
uint16 = DType("uint16", np.uint16)
uint32 = DType("uint32", np.uint32)
uint64 = DType("uint64", np.uint64)
bool_ = DType("bool", np.bool_)

ALL = tuple(_BY_NUMPY.values())
