"""Finite numbers that give inf or NaN. They are tainted here, and reported if they reach a result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..machine.dtypes import Array, find
from ..machine.shadow import Taint, worst
from .findings import Finding

if TYPE_CHECKING:
    from ..machine.core import Core


def taint_overflow(core: Core, op: str, result: Array, inputs: Sequence[Array], taint: Taint) -> Taint:
    """Add to `taint` the elements of `result` that are not finite although those of the inputs are."""
    spoilt = ~np.isfinite(result)
    for values in inputs:
        spoilt &= np.isfinite(values)
    if not spoilt.any():
        return taint

    def word() -> Finding:
        first = int(spoilt.argmax())
        given = ", ".join(f"{float(np.broadcast_to(values, result.shape)[first]):.6g}" for values in inputs)
        clamped = ", which this chip clamps" if core.chip.saturates and result.dtype == np.float16 else ""
        message = (
            f"{op}{f' of {given}' * bool(given)} gives {float(result[first])} in {find(result.dtype)}{clamped} "
            f"(first at element {first} of the call, on core {core.block}), and that reaches {{result}}."
        )
        hint = "Check the range of the inputs. If half is too narrow, cast to float first: see 02_sinh."
        return Finding("overflow", "warning", core.site, message, hint)

    return worst(taint, spoilt * np.uint8(core.launch.origins.value(("overflow", core.site), word)))
