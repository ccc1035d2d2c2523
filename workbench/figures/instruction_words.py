"""The words in the picture of one instruction, as plain text."""

from __future__ import annotations

import numpy as np

from ..checks.batches import Batch, count_of
from ..machine.memory import DATA_BLOCK
from ..machine.trace import Instruction
from ..messages import say, say_count
from ..results.values import LARGEST_OPERAND
from .operands import NONE, Operand, grid_of
from .views import View


def place(view: View, instruction: Instruction) -> str:
    """Which of its name it is, and where and when it ran."""
    alike = [each for each in view.block.instructions if each.op == instruction.op]
    parts = [view.variant, view.place, instruction.pipe]
    if len(alike) > 1:
        number = count_of(alike[: alike.index(instruction)])
        parts.append(
            say(
                "instruction/occurrence",
                "occurrence {number:,} of 0..{last:,}",
                number=number,
                last=count_of(alike) - 1,
            )
        )
    if instruction.parent:
        parts.append(
            say("instruction/part-of", "part of {call}", call=instruction.site.spelled(instruction.parent[0]))
        )
    return " · ".join(part for part in parts if part)


def shape(instruction: Instruction) -> str:
    """Its repeats and lanes, or its bytes, and its cost."""
    grid = grid_of(instruction)
    parts = []
    if grid:
        parts.append(
            say_count(
                "instruction/repeats",
                "{count:,} repeat of {width} lanes",
                "{count:,} repeats of {width} lanes",
                grid.repeats,
                width=grid.width,
            )
        )
        each = np.bincount(grid.positions() // grid.width, minlength=1)
        if each[0] == each[-1]:
            parts.append(say("instruction/lanes-on", "{on} on in each", on=int(each[0])))
        else:
            parts.append(say("instruction/last-repeat", "{on} on in the last", on=int(each[-1])))
    elif instruction.route:
        src, dst = instruction.route
        parts.append(
            say(
                "instruction/route",
                "{nbytes:,} B from {src} to {dst}",
                nbytes=instruction.nbytes,
                src=src,
                dst=dst,
            )
        )
    elif type(instruction) is Batch:
        parts.append(say("instruction/batch", "{count:,} accesses of a long loop", count=instruction.count))
    elif not (instruction.reads or instruction.writes):
        parts.append(say("instruction/no-data", "touches no data"))
    cost = say("instruction/cost", "{cycles:,} cycles on its pipe (model estimate)", cycles=instruction.cost)
    return " · ".join([*parts, cost])


def operand(each: Operand) -> str:
    """Its buffer and type, how much of that it touches, and its strides."""
    buffer = each.region.buffer
    fields = {
        "touched": len(np.unique(each.cells)),
        "length": each.length,
        "type": each.dtype or say("instruction/bits", "bits"),
        "buffer": buffer.name,
        "memory": buffer.memory,
    }
    if each.writes:
        text = say(
            "instruction/writes", "writes {touched:,} of {length:,} {type} in {buffer} ({memory})", **fields
        )
    else:
        text = say(
            "instruction/reads", "reads {touched:,} of {length:,} {type} in {buffer} ({memory})", **fields
        )
    if each.strides:
        block, repeat = each.strides
        strides = say(
            "instruction/strides", "block stride {block}, repeat stride {repeat}", block=block, repeat=repeat
        )
        return f"{text} · {strides}"
    return text


def summary(each: Operand) -> str:
    """A line for a front end that shows no pictures."""
    return f"{each.role} {operand(each)}"


def window(shown: int, touched: int) -> str:
    return say("instruction/window", "{shown} of {touched:,} rows in view", shown=shown, touched=touched)


def about_values(operands: list[Operand], are_kept: bool) -> str:
    """What the numbers are, or why there are none."""
    if are_kept:
        text = say("instruction/values", "Values are as read, or as left, and rounded to fit.")
    elif any(each.region.end - each.region.start > LARGEST_OPERAND for each in operands):
        text = say(
            "instruction/too-large",
            "Values were not kept: an operand spans over {size} KiB.",
            size=LARGEST_OPERAND // 1024,
        )
    else:
        text = say(
            "instruction/not-kept",
            "Values were not kept: a run keeps those of its first few outside the cube.",
        )
    if any((each.links != NONE).any() for each in operands):
        return f"{text} {say('instruction/hover', 'Hover to follow an element.')}"
    return (
        f"{text} {say('instruction/unlinked', 'Which element goes where is not shown for this instruction.')}"
    )


def colour_key(is_vector: bool) -> str:
    if is_vector:
        return say("instruction/key-repeat", "colour: repeat")
    return say("instruction/key-burst", "colour: burst")


def shared_key(is_vector: bool) -> str:
    if is_vector:
        return say("instruction/key-repeats", "several repeats")
    return say("instruction/key-bursts", "several bursts")


def touched() -> str:
    return say("instruction/touched", "touched, in a repeat that is not shown")


def steps(is_vector: bool, first: int, last: int) -> str:
    """Some repeats, or some bursts."""
    if first == last:
        if is_vector:
            return say("instruction/repeat", "repeat {number}", number=first)
        return say("instruction/burst", "burst {number}", number=first)
    if is_vector:
        return say("instruction/repeat-range", "repeats {first}..{last}", first=first, last=last)
    return say("instruction/burst-range", "bursts {first}..{last}", first=first, last=last)


def cell(each: Operand, number: int) -> str:
    """Where an element lies in its buffer."""
    if each.dtype is None:
        return say("instruction/bit", "bit {bit} of byte {byte:,}", bit=number % 8, byte=number // 8)
    block = number * each.dtype.itemsize // DATA_BLOCK
    return say("instruction/element", "element {number:,}, data block {block:,}", number=number, block=block)


def access(each: Operand, number: int, times: int, is_vector: bool) -> str:
    """The repeat and lane of an access, which is one of so many to its element."""
    step, lane = int(each.steps[number]), int(each.lanes[number])
    parts = [touched() if step == NONE else steps(is_vector, step, step)]
    if lane != NONE:
        parts.append(say("instruction/lane", "lane {lane}", lane=lane))
    if times > 1 and each.writes:
        parts.append(say("instruction/last-write", "the last of {times:,} writes", times=times))
    elif times > 1:
        parts.append(say("instruction/first-read", "the first of {times:,} reads", times=times))
    return ", ".join(parts)


def untouched(off: tuple[int, int] | None) -> str:
    """Of an element that is left alone, perhaps because this repeat has this lane off."""
    if off is None:
        return say("instruction/untouched", "not touched")
    return say(
        "instruction/off", "not touched: lane {lane} of repeat {repeat} is off", repeat=off[0], lane=off[1]
    )
