"""A short planner: one legal way to cut a matmul among cores and into blocks that fit the cube's memories."""

from __future__ import annotations

from itertools import product
from numbers import Integral
from typing import Any

from ..machine import chips, dtypes
from ..machine.chips import Chip
from ..machine.memory import DATA_BLOCK, round_up
from .cube_tiling import TCubeTiling

_INPUTS = (dtypes.half, dtypes.bfloat16, dtypes.float32, dtypes.int8)
_LONGEST_SIDE = 256  # of a base block
_LONGEST = 2**31 - DATA_BLOCK  # still an int32 when rounded up to a fractal


def _parts(length: int, part: int) -> int:
    return -(-length // part)


def _share(m: int, n: int, cores: int, unit: int) -> tuple[int, int]:
    """One core's rows and columns: the least arithmetic, then the least to fetch."""
    shares = (
        (round_up(_parts(m, down), 16), round_up(_parts(n, cores // down), unit))
        for down in range(1, min(cores, _parts(m, 16)) + 1)
    )
    return min(shares, key=lambda share: (share[0] * share[1], sum(share)))


def _sides(length: int, unit: int) -> list[int]:
    """The aligned sides of a base block that cut a length most evenly, one for each number of pieces."""
    counts = {_parts(length, side) for side in range(unit, _LONGEST_SIDE + 1, unit)}
    return sorted({round_up(_parts(length, count), unit) for count in counts})


def plan_matmul(
    m: int, n: int, k: int, dtype: Any = "float16", chip: str | Chip = "910B1", cores: int | None = None
) -> TCubeTiling:
    """A plan for C[m, n] = A[m, k] @ B[k, n] on at most `cores` cube cores.

    Sizes are rounded up to whole fractals, so the last core and the last block on each axis may be short.
    """
    target, kind = chips.chip(chip), dtypes.find(dtype)
    cores = target.cube_cores if cores is None else cores
    for name, value in (("m", m), ("n", n), ("k", k), ("cores", cores)):
        if not isinstance(value, Integral) or isinstance(value, bool) or not 1 <= value <= _LONGEST:
            raise ValueError(f"{name} must be a whole number from 1 to {_LONGEST:,}, not {value!r}")
    if kind is None or kind not in _INPUTS:
        raise ValueError(f"the cube multiplies {', '.join(map(str, _INPUTS))}, not {dtype!r}")
    m, n, k, size = int(m), int(n), int(k), kind.itemsize
    unit = max(16, DATA_BLOCK // size)
    single_m, single_n = _share(m, n, min(int(cores), target.cube_cores), unit)

    def needs(rows: int, columns: int, depth: int) -> dict[str, int]:
        a, b = rows * depth * size, depth * columns * size
        return {"L0A": a, "L0B": b, "L0C": rows * columns * 4, "L1": a + b}

    def copies(block: tuple[int, int, int]) -> dict[str, int]:
        return {name: min(2, target.capacity(name) // need) for name, need in needs(*block).items()}

    def merit(block: tuple[int, int, int]) -> tuple[int, ...]:
        """Double buffers for the inputs come first, then the least to fetch, then the fewest steps."""
        held, down, across = copies(block), _parts(single_m, block[0]), _parts(single_n, block[1])
        fetched = down * across * (block[0] + block[1])  # a short block counts as a whole one
        return held["L0A"] + held["L0B"] + held["L1"], -fetched, -down * across * _parts(k, block[2])

    for name, need in needs(16, unit, unit).items():
        if need > target.capacity(name):
            raise ValueError(
                f"no plan fits {target}: the smallest block of {kind}, 16 x {unit} x {unit}, "
                f"needs {need:,} B of {name}, which holds {target.capacity(name):,} B"
            )
    blocks = product(_sides(single_m, 16), _sides(single_n, unit), _sides(k, unit))
    base = max((block for block in blocks if all(copies(block).values())), key=merit)
    held, plan = copies(base), TCubeTiling()
    plan.used_core_num = _parts(m, single_m) * _parts(n, single_n)
    plan.m, plan.n, plan.k_a, plan.k_b = m, n, k, k
    plan.single_core_m, plan.single_core_n, plan.single_core_k = single_m, single_n, k
    plan.base_m, plan.base_n, plan.base_k = base
    plan.step_m = plan.step_n = plan.step_k_a = plan.step_k_b = 1
    plan.depth_a1 = plan.depth_b1 = held["L1"]
    plan.db_l0a, plan.db_l0b, plan.db_l0c = held["L0A"], held["L0B"], held["L0C"]
    return plan
