"""Tiling structs: plain data in C layout, which the host fills in and the kernel reads back from GM."""

from __future__ import annotations

import ctypes
import inspect
import sys
import warnings
from abc import ABCMeta
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from ..machine import dtypes
from ..machine.dtypes import Array
from ..machine.source import caller_site
from ..messages import Statement
from ..results.errors import stop

_ONLY_BYTES = "Only the struct's bytes travel to the device"


class _StructType(ABCMeta):
    dtype: np.dtype[Any]

    def __getitem__(cls, count: int) -> np.dtype[Any]:
        """`Inner[4]` is an array of structs."""
        return np.dtype((cls.dtype, (count,)))

    __mul__ = __getitem__


class TilingData(metaclass=_StructType):
    """Subclass this and annotate the fields: `total: asc.uint32`, `lengths: asc.uint16[4]`, `inner: Other`.

    An instance starts as zeros. `bytes(instance)` is what the kernel receives, and `dtype` is the layout.
    """

    __slots__ = ("_record",)
    dtype: ClassVar[np.dtype[Any]] = np.dtype([])
    _record: Array

    def __init_subclass__(cls) -> None:
        name, bases = cls.__name__, cls.__bases__
        if getattr(cls, "__parameters__", ()):
            raise TypeError(
                f"{name} is generic, like a C++ template. Host and kernel must agree on one layout."
            )
        if len(bases) > 1 or type(cls) is not _StructType:
            raise TypeError(
                f"{name} may derive from one other tiling struct, and from no template, abstract or virtual class."
            )
        scope = sys._getframe(2)
        annotations = inspect.get_annotations(
            cls, globals=scope.f_globals, locals=scope.f_locals, eval_str=True
        )
        _refuse_members(cls, annotations)

        base = cls.dtype  # a base class comes first, with its own padding
        layout = {field: entry[:2] for field, entry in (base.fields or {}).items()}
        size, alignment = base.itemsize, base.alignment
        for field, annotation in annotations.items():
            if field in layout or hasattr(TilingData, field):
                raise TypeError(f"{name} cannot have a field called {field}: that name is taken.")
            kind = _field_type(f"{name}.{field}", annotation)
            offset = size + -size % kind.alignment
            layout[field] = kind, offset
            size, alignment = offset + kind.itemsize, max(alignment, kind.alignment)
        if not layout:
            raise TypeError(
                f"{name} has no fields. Declare them with annotations, as in `total: asc.uint32`."
            )
        formats, offsets = zip(*layout.values(), strict=True)
        spec: Any = {
            "names": list(layout),
            "formats": formats,
            "offsets": offsets,
            "itemsize": size + -size % alignment,
        }
        cls.dtype = np.dtype(spec, align=True, metadata={"struct": cls})

    def __init__(self, **values: Any) -> None:
        object.__setattr__(self, "_record", np.zeros((), self.dtype))
        for name, value in values.items():
            setattr(self, name, value)

    @classmethod
    def _over(cls, record: Array) -> Self:
        struct = object.__new__(cls)
        object.__setattr__(struct, "_record", record)
        return struct

    def _field(self, name: str) -> tuple[Array, np.dtype[Any], str]:
        fields: Any = self.dtype.fields or {}
        if name not in fields:
            raise AttributeError(f"{type(self).__name__} has no field {name!r}; it has {', '.join(fields)}")
        return self._record[name], fields[name][0].base, f"{type(self).__name__}.{name}"

    def __getattr__(self, name: str) -> Any:
        return _load(*self._field(name))

    def __setattr__(self, name: str, value: Any) -> None:
        _store(*self._field(name), value)

    def __bytes__(self) -> bytes:
        return self._record.reshape(1).view(np.uint8).tobytes()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)}' for name in self.dtype.names or ())})"


class _ArrayField:
    """An array inside a struct. Its elements are checked like any field."""

    def __init__(self, items: Array, kind: np.dtype[Any], name: str) -> None:
        self._items, self._kind, self._name = items, kind, name

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        return _load(self._items[index, ...], self._kind, f"{self._name}[{index}]")

    def __setitem__(self, index: Any, value: Any) -> None:
        _store(self._items[index, ...], self._kind, f"{self._name}[{index}]", value)

    def __repr__(self) -> str:
        return repr([self[index] for index in range(len(self))])


def _load(place: Array, kind: np.dtype[Any], name: str) -> Any:
    if place.ndim:
        return _ArrayField(place, kind, name)
    return kind.metadata["struct"]._over(place) if kind.metadata else place.item()


def _store(place: Array, kind: np.dtype[Any], name: str, value: Any) -> None:
    if place.ndim:
        if len(value) != len(place):
            raise ValueError(f"{name} has {len(place)} elements, not {len(value)}")
        for index in range(len(place)):
            _store(place[index, ...], kind, f"{name}[{index}]", value[index])
    elif kind.metadata:
        if type(value) is not kind.metadata["struct"]:
            raise TypeError(f"{name} is a {kind.metadata['struct'].__name__}, not a {type(value).__name__}")
        place[...] = value._record
    else:
        whole = kind.kind in "iub"
        if not isinstance(value, (Integral if whole else Real, np.bool_)):
            raise TypeError(
                f"{name} is {kind}, and cannot hold {value!r}" + whole * "; divide with // rather than /"
            )
        limits: Any = np.finfo(kind) if not whole else np.iinfo(np.uint8 if kind.kind == "b" else kind)
        low, high = (0, 1) if kind.kind == "b" else (limits.min, limits.max)
        number: Any = int(value) if whole else float(value)  # type: ignore[arg-type]
        if (number < low or number > high) if whole else float(high) < abs(number) < np.inf:
            raise too_wide(name, number, f"{kind} holds only {low:,} to {high:,}")
        place[...] = number


def too_wide(name: str, value: Any, limits: str) -> BaseException:
    message = f"{name} is set to {value:,}, and {limits}. In C++ it would wrap, and the kernel would see another number."
    return stop(Statement("field-range/too-wide", "error", message, "Give the field a wider type."))


def _refuse_members(cls: type, fields: dict[str, Any]) -> None:
    for member, value in list(vars(cls).items()):
        name = f"{cls.__name__}.{member}"
        if getattr(value, "__isabstractmethod__", False):
            raise TypeError(
                f"{name} is virtual. That hides a pointer to host code in the struct. {_ONLY_BYTES}."
            )
        if member.startswith("__annotate"):  # how Python 3.14 keeps the annotations
            continue
        if inspect.isfunction(value) or isinstance(value, property | staticmethod | classmethod):
            raise TypeError(
                f"{name} is a method. {_ONLY_BYTES}, not its code: write a free function instead."
            )
        if member in fields:
            site, text = (
                caller_site(),
                f"the default value of {name} is ignored: a tiling struct starts as zeros.",
            )
            warnings.warn_explicit(text, UserWarning, site.file, site.line)
            delattr(cls, member)
        elif not member.startswith("_"):
            raise TypeError(f"{name} needs a type, as in `{member}: asc.uint32`.")


def _field_type(name: str, annotation: Any) -> np.dtype[Any]:
    if isinstance(annotation, _StructType):
        return annotation.dtype
    if isinstance(annotation, np.dtype) and annotation.subdtype and annotation.itemsize:
        base = annotation.base
        return np.dtype((base if base.metadata else _field_type(name, base), annotation.shape))
    if isinstance(annotation, type) and issubclass(annotation, ctypes.Array):
        return np.dtype((_field_type(name, annotation._type_), (annotation._length_,)))
    if isinstance(annotation, TypeVar):
        raise TypeError(
            f"{name} has a type variable, like a C++ template. Host and kernel must agree on one layout."
        )
    if annotation is int:
        raise TypeError(
            f"{name} needs a fixed width, such as asc.int32 or asc.uint64, which Python's int lacks."
        )
    is_pointer = getattr(annotation, "_type_", None) in ("P", "z", "Z", "O")
    found = dtypes.float32 if annotation is float else None if is_pointer else dtypes.find(annotation)
    if found is None or found is dtypes.bfloat16:
        raise TypeError(
            f"{name} is a {getattr(annotation, '__name__', annotation)}, which is a pointer or reference to data kept "
            f"elsewhere, or has no fixed layout. {_ONLY_BYTES}, where a host address means nothing. "
            "Use a number, a bool, another tiling struct, or an array such as asc.uint32[8]."
        )
    return found.dtype
