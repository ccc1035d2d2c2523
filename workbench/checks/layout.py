"""Fractals that are not where Mmad or Fixpipe will look for them.

Each 32 B of L1 and L0 that came through Nd2Nz has a tag: which matrix, and where in it. In L0 the place is given
as (outer, inner), along the fractal's rows and within them. In a sound operand, fractals that follow each other
along k share their outer place, and those that follow each other across k share their inner place.
"""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ..machine.dtypes import Array
from ..machine.memory import DATA_BLOCK, FRACTAL, Region

if TYPE_CHECKING:
    from ..machine.core import Core

_BITS = 20  # for each of the two places; the matrix's number is above them, and 0 means no tag
_PLACE = (1 << _BITS) - 1
_TURNED = 1 << 62  # the two places are to be swapped


def _tags(region: Region) -> Array:
    storage = region.buffer.storage
    if storage.tags is None:
        storage.tags = np.zeros(len(storage.data) // DATA_BLOCK + 1, np.int64)
    return storage.tags


def _slots(region: Region, step: int = DATA_BLOCK) -> Array | slice:
    if region.offsets is None:
        return slice(region.start // DATA_BLOCK, region.end // DATA_BLOCK, step // DATA_BLOCK)
    known, key = region.buffer.regions, (region, step)
    if (slots := known.get(key)) is None:
        slots = (region.starts()[:, None] + np.arange(0, region.burst, step)).ravel() // DATA_BLOCK
        if len(known) < 1024:
            known[key] = slots
    return slots


def forget(target: Region) -> None:
    """A plain copy may bring any layout that the host prepared."""
    if target.buffer.storage.tags is not None:
        _tags(target)[_slots(target)] = 0


def tag_strips(core: Core, target: Region, matrices: int, strips: int, rows: int) -> None:
    core.matrices += matrices
    numbers = (core.matrices - np.arange(matrices)) % (1 << 22)
    tags = numbers[:, None, None] << 2 * _BITS | np.arange(strips)[:, None] | np.arange(rows) << _BITS
    _tags(target)[_slots(target)] = tags.ravel()


def carry(source: Region, target: Region, turned_size: int) -> None:
    """Pass tags on with a load. `turned_size` is the size of an element if it transposes, or else 0."""
    if source.buffer.storage.tags is None or target.buffer.memory == "L1":
        return forget(target)
    if turned_size in (1, 4):  # a square is two fractals, which are cut the other way once it is turned
        tags = source.buffer.storage.tags[_slots(source, 2 * FRACTAL)].repeat(2)
        second = np.arange(len(tags)) % 2
        tags += (tags & _PLACE) + second if turned_size == 1 else second << _BITS
    else:
        tags = source.buffer.storage.tags[_slots(source, FRACTAL)]
    if turned_size:
        tags = tags | _TURNED
    _tags(target)[_slots(target, FRACTAL)] = tags


@lru_cache(maxsize=256)
def _in_order(packed: bytes, grid: tuple[int, int], k_outside: bool) -> bool:
    tags = np.frombuffer(packed, np.int64).reshape(grid)
    swapped = tags >> 2 * _BITS << 2 * _BITS | (tags & _PLACE) << _BITS | tags >> _BITS & _PLACE
    tags = np.where(tags & _TURNED, swapped, tags) & ~_TURNED
    tags = tags.T if k_outside else tags
    for first, second, shared in (
        (tags[:, :-1], tags[:, 1:], _PLACE << _BITS),
        (tags[:-1], tags[1:], _PLACE),
    ):
        differ = first ^ second
        related = (first >> 2 * _BITS > 0) & (differ >> 2 * _BITS == 0)
        if (related & ((differ & shared != 0) | (differ == 0))).any():
            return False
    return True


def check_operand(core: Core, region: Region, grid: tuple[int, int], k_outside: bool) -> None:
    tags = region.buffer.storage.tags
    if tags is not None and not _in_order(tags[_slots(region, FRACTAL)].tobytes(), grid, k_outside):
        name, order = region.buffer.group, "Zn" if k_outside else "Zz"
        message = (
            f"mmad reads {name} as {grid[0]} x {grid[1]} fractals in {order} order, and they were loaded in another "
            "order or for another shape. The chip multiplies them as they lie."
        )
        hint = (
            "Check load_data's strides"
            + " and if_transpose" * k_outside
            + " against m, n and k: see 04_cube."
        )
        core.report("layout", "error", message, hint, region, subject=order)


def check_result(core: Core, op: str, region: Region, rows: int) -> None:
    """`rows` is how far apart this instruction takes the strips of a result to be."""
    made = int(_tags(region)[region.start // DATA_BLOCK])
    if made and made != rows:
        message = f"{op} takes the strips of {region.buffer.group} to be {rows} rows apart, and mmad left them {made} apart."
        core.report("layout", "error", message, "Use the m of the first mmad, rounded up to 16.", region)


def tag_result(target: Region, rows: int) -> None:
    tags = _tags(target)
    tags[_slots(target)] = 0
    tags[target.start // DATA_BLOCK] = rows
