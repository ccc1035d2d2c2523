import threading

import numpy as np
import pytest
from kernels import ALL, gm, random, scratch, stops

import workbench as wb
from workbench import asc


def rotate(x, workspace, y, rounds):
    """Each block passes its 8 floats to the block before it."""
    me, blocks, tile = asc.get_block_idx(), asc.get_block_num(), scratch(asc.TPipe(), np.float32, 8)
    asc.data_copy(tile, gm(x + 8 * me), 8)
    for _ in range(rounds):
        asc.sync_all()
        asc.data_copy(gm(workspace + 8 * me), tile, 8)
        asc.sync_all()
        asc.data_copy(tile, gm(workspace + 8 * ((me + 1) % blocks)), 8)
    asc.pipe_barrier(ALL)
    asc.data_copy(gm(y + 8 * me), tile, 8)


def test_blocks_see_each_others_work_and_leave_the_barrier_together():
    x, y = random(40, np.float32), np.empty(40, np.float32)
    run = wb.launch(rotate, x, y.copy(), y, 3, cores=5).expect(y, np.roll(x, -24))
    assert run.passed and not run.findings
    assert len({tuple(i.end for i in b.instructions if i.op == "sync_all") for b in run.blocks}) == 1


@pytest.mark.parametrize(
    ("counts", "words"),
    [((1, 0, 1), "block 1 ends"), ((0, 1), "block 0 ends"), ((1, 2), "block 0 ends"), ((1,) * 49, "only 48")],
)
def test_a_barrier_that_would_hang(counts, words):
    def kernel():
        for _ in range(counts[asc.get_block_idx()]):
            asc.sync_all()  # <-

    threads = threading.active_count()
    assert words in stops("flag", kernel, cores=len(counts)).message
    assert threading.active_count() == threads


def test_a_fault_in_a_suspended_block_keeps_its_line():
    def kernel():
        asc.sync_all()
        if asc.get_block_idx() == 2:
            asc.wait_flag(asc.HardEvent.V_S, 0)  # <-
        asc.sync_all()

    assert stops("flag", kernel, cores=4).blocks == {2}


def test_atomic_adds_from_many_cores():
    def kernel(x, y):
        tile = scratch(asc.TPipe(), np.float32, 8)
        asc.data_copy(tile, gm(x + 8 * asc.get_block_idx()), 8)
        asc.pipe_barrier(ALL)
        asc.set_atomic_add(asc.float32)
        for _ in range(2):
            asc.data_copy(gm(y), tile, 8)
        asc.set_atomic_none()

    x, y = random((6, 8), np.float32), np.ones(8, np.float32)
    run = wb.launch(kernel, x, y, cores=6).expect(y, 1 + 2 * x.sum(axis=0))
    assert run.passed and not run.findings
