"""The plain arguments of calls: numbers that must fit their fields, enumerations and element types."""

import math
import operator
from enum import Enum
from typing import Any, TypeVar

import numpy as np

from ..messages import Phrase
from ..messages import engine as words
from ..messages.fields import is_amount, worded
from . import dtypes
from .dtypes import Array, DType
from .faults import Fault

E = TypeVar("E", bound=Enum)


class ArgumentError(TypeError):
    """A call was given what the vendor's compiler would refuse. Any other TypeError is a bug of the emulator."""


def whole(value: Any, name: str | Phrase) -> int:
    """A whole number of any kind, as an int."""
    try:
        return operator.index(value)
    except TypeError:
        message = words.FRACTION if isinstance(value, float) else words.NOT_WHOLE
        raise ArgumentError(message(name=worded(name), value=value)) from None


def ranged(value: Any, name: str | Phrase, high: int = 2**31 - 1, low: int = 0) -> int:
    """A whole number that must fit the field the chip keeps it in."""
    number = value if type(value) is int else whole(value, name)
    if not low <= number <= high:
        mistake = words.TOO_MUCH if number > high and is_amount(name) else words.OUT_OF_RANGE
        raise Fault(mistake(name=worded(name), number=number, low=low, high=high))
    return number


def member(kind: type[E], value: Any) -> E:
    """A member of an enumeration, given as itself or as its number."""
    if type(value) is kind:
        return value
    if type(value) is int and value in [option.value for option in kind]:
        return kind(value)
    raise ArgumentError(words.NOT_A_MEMBER(kind=kind.__name__, example=list(kind)[-2].name, value=value))


def element_type(dtype: Any) -> DType:
    """The chip's element type for anything that names one."""
    if type(dtype) is DType:
        return dtype
    if found := dtypes.find(dtype):
        return found
    raise Fault(words.UNKNOWN_TYPE(dtype=dtype, choices=", ".join(map(str, dtypes.ALL))))


def scalar_of(value: Any, dtype: DType) -> Array:
    """A number as one element, converted as C++ converts it."""
    if not isinstance(value, int | float | np.number | np.bool_) and not dtypes.find(type(value)):
        raise ArgumentError(words.NOT_A_NUMBER(value=value))
    if (
        dtype is dtypes.bfloat16 and 0 < abs(float(value)) < 2**128
    ):  # ml_dtypes may round twice, by way of float
        last_bit = 2.0 ** max(math.frexp(value)[1] - 8, -133)
        value = math.copysign(round(float(value) / last_bit) * last_bit, value)
    if dtype.is_float:
        return np.array([float(value)]).astype(dtype.dtype)
    if dtype is dtypes.bool_:
        return np.array([bool(value)])
    bits = int(value) % 2**64 if np.isfinite(float(value)) else 0
    return np.array([bits], np.uint64).astype(dtype.dtype)
