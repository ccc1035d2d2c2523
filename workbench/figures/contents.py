"""What an instruction's operands held, from the bytes that the run kept, and those numbers as text."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..machine.dtypes import Array
from ..machine.memory import Region
from ..machine.trace import Instruction
from ..results.values import Kept, Stretch
from .operands import Operand, grid_of


class Contents(NamedTuple):
    """The values of one operand."""

    first: int  # the element of the buffer at which `around` starts
    around: Array  # the buffer as the instruction found it
    accessed: list[Any]  # what each access read or wrote, or None where that is not known

    def found(self, cell: int) -> Any:
        """An element as the instruction found it, or None."""
        return self.around[cell - self.first] if 0 <= cell - self.first < len(self.around) else None


def _elements(operand: Operand, data: bytes) -> Array:
    if operand.dtype is None:
        return np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
    return np.frombuffer(data, operand.dtype.dtype, len(data) // operand.dtype.itemsize)


def _found(operand: Operand, stretch: Stretch) -> Contents:
    first = (stretch.start - operand.region.buffer.start) * 8 // operand.bits
    contents = Contents(first, _elements(operand, stretch.data), [])
    contents.accessed.extend(contents.found(cell) for cell in operand.cells.tolist())
    return contents


def contents_of(instruction: Instruction, operands: list[Operand], kept: Kept) -> list[Contents]:
    """The values of each operand. Any writes but the first come before the bytes are kept, and are found as left."""
    contents = [_found(operand, stretch) for operand, stretch in zip(operands, kept.found, strict=True)]
    if not instruction.writes:
        return contents
    sources = len(instruction.reads)
    dst, stored = operands[sources], _elements(operands[sources], kept.stored)
    contents[sources].accessed[:] = list(stored) if len(stored) == len(dst.cells) else [None] * len(dst.cells)
    for number in range(sources):
        _forget_overwritten(operands[number], instruction.writes[1:], contents[number])
    grid = grid_of(instruction)
    if grid and grid.strides and grid.repeats > 1:
        for number in range(sources):
            if _is_read_repeat_by_repeat(instruction, operands[number], number):
                _feed_back(operands[number], kept.found[number], dst, kept.stored, contents[number])
    return contents


def _forget_overwritten(source: Operand, written: tuple[Region, ...], contents: Contents) -> None:
    """What a source held is lost where it also served as `work`."""
    addresses = source.region.buffer.start + source.cells * source.bits // 8
    for region in written:
        if region.buffer.storage is source.region.buffer.storage:
            for access in np.flatnonzero(np.isin(addresses, region.addresses())):
                contents.accessed[access] = None


def _is_read_repeat_by_repeat(instruction: Instruction, source: Operand, number: int) -> bool:
    """Whether a later repeat may find what an earlier one wrote."""
    target = instruction.writes[0]
    lanewise = number < getattr(instruction.form, "sources", 0) or source.role == "dst"
    same_memory = source.region.buffer.storage is target.buffer.storage
    return lanewise and same_memory and source.region.shared(target) is not None


def _feed_back(source: Operand, found: Stretch, dst: Operand, stored: bytes, contents: Contents) -> None:
    """Play the repeats in order on a copy of the source's bytes."""
    memory, written = np.frombuffer(found.data, np.uint8).copy(), np.frombuffer(stored, np.uint8)
    reads, writes = (each.region.addresses() - found.start for each in (source, dst))
    read_in, written_in = (each.steps.repeat(each.bits // 8) for each in (source, dst))
    inside = (writes >= 0) & (writes < len(memory))
    read = b""
    for repeat in np.unique(source.steps):
        read += memory[reads[read_in == repeat]].tobytes()
        now = inside & (written_in == repeat)
        memory[writes[now]] = written[now]
    contents.accessed[:] = list(_elements(source, read))


def _is_whole_type(value: Any) -> bool:
    return isinstance(value, np.integer | np.bool_)


def raw_bits(value: Any) -> int:
    """An element's bits as an unsigned number."""
    return int.from_bytes(value.tobytes(), "little")


def exact(value: Any) -> str:
    """With as many digits as tell it from its neighbours."""
    if _is_whole_type(value):
        return str(int(value))
    number = float(value)
    if number.is_integer() and abs(number) < 1e9:
        return f"{number:.0f}"
    return str(value)


def short(value: Any, digits: int) -> str:
    """Rounded to fit a cell that has room for so many digits, or else a sign that it does not."""
    number = float(value)
    if not math.isfinite(number):
        return str(number)
    candidates = [exact(value)]
    if abs(number) >= 1000:
        candidates += [f"{number / 1000:.{places}f}k" for places in (1, 0)]
    candidates += [f"{number:.{figures}g}" for figures in (4, 3, 2, 1)]
    if 10 <= abs(number) < 1000:
        candidates[-2:] = [f"{number:.0f}"]
    for candidate in candidates:
        text = candidate.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")
        if text.lstrip("-").startswith("0."):
            text = text.replace("0.", ".", 1)
        if len(text) - 0.5 * (text.count(".") + text.count("-")) <= digits:
            return text
    return "≈0" if abs(number) < 1 else "…"
