import random
from math import ceil

import pytest

import workbench as wb
from workbench.host.planner import plan_matmul

SIZES = {"float16": 2, "bfloat16": 2, "float": 4, "int8": 1}


def test_every_plan_is_legal():
    pick = random.Random(0)
    for _ in range(200):
        m, n, k = (int(2 ** pick.uniform(0, 14)) for _ in range(3))
        dtype, size = pick.choice(list(SIZES.items()))
        small = {name: int(2 ** pick.uniform(11, 17)) for name in pick.sample(["l1", "l0a", "l0b", "l0c"], 2)}
        chip = wb.chip(pick.choice(["910B1", "910B4", "310B1"]), **pick.choice([{}, small]))
        cores = pick.choice([None, 1, 7, 100])
        t = plan_matmul(m, n, k, dtype, chip, cores)
        assert (t.m, t.n, t.k_a, t.k_b, t.single_core_k) == (m, n, k, k, k)
        assert t.used_core_num == ceil(m / t.single_core_m) * ceil(n / t.single_core_n)
        assert t.used_core_num <= min(cores or 100, chip.cube_cores)
        unit = 32 if dtype == "int8" else 16
        assert t.single_core_m % 16 == t.base_m % 16 == 0
        assert t.single_core_n % unit == t.base_n % unit == t.base_k % unit == 0
        assert 0 < t.base_m <= t.single_core_m and 0 < t.base_n <= t.single_core_n and 0 < t.base_k < k + unit
        assert t.step_m == t.step_n == t.step_k_a == t.step_k_b == 1
        a, b, c = t.base_m * t.base_k * size, t.base_k * t.base_n * size, t.base_m * t.base_n * 4
        for need, copies, room in ((a, t.db_l0a, chip.l0a), (b, t.db_l0b, chip.l0b), (c, t.db_l0c, chip.l0c)):
            assert need * copies <= room and copies == (2 if 2 * need <= room else 1)
        assert {t.depth_a1, t.depth_b1} <= {1, 2} and a * t.depth_a1 + b * t.depth_b1 <= chip.l1


def test_a_large_product_gets_every_core_and_the_recommended_block():
    t = plan_matmul(3072, 4096, 4096)
    assert (t.used_core_num, sorted([t.base_m, t.base_n]), t.base_k) == (24, [128, 256], 64)


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        ({"m": 0}, "m must"),
        ({"k": 2**31}, "k must"),
        ({"cores": 1.5}, "cores must"),
        ({"dtype": "int32"}, "not 'int32'"),
        ({"chip": wb.chip(l0c=512)}, "1,024 B of L0C"),
    ],
)
def test_it_says_why_there_is_no_plan(bad, why):
    with pytest.raises(ValueError, match=why):
        plan_matmul(**{"m": 64, "n": 64, "k": 64} | bad)
