"""The shape that a tensor may carry. No instruction looks at it: only dump_tensor and some library calls do."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import prod
from typing import Any

from ...machine.arguments import ArgumentError, member, ranged
from ...messages import Phrase, say
from ..enums import Named
from .declare import Enumeration, exported

MOST_DIMENSIONS = 8
_RANK = Phrase("noun/rank", "the number of dimensions")
_DIMENSION = Phrase("noun/dimension", "the length of a dimension")
_AXIS = Phrase("noun/axis", "the axis")


@Enumeration(base="uint8_t")
class DataFormat(Named):
    """How a tensor's elements are laid out. ND is row by row."""

    ND, NZ, NCHW, NC1HWC0, NHWC = range(5)


class Dimensions(tuple[int, ...]):
    """A tuple that can also be called with an axis, as pyasc's `info.shape(0)` does."""

    def __call__(self, dim: int) -> int:
        return self[ranged(dim, _AXIS, len(self) - 1)]


def _dimensions(given: Any) -> Dimensions:
    if not isinstance(given, Iterable):
        raise ArgumentError(
            say("argument/shape", "a shape is a list of lengths, such as [8, 64], not {given!r}", given=given)
        )
    dimensions = Dimensions(ranged(length, _DIMENSION, 2**32 - 1) for length in given)
    ranged(len(dimensions), _RANK, MOST_DIMENSIONS)
    return dimensions


@exported
@dataclass(init=False)
class ShapeInfo:
    """`shape` is what is stored, padding included. `original_shape` is the true one, and by default the same."""

    shape: Dimensions
    original_shape: Dimensions
    data_format: DataFormat

    def __init__(
        self,
        shape: Iterable[int] = (),
        original_shape: Iterable[int] | None = None,
        data_format: DataFormat = DataFormat.ND,
    ) -> None:
        self.shape = _dimensions(shape)
        self.original_shape = self.shape if original_shape is None else _dimensions(original_shape)
        self.data_format = member(DataFormat, data_format)


def require_shape_info(given: Any) -> ShapeInfo:
    if not isinstance(given, ShapeInfo):
        raise ArgumentError(
            say("argument/shape-info", "expected an asc.ShapeInfo, not {given!r}", given=given)
        )
    return given


@exported
def get_shape_size(shape_info: ShapeInfo) -> int:
    """The number of elements in the stored shape. It is 0 if there is no shape."""
    shape = require_shape_info(shape_info).shape
    return prod(shape) if shape else 0


class WithShape:
    """The part of a tensor that holds its shape. Views keep it, and a tensor from a queue has none."""

    __slots__ = ("_shape_info",)
    _shape_info: ShapeInfo | None

    def set_shape_info(self, shape_info: ShapeInfo) -> None:
        """Note a shape. Nothing checks it against the tensor's size."""
        self._shape_info = require_shape_info(shape_info)

    def get_shape_info(self) -> ShapeInfo:
        """The shape that was set, or else one with no dimensions."""
        return getattr(self, "_shape_info", None) or ShapeInfo()
