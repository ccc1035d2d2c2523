"""Finite numbers that give inf or NaN. They are tainted here, and reported if they reach a result."""

from collections.abc import Sequence

import numpy as np

from ...machine.core import Core
from ...machine.dtypes import Array, find
from ...machine.shadow import Origin, Overflow, Taint, worst


def taint_overflow(
    core: Core, op: str, result: Array, inputs: Sequence[Array], taint: Taint, is_issued: bool = False
) -> Taint:
    """Add to `taint` the elements of `result` that are not finite although those of the inputs are.

    `is_issued` says that the result is that of the last instruction, and not of the one being put together.
    """
    spoilt = ~np.isfinite(result)
    for values in inputs:
        spoilt &= np.isfinite(values)
    if not spoilt.any():
        return taint

    def locate() -> Origin:
        first = int(spoilt.argmax())
        operands = [float(np.broadcast_to(values, result.shape)[first]) for values in inputs]
        clamped = core.chip.saturates and result.dtype == np.float16
        origin = core.origin(
            Overflow(op, first, operands, float(result[first]), str(find(result.dtype)), clamped)
        )
        return origin._replace(position=origin.position - 1) if is_issued else origin

    this_line = core.launch.origins.taint_for((core.site, op, Overflow), locate)
    return worst(taint, np.where(spoilt, this_line, np.uint8(0)))
