"""Blocks that take turns, and GroupBarrier."""

import numpy as np
import pytest
from cube_kernels import P, placed, settle
from kernels import found, gm, stops

import workbench as wb
from workbench import asc


def append_digits(number, workspace, rounds, ordered=True, set_up=True):
    """In each turn a core appends its own digit to the number in GM."""
    spaces, tile = (gm(workspace), placed(asc.int32, P.VECIN, 64)), placed(asc.int32, P.VECIN, 8, 512)
    asc.wait_pre_task_end()
    if set_up:
        asc.init_determine_compute_workspace(*spaces)
    for _ in range(rounds):
        if ordered:
            asc.wait_pre_block(*spaces)  # <-
        asc.data_copy(tile, gm(number), 8)
        settle()
        asc.muls(tile, tile, 10, 8)
        asc.adds(tile, tile, asc.get_block_idx() + 1, 8)
        settle()
        asc.data_copy(gm(number), tile, 8)
        asc.notify_next_block(*spaces)
    asc.set_next_task_start()


def arrays():
    return np.zeros(8, np.int32), np.ones(32, np.int32)


def test_turns_go_round_in_ascending_order():
    number, workspace = arrays()
    run = wb.launch(append_digits, number, workspace, 3, cores=3)
    assert number.tolist() == [123123123] * 8
    assert not found(run)
    assert run.cycles > 2 * wb.launch(append_digits, *arrays(), 3).cycles


def test_without_its_wait_a_turn_is_a_conflict():
    assert "error core-conflict" in found(wb.launch(append_digits, *arrays(), 1, False, cores=3))


def test_turns_need_their_setting_up_and_their_room():
    stops("flag", append_digits, *arrays(), 1, True, False, cores=2)
    with pytest.raises(wb.KernelError, match="out-of-bounds"):
        wb.launch(append_digits, *arrays(), 1, cores=8)


def relay(x, middle, y, workspace, rounds, arrivals=2, skip=0):
    """Cores 3 and 4 each copy a row into `middle`, and cores 0 to 2 each fetch both rows."""
    barrier, core = asc.GroupBarrier(workspace + skip, 2, 3), asc.get_block_idx()
    for turn in range(rounds):
        tile = placed(asc.int32, P.VECIN, 16, 64 * turn)
        if core < 3:
            barrier.wait(core)
            asc.data_copy(tile, gm(middle + 16 * turn), 16)
            settle()
            asc.data_copy(gm(y + 16 * (core * rounds + turn)), tile, 16)
        elif core - 3 < arrivals:
            row = 16 * turn + 8 * (core - 3)
            asc.data_copy(tile, gm(x + row), 8)
            settle()
            asc.data_copy(gm(middle + row), tile, 8)
            barrier.arrive(core - 3)


def relayed(workspace, **options):
    x, y = np.arange(32, dtype=np.int32), np.zeros((3, 32), np.int32)
    return wb.launch(relay, x, np.zeros_like(x), y, workspace, 2, cores=5, **options), y


def test_a_group_barrier_holds_one_side_for_all_of_the_other():
    run, y = relayed(np.zeros(3 * 512, np.uint8))
    assert (y == np.arange(32)).all()
    assert not found(run)


def test_the_mistakes_with_a_group_barrier():
    assert set(found(relayed(np.ones(3 * 512, np.uint8))[0])) == {"error flag"}
    for nbytes, options, rule in (
        (1024, {}, "out-of-bounds"),
        (2048, {"skip": 32}, "alignment"),
        (2048, {"arrivals": 1}, "flag"),
    ):
        with pytest.raises(wb.KernelError) as caught:
            relayed(np.zeros(nbytes, np.uint8), **options)
        assert caught.value.finding.rule == rule
