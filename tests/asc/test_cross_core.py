"""Kernel types, the numbering of their cores, and the ways in which cores wait for each other."""

import threading

import numpy as np
import pytest
from kernels import gm

import workbench as wb
from workbench import asc

Type, Pipe = asc.KernelType, asc.PipeID
N = 64


def local(position=asc.TPosition.VECCALC):
    buffer = asc.TBuf(position)
    asc.TPipe().init_buffer(buffer, 8 * N * 4)
    return buffer.get(asc.float32)


def stop_of(kernel, *arrays, **options):
    threads = threading.active_count()
    with pytest.raises(wb.KernelError) as caught:
        wb.launch(kernel, *arrays, **options)
    assert threading.active_count() == threads
    return caught.value.finding


@pytest.mark.parametrize(
    ("kernel_type", "cubes", "ratio"),
    [
        (Type.AIV_ONLY, 0, 1),
        (Type.AIC_ONLY, 3, 0),
        (Type.MIX_AIV_1_0, 0, 1),
        (Type.MIX_AIC_1_0, 3, 0),
        (Type.MIX_AIC_1_1, 3, 1),
        (Type.MIX_AIC_1_2, 3, 2),
        (None, 3, 2),
    ],
)
def test_the_numbering_of_each_type(kernel_type, cubes, ratio):
    seen = []

    @asc.jit(kernel_type=kernel_type)
    def kernel():
        is_cube = asc.ascend_is_aic()
        seen.append(
            (is_cube, asc.get_block_idx(), asc.get_sub_block_idx(), asc.get_task_ratio(), asc.get_block_num())
        )

    wb.launch(kernel, cores=3)
    vectors = [(False, index, index % ratio, ratio, 3) for index in range(3 * ratio)]
    assert sorted(seen) == vectors + [(True, index, 0, 1, 3) for index in range(cubes)]


def test_a_mixed_launch_fits_on_the_chip():
    finding = stop_of(asc.jit(lambda: None, kernel_type=Type.MIX_AIC_1_2), cores=25)
    assert "at most 24 blocks" in finding.hint


def relay(set_on=Pipe.PIPE_MTE3, setters=(0, 1)):
    """The vector cores fill y, and their cube core then loads it."""

    @asc.jit(kernel_type=Type.MIX_AIC_1_2)
    def kernel(y):
        if asc.ascend_is_aiv():
            tile = local()
            asc.duplicate(tile, 2.0, N)
            asc.pipe_barrier(Pipe.PIPE_ALL)
            asc.data_copy(gm(y)[asc.get_block_idx() * N :], tile, N)
            if asc.get_sub_block_idx() in setters:
                asc.cross_core_set_flag(3, 2, set_on)
        else:
            asc.cross_core_wait_flag(3)
            asc.data_copy(local(asc.TPosition.A1), gm(y)[asc.get_block_idx() * 2 * N :], 2 * N)

    return kernel


def test_a_wait_holds_the_cube_core_until_both_copies_have_landed():
    y = np.zeros(4 * N, np.float32)
    run = wb.launch(relay(), y, cores=2)
    assert not run.findings and (y == 2).all()
    copies = {b.index: each for b in run.blocks for each in b.instructions if each.op == "data_copy"}
    assert copies[4].start > max(copies[0].end, copies[1].end)
    assert "2 cube + 4 vector cores" in str(run)


def test_a_set_on_the_wrong_pipe_is_a_conflict():
    (finding,) = wb.launch(relay(set_on=Pipe.PIPE_V), np.zeros(2 * N, np.float32)).findings
    assert finding.rule == "core-conflict" and "core 0 (cube) reads" in finding.message


def test_the_cube_core_hangs_if_only_one_vector_core_sets():
    finding = stop_of(relay(setters=(0,)), np.zeros(4 * N, np.float32), cores=2)
    assert "cores 0 (cube), 1 (cube) in cross_core_wait_flag" in finding.message


def test_a_deadlock_names_each_core_and_its_line():
    @asc.jit(kernel_type=Type.MIX_AIC_1_2)
    def kernel():
        if asc.ascend_is_aic():
            asc.cross_core_wait_flag(0)
            asc.cross_core_set_flag(1, 2, Pipe.PIPE_FIX)
        else:
            asc.cross_core_wait_flag(1)
            asc.cross_core_set_flag(0, 2, Pipe.PIPE_MTE3)

    message, first = stop_of(kernel).message, kernel._function.__code__.co_firstlineno
    assert f"core 0 (cube) in cross_core_wait_flag at test_cross_core.py:{first + 3}" in message
    assert f"cores 0, 1 in cross_core_wait_flag at test_cross_core.py:{first + 6}" in message


def pass_round(join, kernel_type):
    """Every vector core writes its part of y, and after `join` copies the next core's part to z."""

    @asc.jit(kernel_type=kernel_type)
    def kernel(y, z, flags):
        me, cores, tile = asc.get_block_idx(), asc.get_block_num() * asc.get_task_ratio(), local()
        asc.duplicate(tile, float(me), N)  # a cube core skips what it has no unit for
        asc.pipe_barrier(Pipe.PIPE_ALL)
        asc.data_copy(gm(y)[me * N :], tile, N)
        join(gm(flags), tile[2 * N :], me, cores)
        asc.data_copy(tile[N:], gm(y)[(me + 1) % cores * N :], N)
        asc.pipe_barrier(Pipe.PIPE_ALL)
        asc.data_copy(gm(z)[me * N :], tile[N:], N)

    return kernel


def by_flag(*_):
    asc.cross_core_set_flag(0, 0, Pipe.PIPE_MTE3)
    asc.cross_core_wait_flag(0)


def by_ib(flags, scratch, me, cores):
    asc.ib_set(flags, scratch, me, 0)
    asc.ib_wait(flags, scratch, (me + 1) % cores, 0)


@pytest.mark.parametrize(
    ("kernel_type", "cores"), [(None, 3), (Type.MIX_AIV_1_0, 3), (Type.MIX_AIC_1_1, 3), (Type.MIX_AIC_1_2, 6)]
)
@pytest.mark.parametrize("join", [by_flag, by_ib, lambda *_: asc.sync_all(), None])
def test_each_way_of_joining_the_vector_cores(join, kernel_type, cores):
    y, z = np.zeros((2, cores * N), np.float32)
    run = wb.launch(pass_round(join or (lambda *_: None), kernel_type), y, z, np.zeros(64, np.int32), cores=3)
    assert {finding.rule for finding in run.findings} == (set() if join else {"core-conflict"})
    if join:
        assert (z == np.roll(np.arange(cores), -1).repeat(N)).all()


def test_sync_all_can_join_the_cube_cores_too():
    order = []

    def kernel():
        order.append("before")
        asc.sync_all(is_aiv_only=False)
        order.append("after")

    wb.launch(asc.jit(kernel, kernel_type=Type.MIX_AIC_1_2), cores=2)
    assert order == ["before"] * 6 + ["after"] * 6
    assert "would hang" in stop_of(asc.jit(kernel, kernel_type=Type.MIX_AIV_1_0)).message


def test_a_flag_id_that_sync_all_uses():
    @asc.jit(kernel_type=Type.MIX_AIV_1_0)
    def kernel():
        asc.cross_core_set_flag(12, 0, Pipe.PIPE_MTE3)
        asc.cross_core_wait_flag(12)
        asc.sync_all()

    (finding,) = wb.launch(kernel, cores=2).findings
    assert "flag 12" in finding.message and "sync_all" in finding.message


@pytest.mark.parametrize(("sets", "faults"), [(15, False), (17, True)])
def test_a_counter_holds_fifteen_sets(sets, faults):
    @asc.jit(kernel_type=Type.MIX_AIC_1_1)
    def kernel():
        if asc.ascend_is_aic():
            for _ in range(sets):
                asc.cross_core_set_flag(0, 2, Pipe.PIPE_FIX)
            asc.cross_core_set_flag(1, 2, Pipe.PIPE_FIX)
        else:
            asc.cross_core_wait_flag(1)
            for _ in range(sets):
                asc.cross_core_wait_flag(0)

    assert ["holds only 15" in finding.message for finding in wb.launch(kernel).findings] == [True] * faults


@pytest.mark.parametrize(
    ("kernel_type", "mode", "pipe", "words"),
    [
        (Type.AIV_ONLY, 0, Pipe.PIPE_MTE3, "does not get"),
        (Type.MIX_AIV_1_0, 2, Pipe.PIPE_MTE3, "only one kind"),
        (Type.MIX_AIC_1_2, 2, Pipe.PIPE_S, "cannot set"),
    ],
)
def test_flags_that_cannot_be_set(kernel_type, mode, pipe, words):
    kernel = asc.jit(lambda: asc.cross_core_set_flag(0, mode, pipe), kernel_type=kernel_type)
    assert words in stop_of(kernel).message


def test_vector_work_in_a_cube_kernel():
    kernel = asc.jit(lambda: asc.duplicate(local(), 1.0, N), kernel_type=Type.AIC_ONLY)
    assert "only cube cores" in stop_of(kernel).message


def test_a_core_that_waits_for_its_own_flag_knows_its_own_copy_is_complete():
    @asc.jit(kernel_type=Type.MIX_AIV_1_0)
    def kernel(y):
        tile = local()
        asc.duplicate(tile, asc.get_block_idx(), N)
        asc.pipe_barrier(Pipe.PIPE_ALL)
        asc.data_copy(gm(y + N * asc.get_block_idx()), tile, N)
        asc.cross_core_set_flag(0, 0, Pipe.PIPE_MTE3)
        asc.cross_core_wait_flag(0)
        asc.data_copy(tile, gm(y), 2 * N)

    assert wb.launch(kernel, np.zeros(2 * N, np.float32), cores=2).passed


@pytest.mark.parametrize(
    ("values", "severity"), [((5, 5, 5), "warning"), ((5, 6, 5), "error"), ((0, 0, 6), "error")]
)
def test_unordered_writes_are_only_a_warning_if_their_values_agree(values, severity):
    @asc.jit(kernel_type=Type.MIX_AIV_1_0)
    def kernel(y):
        tile = local()
        asc.duplicate(tile, values[asc.get_block_idx()], N)
        asc.pipe_barrier(Pipe.PIPE_ALL)
        asc.data_copy(gm(y), tile, N)
        asc.cross_core_set_flag(0, 0, Pipe.PIPE_MTE3)
        asc.cross_core_wait_flag(0)

    run = wb.launch(kernel, np.zeros(N, np.float32), cores=3)
    assert [each.severity for each in run.findings if each.rule == "core-conflict"] == [severity]
