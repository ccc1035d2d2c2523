import random
from dataclasses import replace

import pytest
from matmul_plans import host, planned

import workbench as wb
from workbench import asc
from workbench.host.plan_operands import Operand, declared, disagreement
from workbench.host.plan_rules import why_illegal
from workbench.messages import in_cpp

ADVISED = {
    "used_core_num": 1,
    **dict.fromkeys(["m", "n", "k_a", "k_b", "single_core_m", "single_core_n", "single_core_k"], 768),
    "base_m": 128,
    "base_n": 256,
    "base_k": 64,
    "db_l0a": 2,
    "db_l0b": 2,
    "db_l0c": 1,
    "step_m": 1,
    "step_n": 1,
    "step_k_a": 4,
    "step_k_b": 4,
    "depth_a1": 8,
    "depth_b1": 8,
}


def broken(changes, dtype=asc.half, **options):
    statement = why_illegal(asc.adv.TCubeTiling(**ADVISED | changes), wb.chip(), dtype, **options)
    return statement and statement.message


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"base_k": 0}, "base_k is 0"),
        ({"is_bias": 2}, "is_bias is 2"),
        ({"db_l0c": 0}, "must be 1 or 2"),
        ({"used_core_num": 49}, "from 1 to 48"),
        ({"single_core_n": 784}, "more than its n of 768"),
        ({"base_n": 24}, "multiple of 16"),
        ({"depth_a1": 6}, "step_m x step_k_a = 4"),
        ({"base_m": 272, "base_n": 16}, "69,632 B of L0A"),
        ({"base_k": 80}, "81,920 B of L0B"),
        ({"db_l0c": 2}, "262,144 B of L0C"),
        ({"base_m": 16, "base_n": 272, "base_k": 16, "is_bias": 1}, "1,088 B of BT"),
        ({"step_k_a": 8, "depth_a1": 16, "is_bias": 1}, "525,312 B of L1"),
    ],
)
def test_each_rule(changes, why):
    assert why in broken(changes)


def test_a_plan_may_fill_its_memories():
    assert broken({"step_k_a": 8, "depth_a1": 16}) is None


@pytest.mark.parametrize(
    ("changes", "why"),
    [({"step_m": 2}, "covers only 256"), ({"step_k_a": 6, "depth_a1": 6}, "2 packets of A and 3")],
)
def test_the_rules_of_mdl_alone(changes, why):
    assert broken(changes) is None and why in broken(changes, mdl=True)


def test_base_k_goes_by_data_blocks_if_only_b_is_transposed():
    assert broken({"base_k": 8}, asc.float32, b_transposed=True) is None
    assert "multiple of 16" in broken({"base_k": 8}, asc.float32, a_transposed=True, b_transposed=True)
    assert "multiple of 32" in broken({"base_k": 16}, asc.int8, b_transposed=True)


def test_cpp_hears_its_own_names():
    with in_cpp():
        assert "depthA1 is 6, and must be stepM x stepKa" in broken({"depth_a1": 6})


def test_plans_for_kernels_by_hand_are_legal_too():
    pick = random.Random(0)
    for _ in range(60):
        dtype = pick.choice([asc.half, asc.float32, asc.int8])
        plan = wb.plan_matmul(*(int(2 ** pick.uniform(0, 13)) for _ in range(3)), dtype)
        assert why_illegal(plan, wb.chip(), dtype, mdl=True) is None and declared(plan) == {}


def test_a_plan_remembers_what_the_host_declared():
    plan = planned(
        (64, 64, 64), "int8", transposed=(False, True), c_at=host.TPosition.VECIN, enable_bias=[True]
    )
    a, sums = Operand("GM", "ND", asc.int8), Operand("GM", "ND", asc.int32)
    used = {"a": a, "b": replace(a, transposed=True), "c": replace(sums, memory="UB"), "bias": sums}
    assert declared(plan) == used and disagreement(plan, used) is None
    assert "set_b_type for int8, ND in GM, transposed" in disagreement(plan, used | {"b": a}).message
    assert "set_c_type" in disagreement(plan, used | {"c": sums}).message


def test_half_may_be_transposed_without_the_host_and_an_unused_bias_may_be_anything():
    used = {"a": Operand("GM", "ND", asc.half, True), "bias": Operand("UB", "ND", asc.half)}
    assert disagreement(planned((64, 64, 64)), used) is None
