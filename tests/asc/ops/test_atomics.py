"""Atomic copies, and the fill that gives them their starting value."""

import numpy as np
import pytest
from kernels import ALL, VECCALC, VECIN, compiler, found, gm, queue, random

import workbench as wb
from workbench import asc

MODES = {"add": asc.set_atomic_add, "max": asc.set_atomic_max, "min": asc.set_atomic_min}
CPP = """
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void extremes(GM_ADDR x, GM_ADDR high, GM_ADDR low) {
    TPipe pipe;
    GlobalTensor<float> xGm, highGm, lowGm;
    xGm.SetGlobalBuffer((__gm__ float*)x), highGm.SetGlobalBuffer((__gm__ float*)high);
    lowGm.SetGlobalBuffer((__gm__ float*)low);
    if (GetBlockIdx() == 0) Fill(highGm, 32, -9.0f);
    if (GetBlockIdx() == 1) InitGlobalMemory(lowGm, 32, 9.0f);
    SyncAll();
    PipeBarrier<PIPE_ALL>();
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 128);
    DataCopy(buffer.Get<float>(), xGm[32 * GetBlockIdx()], 32);
    PipeBarrier<PIPE_ALL>();
    SetAtomicMax<float>();
    DataCopy(highGm, buffer.Get<float>(), 32);
    SetAtomicMin<half>();
    SetAtomicType<float>();
    DataCopy(lowGm, buffer.Get<float>(), 32);
    DisableDmaAtomic();
}
"""


def combine(x, y, kinds, linked=False):
    block = asc.get_block_idx()
    tile = asc.LocalTensor(x.dtype, VECCALC, 0, 32)
    if linked:
        asc.cross_core_set_flag(0, 0, asc.PipeID.PIPE_MTE3)
        asc.cross_core_wait_flag(0)
    asc.data_copy(tile, gm(x + 32 * block), 32)
    asc.pipe_barrier(ALL)
    for kind in kinds[block].split():
        if kind in MODES:
            MODES[kind](x.dtype)
        asc.data_copy(gm(y), tile, 32)
        asc.disable_dma_atomic()


def rules(run):
    return [finding.rule for finding in run.findings if finding.severity != "advice"]


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "float16", "float32", asc.bfloat16.dtype])
@pytest.mark.parametrize("kind", ["max", "min"])
def test_cores_find_an_extreme_together(kind, dtype):
    everything = random((5, 32), dtype, low=-100, high=100)
    y = everything[4].copy()
    assert not found(wb.launch(combine, everything[:4], y, (kind,) * 4, cores=4))
    assert np.array_equal(y, getattr(np, kind)(everything.astype(float), axis=0))


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        (("max", "max max"), []),
        (("max", "min"), ["core-conflict"]),
        (("add", "max"), ["core-conflict"]),
        (("plain", "min"), ["core-conflict"]),
        (("min", "plain"), ["core-conflict"]),
        (("add max", ""), ["race"]),
    ],
)
def test_only_atomics_of_one_kind_may_come_in_any_order(kinds, expected, linked):
    kernel = asc.jit(combine, kernel_type=asc.KernelType.MIX_AIV_1_0)
    assert rules(kernel[2](random(64), np.zeros(32, np.float16), kinds, linked)) == expected


def test_a_destination_without_a_start_is_told():
    x = -abs(random((2, 32), np.float32))
    y = np.zeros(32, np.float32)
    run = wb.launch(combine, x, y, ("max", "max"), cores=2)
    assert not rules(run)  # the zeros may be meant
    assert rules(run.expect(y, x.max(axis=0))) == ["uninitialized"]

    # The filler of a blank output is very negative, so here the numbers alone would pass.
    report = wb.verify(
        lambda x, y: wb.launch(combine, x, y, ("max", "max"), cores=2, outputs=y),
        lambda x: x.max(axis=0),
        [(2, 32)],
        ["int32"],
    )
    assert report.run.verdict.matches and rules(report.run) == ["uninitialized"] and not report.passed


def test_the_310b_has_only_the_add():
    with pytest.raises(wb.KernelError, match="has no set_atomic_max"):
        wb.launch(combine, random(32), random(32), ("max",), chip="310B1")


def test_fill_then_max_and_min_in_cpp():
    compiler()
    x, high, low = random((4, 32), np.float32), *np.full((2, 32), np.nan, np.float32)
    assert not found(wb.compile_cpp(CPP)[4](x, high, low))
    assert np.array_equal(high, x.max(axis=0)) and np.array_equal(low, x.min(axis=0))


@pytest.mark.parametrize(
    ("dtype", "size"), [("float16", 1), ("uint16", 32641), ("float32", 40003), ("int32", 0)]
)
def test_a_fill_writes_exactly_its_elements(dtype, size):
    def kernel(y):
        asc.TPipe()
        asc.adv.init_global_memory(gm(y + 3), size, 7)

    y = np.ones(size + 6, dtype)
    assert set(rules(wb.launch(kernel, y))) <= {"unwritten-output"}
    assert np.array_equal(y, np.pad(np.full(size, 7), 3, constant_values=1))


@pytest.mark.parametrize(
    ("second", "event", "expected"),
    [(0, None, []), (5, None, ["race"]), (5, asc.HardEvent.MTE3_V, [])],
)
def test_fills_of_different_values_need_a_flag(second, event, expected):
    def kernel(y):
        asc.TPipe()
        asc.adv.init_output(gm(y), 16)
        if event:
            asc.set_flag(event)
            asc.wait_flag(event)
        asc.adv.init_output(gm(y + 16), 48, second)

    y = np.ones(64, np.int32)
    assert rules(wb.launch(kernel, y)) == expected
    assert y.tolist() == [0] * 16 + [second] * 48


@pytest.mark.parametrize(("late", "expected"), [(False, ["race"]), (True, ["position"])])
def test_a_fill_beside_buffers(late, expected):
    def kernel(x, y):
        pipe = asc.TPipe()
        if not late:
            asc.adv.init_global_memory(gm(y), 32, 0)
        inputs = queue(pipe, VECIN, 64)
        if late:
            asc.adv.init_global_memory(gm(y), 32, 0)
        tile = inputs.alloc_tensor(x.dtype)
        asc.data_copy(tile, gm(x), 32)
        inputs.free_tensor(tile)

    run = wb.launch(kernel, random(32), random(32))
    assert rules(run) == expected
    bars = next(trace for trace in wb.figures.memory_map(run).data if trace.name == "buffers")
    assert len(set(bars.y)) == (1 if late else 2)  # a buffer on top of the fill's scratch gets its own row
