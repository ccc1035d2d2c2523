"""The emulator against Pallas and a bare NumPy loop, and how it grows with the work."""

import tracemalloc
from argparse import Namespace
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache, partial
from statistics import median
from typing import Any
from unittest import mock

import kernels
import matmul_kernels
import numpy as np
import numpy_loops
from measuring import COMPARISON, in_subprocess, mb, ms, resident_bytes, row, seconds, table

import workbench as wb
from workbench import asc
from workbench.host.kernel import Kernel
from workbench.machine.l2 import L2

Implementation = Callable[[np.ndarray, np.ndarray, np.ndarray, int], Any]


def add(x: np.ndarray, y: np.ndarray, z: np.ndarray, tile: int) -> wb.Run:
    return wb.launch(kernels.add, x, y, z, x.size, tile, 2, cores=8)


@cache
def residency() -> Any:
    """The kernel that chapter 5's sliders run."""
    with redirect_stdout(None):
        return kernels.chapter("05_matmul_residency", until="def matmul(")["matmul"]


def matmul(a: np.ndarray, b: np.ndarray, c: np.ndarray, tile: int) -> wb.Run:
    return residency()[1](a, b, c, len(a), *b.shape, tile, b.shape[1], "B", 1, 1)


@dataclass
class Work:
    name: str
    inputs: tuple[np.ndarray, np.ndarray]
    expected: np.ndarray
    tile: int
    other_tile: int = 0  # the size before the change, if not twice `tile`

    def time(self, implementation: Implementation, repeats: int = 7) -> float:
        """The median time of the first call after a change of tile size. Every result is checked."""
        times = []
        for tile in (self.other_tile or 2 * self.tile, self.tile) * repeats:
            output = np.full_like(self.expected, np.nan)
            times.append(seconds(implementation, *self.inputs, output, tile))
            np.testing.assert_allclose(output, self.expected, rtol=1e-4, atol=1e-3)
        return median(times[1::2])

    def peak_bytes(self, implementation: Implementation) -> int:
        output = np.empty_like(self.expected)
        tracemalloc.start()
        implementation(*self.inputs, output, self.tile)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak


def add_work(size: int, tile: int) -> Work:
    x, y = kernels.random(size, seed=1), kernels.random(size, seed=2)
    return Work(f"half Add, {size:,} in tiles of {tile:,}", (x, y), x + y, tile)


def matmul_work(rows: int) -> Work:
    a = kernels.random((rows, 256), seed=1)
    b = kernels.random((256, 32), seed=2)
    product = (a.astype(float) @ b.astype(float)).astype(np.float32)
    return Work(f"matmul {rows} x 256 x 32, tiles of 32 rows", (a, b), product, 32)


def against_pallas(work: Work, name: str, repeats: int) -> float:
    """Run in a process of its own, which keeps JAX's threads and objects away from the other timings."""
    import pallas_kernels

    return work.time(getattr(pallas_kernels, name), repeats)


def compare(work: Work, ours: Implementation, speedup: int | None, full: bool) -> None:
    """The target is `speedup` times faster than Pallas or, without one, to be near the loop."""
    own = work.time(ours)
    loop = work.time(getattr(numpy_loops, ours.__name__))
    target = ("", "") if speedup else ("within 8x", own <= 8 * loop)
    row(work.name, ms(own), f"NumPy loop: {ms(loop)}", f"{own / loop:.1f}x its time", *target)
    if not speedup and not full:
        return row(work.name, ms(own), "Pallas: skipped without `--full`", "", "", "")
    goal = f"{speedup}x faster" if speedup else ""
    try:
        peer = in_subprocess(against_pallas, work, ours.__name__, 3 if speedup else 1)
    except ImportError as error:
        return row(work.name, ms(own), f"Pallas: skipped ({error}; install the `bench` extra)", "", goal, "")
    met = peer >= speedup * own if speedup else ""
    row(work.name, ms(own), f"Pallas with races: {ms(peer)}", f"{peer / own:.0f}x faster", goal, met)


def matmul_object(a: np.ndarray, b: np.ndarray, c: np.ndarray, tile: int) -> wb.Run:
    """Mixed mode on four groups. Each block goes through UB for its ReLU."""
    plan = matmul_kernels.plan(len(a), b.shape[1], len(b), (256, 1024), (tile, 256, 64), depth_b1=8)
    case = matmul_kernels.Case(plan, "ub", activation=True)
    workspace = np.zeros(16 << 20, np.uint8)
    return wb.launch(matmul_kernels.product, a, b, np.zeros(1, np.float32), c, workspace, plan, case, cores=4)


def compare_matmul_object() -> None:
    a, b = kernels.random((1024, 512), seed=1), kernels.random((512, 2048), seed=2)
    expected = np.maximum(a.astype(float) @ b.astype(float), 0).astype(np.float32)
    work = Work("Matmul object with ReLU, 1024 x 2048 x 512", (a, b), expected, 128, other_tile=64)
    own, loop = work.time(matmul_object, 3), work.time(numpy_loops.matmul_object, 3)
    row(
        work.name,
        ms(own),
        f"NumPy loop: {ms(loop)}",
        f"{own / loop:.1f}x its time",
        "within 15x",
        own <= 15 * loop,
    )


@cache
def system_workspace() -> np.ndarray:
    """Made once, so that its size does not hide how the emulator's own memory grows."""
    return np.zeros(16 << 20, np.uint8)


def mixed(a: np.ndarray, b: np.ndarray, c: np.ndarray, tile: int) -> wb.Run:
    """The Matmul object's kernel, with an eighth of the rows for each vector core however many there are."""
    plan = matmul_kernels.plan(len(a), b.shape[1], len(b), (len(a) // 8, b.shape[1]), (tile, 128, 64))
    case = matmul_kernels.Case(plan, "ub", activation=True)
    bias = np.zeros(1, np.float32)
    return wb.launch(matmul_kernels.product, a, b, bias, c, system_workspace(), plan, case, cores=4)


def mixed_work(rows: int) -> Work:
    a, b = kernels.random((rows, 256), seed=1), kernels.random((256, 256), seed=2)
    expected = np.maximum(a.astype(float) @ b.astype(float), 0).astype(np.float32)
    return Work(f"mixed Matmul object with ReLU, {rows} x 256 x 256", (a, b), expected, 64)


@cache
def attention_chapter() -> dict[str, Any]:
    with redirect_stdout(None):
        return dict(kernels.chapter("12_attention", until="def blocked("))


def attention(q: np.ndarray, k_and_v: np.ndarray, o: np.ndarray, ahead: int) -> wb.Run:
    """Chapter 12's blocked kernel on one group. Its blocks are fixed, so `ahead` is what changes between calls."""
    chapter, (k, v), slots = attention_chapter(), k_and_v, ahead + 1
    side, plan = chapter["BLOCK"], chapter["plan"]
    s, p, part = (np.zeros(slots * side * side, dtype) for dtype in (np.float32, np.float16, np.float32))
    plans = plan(side, side, q.shape[1], transposed=True), plan(side, q.shape[1], side)
    deal = (range(0, len(q), side),)
    return wb.launch(chapter["blocked"], q, k, v, None, o, s, p, part, plans, len(k), deal, ahead, slots)


def attention_work(queries: int, keys: int) -> Work:
    """The work is the number of steps: one for each block of scores."""
    chapter = attention_chapter()
    q, k, v = chapter["tokens"](keys)
    q, steps = q[:queries], queries * keys // chapter["BLOCK"] ** 2
    expected = chapter["attention"](q, k, v)
    return Work(f"blocked attention, {steps} steps", (q, np.stack([k, v])), expected, 2, other_tile=1)


def growth(small: Work, large: Work, ours: Implementation, repeats: int = 7) -> None:
    duration = partial(Work.time, repeats=repeats)
    for what, measure, show in (("time", duration, ms), ("peak allocation", Work.peak_bytes, mb)):
        one, ten = measure(small, ours), measure(large, ours)
        cells = show(ten), f"a tenth of the work: {show(one)}", f"{ten / one:.1f}x"
        row(f"{large.name}: {what}", *cells, "at most 13x", ten <= 13 * one)


def dealt(x: Any, y: Any, z: Any, size: int, tile: int) -> None:
    """An Add whose cores take tiles in turn, since 48 of them cannot have equal shares."""
    x_gm, y_gm, z_gm = (kernels.gm(address, size) for address in (x, y, z))
    pipe = asc.TPipe()
    positions = (kernels.VECIN, kernels.VECIN, kernels.VECOUT)
    in_x, in_y, out_z = (kernels.queue(pipe, at, tile * x.dtype.sizeof(), 2) for at in positions)
    for offset in range(asc.get_block_idx() * tile, size, asc.get_block_num() * tile):
        for queue, source in ((in_x, x_gm), (in_y, y_gm)):
            local = queue.alloc_tensor(x.dtype)
            asc.data_copy(local, source[offset:], tile)
            queue.enque(local)
        x_local = in_x.deque(x.dtype)
        y_local = in_y.deque(x.dtype)
        z_local = out_z.alloc_tensor(x.dtype)
        asc.add(z_local, x_local, y_local, tile)
        out_z.enque(z_local)
        in_x.free_tensor(x_local)
        in_y.free_tensor(y_local)
        z_local = out_z.deque(x.dtype)
        asc.data_copy(z_gm[offset:], z_local, tile)
        out_z.free_tensor(z_local)


def add_on_48_cores(x: np.ndarray, y: np.ndarray, z: np.ndarray, tile: int) -> wb.Run:
    return wb.launch(dealt, x, y, z, x.size, tile, cores=48)


def full_add(emulated: bool) -> tuple[float, int]:
    """Seconds and peak resident bytes, the three arrays included."""
    x, y, z = np.full((3, 8192, 8192), np.nan, np.float16)
    for index in range(8192):
        x[index], y[index] = kernels.random((2, 8192), seed=index)
    flat = x.ravel(), y.ravel(), z.ravel(), 16384
    with resident_bytes() as samples:
        duration = seconds(add_on_48_cores if emulated else numpy_loops.add, *flat)
    for index in range(8192):
        np.testing.assert_array_equal(z[index], x[index] + y[index])
    return duration, max(samples)


def cache_share(work: Work, ours: Implementation) -> None:
    """Against the same run with a cache that only says "miss". The small chip's L2 is always full.

    The difference is less than the machine's noise, so the three take turns, and the quickest time of each counts.
    """
    variants = {
        "no cache": mock.patch.object(
            L2, "access", lambda _l2, _array, _start, region, _writes: (region.nbytes, 0)
        ),
        "L2 with room": mock.patch.object(Kernel, "_default_chip", "910B1"),
        "L2 full": mock.patch.object(Kernel, "_default_chip", wb.chip("910B1", l2=1 << 18)),
    }
    best = dict.fromkeys(variants, float("inf"))
    for _ in range(15):
        for name, patch in variants.items():
            with patch:
                best[name] = min(best[name], work.time(ours, repeats=1))
    without = best.pop("no cache")
    for name, own in best.items():
        cells = ms(own), f"no cache: {ms(without)}", f"{own / without - 1:+.0%}"
        row(f"{work.name}, {name}", *cells, "at most +15%", own < 1.15 * without)


def report(options: Namespace) -> None:
    table(*COMPARISON)
    compare(add_work(16384, 128), add, 50, options.full)
    compare(add_work(1048576, 1024), add, None, options.full)
    compare(matmul_work(1984), matmul, 50, options.full)
    compare_matmul_object()
    cache_share(add_work(1048576, 1024), add)
    cache_share(matmul_work(1984), matmul)
    growth(add_work(65536, 128), add_work(655360, 128), add)
    growth(matmul_work(1984), matmul_work(19840), matmul)
    growth(mixed_work(1024), mixed_work(10240), mixed, repeats=3)
    growth(attention_work(256, 640), attention_work(1280, 1280), attention, repeats=3)
    (own, peak) = in_subprocess(full_add, True)
    (loop, floor) = in_subprocess(full_add, False)
    name = "half Add, 8192 x 8192 on 48 cores in tiles of 16,384"
    cells = f"{own:.1f} s", f"NumPy loop: {loop:.1f} s", f"{own / loop:.1f}x its time"
    row(f"{name}: time", *cells, "under 20 s", own < 20)
    cells = mb(peak), f"NumPy loop: {mb(floor)}", f"{peak / floor:.1f}x"
    row(f"{name}: peak RSS", *cells, "under 1,500 MB", peak < 1.5e9)
