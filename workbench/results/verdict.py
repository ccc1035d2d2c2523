"""Comparing a kernel's output with a reference."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..machine.dtypes import Array

TOLERANCES = {"float16": 1e-3, "bfloat16": 8e-3, "float32": 1e-4, "float64": 1e-9}
_CHUNK = 1 << 20  # elements compared at a time, so that the float64 copies stay small


@dataclass
class Verdict:
    """How one output compares with its reference. `index` is the first wrong element, counted flat."""

    name: str
    size: int
    wrong: int = 0
    exact: bool = True  # every element is the reference rounded to the output's dtype
    index: int | None = None
    got: Any = None
    expected: Any = None
    core: int | None = None  # the block that wrote that element last, if one did
    tile: int | None = None  # and which of that block's writes to this array it was

    @property
    def matches(self) -> bool:
        return not self.wrong

    def __str__(self) -> str:
        if self.matches:
            return "matches NumPy exactly" if self.exact else "matches NumPy"
        writer = (
            "which no core wrote" if self.core is None else f"written by core {self.core}, tile {self.tile}"
        )
        return (
            f"{self.wrong:,} of {self.size:,} elements differ from NumPy; the first is {self.name}[{self.index}] "
            f"({writer}): {self.got:.6g} instead of {self.expected:.6g}"
        )


def compare(name: str, actual: Array, reference: Any, rtol: float | None, atol: float | None) -> Verdict:
    """Integers must be equal; floating types may differ by `atol + rtol * |reference|`."""
    reference = np.asarray(reference)
    if reference.ndim == 0:
        reference = np.broadcast_to(reference, actual.shape)
    if reference.squeeze().shape != actual.squeeze().shape and not (
        reference.size == actual.size and 1 in (reference.ndim, actual.ndim)
    ):
        raise ValueError(f"{name} has shape {actual.shape}, and its reference has shape {reference.shape}")
    default = TOLERANCES.get(actual.dtype.name, 0.0)
    rtol, atol = default if rtol is None else rtol, default if atol is None else atol
    verdict = Verdict(name, actual.size)
    actual, reference = actual.reshape(-1), reference.reshape(-1)
    for start in range(0, actual.size, _CHUNK):
        got, expected = actual[start : start + _CHUNK], reference[start : start + _CHUNK]
        with np.errstate(all="ignore"):
            same = got == (expected.astype(got.dtype) if default else expected)
            if same.all():
                continue
            wide, wide_expected = got.astype(np.float64), expected.astype(np.float64)
            same |= np.isnan(wide) & np.isnan(wide_expected)
            verdict.exact &= bool(same.all())
            if rtol or atol:
                same |= np.isclose(wide, wide_expected, rtol, atol)
        wrong = np.flatnonzero(~same)
        verdict.wrong += len(wrong)
        if len(wrong) and verdict.index is None:
            verdict.index = start + int(wrong[0])
            verdict.got, verdict.expected = float(wide[wrong[0]]), float(wide_expected[wrong[0]])
    return verdict
