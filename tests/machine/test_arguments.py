"""Numbers as the chip's types hold them."""

import numpy as np
import pytest

from workbench.machine.arguments import scalar_of
from workbench.machine.dtypes import bfloat16


def bits_of(value):
    with np.errstate(over="ignore"):
        return int(scalar_of(value, bfloat16).view(np.uint16)[0])


def value_of(bits):
    return float(np.uint32(bits << 16).view(np.float32))


@pytest.mark.parametrize("sign", [0, 0x8000])
def test_a_double_rounds_to_bfloat16_once(sign):
    """Beside a tie, rounding to float first would end on the tie, and then on the even neighbour."""
    for bits in (0, 1, 0x7F, 0x80, 0x7F7E, *np.random.default_rng(0).integers(0x7F7F, size=200).tolist()):
        inner, outer = sign | bits, sign | bits + 1
        tie = (value_of(inner) + value_of(outer)) / 2
        assert bits_of(np.nextafter(tie, 0)) == inner
        assert bits_of(tie) == (outer if inner % 2 else inner)
        assert bits_of(np.nextafter(tie, 2 * tie)) == outer


def test_bfloat16_overflows_from_half_a_step_above_its_largest():
    edge = 2.0**128 - 2.0**119
    assert [bits_of(value) for value in (np.nextafter(edge, 0), edge, 1e308, -np.inf)] == [
        0x7F7F,
        0x7F80,
        0x7F80,
        0xFF80,
    ]
