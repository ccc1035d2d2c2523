"""The fields of the struct that a C++ host sent, where its declaration is simple enough to read."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..machine.memory import round_up

Field = tuple[str, str, int]  # name, type, and length: 0 if it is no array
_PLAIN_TYPES = {
    "float": "float32",
    "half": "float16",
    "double": "float64",
    "int": "int32",
    "size_t": "uint64",
}
_NUMBER = re.compile(r"u?int(?:8|16|32|64)|float(?:16|32|64)|bool")
_MEMBER = re.compile(r"(\w+)\s+(\w+)\s*(?:\[(\d+)\])?\s*(?:=[^,]*)?")


def plain_struct(code: str) -> list[Field]:
    """The fields of the one struct that is given to GetTilingData. There are none if that is unclear."""
    names = set(re.findall(r"GetTilingData\s*<\s*(?:\w+::)*(\w+)\s*>", code))
    bodies = [body for name in names for body in re.findall(rf"\bstruct\s+{name}\s*\{{([^{{}}]*)\}}", code)]
    if len(bodies) != 1:
        return []
    fields = []
    for text in filter(str.strip, bodies[0].split(";")):
        member = _MEMBER.fullmatch(text.strip())
        if not member:
            return []
        fields.append((member[2], member[1], int(member[3] or 0)))
    return fields


def layout(fields: Sequence[Field], nbytes: int) -> np.dtype[Any] | None:
    """The struct as a NumPy type, if all its fields are numbers and they make up the bytes that were sent."""
    members = []
    for name, kind, length in fields:
        kind = _PLAIN_TYPES.get(kind, kind.removesuffix("_t"))
        if not _NUMBER.fullmatch(kind):
            return None
        members.append((name, kind, (length,) if length else ()))
    struct = np.dtype(members, align=True)
    return struct if members and nbytes in (struct.itemsize, round_up(struct.itemsize, 8)) else None
