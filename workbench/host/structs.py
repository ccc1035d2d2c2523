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
from ..machine.memory import round_up
from ..machine.source import caller_site
from ..messages import Mistake, say
from ..results.errors import stop

_TOO_WIDE = Mistake(
    "field-range/tiling-field",
    "{name} is set to {value:,}, and {kind} holds only {low:,} to {high:,}. "
    "In C++ it would wrap, and the kernel would see another number.",
    "Give the field a wider type.",
)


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
                say(
                    "struct/generic",
                    "{name} is generic, like a C++ template. Host and kernel must agree on one layout.",
                    name=name,
                )
            )
        if len(bases) > 1 or type(cls) is not _StructType:
            raise TypeError(
                say(
                    "struct/bases",
                    "{name} may derive from one other tiling struct, and from no template, abstract or virtual class.",
                    name=name,
                )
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
                raise TypeError(
                    say(
                        "struct/name-taken",
                        "{name} cannot have a field called {member}: that name is taken.",
                        name=name,
                        member=field,
                    )
                )
            kind = _field_type(f"{name}.{field}", annotation)
            offset = round_up(size, kind.alignment)
            layout[field] = kind, offset
            size = offset + kind.itemsize
            alignment = max(alignment, kind.alignment)
        if not layout:
            raise TypeError(
                say(
                    "struct/no-fields",
                    "{name} has no fields. Declare them with annotations, as in `total: asc.uint32`.",
                    name=name,
                )
            )
        formats, offsets = zip(*layout.values(), strict=True)
        spec: Any = {
            "names": list(layout),
            "formats": formats,
            "offsets": offsets,
            "itemsize": round_up(size, alignment),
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
            raise AttributeError(
                say(
                    "struct/unknown-field",
                    "{struct} has no field {name!r}; it has {choices}",
                    struct=type(self).__name__,
                    name=name,
                    choices=", ".join(fields),
                )
            )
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
        self._items = items
        self._kind = kind
        self._name = name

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
            raise ValueError(
                say(
                    "struct/array-length",
                    "{name} has {length} elements, not {given}",
                    name=name,
                    length=len(place),
                    given=len(value),
                )
            )
        for index in range(len(place)):
            _store(place[index, ...], kind, f"{name}[{index}]", value[index])
    elif kind.metadata:
        if type(value) is not kind.metadata["struct"]:
            raise TypeError(
                say(
                    "struct/other-struct",
                    "{name} is a {wanted}, not a {given}",
                    name=name,
                    wanted=kind.metadata["struct"].__name__,
                    given=type(value).__name__,
                )
            )
        place[...] = value._record
    else:
        place[...] = _number(kind, name, value)


def _number(kind: np.dtype[Any], name: str, value: Any) -> int | float:
    """The value for a field of this type, which must be able to hold it."""
    if kind.kind not in "iub":
        if not isinstance(value, Real | np.bool_):
            raise TypeError(
                say(
                    "struct/not-a-number",
                    "{name} is {kind}, and cannot hold {value!r}",
                    name=name,
                    kind=kind,
                    value=value,
                )
            )
        limits = np.finfo(kind)
        real = float(value)
        if float(limits.max) < abs(real) < np.inf:
            raise stop(_TOO_WIDE(name=name, value=real, kind=kind, low=limits.min, high=limits.max))
        return real
    if not isinstance(value, Integral | np.bool_):
        raise TypeError(
            say(
                "struct/not-whole",
                "{name} is {kind}, and cannot hold {value!r}; divide with // rather than /",
                name=name,
                kind=kind,
                value=value,
            )
        )
    low, high = (0, 1) if kind.kind == "b" else (np.iinfo(kind).min, np.iinfo(kind).max)
    whole = int(value)
    if not low <= whole <= high:
        raise stop(_TOO_WIDE(name=name, value=whole, kind=kind, low=low, high=high))
    return whole


def _refuse_members(cls: type, fields: dict[str, Any]) -> None:
    for member, value in list(vars(cls).items()):
        name = f"{cls.__name__}.{member}"
        if getattr(value, "__isabstractmethod__", False):
            raise TypeError(
                say(
                    "struct/virtual",
                    "{name} is virtual. That hides a pointer to host code in the struct. Only the struct's bytes travel "
                    "to the device.",
                    name=name,
                )
            )
        if member.startswith("__annotate"):  # how Python 3.14 keeps the annotations
            continue
        if inspect.isfunction(value) or isinstance(value, property | staticmethod | classmethod):
            raise TypeError(
                say(
                    "struct/method",
                    "{name} is a method. Only the struct's bytes travel to the device, not its code: write a free "
                    "function instead.",
                    name=name,
                )
            )
        if member in fields:
            site = caller_site()
            text = say(
                "struct/default-ignored",
                "the default value of {name} is ignored: a tiling struct starts as zeros.",
                name=name,
            )
            warnings.warn_explicit(text, UserWarning, site.file, site.line)
            delattr(cls, member)
        elif not member.startswith("_"):
            raise TypeError(
                say(
                    "struct/untyped",
                    "{name} needs a type, as in `{member}: asc.uint32`.",
                    name=name,
                    member=member,
                )
            )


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
            say(
                "struct/type-variable",
                "{name} has a type variable, like a C++ template. Host and kernel must agree on one layout.",
                name=name,
            )
        )
    if annotation is int:
        raise TypeError(
            say(
                "struct/no-width",
                "{name} needs a fixed width, such as asc.int32 or asc.uint64, which Python's int lacks.",
                name=name,
            )
        )
    if annotation is float:
        return dtypes.float32.dtype
    is_pointer = getattr(annotation, "_type_", None) in ("P", "z", "Z", "O")
    found = None if is_pointer else dtypes.find(annotation)
    if found is None or found is dtypes.bfloat16:
        raise TypeError(
            say(
                "struct/pointer",
                "{name} is a {kind}, which is a pointer or reference to data kept elsewhere, or has no fixed layout. "
                "Only the struct's bytes travel to the device, where a host address means nothing. Use a number, a "
                "bool, another tiling struct, or an array such as asc.uint32[8].",
                name=name,
                kind=getattr(annotation, "__name__", annotation),
            )
        )
    return found.dtype
