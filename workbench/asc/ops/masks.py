"""The calls that set the mask register, and how a vector call gets its lanes through it."""

from typing import Any

from ...machine.arguments import ArgumentError, element_type, member, ranged
from ...machine.core import Core
from ...machine.costs import REPEAT
from ...machine.forms import Strides
from ...messages import nouns, say
from ..call import enter
from .declare import Form, instruction
from .lanes import WORD, Lanes, counted, first_bits, is_words, mask_bits, repeat_form
from .mask_register import MaskRegister
from .params import U8
from .vector_params import MaskMode

MASK_PLACEHOLDER = 0  # stands where the mask would, in a call with is_set_mask=False
MASK_PLACEHOLDER_LIST = (0, 0)
EXPORTED_CONSTANTS = ("MASK_PLACEHOLDER", "MASK_PLACEHOLDER_LIST")

CONTIGUOUS = ((1, 8), (1, 8))
# The count forms that can leave the mask to the register.
_COUNT_IS_OPTIONAL = ("adds", "muls", "maxs", "mins", "leaky_relu", "shift_left", "shift_right", "reduce_sum")


@instruction()
def set_mask_count() -> None:
    """Start counter mode: the mask is the number of elements in a whole call, and `repeat_times` is ignored."""
    core = enter()
    core.state(MaskRegister).set_mode(core, counting=True)


@instruction()
def set_mask_norm() -> None:
    """Return to normal mode, in which the mask switches on the lanes of each repeat. Its value stays."""
    core = enter()
    core.state(MaskRegister).set_mode(core, counting=False)


@instruction()
def reset_mask() -> None:
    """Set all 128 bits of the mask. The mode stays."""
    core = enter()
    core.state(MaskRegister).reset(core)


@instruction(
    Form("length", template="class T, mode"),
    Form("mask_high: uint64_t, mask_low: uint64_t", template="class T, mode"),
)
def set_vector_mask(
    *numbers: int,
    length: int | None = None,
    mask_high: int | None = None,
    mask_low: int | None = None,
    dtype: Any = None,
    mode: MaskMode = MaskMode.NORMAL,
) -> None:
    """Set the mask for calls with `is_set_mask=False`: to a `length`, or to `mask_high` and `mask_low`.

    A length is a number of lanes, or with `MaskMode.COUNTER` a count. Only `set_mask_count` changes the mode.
    """
    core, is_count = enter(), member(MaskMode, mode) is MaskMode.COUNTER
    if dtype is not None:
        element_type(dtype)
    given = [*numbers, *(number for number in (length, mask_high, mask_low) if number is not None)]
    register = core.state(MaskRegister)
    if len(given) == 1 and mask_high is None and mask_low is None:
        number = ranged(given[0], nouns.MASK)
        if is_count:
            register.set_by_hand(core, number, is_count)
        else:
            register.set_by_hand(core, first_bits(min(number, 128)), length=number)
    elif len(given) == 2 and length is None and not (numbers and mask_high is not None):
        high, low = ranged(given[0], "mask_high", WORD), ranged(given[1], "mask_low", WORD)
        register.set_by_hand(core, high << 64 | low, is_count)
    else:
        raise ArgumentError(
            say("argument/vector-mask", "{api.set_vector_mask} takes a length, or a high word and a low word")
        )


def always_sets_mask(op: str) -> ArgumentError:
    """The error for `is_set_mask=False` in a form that lacks it."""
    return ArgumentError(
        say(
            "argument/always-sets-mask",
            "this form of {call} always sets the mask itself, so {field.is_set_mask} cannot be false",
            call=op,
        )
    )


def count_lanes(core: Core, op: str, size: int, count: Any, is_set_mask: bool = True) -> Lanes:
    """The count form. Where it leaves the mask to the register, it is one contiguous repeat under that."""
    if is_set_mask:
        core.state(MaskRegister).restore(core, op)
        return counted(size, ranged(count, nouns.COUNT))
    if op not in _COUNT_IS_OPTIONAL:
        raise always_sets_mask(op)
    return repeat_lanes(core, op, size, MASK_PLACEHOLDER, 1, CONTIGUOUS, is_set_mask=False)


def repeat_lanes(
    core: Core,
    op: str,
    size: int,
    mask: Any,
    repeat_times: Any,
    strides: Strides,
    is_set_mask: bool = True,
    most: int = U8,
) -> Lanes:
    """The repeat form. It runs under the register, and by default puts its own mask there first."""
    register = core.state(MaskRegister)
    if is_set_mask:
        bits = mask_bits(mask, 128 if register.counting_since and is_words(mask) else REPEAT // size)
        register.take_argument(core, op, bits, 0 if is_words(mask) else int(mask))
        return register.lanes(core, op, size, repeat_times, strides, most)
    lanes = register.lanes(core, op, size, repeat_times, strides, most)
    register.review(core, op, lanes, mask)
    lanes.reuses_mask, register.is_fresh = not register.is_fresh, False
    return lanes


def lanes_of(
    core: Core,
    op: str,
    size: int,
    kind: Any,
    count: Any,
    mask: Any,
    repeat_times: Any,
    params: Any,
    is_set_mask: bool = True,
) -> Lanes:
    """The lanes of a call in either form, through the register. The arguments are those of `either_form`."""
    if params is None and mask is None and count is not None:
        if repeat_times is None:
            return count_lanes(core, op, size, count, is_set_mask)
        if isinstance(repeat_times, bool):  # (count, is_set_mask)
            return count_lanes(core, op, size, count, repeat_times)
    mask, strides = repeat_form(op, kind, count, mask, repeat_times, params)
    return repeat_lanes(core, op, size, mask, repeat_times, strides, is_set_mask)
