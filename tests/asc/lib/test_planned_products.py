"""The Matmul object gives NumPy's product with whatever the planner hands it."""

import random

import pytest
from matmul_kernels import Case
from matmul_plans import GM, ND, TYPES, host, planned


@pytest.mark.parametrize("seed", range(24))
def test_a_plan_gives_numpys_product(seed):
    pick = random.Random(seed)
    shape = [pick.choice([pick.randint(1, 64), pick.randint(64, 700)]) for _ in "mnk"]
    dtype, way = pick.choice(["float16", "bfloat16", "float32", "int8"]), pick.choice(["all", "blocks", "ub"])
    sums = "int32" if dtype == "int8" else "float32"
    transposed, bias = (pick.random() < 0.5, pick.random() < 0.5), pick.random() < 0.5
    plan = planned(
        shape,
        dtype,
        transposed=transposed,
        set_c_type=[host.TPosition.VECIN, host.CubeFormat.ND_ALIGN, TYPES[sums]]
        if way == "ub"
        else [GM, ND, TYPES[sums]],
        enable_bias=[bias],
        set_dim=[pick.choice([1, 2, 5])],
        set_traverse=[pick.choice([0, 0, 1, 2])],
        set_fix_split=[pick.choice([-1, -1, 64]) if side >= 64 else -1 for side in shape[:2]],
        set_buffer_space=[pick.choice([-1, -1, 40_000]), pick.choice([-1, 16_384]), 64 * 1024],
    )
    cube_only = way != "ub" and pick.random() < 0.5
    case = Case(plan, way, cube_only, dtype, sums, sums if bias else None, transposed, pick.random() < 0.5)
    run = case.run()
    assert run.passed, run
    assert not [finding for finding in run.findings if finding.severity != "advice"]


def test_which_axis_is_cut_where_the_work_is_equal():
    tie = planned((768, 768, 64), set_dim=[2])
    column = planned((1024, 96, 64), c_at=host.TPosition.VECIN, set_dim=[3], set_fix_split=[64, 32])
    in_gm = planned((1536, 96, 64), set_dim=[3], set_fix_split=[64, 32])
    shares = [(plan.single_core_m, plan.single_core_n) for plan in (tie, column, in_gm)]
    assert shares == [(384, 768), (1024, 32), (512, 96)]
