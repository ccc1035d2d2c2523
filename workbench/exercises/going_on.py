"""`wb.keep_going`, which the chapters launch their kernels under."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ..host.going_on import keeping_going
from .slips import finding_for


@contextmanager
def keep_going() -> Iterator[None]:
    """Within this, a launch that stops returns its Run, with `stopped` set, and raises no KernelError.

    A Python error in the kernel becomes a finding too. Use it in a `with`, or as a decorator.
    """
    token = keeping_going.set(partial(finding_for, kernel=None))
    try:
        yield
    finally:
        keeping_going.reset(token)
