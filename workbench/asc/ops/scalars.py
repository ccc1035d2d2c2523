"""Calls on one number, under their older and their newer names. The scalar unit's arithmetic takes no time here."""

from typing import Any

from ...machine.arguments import element_type, member, ranged, scalar_of
from ...machine.dtypes import float32, half, int32
from ...machine.faults import Fault
from ...messages import Mistake
from ..call import enter
from ..enums import RoundMode
from .cast import MODES, convert
from .declare import exported
from .lanes import WORD

_NO_CAST = Mistake(
    "dtype/scalar-cast",
    "{api.scalar_cast} cannot turn a float into {dtype} with {mode}.",
    "It makes a half, or with a mode that rounds to a whole number an int32.",
)


def _matching(value_in: int, count_value: int) -> int:
    """A word with a 1 wherever `value_in` has the bit `count_value`."""
    bits = ranged(value_in, "value_in", WORD, -(2**63)) & WORD
    return bits if ranged(count_value, "count_value", 1) else bits ^ WORD


@exported
def get_bit_count(value_in: int, count_value: int) -> int:
    """How many of the 64 bits equal `count_value`, which is 0 or 1."""
    enter()
    return _matching(value_in, count_value).bit_count()


@exported
def get_sff_value(value_in: int, count_value: int) -> int:
    """The place of the lowest bit that equals `count_value`, or -1."""
    enter()
    bits = _matching(value_in, count_value)
    lowest = bits & -bits
    return lowest.bit_length() - 1


@exported
def count_leading_zero(value_in: int) -> int:
    """How many of the 64 bits come before the highest 1."""
    enter()
    return 64 - _matching(value_in, 1).bit_length()


@exported
def count_bits_cnt_same_as_sign_bit(value_in: int) -> int:
    """How many bits after the sign bit repeat it, or -1 if all do."""
    enter()
    sign = _matching(value_in, 1) >> 63
    others = _matching(value_in, 1 - sign)
    return 63 - others.bit_length() if others else -1


@exported
def scalar_get_count_of_value(value_in: int, count_value: int) -> int:
    """The older name of `get_bit_count`."""
    return get_bit_count(value_in, count_value)


@exported
def scalar_get_sff_value(value_in: int, count_value: int) -> int:
    """The older name of `get_sff_value`."""
    return get_sff_value(value_in, count_value)


@exported
def scalar_count_leading_zero(value_in: int) -> int:
    """The older name of `count_leading_zero`."""
    return count_leading_zero(value_in)


@exported
def scalar_cast(value_in: float, dtype: Any, round_mode: RoundMode) -> Any:
    """A float as a half or an int32, rounded as `cast` would."""
    enter()
    target, mode = element_type(dtype), member(RoundMode, round_mode)
    if target not in (half, int32) or mode not in MODES[float32][target]:
        raise Fault(_NO_CAST(dtype=target, mode=mode))
    return convert(scalar_of(value_in, float32), float32, target, mode)[0].item()
