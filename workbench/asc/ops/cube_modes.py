"""Settings of the cube unit that last from one Mmad to the next."""

import numpy as np

from ...machine.dtypes import Array
from ..call import enter
from ..enums import Named
from .declare import Enumeration, exported, instruction

_HF32_BITS = 12  # significant bits: the leading 1, and 11 after the point


@Enumeration()
class HF32Mode(Named):
    """Whether Mmad rounds its float operands to HF32 first."""

    DISABLE, ENABLE = range(2)


@Enumeration()
class HF32TransMode(Named):
    """Where a float goes that lies halfway between two HF32 numbers."""

    NEAREST_EVEN, NEAREST_ZERO = range(2)


class CubeModes:
    """Each core has one: `core.state(CubeModes)`."""

    def __init__(self) -> None:
        self.hf32 = False
        self.ties_to_zero = False

    def to_hf32(self, values: Array) -> Array:
        fraction, exponent = np.frexp(values.astype(np.float64))
        scaled = np.ldexp(fraction, _HF32_BITS)
        whole = np.copysign(np.ceil(np.abs(scaled) - 0.5), scaled) if self.ties_to_zero else np.rint(scaled)
        rounded: Array = np.ldexp(whole, exponent - _HF32_BITS)
        return rounded


@instruction("hf32_mode: bool", "hf32_mode: HF32Mode")
def set_hf32_mode(hf32_mode: HF32Mode | bool) -> None:
    """With this on, `mmad` rounds float operands to 11 bits after the point, and takes half as long."""
    enter().state(CubeModes).hf32 = bool(hf32_mode)


@instruction("trans_mode: bool", "trans_mode: HF32TransMode")
def set_hf32_trans_mode(trans_mode: HF32TransMode | bool) -> None:
    """Round to HF32 with ties towards zero (true) or to even (false, the default)."""
    enter().state(CubeModes).ties_to_zero = bool(trans_mode)


@exported
def set_mm_layout_transform(mm_layout_mode: bool) -> None:
    """The order in which `mmad` makes its fractals. It changes no result, and here no time either."""
    enter()


@exported
def set_mm_row_major() -> None:
    """The newer name of `set_mm_layout_transform(True)`."""
    enter()


@exported
def set_mm_column_major() -> None:
    """The newer name of `set_mm_layout_transform(False)`."""
    enter()
