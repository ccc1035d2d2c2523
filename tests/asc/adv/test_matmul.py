"""The Matmul object gives NumPy's product, with nothing to report, whatever the shape, the types and the plan."""

import random as chance

import pytest
from matmul_kernels import Case, ceil_div, plan

TYPES = {
    "float16": (["float32", "float16", "bfloat16"], [None, "float32", "float16"]),
    "bfloat16": (["float32", "bfloat16"], [None, "float32"]),
    "float32": (["float32", "float16"], [None, "float32", "float16"]),
    "int8": (["int32"], [None, "int32"]),
}


def any_case(seed):
    r = chance.Random(seed)
    m, n, k = (r.choice([r.randint(1, 20), r.randint(1, 150), 16 * r.randint(1, 8)]) for _ in range(3))
    dtype, trans, mdl = r.choice(list(TYPES)), (r.random() < 0.5, r.random() < 0.5), r.random() < 0.5
    base = [16 * r.randint(1, 4) for _ in range(3)]
    if dtype == "float32" and trans == (False, True):
        base[2] -= r.choice([0, 8])
    share = [r.choice([size, r.randint(ceil_div(size, 3), size)]) for size in (m, n)]
    t = plan(m, n, k, share, base, iterate_order=r.randint(0, 1))
    t.db_l0a, t.db_l0b, t.db_l0c = (r.randint(1, 2) for _ in range(3))
    if mdl:
        k_steps, part = ceil_div(k, base[2]), r.randint(1, 3)
        t.step_k_a, t.step_k_b = (r.choice([part, k_steps]) for _ in range(2))
        t.step_m, t.step_n = (r.randint(1, 2) if step >= k_steps else 1 for step in (t.step_k_a, t.step_k_b))
        t.depth_a1, t.depth_b1 = (
            t.step_m * t.step_k_a * r.randint(1, 2),
            t.step_n * t.step_k_b * r.randint(1, 2),
        )
    else:
        t.step_m, t.step_n, t.depth_a1, t.depth_b1 = (
            r.randint(1, 3),
            r.randint(1, 3),
            r.randint(1, 8),
            r.randint(1, 8),
        )
    cube_only = r.random() < 0.3
    way = r.choice(
        ["all", "blocks"] if cube_only else ["all", "blocks", "ub", "async", "all-async", "all-ub"]
    )
    results, biases = TYPES[dtype]
    return Case(t, way, cube_only, dtype, r.choice(results), r.choice(biases), trans, mdl)


def complaints(run):
    return [finding for finding in run.findings if finding.severity != "advice"]


@pytest.mark.parametrize("seed", range(150))
def test_any_product_matches_numpy(seed):
    run = any_case(seed).run()
    assert run.verdict.matches and not complaints(run)
