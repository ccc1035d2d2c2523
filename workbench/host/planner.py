"""A short planner: one legal way to cut a matmul among cores and into tiles that fit the cube's memories."""

from __future__ import annotations

from itertools import product
from numbers import Integral
from typing import Any

from ..machine import chips, dtypes
from ..machine.chips import Chip
from ..machine.memory import DATA_BLOCK, ceil_div, round_up
from ..messages import say
from .cube_tiling import TCubeTiling

_INPUTS = (dtypes.half, dtypes.bfloat16, dtypes.float32, dtypes.int8)
_LONGEST_SIDE = 256  # of a base tile
_LONGEST = 2**31 - DATA_BLOCK  # still an int32 when rounded up to a fractal


def _share(m: int, n: int, cores: int, unit: int) -> tuple[int, int]:
    """One core's rows and columns: the least arithmetic, then the least to fetch."""
    shares = (
        (round_up(ceil_div(m, down), 16), round_up(ceil_div(n, cores // down), unit))
        for down in range(1, min(cores, ceil_div(m, 16)) + 1)
    )
    return min(shares, key=lambda share: (share[0] * share[1], sum(share)))


def _sides(length: int, unit: int) -> list[int]:
    """The aligned sides of a base tile that cut a length most evenly, one for each number of pieces."""
    counts = {ceil_div(length, side) for side in range(unit, _LONGEST_SIDE + 1, unit)}
    return sorted({round_up(ceil_div(length, count), unit) for count in counts})


def plan_matmul(
    m: int, n: int, k: int, dtype: Any = "float16", chip: str | Chip = "910B1", cores: int | None = None
) -> TCubeTiling:
    """A plan for C[m, n] = A[m, k] @ B[k, n] on at most `cores` cube cores.

    Sizes are rounded up to whole fractals, so the last core and the last tile on each axis may be short.
    """
    target, kind = chips.chip(chip), dtypes.find(dtype)
    cores = target.cube_cores if cores is None else cores
    for name, value in (("m", m), ("n", n), ("k", k), ("cores", cores)):
        if not isinstance(value, Integral) or isinstance(value, bool) or not 1 <= value <= _LONGEST:
            raise ValueError(
                say(
                    "planner/bad-size",
                    "{name} must be a whole number from 1 to {most:,}, not {value!r}",
                    name=name,
                    most=_LONGEST,
                    value=value,
                )
            )
    if kind is None or kind not in _INPUTS:
        raise ValueError(
            say(
                "planner/bad-type",
                "the cube multiplies {choices}, not {dtype!r}",
                choices=", ".join(map(str, _INPUTS)),
                dtype=dtype,
            )
        )
    m, n, k = int(m), int(n), int(k)
    size = kind.itemsize
    unit = max(16, DATA_BLOCK // size)
    single_m, single_n = _share(m, n, min(int(cores), target.cube_cores), unit)

    def needs(rows: int, columns: int, depth: int) -> dict[str, int]:
        a, b = rows * depth * size, depth * columns * size
        return {"L0A": a, "L0B": b, "L0C": rows * columns * 4, "L1": a + b}

    def copies(tile: tuple[int, int, int]) -> dict[str, int]:
        return {name: min(2, target.capacity(name) // need) for name, need in needs(*tile).items()}

    def merit(tile: tuple[int, int, int]) -> tuple[int, ...]:
        """Double buffers for the inputs come first, then the least to fetch, then the fewest steps."""
        held = copies(tile)
        down = ceil_div(single_m, tile[0])
        across = ceil_div(single_n, tile[1])
        fetched = down * across * (tile[0] + tile[1])  # a short tile counts as a whole one
        return held["L0A"] + held["L0B"] + held["L1"], -fetched, -down * across * ceil_div(k, tile[2])

    for name, need in needs(16, unit, unit).items():
        if need > target.capacity(name):
            raise ValueError(
                say(
                    "planner/nothing-fits",
                    "no plan fits {target}: the smallest tile of {kind}, 16 x {unit} x {unit}, needs {need:,} B of "
                    "{name}, which holds {capacity:,} B",
                    target=target,
                    kind=kind,
                    unit=unit,
                    need=need,
                    name=name,
                    capacity=target.capacity(name),
                )
            )
    tiles = product(_sides(single_m, 16), _sides(single_n, unit), _sides(k, unit))
    base = max((tile for tile in tiles if all(copies(tile).values())), key=merit)
    held = copies(base)
    plan = TCubeTiling()
    plan.used_core_num = ceil_div(m, single_m) * ceil_div(n, single_n)
    plan.m, plan.n = m, n
    plan.k_a = plan.k_b = k
    plan.single_core_m, plan.single_core_n, plan.single_core_k = single_m, single_n, k
    plan.base_m, plan.base_n, plan.base_k = base
    plan.step_m = plan.step_n = plan.step_k_a = plan.step_k_b = 1
    plan.depth_a1 = plan.depth_b1 = held["L1"]
    plan.db_l0a, plan.db_l0b, plan.db_l0c = held["L0A"], held["L0B"], held["L0C"]
    return plan
