"""Carrying L2 from one launch to the next."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..machine import l2


@contextmanager
def shared_l2() -> Iterator[None]:
    """Each launch within this finds in L2 what the earlier ones left there. Otherwise every launch starts cold."""
    token = l2.carried.set({})
    try:
        yield
    finally:
        l2.carried.reset(token)
