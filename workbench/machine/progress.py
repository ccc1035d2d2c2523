"""How a long launch tells whoever is watching how far it has come."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)


def tell(fraction: float) -> None:
    """Pass the finished share of the work, from 0 to 1, to the listener if there is one."""
    if callback := listener.get():
        callback(fraction)
