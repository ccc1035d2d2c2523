"""Comparing a kernel's output with a reference."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..machine.dtypes import Array
from ..machine.source import Site
from ..messages import say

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
    lines: list[Site] = field(default_factory=list)  # the lines that made that element, in order
    too_large: bool = False  # its reference is finite, and beyond the range of the output's type
    core_name: str = ""  # `core` as findings name it, which differs for the cube core of a group

    @property
    def matches(self) -> bool:
        return not self.wrong

    @property
    def story(self) -> list[str]:
        """What more there is to say of the first wrong element, as lines of text."""
        element = f"{self.name}[{self.index}]"
        story = []
        if self.too_large:
            story.append(
                say(
                    "verdict/too-large",
                    "The true value of {element} is too large for its type.",
                    element=element,
                )
            )
        if self.lines:
            story.append(say("verdict/made-by", "{element} was made by these lines:", element=element))
            story += [f"  {site} | {site.text}" for site in self.lines]
        return story

    def __str__(self) -> str:
        if self.matches and self.exact:
            return say("verdict/exact", "matches NumPy exactly")
        if self.matches:
            return say("verdict/close", "matches NumPy")
        if self.core is None:
            return say(
                "verdict/never-written",
                "{wrong:,} of {size:,} elements differ from NumPy; the first is {name}[{index}] "
                "(which no core wrote): {got:.6g} instead of {expected:.6g}",
                wrong=self.wrong,
                size=self.size,
                name=self.name,
                index=self.index,
                got=self.got,
                expected=self.expected,
            )
        return say(
            "verdict/wrong",
            "{wrong:,} of {size:,} elements differ from NumPy; the first is {name}[{index}] "
            "(written by core {core}, tile {tile}): {got:.6g} instead of {expected:.6g}",
            wrong=self.wrong,
            size=self.size,
            name=self.name,
            index=self.index,
            core=self.core_name or self.core,
            tile=self.tile,
            got=self.got,
            expected=self.expected,
        )


def compare(
    name: str,
    actual: Array,
    reference: Any,
    rtol: float | None,
    atol: float | None,
    blank: Array | None = None,
) -> Verdict:
    """Integers must be equal; floating types may differ by `atol + rtol * |reference|`.

    inf matches only inf, and NaN only NaN. The elements that are `blank` match nothing.
    """
    reference = np.asarray(reference)
    if reference.ndim == 0:
        reference = np.broadcast_to(reference, actual.shape)
    if reference.squeeze().shape != actual.squeeze().shape and not (
        reference.size == actual.size and 1 in (reference.ndim, actual.ndim)
    ):
        raise ValueError(
            say(
                "verdict/shapes-differ",
                "{name} has shape {shape}, and its reference has shape {reference_shape}",
                name=name,
                shape=actual.shape,
                reference_shape=reference.shape,
            )
        )
    default = TOLERANCES.get(actual.dtype.name, 0.0)
    rtol = default if rtol is None else rtol
    atol = default if atol is None else atol
    verdict = Verdict(name, actual.size)
    actual, reference = actual.reshape(-1), reference.reshape(-1)
    for start in range(0, actual.size, _CHUNK):
        got = actual[start : start + _CHUNK]
        expected = reference[start : start + _CHUNK]
        if blank is None and got.dtype == expected.dtype and got.tobytes() == expected.tobytes():
            continue  # NumPy takes far longer to compare half
        with np.errstate(all="ignore"):
            same = got == (expected.astype(got.dtype) if default else expected)
            if default and np.isinf(got).any():  # rounding a finite reference must not make it match
                same &= np.isinf(got) == np.isinf(expected)
            if same.all() and blank is None:
                continue
            wide = got.astype(np.float64)
            wide_expected = expected.astype(np.float64)
            same |= np.isnan(wide) & np.isnan(wide_expected)
            verdict.exact &= bool(same.all())
            if rtol or atol:
                same |= np.isclose(wide, wide_expected, rtol, atol)
        if blank is not None:
            same &= ~blank[start : start + _CHUNK]
        wrong = np.flatnonzero(~same)
        verdict.wrong += len(wrong)
        if len(wrong) and verdict.index is None:
            verdict.index = start + int(wrong[0])
            verdict.got = float(wide[wrong[0]])
            verdict.expected = float(wide_expected[wrong[0]])
            with np.errstate(over="ignore"):
                rounded = np.float64(verdict.expected).astype(got.dtype) if default else 0
            verdict.too_large = bool(np.isinf(rounded) and np.isfinite(verdict.expected))
    return verdict
