"""The arrays of one case: random ones, those that the caller describes, and room for the results."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..machine.dtypes import Array, DType
from ..machine.memory import POISON, UNLIKELY_INTEGER
from ..messages import say
from .lists import ArrayList


def random_array(
    rng: np.random.Generator, shape: Any, dtype: DType, low: float = -2, high: float = 2
) -> Array:
    if dtype.is_float:
        return np.asarray(rng.uniform(low, high, shape)).astype(dtype.dtype)
    least, most = (
        (0, 1) if dtype.dtype.kind == "b" else (np.iinfo(dtype.dtype).min, np.iinfo(dtype.dtype).max)
    )
    bounds = (min(max(int(bound), least), most) for bound in (np.ceil(low), np.floor(high)))
    return np.asarray(rng.integers(*bounds, size=shape, endpoint=True)).astype(dtype.dtype)  # type: ignore[call-overload]


def poisoned(shape: Any, dtype: DType) -> Array:
    """An output in which an element that nobody wrote will show: NaN, or an unlikely integer."""
    array = np.empty(shape, dtype.dtype)
    array.reshape(-1).view(np.uint8)[:] = POISON if dtype.is_float else UNLIKELY_INTEGER
    return array


def widened(array: Array) -> Array:
    """An input as a reference gets it."""
    if array.dtype.kind == "b":
        return array
    return array.astype(np.int64 if array.dtype.kind in "iu" else np.float64)


def random_list(
    rng: np.random.Generator, shape: Any, dtype: DType, low: float, high: float, length: int
) -> ArrayList:
    """A dynamic input: one array for each of a list of shapes, or `length` arrays of one shape."""
    shapes = shape if isinstance(shape, list) else [shape] * length
    return ArrayList(random_array(rng, each, dtype, low, high) for each in shapes)


def for_reference(given: Array | ArrayList | None) -> Any:
    """A lone value comes as a number, so that it can serve as an axis or a count."""
    if given is None:
        return None
    if isinstance(given, ArrayList):
        return [widened(array) for array in given]
    return widened(given) if given.ndim else widened(given)[()]


def for_operator(given: Array | ArrayList | None) -> Any:
    """A lone value comes as an array of one element."""
    return np.atleast_1d(given) if isinstance(given, np.ndarray) else given


def room_for(result: Any, dtype: DType) -> Array | ArrayList:
    if isinstance(result, ArrayList):
        return ArrayList(poisoned(np.shape(each) or 1, dtype) for each in result)
    return poisoned(np.shape(result) or 1, dtype)


def made_by(maker: Callable[..., Any], name: str, known: Mapping[str, Any]) -> Any:
    """Call the function that makes an input, with what its parameters name."""
    parameters = inspect.signature(maker).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return maker(**known)
    for parameter in parameters:
        if parameter.name not in known and parameter.default is parameter.empty:
            raise TypeError(
                say(
                    "verify/unknown-parameter",
                    "the function for {name} takes {parameter}, but it can take {choices}",
                    name=name,
                    parameter=parameter.name,
                    choices=", ".join(known),
                )
            )
    return maker(**{each.name: known[each.name] for each in parameters if each.name in known})


def as_input(name: str, value: Any, dtype: DType) -> Array:
    """A copy in the input's type. Floats are rounded, but an integer type must hold every value as it is."""
    given = np.asarray(value)
    if given.dtype.kind in "OUSc" or not given.size:
        raise ValueError(
            say("verify/not-numbers", "{name} must be a real number, or an array of at least one", name=name)
        )
    with np.errstate(all="ignore"):
        array = np.array(given, dtype.dtype, order="C")
    if not dtype.is_float and (changed := given[array != given]).size:
        raise ValueError(
            say(
                "verify/value-does-not-fit",
                "{name} is of type {dtype}, which cannot hold {value}",
                name=name,
                dtype=dtype.dtype.name,
                value=changed[0],
            )
        )
    return array
