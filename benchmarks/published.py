"""The vendor's published measurements, each beside a kernel that repeats it.

Sources: the best-practice samples and the tuning guide of asc-devkit (A to E, P), pto-isa's cost model (F, isolated)
and mskpp's tables (F streamed, G, H). A constant of the model may be taken from a FITTED point, and never from one that
is HELD_OUT. Do not move a point from the second group to the first.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import published_kernels as kernels

FITTED, HELD_OUT = "fitted", "held out"


class Kernel(NamedTuple):
    """A whole kernel. `measured` has µs for "core" and for pipes; its first entry is the time that counts."""

    name: str
    what: str
    role: str
    model: Callable[[], dict[str, float]]
    measured: dict[str, float]


class Call(NamedTuple):
    """A single figure, such as the cycles of one instruction."""

    name: str
    what: str
    role: str
    model: Callable[[], float]
    measured: float


def _kernel(name, what, role, model, **measured):
    return Kernel(name, what, role, model, measured)


_add, _copy = partial(partial, kernels.time_add), partial(partial, kernels.time_copy)
_BASE = 128, 256, 64


def _matmul(steps, l1_buffers, split, base=_BASE):
    return partial(kernels.time_matmul, base, steps, l1_buffers, split)


def _by_object(name, what, steps, l1_buffers, split, measured):
    model = partial(kernels.time_matmul, _BASE, steps, l1_buffers, split, kernels.matmul_object)
    return Call(name, what, "", lambda: model()["core"], measured)


# The same variants by the Matmul object, in µs. They count in neither group.
BY_OBJECT = [
    _by_object("D1", "1 core, one base block a load", (1, 1), 1, (1, 1), 249466.54),
    _by_object("D3", "4 x 6 cores", (1, 1), 1, (4, 6), 10870.96),
    _by_object("D4", "two blocks a load, two buffers", (2, 2), 2, (4, 6), 4487.89),
    _by_object("D5", "eight and four blocks a load", (8, 4), 2, (4, 6), 3925.61),
]


# fmt: off
KERNELS = [
    _kernel("A0", "Add, scalar loop", FITTED, _add(8192, 1, 4096, 1, True), core=1239688.63),
    _kernel("A1", "Add, 1 core", FITTED, _add(128, 1, 4096, 1), core=6909.14, V=761.65, MTE2=6208.76, MTE3=2613.21),
    _kernel("A3", "Add, 48 cores, 1 buffer", HELD_OUT, _add(8, 48, 16384, 1),
            core=261.5, V=12.845, MTE2=184.369, MTE3=57.354),
    _kernel("A4", "Add, 48 cores, 2 buffers", FITTED, _add(8, 48, 16384, 2),
            core=257.56, V=12.846, MTE2=250.528, MTE3=84.988),
    _kernel("A5", "the same, inputs past L2", FITTED, _add(8, 48, 16384, 2, bypass=True),
            core=185.15, V=12.846, MTE2=175.997, MTE3=160.291),
    _kernel("B9", "ND to NZ, stride 144", HELD_OUT, partial(kernels.time_to_nz, 1728, 144),
            core=138.0, V=47.79, MTE2=113.856, MTE3=76.76),
    _kernel("B10", "ND to NZ, stride 145", HELD_OUT, partial(kernels.time_to_nz, 1728, 145),
            core=131.44, V=7.133, MTE2=115.405, MTE3=76.532),
    _kernel("C1", "to UB, 1 x 64", FITTED, _copy(128, 12288, 1, 64), MTE2=548.161),
    _kernel("C3", "to UB, 64 x 1024", FITTED, _copy(4, 12288, 64, 1024), MTE2=202.657),
    _kernel("C4", "the same, misaligned", FITTED, _copy(4, 12287, 64, 1024), MTE2=259.047),
    _kernel("C5", "all of it 4 times, beyond L2", HELD_OUT, _copy(4, 12288, 64, 1024, passes=4), core=816.05),
    _kernel("C6", "each quarter 4 times", FITTED, _copy(4, 12288, 64, 1024, parts=4, passes=4), core=354.56),
    _kernel("C10", "to L1, 64 x 256", FITTED, _copy(4, 12288, 64, 256, True), MTE2=214.519),
    _kernel("C11", "the same, misaligned", FITTED, _copy(4, 12287, 64, 256, True), MTE2=422.515),
    _kernel("D0", "matmul, 1 core, base 64 x 64 x 64", HELD_OUT, _matmul((1, 1), 1, (1, 1), (64, 64, 64)),
            core=759363.46, M=141699.459, MTE1=162104.184, MTE2=582515.828),
    _kernel("D1", "matmul, 1 core, base 128 x 256 x 64", FITTED, _matmul((1, 1), 1, (1, 1)),
            core=249466.54, M=81477.188, MTE1=52003.703, MTE2=195613.432),
    _kernel("D2", "the same, 2 x 12 cores", HELD_OUT, _matmul((1, 1), 1, (2, 12)),
            core=12537.56, M=3462.802, MTE1=2260.551, MTE2=10177.798),
    _kernel("D3", "the same, 4 x 6 cores", HELD_OUT, _matmul((1, 1), 1, (4, 6)),
            core=10870.96, M=3394.884, MTE1=2166.824, MTE2=8616.671),
    _kernel("D4", "two blocks a load, two buffers", HELD_OUT, _matmul((2, 2), 2, (4, 6)),
            core=4487.89, M=3116.472, MTE1=2332.914, MTE2=4051.458),
    _kernel("D9", "eight and four blocks a load", HELD_OUT, _matmul((8, 4), 2, (4, 6)),
            core=3670.7, M=3081.664, MTE1=2538.348, MTE2=3552.248),
    _kernel("E", "GELU of 8192 x 8192 float", HELD_OUT, partial(kernels.time_gelu, 8),
            core=358.91, MTE2=316.672, MTE3=150.033),
    _kernel("P4a", "48 cores read one matrix in step", FITTED, partial(kernels.time_all_read_all, False), MTE2=474.7),
    _kernel("P4b", "the same, staggered", HELD_OUT, partial(kernels.time_all_read_all, True), MTE2=307.4),
]
# fmt: on


def _calls():
    for name, what, role, cycles, layout in (
        ("B1", "no conflict", FITTED, 86, (0, 0x10100, 0x20000)),
        ("B2", "sources in one bank", HELD_OUT, 150, (0, 0x4000, 0x10000)),
        ("B3", "sources in one group", HELD_OUT, 150, (0, 0x10000, 0x14100)),
        ("B4", "dst in step with src0", HELD_OUT, 86, (0, 0x10100, 0x4000)),
        ("B5", "dst out of step", FITTED, 135, (0, 0x10100, 0x4020)),
        ("B6", "in place", HELD_OUT, 86, (0, 0x10100, 0x10100)),
        ("B7", "block stride 0, repeat stride 1", HELD_OUT, 129, (0, 0x10100, 0x10100, 0, 1)),
        ("B8", "block stride 0, repeat stride 8", HELD_OUT, 86, (0, 0x10100, 0x10100, 0, 8)),
    ):
        yield Call(
            name, f"add of 4,096 float, {what}", role, partial(kernels.conflicting_add, *layout), cycles
        )
    one, two, with_scalar = slice(1), slice(2), slice(0, 3, 2)
    for name, sources, slope, fixed in (
        ("add", two, 2.11, 24),
        ("muls", with_scalar, 1, 26),
        ("exp", one, 2, 31),
        ("div", two, 4.03, 31),
        ("relu", one, 1, 23),
    ):
        yield Call(
            "F",
            f"{name}, 64 repeats",
            HELD_OUT,
            partial(kernels.vector, name, sources, True),
            slope * 64 + fixed,
        )
    for m, k, cycles in ((16, 16, 25), (16, 2048, 151), (32, 64, 9.8), (32, 1024, 130.1)):
        what = f"Mmad {m} x {k} x 16, {'alone' if m == 16 else 'in a stream'}"
        yield Call("G", what, FITTED, partial(kernels.mmad, m, k, m == 16), cycles)
    # GiB/s by KiB. The smallest and the largest size of each route are fitted. GM to UB is the 910B3's row.
    for route, gigahertz, rates in (
        ("L1 to L0A", 1.85, {2: 390.9, 64: 439.3}),
        ("L1 to L0B", 1.85, {2: 207.3, 64: 220.1}),
        ("L0C to GM", 1.85, {1: 20.8, 8: 161.2, 32: 201.3, 64: 196.5}),
        ("UB to GM", 1.85, {1: 11.4, 4: 37.9, 16: 86.8, 64: 110.7}),
        ("GM to UB", 1.8, {1: 7.9, 16: 91.6, 64: 147.1, 192: 186.7}),
        ("GM to L1", 1.85, {1: 9.9, 16: 93.2, 64: 176.3, 256: 261.4}),
    ):
        for kib, rate in rates.items():
            role = FITTED if kib in (min(rates), max(rates)) else HELD_OUT
            cycles = kib * 1024 / (rate * 2**30) * gigahertz * 1e9
            yield Call("H", f"{route}, {kib} KiB", role, partial(kernels.copy_cycles, route, kib), cycles)


CALLS = list(_calls())
