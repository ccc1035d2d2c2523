"""Loops of GetValue and SetValue, against the same loops over NumPy arrays in plain Python."""

import tracemalloc
from argparse import Namespace
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
from measuring import in_subprocess, mb, ms, resident_bytes, row, seconds, table

import workbench as wb
from workbench import asc

SIZE, TILE, TURNS = 131_072, 8192, 3
CASES = (  # where, the tile, and the cores
    ("UB", TILE, 1),
    ("UB, in tiles of 256 on 8 cores", 256, 8),
    ("GM", 0, 1),
    ("GM, on 8 cores", 0, 8),
)

CPP = """
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void loop(GM_ADDR x, GM_ADDR z, int size, int tile) {
    GlobalTensor<float> xg, zg;
    int share = size / GetBlockNum();
    xg.SetGlobalBuffer((__gm__ float*)x + GetBlockIdx() * share);
    zg.SetGlobalBuffer((__gm__ float*)z + GetBlockIdx() * share);
    if (tile < 0) while (xg.GetValue(0) == 0) {}
    if (tile == 0) {
        for (int i = 0; i < share; ++i) zg.SetValue(i, xg.GetValue(i) * 2 + 1);
        return;
    }
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 1, tile * 4);
    pipe.InitBuffer(out, 1, tile * 4);
    for (int at = 0; at < share; at += tile) {
        auto a = in.AllocTensor<float>();
        DataCopy(a, xg[at], tile);
        in.EnQue(a);
        a = in.DeQue<float>();
        auto b = out.AllocTensor<float>();
        for (int i = 0; i < tile; ++i) b.SetValue(i, a.GetValue(i) * 2 + 1);
        in.FreeTensor(a);
        out.EnQue(b);
        b = out.DeQue<float>();
        DataCopy(zg[at], b, tile);
        out.FreeTensor(b);
    }
}
"""


def python_loop(x: Any, z: Any, size: int, tile: int) -> None:
    """In tiles through UB. With a tile of 0 it works in GM, and with a negative one it waits for x to change."""
    xg, zg, share = asc.GlobalTensor(), asc.GlobalTensor(), size // asc.get_block_num()
    xg.set_global_buffer(x + asc.get_block_idx() * share)
    zg.set_global_buffer(z + asc.get_block_idx() * share)
    while tile < 0 and xg.get_value(0) == 0:
        pass
    if tile == 0:
        for i in range(share):
            zg.set_value(i, xg.get_value(i) * 2 + 1)
        return
    pipe, inputs, outputs = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(inputs, 1, tile * 4)
    pipe.init_buffer(outputs, 1, tile * 4)
    for at in range(0, share, tile):
        a = inputs.alloc_tensor(asc.float32)
        asc.data_copy(a, xg[at:], tile)
        inputs.enque(a)
        a, b = inputs.deque(asc.float32), outputs.alloc_tensor(asc.float32)
        for i in range(tile):
            b.set_value(i, a.get_value(i) * 2 + 1)
        inputs.free_tensor(a)
        outputs.enque(b)
        b = outputs.deque(asc.float32)
        asc.data_copy(zg[at:], b, tile)
        outputs.free_tensor(b)


def numpy_loop(x: np.ndarray, z: np.ndarray) -> None:
    for i in range(len(x)):
        z[i] = x[i] * 2 + 1


def kernel_in(language: str) -> Any:
    return wb.compile_cpp(CPP) if language == "C++" else python_loop


def launcher(language: str, size: int, tile: int, cores: int = 1) -> Callable[[], wb.Run]:
    kernel, x = kernel_in(language), np.random.default_rng(0).random(size, np.float32)

    def launch() -> wb.Run:
        z = np.zeros_like(x)
        run = wb.launch(kernel, x, z, size, tile, cores=cores)
        assert run.passed and np.allclose(z, x * 2 + 1)
        return run

    return launch


def peak_bytes(launch: Callable[[], wb.Run]) -> int:
    tracemalloc.start()
    launch()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def endless(language: str) -> tuple[float, int]:
    """The time until `limit` ends a loop that polls, and the most memory of the whole process."""
    kernel, x = kernel_in(language), np.zeros(64, np.float32)

    def launch() -> None:
        try:
            wb.launch(kernel, x, x.copy(), x.size, -1)
        except wb.KernelError as error:
            assert error.run.findings[0].rule == "limit"

    with resident_bytes() as samples:
        duration = seconds(launch)
    return duration, max(samples)


def report(options: Namespace) -> None:
    table(f"z(i) = 2 x(i) + 1 over {SIZE:,} floats", "Workbench", "NumPy arrays in plain Python", "Ratio")
    x = np.ones(SIZE, np.float32)
    for language in ("C++", "Python"):
        for where, tile, cores in CASES:
            launch = launcher(language, SIZE, tile, cores)
            turns = [(seconds(launch), seconds(numpy_loop, x, x.copy())) for _ in range(TURNS)]
            ours, plain = (median(column) for column in zip(*turns, strict=True))
            row(f"{language}, in {where}", ms(ours), ms(plain), f"{ours / plain:.1f}x")
    table("Long scalar loops", "Time", "Memory")
    million = launcher("Python", 1 << 20, 0)
    row("Python, 1,048,576 floats in GM", ms(seconds(million)), f"{mb(peak_bytes(million))} allocated")
    for language in ("C++", "Python"):
        row(f"{language}, ten million accesses in UB", ms(seconds(launcher(language, 611 * TILE, TILE))), "")
        duration, most = in_subprocess(endless, language)
        row(f"{language}, polling until `limit` stops it", ms(duration), f"{mb(most)} resident")
