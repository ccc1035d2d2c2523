"""Arguments as values that can be compared and kept, whatever the kernel does to them afterwards.

Two values freeze alike only if every call takes them alike: 1, 1.0 and True differ, and so do 0.0 and -0.0.
"""

import struct
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass
from enum import Enum
from operator import attrgetter
from types import FrameType
from typing import Any

import numpy as np

from ...machine.dtypes import DType
from ..ops.shapes import Dimensions
from ..queues import BufferOwner
from ..tensors import GlobalTensor, LocalTensor, Tensor
from ..tpipe import TPipe

_UNCHANGING = (type(None), int, str, Enum, DType, Dimensions, BufferOwner, TPipe, type, np.dtype)
_DOUBLE = struct.Struct("d")
TENSOR_FIELDS = ("_buffer", "_start", "_size", "dtype", "_bypasses_l2")
_FIELDS_OF = attrgetter(*TENSOR_FIELDS)


class Unfit(Exception):
    """This call cannot be put off."""


def freeze(values: Iterable[Any]) -> tuple[Any, ...]:
    """Each value as its type and its content."""
    frozen = []
    for value in values:
        kind = type(value)
        content_of = _CONTENTS[kind]
        frozen.append((kind, content_of(value) if content_of else value))
    return tuple(frozen)


def is_own_content(kind: type) -> bool:
    return _CONTENTS[kind] is None


def _content_of_tensor(tensor: Tensor) -> tuple[Any, ...]:
    allocation, shape = tensor._allocation, tensor._shape_info
    if allocation and allocation.freed_at:
        raise Unfit
    is_held = allocation is not None  # a buffer has one holder at a time, so there is no need to say which
    return _FIELDS_OF(tensor), is_held, None if shape is None else freeze([shape])


class _Contents(dict[type, Callable[[Any], Any] | None]):
    """For each type, what takes the content of a value. None stands for a value that is its own content."""

    def __missing__(self, kind: type) -> Callable[[Any], Any] | None:
        if issubclass(kind, _UNCHANGING):
            self[kind] = None
        elif issubclass(kind, np.number | np.bool_):
            self[kind] = kind.tobytes
        elif is_dataclass(kind):
            names = [field.name for field in fields(kind)]
            self[kind] = lambda params: freeze([getattr(params, name) for name in names])
        else:
            raise Unfit
        return self[kind]


_CONTENTS = _Contents({float: _DOUBLE.pack, tuple: freeze, list: freeze})
_CONTENTS[FrameType] = lambda frame: None  # the call's line says all that matters of it
_CONTENTS[LocalTensor] = _CONTENTS[GlobalTensor] = _content_of_tensor


def thaw(kind: Any, content: Any) -> Any:
    """One frozen value. A tensor from a queue belongs to whoever holds its buffer now."""
    if content is None or _CONTENTS[kind] is None:
        return content
    if kind is LocalTensor or kind is GlobalTensor:
        (buffer, start, size, dtype, bypasses_l2), is_held, shape = content
        tensor = kind._at(buffer, start, size, dtype, buffer.holder if is_held else None)
        if bypasses_l2 or shape:
            tensor._bypasses_l2, tensor._shape_info = bypasses_l2, shape and thaw(*shape[0])
        return tensor
    if kind is float:
        return _DOUBLE.unpack(content)[0]
    if issubclass(kind, np.generic):
        return np.frombuffer(content, kind)[0]
    if kind is tuple or kind is list:
        return kind(thaw(*item) for item in content)
    params = object.__new__(kind)
    for field, item in zip(fields(kind), content, strict=True):
        object.__setattr__(params, field.name, thaw(*item))
    return params
