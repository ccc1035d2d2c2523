"""Conflicts between cores that flags link, against a search of the graph of what waits for what."""

import random
from itertools import combinations

import numpy as np
import pytest
from kernels import gm
from matmul_plans import planned

import workbench as wb
from workbench import asc, exercises

CUBE, VECTORS = 2, (0, 1)
SLOT = 16  # floats
PIPE_OF = {"read": "MTE2", "write": "MTE3"}


def generate(seed):
    """Steps of one group as (core, what, argument), in an order in which no wait comes before its sets."""
    rng, steps = random.Random(seed), []
    for flag in range(rng.randint(3, 10)):
        if rng.random() < 0.5:
            core = rng.randrange(3)
            steps.append((core, "read" if core == CUBE else rng.choice(["read", "write"]), rng.randrange(2)))
            continue
        mode, senders, receivers = rng.choice(
            [(1, VECTORS, VECTORS), (2, VECTORS, [CUBE]), (2, [CUBE], VECTORS)]
        )
        for core in senders:
            steps.append(
                (core, "set", (flag, mode, "MTE2" if core == CUBE else rng.choice(["MTE2", "MTE3"])))
            )
        steps += [(core, "wait", flag) for core in receivers]
    return steps


def has_conflict(steps):
    before = []  # for each step, those that are complete when it is
    for core, what, argument in steps:
        direct = [n for n, step in enumerate(steps[: len(before)]) if step[:2] == (core, "wait")]
        for number, (other, theirs, their_argument) in enumerate(steps[: len(before)]):
            vouched = what == "set" and other == core and PIPE_OF.get(theirs) == argument[2]
            awaited = what == "wait" and theirs == "set" and their_argument[0] == argument
            if vouched or awaited:
                direct.append(number)
        before.append(set(direct).union(*(before[number] for number in direct)))
    accesses = [number for number, step in enumerate(steps) if step[1] in PIPE_OF]
    return any(
        steps[a][0] != steps[b][0] and steps[a][2] == steps[b][2] and a not in before[b]
        for a, b in combinations(accesses, 2)
        if "write" in (steps[a][1], steps[b][1])
    )


@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
def program(x):
    me, shared = CUBE if asc.ascend_is_aic() else asc.get_sub_block_idx(), gm(x)
    buffer = asc.TBuf(asc.TPosition.A1 if me == CUBE else asc.TPosition.VECCALC)
    asc.TPipe().init_buffer(buffer, 64 * SLOT * 4)
    local = buffer.get(asc.float32)
    if me != CUBE:
        asc.duplicate(local, 1.0, SLOT)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    for number, (core, what, argument) in enumerate(STEPS, 1):
        if core != me:
            continue
        if what == "read":
            asc.data_copy(local[number * SLOT :], shared[argument * SLOT :], SLOT)
        elif what == "write":
            asc.data_copy(shared[argument * SLOT :], local, SLOT)
        elif what == "set":
            asc.cross_core_set_flag(argument[0], argument[1], asc.PipeID["PIPE_" + argument[2]])
        else:
            asc.cross_core_wait_flag(argument)


STEPS = []


def test_conflicts_are_those_that_no_chain_of_flags_orders():
    outcomes = []
    for seed in range(400):
        STEPS[:] = generate(seed)
        run = wb.launch(program, np.zeros(2 * SLOT, np.float32))
        found = any(finding.rule == "core-conflict" for finding in run.findings)
        assert found == has_conflict(STEPS), (seed, STEPS)
        outcomes.append(found)
    assert 50 < sum(outcomes) < 350


@pytest.mark.parametrize("flushes", [False, True])
def test_a_flag_does_not_flush_a_scalar_store(flushes):
    @asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
    def kernel(x):
        if asc.ascend_is_aic():
            return
        if asc.get_sub_block_idx() == 0:
            gm(x).set_value(0, 1.0)
            if flushes:
                asc.data_cache_clean_and_invalid(gm(x), asc.CacheLine.ENTIRE_DATA_CACHE)
        asc.cross_core_set_flag(0, 1, asc.PipeID.PIPE_MTE3)
        asc.cross_core_wait_flag(0)
        if asc.get_sub_block_idx() == 1:
            gm(x).get_value(0)

    run = wb.launch(kernel, np.zeros(SLOT, np.float32))
    assert ["data cache" in finding.message for finding in run.findings] == ([] if flushes else [True])


def test_a_cube_core_with_its_own_matmul_object_is_told_to_set_a_flag():
    @asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_1)
    def kernel(a, c, tiling):
        if asc.ascend_is_aic():
            types = [asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, x.dtype) for x in (a, a, c)]
            mm, plan = asc.adv.Matmul(*types), asc.get_tiling_data(asc.adv.TCubeTiling, tiling)
            asc.adv.register_matmul(asc.TPipe(), None, mm, plan, cube_only=True)
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)  # too soon
            mm.set_tensor_a(gm(a))
            mm.set_tensor_b(gm(a))
            mm.iterate_all(gm(c))
            mm.end()
        else:
            asc.cross_core_wait_flag(0)
            asc.data_copy(asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 256), gm(c), 256)

    run = kernel[1](np.ones((16, 16), np.float16), np.zeros((16, 16), np.float32), planned((16, 16, 16)))
    (conflict,) = [finding for finding in run.findings if finding.rule == "core-conflict"]
    assert "cross_core_set_flag" in conflict.hint and "wait_iterate_all" not in conflict.hint


def test_a_slot_that_is_overwritten_too_soon_is_told_the_readers_pipe():
    exercise = exercises.get("attention_flag_back")
    (conflict,) = [
        each for each in exercise.check(exercise.starter).run.findings if each.rule == "core-conflict"
    ]
    assert "FIX if core 0 (cube) is to go first, and MTE2 if core 0 is" in conflict.hint
