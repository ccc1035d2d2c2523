import random
import re
import warnings
from math import ceil

import numpy as np
import pytest
from matmul_plans import GM, ND, TYPES, host, planned, planner_for

import workbench as wb
from workbench import asc

SIZES = {"float16": 2, "bfloat16": 2, "float32": 4, "int8": 1}
FIRSTM, FIRSTN = host.MatrixTraverse.FIRSTM, host.MatrixTraverse.FIRSTN
HALF = TYPES["float16"]


def test_every_plan_is_legal_and_is_what_was_asked_for():
    pick, made = random.Random(0), 0
    for _ in range(300):
        m, n, k = shape = [int(2 ** pick.uniform(0, 14)) for _ in range(3)]
        dtype, size = pick.choice(list(SIZES.items()))
        chip = wb.chip(pick.choice(["910B1", "910B4", "310B1"]))
        cores, bias, order = pick.choice([1, 2, 7, 48, 100]), pick.random() < 0.5, pick.randrange(3)
        fixed = [pick.choice([-1, -1, -1, 16, 64, 128, 256]) for _ in "mn"]
        l1, l0c = (pick.choice([room, room, int(2 ** pick.uniform(10, 17))]) for room in (chip.l1, chip.l0c))
        planner = planner_for(
            shape,
            dtype,
            chip,
            transposed=(pick.random() < 0.5, pick.random() < 0.5),
            set_dim=[cores],
            enable_bias=[bias],
            set_fix_split=fixed,
            set_traverse=[order],
            set_buffer_space=[l1, l0c],
        )
        t, unit = asc.adv.TCubeTiling(), 32 if dtype == "int8" else 16
        rows, columns = max(fixed[0], 16), fixed[1] if fixed[1] > 0 else unit
        possible = (
            rows <= ceil(m / 16) * 16
            and columns <= ceil(n / unit) * unit
            and rows * columns * 4 <= l0c
            and (rows + columns) * unit * size + bias * columns * 4 <= l1
        )
        with warnings.catch_warnings(action="ignore"):
            assert planner.get_tiling(t) == (0 if possible else -1), planner.failure
        if not possible:
            continue
        made += 1
        assert (t.m, t.n, t.k_a, t.k_b, t.single_core_k, t.is_bias) == (m, n, k, k, k, bias)
        assert t.single_core_m <= m and t.single_core_n <= n
        down, across = ceil(m / t.single_core_m), ceil(n / t.single_core_n)
        assert planner.get_core_num() == (t.used_core_num, down, across)
        assert t.used_core_num == down * across <= min(cores, chip.vector_cores)
        assert t.base_m % 16 == t.base_n % 16 == t.base_k % unit == 0
        assert fixed[0] in (-1, t.base_m) and fixed[1] in (-1, t.base_n)
        assert t.iterate_order == (order == FIRSTN)
        if order or fixed != [-1, -1]:
            assert t.step_m == t.step_n == 1
        a, b = t.base_m * t.base_k * size, t.base_n * t.base_k * size
        assert {t.db_l0a, t.db_l0b, t.db_l0c} <= {1, 2}
        assert a * t.db_l0a <= chip.l0a and b * t.db_l0b <= chip.l0b
        assert t.base_m * t.base_n * 4 * t.db_l0c <= l0c and t.base_n * 4 * bias <= 1024
        assert a * t.depth_a1 + b * t.depth_b1 + bias * t.base_n * 4 <= l1
        assert {t.depth_a1 / (t.step_m * t.step_k_a), t.depth_b1 / (t.step_n * t.step_k_b)} <= {1, 2}
        of_a, of_b = ceil(k / (t.base_k * t.step_k_a)), ceil(k / (t.base_k * t.step_k_b))
        assert (of_a == 1 or t.step_m == 1) and (of_b == 1 or t.step_n == 1)
        assert of_a % of_b == 0 or of_b % of_a == 0
    assert 150 < made < 290


@pytest.mark.parametrize(("dtype", "base_k"), [("float16", 64), ("float32", 32), ("int8", 128)])
def test_a_large_product_follows_the_advice(dtype, base_k):
    t = planned((8192, 8192, 8192), dtype)
    assert (t.used_core_num, t.base_m, t.base_n, t.base_k) == (24, 128, 256, base_k)
    assert (t.db_l0a, t.db_l0b, t.step_m, t.step_n) == (2, 2, 1, 1)
    assert (t.depth_a1, t.depth_b1) == (2 * t.step_k_a, 2 * t.step_k_b)
    assert min(t.step_k_a, t.step_k_b) > 1


def test_steps_go_past_k_only_if_the_order_of_blocks_is_free():
    shape = 1024, 1024, 128
    free = planned(shape, set_dim=[1])
    assert free.step_k_b * free.base_k == 128 and free.step_n > 1
    for wish in ({"set_traverse": [FIRSTM]}, {"set_fix_split": [128, 128]}, {"c_at": host.TPosition.VECIN}):
        t = planned(shape, set_dim=[1], **wish)
        assert (t.step_m, t.step_n, t.iterate_order) == (1, 1, 0)


def test_a_squarer_share_is_worth_a_little_more_arithmetic():
    t = planned((1024, 2048, 512), set_dim=[48])  # the smallest is 64 x 688
    assert sorted([t.single_core_m, t.single_core_n]) == [176, 256]


def test_shares_are_whole_fixed_blocks():
    t = planned((768, 1152, 64), set_dim=[2], set_fix_split=[128, 128])
    assert (t.used_core_num, t.single_core_m, t.single_core_n) == (2, 384, 1152)


@pytest.mark.parametrize(
    ("calls", "share", "cores"),
    [
        ({"set_single_shape": [100, -1, -1]}, (100, 256, 4096), 6),
        ({"set_single_shape": [16, 16, -1]}, (16, 16, 4096), 8),
        ({"set_align_split": [256, 96, -1]}, (256, 96, 4096), 6),
        ({"set_single_range": [-1, -1, -1, 256, 256, -1]}, (256, 256, 4096), 2),
        ({"set_single_range": [32, -1, -1]}, (32, 512, 4096), 8),
        ({"set_single_shape": [256, 512, -1], "enable_multi_core_split_k": [True]}, (256, 512, 512), 8),
    ],
)
def test_the_host_may_shape_the_shares(calls, share, cores):
    planner = planner_for((256, 512, 4096), set_dim=[8], **calls)
    assert planner.get_single_shape() is None
    assert planner.get_tiling(asc.adv.TCubeTiling()) == 0
    assert (planner.get_single_shape(), planner.get_core_num()[0]) == (share, cores)


def test_one_core_takes_a_part_of_stored_matrices():
    planner, t = host.MatmulApiTiling(host.get_ascendc_platform()), asc.adv.TCubeTiling()
    planner.set_org_shape(500, 600, 70, 80)
    planner.set_shape(100, -1, 64)
    assert planner.get_tiling(t) == 0
    assert (t.used_core_num, t.m, t.n, t.k_a, t.k_b) == (1, 500, 600, 70, 80)
    assert (t.single_core_m, t.single_core_n, t.single_core_k) == (100, 600, 64)
    assert (planner.get_base_m(), planner.get_base_n(), planner.get_base_k()) == (
        t.base_m,
        t.base_n,
        t.base_k,
    )


def test_a_block_for_ub_fits_the_space_given():
    t = planned((512, 512, 512), c_at=host.TPosition.VECIN, set_dim=[1], set_buffer_space=[-1, -1, 20_000])
    assert t.base_m * t.base_n * 4 <= 20_000


@pytest.mark.parametrize(
    ("calls", "why"),
    [
        ({"set_fix_split": [256, 256]}, "262,144 B of L0C, and the plan may use 131,072 B"),
        ({"set_fix_split": [16, 512], "enable_bias": [True]}, "2,048 B of BT"),
        ({"set_fix_split": [128, 128, 512]}, "131,072 B of L0A"),
        ({"set_fix_split": [100, 128]}, "base_m is 100, and must be a multiple of 16"),
        (
            {"set_fix_split": [128, 128], "set_single_shape": [64]},
            "128 along M, and one core's share is only 64",
        ),
        ({"set_buffer_space": [1000]}, "1,024 B of L1"),
        ({"set_shape": [-1, 8, 8]}, "has given M"),
        ({"set_org_shape": [512, 100, 512]}, "512 for N, and set_org_shape only 100"),
        ({"set_single_range": [16, 16], "set_dim": [4]}, "takes 1,024 cores, and the plan may use 4"),
        ({"set_single_range": [16, -1, -1, 32]}, "at least 32 and at most 16"),
        ({"enable_multi_core_split_k": [True], "enable_bias": [True]}, "no bias"),
        ({"set_b_type": [GM, ND, TYPES["int8"]]}, "set_b_type was given int8"),
        ({"set_c_type": [GM, ND, TYPES["int32"]]}, "set_c_type was given int32"),
        ({"set_a_type": [host.TPosition.CO1, ND, HALF]}, "given CO1"),
        ({"set_a_type": [GM, host.CubeFormat.ZZ, HALF]}, "given ZZ"),
    ],
)
def test_a_failed_plan_names_its_limit(calls, why):
    planner, plan = planner_for((512, 512, 512), **calls), wb.plan_matmul(64, 64, 64)
    with pytest.warns(UserWarning, match=re.escape(why)) as caught:
        assert planner.get_tiling(plan) == -1
    assert caught[0].filename == __file__ and why in planner.failure
    assert plan.used_core_num == plan.base_m == 0


def test_a_setter_refuses_bad_numbers_and_keeps_what_it_had():
    planner = planner_for((512, 512, 512), set_dim=[2])
    with pytest.warns(UserWarning, match="set_dim returns -1"):
        assert planner.set_dim(0) == -1
    with pytest.raises(TypeError, match="whole numbers"):
        planner.set_shape(512 / 2, 1, 1)
    with pytest.raises(TypeError, match="is no DataType"):
        planner.set_a_type(GM, ND, asc.half)
    with pytest.raises(wb.KernelError, match="set_batch_num is real Ascend C"):
        planner.set_batch_num(2)
    assert planner.get_tiling(asc.adv.TCubeTiling()) == 0 and planner.get_core_num()[0] == 2


def test_blocks_for_shares():
    blocks = host.get_ascendc_platform().calc_tsch_num_blocks
    assert [blocks(5, 24, 48), blocks(48, 24, 48), blocks(49, 24, 48), blocks(5, 24, 0)] == [3, 24, 0, 5]


class Plan(asc.TilingData):
    first: asc.uint32
    cube: asc.adv.TCubeTiling


def counts_blocks(x, y, tiling):
    plan = asc.get_tiling_data(Plan, tiling)
    return plan.cube.m // plan.cube.base_m


def needs_no_plan(x, y, tiling):
    pass


def careless_host(context):
    plan = context.get_tiling_data(Plan)
    planner = planner_for((4096, 4096, 64), set_fix_split=context.attrs["base"])
    planner.get_tiling(plan.cube)
    context.set_block_dim(context.attrs.get("blocks", plan.cube.used_core_num))


def test_an_operators_host_plans_for_the_chip_of_the_launch():
    x, y = np.zeros((2, 8), np.float16)
    run = wb.operator(counts_blocks, careless_host)(x, y, chip="910B4", base=[16, 16])
    assert run.tiling.cube.used_core_num == 20
    assert host.get_ascendc_platform().chip.name == "910B1"


@pytest.mark.filterwarnings("ignore:get_tiling returns -1")
@pytest.mark.parametrize("attributes", [{}, {"blocks": 1}])
def test_a_host_that_ignores_the_failure_is_told_at_its_line(attributes):
    x, y = np.zeros((2, 8), np.float16)
    with pytest.raises(wb.KernelError, match=r"went on with a plan that is empty.*L0C") as caught:
        wb.operator(counts_blocks, careless_host)(x, y, base=[256, 256], **attributes)
    assert caught.value.finding.site.text == "planner.get_tiling(plan.cube)"


@pytest.mark.filterwarnings("ignore:get_tiling returns -1")
def test_a_kernel_that_does_without_the_failed_plan_is_not_stopped():
    x, y = np.zeros((2, 8), np.float16)
    run = wb.operator(needs_no_plan, careless_host)(x, y, base=[256, 256], blocks=1)
    assert [finding.severity for finding in run.findings if finding.rule == "host"] == ["warning"]
