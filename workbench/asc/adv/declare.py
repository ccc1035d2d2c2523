"""The decorator for a tiling struct of the library. asc/lib/declare.py has the one for the functions that fill it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from ...host.structs import TilingData
from ..ops.declare import exported

S = TypeVar("S", bound=type[TilingData])


@dataclass(frozen=True)
class LibraryTiling:
    """The C++ side of a library's tiling struct, whose fields are all numbers."""

    cpp_names: Mapping[str, str] = field(default_factory=dict)  # of fields, where camel case is wrong

    def __call__(self, struct: S) -> S:
        TILINGS[struct.__name__] = struct, self
        return exported(struct)


TILINGS: dict[str, tuple[type[TilingData], LibraryTiling]] = {}
