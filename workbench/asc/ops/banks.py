"""UB bank conflicts. UB's 32 B rows go round 16 groups, each of which serves one row in a cycle.

Every 64 KiB has a bank of its own in each group. Two reads clash within a group, and so do two writes. A read
and a write clash only within a bank, and only if they are out of step.
"""

import math
from functools import lru_cache

import numpy as np

from ...machine.dtypes import Array
from ...machine.forms import LaneWise
from ...machine.memory import DATA_BLOCK
from ...machine.trace import Instruction

_GROUPS, _ROWS_IN_A_SET = 16, 2048
_OUT_OF_STEP = 1.75  # cycles for a repeat whose write overlaps part of the banks that a source is read from

Shape = tuple[int, int, bytes | None]  # a region, without its buffer


def with_conflicts(instruction: Instruction, least: int) -> Instruction:
    """Add to a vector instruction's cost what its clashes take. Without any, a repeat takes `least` cycles."""
    if isinstance(instruction.form, LaneWise):
        shapes = []
        for region in (instruction.writes[0], *instruction.reads):
            offsets = (
                None if region.offsets is None else region.offsets.astype(np.int64, copy=False).tobytes()
            )
            shapes.append((region.start, region.burst, offsets))
        grid = instruction.form.grid
        is_cut_short = grid.bits and grid.count < grid.repeats * grid.bits.bit_count()
        needed = _cycles(grid.repeats, grid.count / grid.width if is_cut_short else 0, least, *shapes)
        if needed > instruction.cost:
            instruction.conflict, instruction.cost = needed - instruction.cost, needed
    return instruction


def _rows(shape: Shape, repeats: int, filled: float) -> Array | None:
    """The rows that each repeat touches, for an operand that goes repeat by repeat.

    Where counter mode leaves the last repeat partial, `filled` is the number of repeats with its fraction.
    """
    start, burst, offsets = shape
    if offsets is None:
        each = 8 if burst > (repeats - 1) * 8 * DATA_BLOCK else burst // repeats // DATA_BLOCK
        return start // DATA_BLOCK + np.arange(repeats * each).reshape(repeats, each) if each else None
    addresses = start + np.frombuffer(offsets, np.int64)[:, None] + np.arange(0, burst, DATA_BLOCK)
    rows = addresses.ravel() // DATA_BLOCK
    if filled:
        rows = np.pad(rows, (0, math.ceil(len(rows) / filled) * repeats - len(rows)), mode="edge")
    return None if len(rows) % repeats else rows.reshape(repeats, -1)


def _busiest_group(rows: Array) -> Array:
    """For each repeat, the most different rows that any one group must serve."""
    rows = np.sort(rows, axis=1)
    distinct = np.diff(rows, axis=1, prepend=-1) != 0
    places = np.arange(len(rows))[:, None] * _GROUPS + rows % _GROUPS
    return np.bincount(places[distinct], minlength=len(rows) * _GROUPS).reshape(-1, _GROUPS).max(axis=1)


def _banks(rows: Array) -> Array:
    return rows % _GROUPS + rows // _ROWS_IN_A_SET * _GROUPS


@lru_cache(maxsize=1024)
def _cycles(repeats: int, filled: float, least: int, target: Shape, *sources: Shape) -> int:
    written = _rows(target, repeats, filled)
    read = [rows for source in sources if (rows := _rows(source, repeats, filled)) is not None]
    each = np.full(repeats, float(least))
    if read:
        # A slower operation with two sources reads them twice.
        passes = min(least, 2) if len(read) > 1 else 1
        each = np.maximum(each, passes * _busiest_group(np.hstack(read)))
    if written is not None:
        each = np.maximum(each, _busiest_group(written))
        for rows in read:
            if rows.shape == written.shape:
                shared = (_banks(written)[:, :, None] == _banks(rows)[:, None, :]).any(axis=2)
                out_of_step = shared.any(axis=1) & ~shared.all(axis=1)
                each = np.maximum(each, np.where(out_of_step, _OUT_OF_STEP, 0))
    return int(each.sum())
