"""Printing from inside a kernel. It takes no time in the model, and never draws a finding."""

import re
from math import prod
from typing import Any

import numpy as np

from ...machine.arguments import ArgumentError, ranged
from ...machine.dtypes import Array
from ...machine.launch import Launch
from ...messages import say
from ..call import enter
from ..tensors import Tensor, require_tensor
from .declare import exported, instruction
from .shapes import ShapeInfo, require_shape_info

_FIELD = re.compile(r"%([-+ #0-9.]*)(?:hh|h|ll|l|z)?([diuxXofeEgGscp%])")
MOST_PRINTED = 100_000  # characters for one launch


def print_capped(text: str, before: int = 0) -> None:
    """Print as much as the cap leaves after `before` characters, and say so where it cuts."""
    if before > MOST_PRINTED:
        return
    print(text[: MOST_PRINTED - before], end="")
    if before + len(text) > MOST_PRINTED:
        print()
        print(
            say("print/cut", "[output cut: a launch prints at most {most:,} characters]", most=MOST_PRINTED)
        )


def print_for(launch: Launch, text: str) -> None:
    """Print under the one cap that the blocks of a launch share."""
    print_capped(text, launch.printed)
    launch.printed += len(text)


@exported
def printf(desc: str, *params: Any) -> None:
    """Print as C does, with %d, %i, %u, %x, %f, %s and %p."""
    core = enter()
    values = iter(params)

    def fill(field: re.Match[str]) -> str:
        flags, kind = field.groups()
        if kind == "%":
            return "%"
        value = next(values, None)
        if value is None:
            raise ArgumentError(
                say(
                    "argument/printf-value",
                    "{api.printf} has no value for {place} in {text!r}",
                    place=field[0],
                    text=desc,
                )
            )
        if kind in "sp" or not isinstance(value, int | float | np.number):
            return f"%{flags}s" % (value,)
        return f"%{flags}{kind}" % (int(value) if kind in "xXoc" else value)

    print_for(core.launch, _FIELD.sub(fill, desc))


@instruction("tensor, desc, dump_size", "tensor, desc, dump_size, shape_info")
def dump_tensor(tensor: Tensor, desc: int, dump_size: int, shape_info: ShapeInfo | None = None) -> None:
    """Print the first `dump_size` elements under the label `desc`: flat, or in the rows of a shape."""
    core = enter()
    require_tensor(tensor, "dump_tensor")
    count = min(ranged(dump_size, "dump_size"), tensor.get_size())
    region = tensor._region(core, "dump_tensor", count * tensor.dtype.itemsize, align=1)
    values = region.take(region.buffer.storage.data).view(tensor.dtype.dtype)
    heading = say(
        "dump/heading",
        "DumpTensor {label}, block {block}: {count} {dtype} of {tensor}",
        label=desc,
        block=core.block,
        count=count,
        dtype=tensor.dtype,
        tensor=tensor._name(),
    )
    shape = () if shape_info is None else require_shape_info(shape_info).shape
    print_for(core.launch, "\n".join([heading, *_laid_out(values, shape or (count,)), ""]))


def _laid_out(values: Array, shape: tuple[int, ...]) -> list[str]:
    """The values in this shape, after a notice if they are too many or too few for it."""
    room, count = prod(shape), len(values)
    fields = {"shape": list(shape), "room": room, "count": count}
    if room > max(count, MOST_PRINTED):
        notice = say(
            "dump/huge-shape",
            "The shape {shape} holds {room:,} elements, too many to print. These {count} are shown flat.",
            **fields,
        )
        return [notice, *_laid_out(values, (count,))]
    notices = []
    if count > room:
        notices.append(
            say("dump/left-out", "The shape {shape} holds only {room} of the {count} elements.", **fields)
        )
    if count < room:
        notices.append(
            say(
                "dump/missing",
                "The shape {shape} holds {room} elements. Those after {count} show as -.",
                **fields,
            )
        )
    words = [str(value) for value in values[:room]] + ["-"] * (room - count)
    return [*notices, _nested(words, shape)]


def _nested(words: list[str], shape: tuple[int, ...], depth: int = 1) -> str:
    """Brackets within brackets, with one innermost row on each line."""
    if len(shape) == 1 or not words:
        return f"[{', '.join(words)}]"
    step = len(words) // shape[0]
    parts = [_nested(words[at : at + step], shape[1:], depth + 1) for at in range(0, len(words), step)]
    separator = ",\n" + " " * depth
    return f"[{separator.join(parts)}]"
