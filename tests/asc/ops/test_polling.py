"""Flags that a kernel keeps in GM, and scalar accesses that go past the data cache."""

import numpy as np
import pytest
from kernels import ALL, compiler, found, gm, scratch

import workbench as wb
from workbench import asc, figures

CORES = 4
LINE = 16  # int32 in a cache line


def total_by_flags(boss, flushes=True, loops=True, flag_first=False):
    """Each core doubles its 8 numbers into `parts` and raises a flag. One core then copies all parts out."""

    def raise_flag(flags, me):
        gm(flags + me * LINE).set_value(0, 1)
        if flushes:
            asc.data_cache_clean_and_invalid(gm(flags + me * LINE))

    def kernel(x, parts, flags, y):
        me, tile = asc.get_block_idx(), scratch(asc.TPipe(), np.int32, 8 * CORES)
        asc.data_copy(tile, gm(x + 8 * me), 8)
        asc.pipe_barrier(ALL)
        if flag_first:
            raise_flag(flags, me)
        asc.muls(tile, tile, 2, 8)
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(parts + 8 * me), tile, 8)
        asc.pipe_barrier(ALL)
        if not flag_first:
            raise_flag(flags, me)
        if me != boss:
            return
        for other in range(CORES):
            while gm(flags).get_value(other * LINE) != 1 and loops:
                asc.data_cache_clean_and_invalid(gm(flags + other * LINE))
        asc.data_copy(tile, gm(parts), 8 * CORES)
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(y), tile, 8 * CORES)

    x = np.arange(8 * CORES, dtype=np.int32)
    y = np.zeros_like(x)
    return wb.launch(kernel, x, np.zeros_like(x), np.zeros(CORES * LINE, np.int32), y, cores=CORES), y, 2 * x


@pytest.mark.parametrize("boss", range(CORES))
def test_a_loop_on_a_flag_waits_whichever_core_runs_first(boss):
    run, y, wanted = total_by_flags(boss)
    assert np.array_equal(y, wanted) and not found(run)
    copies = [[each for each in block.instructions if each.op == "data_copy"] for block in run.blocks]
    assert all(copies[boss][2].start >= theirs[1].end for theirs in copies)
    assert str(wb.profile(run)) and figures.timeline(run).data


@pytest.mark.parametrize("boss", [0, CORES - 1])
@pytest.mark.parametrize("slip", [{"flushes": False}, {"loops": False}, {"flag_first": True}])
def test_a_flag_that_is_not_flushed_or_not_awaited_or_early_orders_nothing(boss, slip):
    assert "error core-conflict" in found(total_by_flags(boss, **slip)[0])


def test_a_loop_with_another_way_out_is_no_deadlock():
    def kernel(x, y):
        total = sum(asc.read_gm_by_pass_dcache(x) for _ in range(5))
        asc.sync_all()
        asc.write_gm_by_pass_dcache(y + asc.get_block_idx(), total)

    y = np.zeros(3, np.int64)
    run = wb.launch(kernel, np.array([7], np.int64), y, cores=3)
    assert y.tolist() == [35] * 3 and not found(run)  # and these stores may share a cache line


def test_two_cores_take_turns():
    def kernel(turn, log):
        for step in range(asc.get_block_idx(), 6, 2):
            while asc.read_gm_by_pass_dcache(turn) != step:
                pass
            asc.write_gm_by_pass_dcache(log, 10 * asc.read_gm_by_pass_dcache(log) + step + 1)
            asc.data_sync_barrier()
            asc.write_gm_by_pass_dcache(turn, step + 1)

    log = np.zeros(1, np.int32)
    run = wb.launch(kernel, np.zeros(1, np.int32), log, cores=2)
    assert log[0] == 123456 and not found(run)


def test_a_flag_that_never_comes_ends_at_the_limit():
    def kernel(flag):
        while not asc.read_gm_by_pass_dcache(flag):
            pass

    with pytest.raises(wb.KernelError, match="limit"):
        wb.launch(kernel, np.zeros(1, np.int32), cores=2, limit=300)


def test_going_past_the_cache_misses_a_store_that_is_still_in_it():
    def kernel(y):
        gm(y).set_value(0, 1)
        asc.read_gm_by_pass_dcache(y)

    assert found(wb.launch(kernel, np.zeros(1, np.int32))) == ["error race"]
    with pytest.raises(wb.KernelError, match="only integers"):
        wb.launch(kernel, np.zeros(1, np.float32))


def test_in_cpp_a_message_needs_a_barrier_before_its_flag():
    compiler()
    kernel = wb.compile_cpp("""using namespace AscendC;
    __global__ __aicore__ void post(__gm__ uint64_t* box, __gm__ uint64_t* y, int sender, bool fence) {
        if (GetBlockIdx() == sender) {
            WriteGmByPassDCache<uint64_t>(box + 1, ~0ull - 4);
            if (fence) DataSyncBarrier<MemDsbT::DDR>();
            WriteGmByPassDCache<uint64_t>(box, 1);
        } else {
            while (!ReadGmByPassDCache(box)) {}
            WriteGmByPassDCache(y, ReadGmByPassDCache(box + 1));
        }
    }""")
    for sender in (0, 1):
        for fence in (True, False):
            y = np.zeros(1, np.uint64)
            run = kernel[2](np.zeros(2, np.uint64), y, sender, fence)
            assert y[0] == 2**64 - 5
            assert found(run) == ([] if fence else ["error core-conflict"])
            assert fence or "DataSyncBarrier" in str(run.findings[0])
