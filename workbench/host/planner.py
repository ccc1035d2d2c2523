"""The planner: one legal way to cut a matmul among cores and into base blocks that fit the cube's memories."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import product
from math import lcm, prod
from numbers import Integral
from typing import Any

from ..machine import dtypes
from ..machine.chips import Chip
from ..machine.dtypes import DType
from ..machine.memory import DATA_BLOCK, ceil_div, round_up
from ..messages import say
from . import chips
from .cube_tiling import TCubeTiling
from .plan_rules import BIAS_TABLE, FRACTAL, SUM_SIZE
from .plan_steps import Packets, Side, choose_packets

INPUTS = (dtypes.half, dtypes.bfloat16, dtypes.float32, dtypes.int8)
LONGEST = 2**31 - DATA_BLOCK  # still an int32 when rounded up to a fractal
_LONGEST_SIDE = 256  # of a base block
_SLACK = 16  # a share may be one part in so many larger than the smallest, if it then fetches less
_ADVISED = (128, 256, 128)  # the vendor's base block: rows, columns, and bytes along K

Shape = tuple[int, ...]  # along M, N and K


class NoPlanError(ValueError):
    """Its text says which limit was met."""


@dataclass
class Axis:
    """M, N or K, and what the host has fixed along it. 0 leaves a choice to the planner."""

    name: str
    length: int = 0
    base: int = 0
    share: int = 0
    least_share: int = 0
    most_share: int = 0
    share_unit: int = 0


@dataclass
class Request:
    """All that the planner is told."""

    chip: Chip
    dtype: DType
    axes: tuple[Axis, ...]
    cores: int = 1
    rooms: dict[str, int] = field(default_factory=dict)  # bytes, where less than the chip has
    bias_size: int = 0  # bytes of one number of the bias, or 0 for none
    scale_size: int = 0  # the same for the scales of a quantised C
    ub_size: int = 0  # the same for C, if it goes to UB
    split_k: bool = False
    n_first: bool = False
    grouped: bool = False  # C's blocks may come in any order
    order_is_open: bool = False  # the host of a Matmul object has not said how to go through C
    by_hand: bool = False  # for a kernel without the Matmul object: whole fractals, and one block a load

    def room(self, memory: str) -> int:
        whole = BIAS_TABLE if memory == "BT" else self.chip.capacity(memory)
        return min(whole, self.rooms.get(memory, whole))

    @property
    def units(self) -> Shape:
        """The smallest base block."""
        unit = max(FRACTAL, DATA_BLOCK // self.dtype.itemsize)
        return FRACTAL, unit, unit


def _cut(request: Request, axis: Axis, unit: int, pieces: int) -> int:
    """The length of a share, if an axis is cut into at most so many. It is made of whole base blocks if it can be."""
    if axis.share:
        return min(axis.share, axis.length)
    unit = lcm(axis.base or unit, axis.share_unit or 1)
    share = round_up(max(ceil_div(axis.length, pieces), axis.least_share), unit)
    if not request.by_hand:
        share = min(share, axis.length)
    if axis.most_share and share > axis.most_share:
        aligned = axis.most_share // unit * unit
        share = aligned if aligned >= max(axis.least_share, 1) else axis.most_share
    return share


def share_counts(request: Request, share: Shape) -> Shape:
    """How many shares there are along each axis."""
    down, across, deep = (ceil_div(axis.length, side) for axis, side in zip(request.axes, share, strict=True))
    return down, across, deep if request.split_k else 1


def _share(request: Request) -> Shape:
    """One core's part: about the least arithmetic, then K in the fewest pieces, then the least to fetch."""
    m, n, k = request.axes
    unit_m, unit_n, unit_k = request.units
    shares: list[Shape] = []
    for down in range(1, request.cores + 1):
        for deep in range(1, request.cores // down + 1 if request.split_k else 2):
            across = request.cores // (down * deep)
            depth = _cut(request, k, unit_k, deep) if request.split_k else min(k.share or k.length, k.length)
            shares.append((_cut(request, m, unit_m, down), _cut(request, n, unit_n, across), depth))

    def count(share: Shape) -> int:
        return prod(share_counts(request, share))

    def burden(share: Shape) -> tuple[int, ...]:
        """A host that leaves the order open may have a kernel that offsets along one axis only."""
        is_one_column = request.order_is_open and request.ub_size > 0 and share[1] == n.base
        rows = share[0] if request.order_is_open else 0
        return -share[2], not is_one_column, share[0] + share[1], prod(share), rows

    few_enough = [share for share in shares if count(share) <= request.cores]
    if few_enough:
        least = min(map(prod, few_enough))
        most = least if request.by_hand else least + least // _SLACK
        small = (share for share in few_enough if prod(share) <= most)
        return min(small, key=burden)
    largest = min(shares, key=count)
    if m.share and n.share:  # such a host has its cores take several shares each
        return largest
    raise NoPlanError(
        say(
            "planner/too-few-cores",
            "the largest share that is allowed, {m:,} x {n:,} x {k:,}, takes {count:,} cores, "
            "and the plan may use {cores}",
            m=largest[0],
            n=largest[1],
            k=largest[2],
            count=count(largest),
            cores=request.cores,
        )
    )


def _sides(length: int, unit: int) -> list[int]:
    """The aligned sides of a base block that cut a length most evenly, one for each number of pieces."""
    counts = {ceil_div(length, side) for side in range(unit, _LONGEST_SIDE + 1, unit)}
    return sorted({round_up(ceil_div(length, count), unit) for count in counts})


def _needs(request: Request, base: Shape) -> dict[str, int]:
    """The bytes that one base block takes in each memory."""
    rows, columns, depth = base
    a = rows * depth * request.dtype.itemsize
    b = depth * columns * request.dtype.itemsize
    needs = {"L0A": a, "L0B": b, "L0C": rows * columns * SUM_SIZE, "L1": a + b + _beside(request, base)}
    if request.bias_size:
        needs["BT"] = columns * SUM_SIZE
    return needs


def _beside(request: Request, base: Shape) -> int:
    """The bytes of L1 that hold neither A nor B."""
    return base[1] * (request.bias_size + request.scale_size)


def _copies(request: Request, base: Shape) -> dict[str, int]:
    """How many buffers each memory has room for: 0, 1 or 2."""
    return {name: min(2, request.room(name) // need) for name, need in _needs(request, base).items()}


def _require_room(request: Request, smallest: Shape) -> None:
    for name, need in _needs(request, smallest).items():
        if need <= request.room(name):
            continue
        rows, columns, depth = smallest
        fields = {"m": rows, "n": columns, "k": depth, "kind": request.dtype, "need": need, "name": name}
        if request.by_hand:
            text = say(
                "planner/nothing-fits",
                "no plan fits {target}: the smallest tile of {kind}, {m} x {n} x {k}, needs {need:,} B of "
                "{name}, which holds {capacity:,} B",
                target=request.chip,
                capacity=request.room(name),
                **fields,
            )
        else:
            text = say(
                "planner/no-room",
                "the smallest base block that is allowed, {m} x {n} x {k} of {kind}, needs {need:,} B of {name}, "
                "and the plan may use {room:,} B",
                room=request.room(name),
                **fields,
            )
        raise NoPlanError(text)


def _require_fixed_sides_within(request: Request, share: Shape) -> None:
    for axis, side, unit in zip(request.axes[:2], share, request.units, strict=False):
        if axis.base > round_up(side, unit):
            raise NoPlanError(
                say(
                    "planner/base-past-share",
                    "the base block is fixed at {base:,} along {axis}, and one core's share is only {side:,} there",
                    base=axis.base,
                    axis=axis.name,
                    side=side,
                )
            )


def _base(request: Request, share: Shape) -> Shape:
    """The base block: the advised one where it fits, and otherwise the best that the host allows."""
    _require_fixed_sides_within(request, share)
    axes = list(zip(request.axes, share, request.units, strict=True))
    _require_room(request, tuple(axis.base or unit for axis, _, unit in axes))

    def fits_ub(base: Shape) -> bool:
        return base[0] * base[1] * request.ub_size <= request.room("UB")

    def buffers(base: Shape) -> int:
        held = _copies(request, base)
        return held["L0A"] + held["L0B"] + held["L1"] if all(held.values()) else 0

    def merit(base: Shape) -> tuple[int, ...]:
        """Double buffers for the inputs come first, then the least to fetch, then the fewest steps."""
        down, across, deep = map(ceil_div, share, base)
        fetched = down * across * (base[0] + base[1])  # a short block counts as a whole one
        return fits_ub(base), buffers(base), -fetched, -down * across * deep

    advised = (_ADVISED[0], _ADVISED[1], _ADVISED[2] // request.dtype.itemsize)
    is_allowed = all(
        axis.base in (0, wanted) and wanted <= side
        for (axis, side, _), wanted in zip(axes, advised, strict=True)
    )
    if is_allowed and not request.by_hand and buffers(advised) == 6 and fits_ub(advised):
        return advised
    bases = product(*([axis.base] if axis.base else _sides(side, unit) for axis, side, unit in axes))
    return max(filter(buffers, bases), key=merit)


def _packets(request: Request, share: Shape, base: Shape) -> tuple[Packets, Packets]:
    """What L1 holds of A and of B."""
    if request.by_hand:
        single = Packets(1, 1, _copies(request, base)["L1"])
        return single, single
    down, across, deep = map(ceil_div, share, base)
    needs = _needs(request, base)
    a, b = Side(down, needs["L0A"]), Side(across, needs["L0B"])
    room = request.room("L1") - _beside(request, base)
    if request.n_first:
        return choose_packets(a, b, deep, room, request.grouped)
    of_b, of_a = choose_packets(b, a, deep, room, request.grouped)
    return of_a, of_b


def plan_for(request: Request) -> TCubeTiling:
    """The plan that meets a request. If there is none, this raises NoPlanError."""
    share = _share(request)
    base = _base(request, share)
    a, b = _packets(request, share, base)
    held = _copies(request, base)
    plan = TCubeTiling()
    plan.used_core_num = min(prod(share_counts(request, share)), request.cores)
    plan.m, plan.n, plan.k_a = (axis.length for axis in request.axes)
    plan.k_b = plan.k_a
    plan.single_core_m, plan.single_core_n, plan.single_core_k = share
    plan.base_m, plan.base_n, plan.base_k = base
    plan.step_m, plan.step_k_a, plan.depth_a1 = a.across, a.along, a.depth
    plan.step_n, plan.step_k_b, plan.depth_b1 = b.across, b.along, b.depth
    plan.db_l0a, plan.db_l0b, plan.db_l0c = held["L0A"], held["L0B"], held["L0C"]
    plan.is_bias = request.bias_size > 0
    plan.iterate_order = request.n_first
    return plan


def plan_matmul(
    m: int, n: int, k: int, dtype: Any = "float16", chip: str | Chip = "910B1", cores: int | None = None
) -> TCubeTiling:
    """A plan for C[m, n] = A[m, k] @ B[k, n] on at most `cores` cube cores.

    Sizes are rounded up to whole fractals, so the last core and the last tile on each axis may be short.
    """
    target, kind = chips.chip(chip), dtypes.find(dtype)
    cores = target.cube_cores if cores is None else cores
    for name, value in (("m", m), ("n", n), ("k", k), ("cores", cores)):
        if not isinstance(value, Integral) or isinstance(value, bool) or not 1 <= value <= LONGEST:
            raise ValueError(
                say(
                    "planner/bad-size",
                    "{name} must be a whole number from 1 to {most:,}, not {value!r}",
                    name=name,
                    most=LONGEST,
                    value=value,
                )
            )
    if kind is None or kind not in INPUTS:
        raise ValueError(bad_input_type(dtype))
    axes = Axis("M", int(m)), Axis("N", int(n)), Axis("K", int(k))
    try:
        return plan_for(Request(target, kind, axes, min(int(cores), target.cube_cores), by_hand=True))
    except NoPlanError as error:
        raise ValueError(str(error)) from None


def bad_input_type(dtype: Any) -> str:
    return say(
        "planner/bad-type",
        "the cube multiplies {choices}, not {dtype!r}",
        choices=", ".join(map(str, INPUTS)),
        dtype=dtype,
    )
