"""Finite numbers that give inf or NaN. They are tainted here, and reported if they reach a result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..dtypes import Array, find
from ..findings import Finding
from ..shadow import Taint, worst

if TYPE_CHECKING:
    from ..block import Block


def taint_overflow(block: Block, op: str, result: Array, inputs: Sequence[Array], taint: Taint) -> Taint:
    """Add to `taint` the elements of `result` that are not finite although those of the inputs are."""
    spoilt = ~np.isfinite(result)
    for values in inputs:
        spoilt &= np.isfinite(values)
    if not spoilt.any():
        return taint

    def word() -> Finding:
        first = int(spoilt.argmax())
        given = ", ".join(f"{float(np.broadcast_to(values, result.shape)[first]):.6g}" for values in inputs)
        clamped = ", which this chip clamps" if block.chip.saturates and result.dtype == np.float16 else ""
        message = (
            f"{op}{f' of {given}' * bool(given)} gives {float(result[first])} in {find(result.dtype)}{clamped} "
            f"(first at element {first} of the call, on core {block.index}), and that reaches {{result}}."
        )
        hint = "Check the range of the inputs. If half is too narrow, cast to float first: see 02_sinh."
        return Finding("overflow", "warning", block.site, message, hint)

    return worst(taint, spoilt * np.uint8(block.launch.origins.value(("overflow", block.site), word)))
