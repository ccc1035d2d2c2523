"""The arguments that the host functions of the calls on rows share, checked."""

from ...machine.faults import Fault
from ...messages import Mistake
from .declare import Shape, dimensions

_EMPTY = Mistake(
    "host/empty-shape", "the shape {shape} has no elements.", "Give at least one length, and none of 0."
)
_RANK = Mistake(
    "host/shape-rank", "the shape {shape} has {rank} lengths, and must be {wanted}.", "Give that many."
)
_TYPE_SIZE = Mistake(
    "host/type-size", "the size of a type is given as {size}.", "It counts bytes: 2 for half and 4 for float."
)


def lengths(shape: Shape, *forms: str) -> tuple[int, ...]:
    """A shape that holds something. If there are forms, such as "[A, R]", it has the rank of one of them."""
    given = dimensions(shape)
    if not given or 0 in given:
        raise Fault(_EMPTY(shape=list(given)))
    if forms and len(given) not in [len(form.split(",")) for form in forms]:
        raise Fault(_RANK(shape=list(given), rank=len(given), wanted=" / ".join(forms)))
    return given


def element_size(size: int) -> int:
    if size not in (2, 4):
        raise Fault(_TYPE_SIZE(size=size))
    return size
