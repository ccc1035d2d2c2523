"""Whether a call has the arguments of an earlier one. This says what comparing their frozen forms would, in less time."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from operator import attrgetter, itemgetter
from types import FrameType
from typing import Any

import numpy as np

from ..tensors import GlobalTensor, LocalTensor
from .frozen import TENSOR_FIELDS, Unfit, freeze, is_own_content

_FIELDS_AND_SHAPE = attrgetter(*TENSOR_FIELDS, "_shape_info")
_NUMBERS = (int, float, np.bool_, np.integer, np.floating)
_MOST_BITS = 1000  # a longer int may be too large for a float


def freeze_call(values: tuple[Any, ...], number_at: int | None) -> tuple[Any, ...]:
    """Of a free number only the type is kept. Every type of tensor must take that number."""
    if number_at is None:
        return freeze(values)
    number = values[number_at]
    if not isinstance(number, _NUMBERS) or (isinstance(number, int) and number.bit_length() > _MOST_BITS):
        raise Unfit
    return (*freeze(values[:number_at]), (type(number), None), *freeze(values[number_at + 1 :]))


class Pattern:
    """Made from the result of `freeze_call`."""

    def __init__(self, frozen: tuple[Any, ...], number_at: int | None) -> None:
        self._kinds = [kind for kind, _ in frozen]
        self._int_at = None
        self._tensors: list[tuple[int, tuple[Any, ...], bool]] = []
        self._others: list[tuple[int, Callable[[Any], bool]]] = []
        plain = []
        for at, (kind, content) in enumerate(frozen):
            if at == number_at:
                self._int_at = at if issubclass(kind, int) else None
            elif is_own_content(kind):
                plain.append(at)
            elif kind in (LocalTensor, GlobalTensor) and content[-1] is None:  # it has no shape
                place, is_held, _ = content
                self._tensors.append((at, (*place, None), is_held))
            elif kind is not FrameType:
                self._others.append((at, _test_for(kind, content)))
        self._plain_of = itemgetter(*plain) if plain else lambda values: None
        self._plain = self._plain_of([content for _, content in frozen])

    def fits(self, values: tuple[Any, ...]) -> bool:
        """It may also raise Unfit."""
        if [*map(type, values)] != self._kinds or self._plain_of(values) != self._plain:
            return False
        for at, place, is_held in self._tensors:
            tensor = values[at]
            allocation = tensor._allocation
            if _FIELDS_AND_SHAPE(tensor) != place or (allocation is not None) != is_held:
                return False
            if is_held and allocation.freed_at:
                return False
        for at, is_alike in self._others:
            if not is_alike(values[at]):
                return False
        return self._int_at is None or values[self._int_at].bit_length() <= _MOST_BITS


def _test_for(kind: type, content: Any) -> Callable[[Any], bool]:
    """Whether a value of this type has this content."""
    if not is_dataclass(kind) or len(content) < 2:  # for one name, attrgetter gives no tuple
        return lambda value: freeze([value]) == ((kind, content),)
    values_of = attrgetter(*[field.name for field in fields(kind)])
    kinds, contents = [each for each, _ in content], tuple(each for _, each in content)

    def has_same_fields(params: Any) -> bool:
        values = values_of(params)
        return [*map(type, values)] == kinds and values == contents

    if all(map(is_own_content, kinds)):
        return has_same_fields
    pattern = Pattern(content, None)
    return lambda params: pattern.fits(values_of(params))
