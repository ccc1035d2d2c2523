"""Leaving the other cores to the browser, which draws on the same machine."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from ..system.unavailable import IN_BROWSER


def one_blas_thread() -> AbstractContextManager[object]:
    """After a matrix product, such as an experiment's reference, idle BLAS threads spin for a tenth of a second."""
    return nullcontext() if IN_BROWSER else _pools().limit(limits=1, user_api="blas")


@cache
def _pools() -> Any:
    from threadpoolctl import ThreadpoolController  # the static site has no threads, and so no such package

    return ThreadpoolController()
