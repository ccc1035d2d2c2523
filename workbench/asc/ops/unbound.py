"""Tensors that have no memory yet, and that stop the run if they are used.

Such a tensor has empty slots, and only a `__getattr__` can turn a read of those into a finding. But that method slows
every attribute of its class, and calls read a tensor's attributes all the time. So a tensor belongs to a subclass
with that method for as long as it has no memory, and to its own class from then on.
"""

from functools import cache
from typing import Any

from ...machine.faults import Fault
from ...messages.tensors import NO_ATTRIBUTE, UNBOUND_GLOBAL, UNBOUND_LOCAL
from ..call import enter


class Unbound:
    """The part of a tensor that stands in for its memory."""

    __slots__ = ()
    _own_class: type

    def __getattr__(self, name: str) -> Any:
        if hasattr(self._own_class, name):  # an empty slot
            enter(0)
            is_global = hasattr(self._own_class, "set_global_buffer")
            raise Fault(UNBOUND_GLOBAL() if is_global else UNBOUND_LOCAL())
        raise AttributeError(NO_ATTRIBUTE(kind=type(self).__name__, name=name))


@cache
def _unbound_class(own: type) -> type:
    return type(own.__name__, (Unbound, own), {"__slots__": (), "_own_class": own})


def mark_unbound(tensor: Any) -> None:
    """Until `mark_bound`, any use of this new tensor stops the run."""
    if not isinstance(tensor, Unbound):
        tensor.__class__ = _unbound_class(tensor.__class__)


def mark_bound(tensor: Any) -> None:
    if isinstance(tensor, Unbound):
        tensor.__class__ = tensor._own_class
