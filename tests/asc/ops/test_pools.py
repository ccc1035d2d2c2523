"""TBufPool and LocalMemAllocator."""

import numpy as np
import pytest
from kernels import ALL, VECCALC, VECIN, VECOUT, compiler, found, gm, random

import workbench as wb
from workbench import asc

HALF_OF_UB = 96 * 1024
CPP = """
#include "kernel_operator.h"
using namespace AscendC;
template <class Pool> __aicore__ inline void Stage(Pool& pool, GlobalTensor<float> to, GlobalTensor<float> from) {
    TQue<TPosition::VECIN, 1> inputs;
    TQue<TPosition::VECOUT, 1> results;
    pool.InitBuffer(inputs, 1, 98304);
    pool.InitBuffer(results, 1, 98304);
    auto tile = inputs.AllocTensor<float>();
    DataCopy(tile, from, 64);
    inputs.EnQue(tile);
    tile = inputs.DeQue<float>();
    auto result = results.AllocTensor<float>();
    Muls(result, tile, 2.0f, 64);
    results.EnQue(result);
    inputs.FreeTensor(tile);
    result = results.DeQue<float>();
    DataCopy(to, result, 64);
    results.FreeTensor(result);
}
extern "C" __global__ __aicore__ void staged(GM_ADDR x, GM_ADDR y, int how) {
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x), yGm.SetGlobalBuffer((__gm__ float*)y);
    if (how == 2) {
        InitSocState();
        { LocalMemAllocator<> gone; gone.Alloc<float>(8); }
        LocalMemAllocator<Hardware::UB> ub;
        LocalTensor<float> tile = ub.Alloc<TPosition::VECIN, float, 128>();
        LocalTensor<float> result = ub.Alloc<float>(ub.GetCurAddr() / 4);
        DataCopy(tile, xGm, 128);
        PipeBarrier<PIPE_ALL>();
        Muls(result, tile, 2.0f, result.GetSize());
        PipeBarrier<PIPE_ALL>();
        DataCopy(yGm, result, 128);
        return;
    }
    TPipe pipe;
    TBufPool<TPosition::VECCALC> whole, first;
    TBufPool<TPosition::VECCALC, 2> second;
    pipe.InitBufPool(whole, 196608);
    whole.InitBufPool(first, 196608);
    whole.InitBufPool(second, 196608, first);
    Stage(first, yGm, xGm);
    if (how) first.Reset();
    Stage(second, yGm[64], xGm[64]);
}
"""


def doubling(pool, to, source):
    inputs, results = asc.TQue(VECIN), asc.TQue(VECOUT)
    pool.init_buffer(inputs, 1, HALF_OF_UB)
    pool.init_buffer(results, 1, HALF_OF_UB)
    tile = inputs.alloc_tensor(asc.float32)
    asc.data_copy(tile, source, 64)
    inputs.enque(tile)
    tile, result = inputs.deque(asc.float32), results.alloc_tensor(asc.float32)
    asc.muls(result, tile, 2, 64)
    results.enque(result)
    inputs.free_tensor(tile)
    result = results.deque(asc.float32)
    asc.data_copy(to, result, 64)
    results.free_tensor(result)


def staged(x, y, resets):
    pipe, whole, first, second = (
        asc.TPipe(),
        asc.TBufPool(VECCALC),
        asc.TBufPool(VECCALC),
        asc.TBufPool(VECCALC, 2),
    )
    pipe.init_buf_pool(whole, 2 * HALF_OF_UB)
    whole.init_buf_pool(first, 2 * HALF_OF_UB)
    whole.init_buf_pool(second, 2 * HALF_OF_UB, first)
    doubling(first, gm(y), gm(x))
    if resets:
        first.reset()
    doubling(second, gm(y + 64), gm(x + 64))


@pytest.fixture(scope="module")
def cpp():
    compiler()
    return wb.compile_cpp(CPP)


def doubled(kernel, how):
    x, y = random(128, np.float32), np.zeros(128, np.float32)
    run = wb.launch(kernel, x, y, how)
    assert np.array_equal(y, 2 * x)
    return run


def complaints(run):
    return [finding for finding in run.findings if finding.severity != "advice"]


def test_overlaid_pools_take_turns_at_all_of_ub(cpp):
    ours, theirs = doubled(staged, 1), doubled(cpp, 1)
    assert not found(ours) and not found(theirs)
    assert ours.blocks[0].reserved == theirs.blocks[0].reserved == {"UB": 2 * HALF_OF_UB}


def test_a_switch_without_reset_is_told(cpp):
    for kernel in (staged, cpp):
        switches = [finding for finding in complaints(doubled(kernel, 0)) if finding.rule == "overlap"]
        assert len(switches) == 1 and "first's" in switches[0].message


def test_the_map_gives_each_pool_and_its_buffers_a_row():
    figure = wb.figures.memory_map(doubled(staged, 1))
    bars = next(trace for trace in figure.data if trace.name == "buffers")
    rows = [
        [name for name, y in zip(bars.text, bars.y, strict=True) if y == row] for row in sorted(set(bars.y))
    ]
    assert rows == [["whole"], ["first"], ["inputs", "results"], ["second"], ["inputs", "results"]]


def with_two_pools(body):
    def kernel(y):
        pipe, one, other = asc.TPipe(), asc.TBufPool(VECCALC), asc.TBufPool(VECCALC)
        pipe.init_buf_pool(one, 250)
        pipe.init_buf_pool(other, 256, one)
        a, b = asc.TBuf(), asc.TBuf()
        one.init_buffer(a, 64)
        other.init_buffer(asc.TBuf(), 64)
        other.init_buffer(b, 64)
        asc.duplicate(a.get(asc.float32), 1, 16)
        body(pipe, one, other, a.get(asc.float32), b.get(asc.float32), gm(y))

    return wb.launch(kernel, np.zeros(16, np.float32))


def test_one_instruction_on_two_overlaid_pools():
    (finding,) = complaints(with_two_pools(lambda pipe, one, other, a, b, y: asc.abs(b, a, 16)))
    assert "both" in finding.message and finding.rule == "overlap"


@pytest.mark.parametrize(("refills", "expected"), [(True, []), (False, ["uninitialized"])])
def test_after_reset_the_buffers_stay_and_their_data_is_gone(refills, expected):
    def body(pipe, one, other, a, b, y):
        one.reset()
        if refills:
            asc.duplicate(a, 2, 16)
        asc.pipe_barrier(ALL)
        asc.data_copy(y, a, 16)

    assert [finding.rule for finding in complaints(with_two_pools(body))] == expected


def test_a_loop_of_turns_gets_the_same_buffers():
    def body(pipe, one, other, a, b, y):
        scratch = asc.TBuf()
        one.reset()
        for pool in (other, one) * 20:
            pool.reset()
            pool.init_buffer(scratch, 256)
            asc.duplicate(scratch.get(asc.half), 0, 128)
            pool.reset()

    run = with_two_pools(body)
    assert not complaints(run) and len(run.blocks[0].buffers) == 7


@pytest.mark.parametrize(
    ("words", "slip"),
    [
        ("192 of its 256 B left", lambda pipe, pool: pool.init_buffer(asc.TQue(VECIN), 2, 100)),
        ("5 buffers", lambda pipe, pool: pool.init_buffer(asc.TQue(VECIN), 4, 32)),
        ("only 256 B", lambda pipe, pool: pipe.init_buf_pool(asc.TBufPool(VECIN), 257, pool)),
        ("belongs in L1", lambda pipe, pool: pool.init_buffer(asc.TBuf(asc.TPosition.A1), 32)),
        ("UB or L1", lambda pipe, pool: asc.TBufPool(asc.TPosition.A2)),
        ("buf_id_size", lambda pipe, pool: asc.TBufPool(VECIN, 17)),
        ("no memory", lambda pipe, pool: asc.TBufPool(VECIN).init_buffer(asc.TBuf(), 32)),
        ("no memory", lambda pipe, pool: (pipe.reset(), pool.init_buffer(asc.TBuf(), 32))),
        ("one 1 x 256 B, VECIN", lambda pipe, pool: pipe.init_buf_pool(asc.TBufPool(VECIN), 2 * HALF_OF_UB)),
    ],
)
def test_the_limits_of_a_pool(words, slip):
    with pytest.raises(wb.KernelError, match=words.replace("VECIN", r"\w+")):
        with_two_pools(lambda pipe, one, *rest: slip(pipe, one))


def test_an_allocator_in_cpp(cpp):
    run = doubled(cpp, 2)
    assert not found(run)
    assert [(each.name, each.start) for each in run.blocks[0].buffers[1:]] == [("tile", 0), ("result", 512)]


def test_an_allocator_does_not_round():
    def kernel():
        allocator = asc.LocalMemAllocator()
        allocator.alloc(VECIN, asc.half, 10)
        assert allocator.get_cur_addr() == 20
        asc.duplicate(allocator.alloc(VECCALC, asc.half, 16), 0, 16)

    with pytest.raises(wb.KernelError) as error:
        wb.launch(kernel)
    assert error.value.finding.rule == "alignment"


@pytest.mark.parametrize("rival", ["allocator", "pipe"])
def test_an_allocator_needs_its_memory_to_itself(rival):
    def kernel():
        first = asc.LocalMemAllocator()
        if rival == "pipe":
            asc.TPipe().init_buffer(asc.TBuf(), 32)
        else:
            first.alloc(VECIN, asc.half, 16)
        asc.LocalMemAllocator().alloc(VECIN, asc.half, 16)

    assert [finding.rule for finding in complaints(wb.launch(kernel))] == ["overlap"]


def test_init_soc_state_ends_atomic_and_counter_mode():
    def kernel(y):
        asc.set_atomic_add(asc.half)
        asc.set_mask_count()
        asc.init_soc_state()
        tile = asc.LocalTensor(asc.half, VECCALC, 0, 128)
        asc.duplicate(tile, 3, mask=128, repeat_times=1, dst_block_stride=1, dst_repeat_stride=8)
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(y), tile, 128)

    y = np.ones(128, np.float16)
    assert not found(wb.launch(kernel, y)) and (y == 3).all()
