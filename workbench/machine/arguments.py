"""The plain arguments of calls: numbers that must fit their fields, enumerations and element types."""

import operator
from enum import Enum
from typing import Any, TypeVar

import numpy as np

from . import dtypes
from .dtypes import Array, DType
from .faults import Fault

E = TypeVar("E", bound=Enum)


class ArgumentError(TypeError):
    """A call was given what the vendor's compiler would refuse. Any other TypeError is a bug of the emulator."""


def whole(value: Any, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        advice = "; divide with // rather than /" if isinstance(value, float) else ""
        raise ArgumentError(f"{name} must be a whole number, not {value!r}{advice}") from None


def ranged(value: Any, name: str, high: int = 2**31 - 1, low: int = 0) -> int:
    """A whole number that must fit the field the chip keeps it in."""
    number = value if type(value) is int else whole(value, name)
    if not low <= number <= high:
        raise Fault(
            "field-range",
            f"{name} is {number:,}, and the chip takes only {low:,} to {high:,}.",
            "In C++ the value would wrap without a word. "
            + ("Split the work into several calls." if number > high else "Check how it is computed."),
        )
    return number


def member(kind: type[E], value: Any) -> E:
    if type(value) is kind:
        return value
    if type(value) is int and value in [option.value for option in kind]:
        return kind(value)
    raise ArgumentError(f"expected an asc.{kind.__name__}, such as {list(kind)[-2].name}, not {value!r}")


def element_type(dtype: Any) -> DType:
    if type(dtype) is DType:
        return dtype
    if found := dtypes.find(dtype):
        return found
    known = ", ".join(map(str, dtypes.ALL))
    raise Fault(
        "dtype", f"{dtype!r} is not an element type of the chip.", f"Use one of {known}, as in asc.half."
    )


def scalar_of(value: Any, dtype: DType) -> Array:
    """A number as one element, converted as C++ converts it."""
    if not isinstance(value, int | float | np.number | np.bool_) and not dtypes.find(type(value)):
        raise ArgumentError(f"expected a number, not {value!r}")
    if dtype.is_float:
        return np.array([float(value)]).astype(dtype.dtype)
    if dtype is dtypes.bool_:
        return np.array([bool(value)])
    return np.array([int(value) % 2**64 if np.isfinite(float(value)) else 0], np.uint64).astype(dtype.dtype)
