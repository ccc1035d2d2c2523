"""Launching a kernel that is to be judged, as `verify` and the exercises do. The rules are in checks/audit.py."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

from ..checks.audit import CHANGED
from ..checks.findings import Finding
from ..machine.dtypes import Array
from ..machine.source import Site
from ..results.run import Run
from .lists import each_array

T = TypeVar("T")

# While this is set, every launch is audited, and must leave these arrays as they are.
guarded_inputs: ContextVar[Sequence[Array] | None] = ContextVar("guarded_inputs", default=None)


def audited(call: Callable[[], T], inputs: Iterable[Any], outputs: Iterable[Any]) -> T:
    """Make a call that returns a Run. An input that is an output too may change."""
    results = list(each_array(outputs))
    guarded = [
        array
        for array in each_array(inputs)
        if isinstance(array, np.ndarray) and not any(np.may_share_memory(array, each) for each in results)
    ]
    before = [array.tobytes() for array in guarded]
    token = guarded_inputs.set(guarded)
    try:
        run = call()
    finally:
        guarded_inputs.reset(token)
    if isinstance(run, Run) and not run.stopped and all(f.rule != CHANGED.rule for f in run.findings):
        for number, (array, held) in enumerate(zip(guarded, before, strict=True), 1):
            if array.tobytes() != held:
                name = next((each.name for each in run.arrays if each.array is array), f"#{number}")
                run.findings.insert(0, Finding.of(CHANGED(array=name), Site(run.name, 0)))
    return run
