"""The Matmul object gives NumPy's product, with nothing to report, whatever the shape, the types and the plan."""

import random as chance

import numpy as np
import pytest
from kernels import gm, random
from matmul_kernels import MIB, Case, F, P, Small, ceil_div, plan

from workbench import asc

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


@pytest.mark.parametrize("seed", range(100))
def test_any_product_matches_numpy(seed):
    run = any_case(seed).run()
    assert run.verdict.matches and not complaints(run)


@pytest.mark.parametrize("seed", range(24))
def test_a_planned_product_matches_numpy(seed):
    r, host = chance.Random(seed), asc.lib.host
    m, n, k = (r.randint(1, 400) for _ in range(3))
    dtype, trans, bias = r.choice(list(TYPES)), (r.random() < 0.5, r.random() < 0.5), r.random() < 0.5
    result = "int32" if dtype == "int8" else "float32"
    names = {"float16": "FLOAT16", "bfloat16": "BF16", "float32": "FLOAT", "int8": "INT8", "int32": "INT32"}
    inputs, sums = (
        (host.TPosition.GM, host.CubeFormat.ND, host.DataType[f"DT_{names[t]}"]) for t in (dtype, result)
    )
    planner, t = host.MultiCoreMatmulTiling(host.get_ascendc_platform()), asc.adv.TCubeTiling()
    planner.set_a_type(*inputs, trans[0])
    planner.set_b_type(*inputs, trans[1])
    planner.set_c_type(*sums)
    planner.set_bias_type(*sums)
    planner.enable_bias(bias)
    planner.set_shape(m, n, k)
    planner.set_dim(r.choice([1, 2, 5]))
    assert planner.get_tiling(t) != -1
    run = Case(
        t, "all", r.random() < 0.5, dtype, result, result if bias else None, trans, r.random() < 0.5
    ).run()
    assert run.verdict.matches and not complaints(run)


def loads(run, array):
    copies = [i for block in run.blocks for i in block.instructions if i.route == ("GM", "L1")]
    return sum(copy.reads[0].buffer.name == array for copy in copies)


@pytest.mark.parametrize(
    ("mdl", "fields", "of_a", "of_b"),
    [  # 3 x 2 blocks of C, each over 4 steps of K
        (False, {}, 24, 24),
        (False, {"depth_a1": 4, "depth_b1": 4}, 24, 8),
        (False, {"depth_a1": 4, "depth_b1": 4, "iterate_order": 1}, 12, 24),
        (False, {"depth_a1": 4, "depth_b1": 8, "step_n": 2}, 12, 8),
        (False, {"depth_b1": 3}, 24, 2 + 6 * 3),
        (True, {"step_k_a": 2, "step_k_b": 2}, 12, 12),
        (True, {"step_k_a": 4, "step_k_b": 4, "depth_a1": 4, "depth_b1": 4}, 6, 2),
        (True, {"step_k_a": 4, "step_m": 3, "depth_a1": 12}, 1, 24),
    ],
)
def test_what_stays_in_l1(mdl, fields, of_a, of_b):
    run = Case(plan(96, 64, 128, **fields), cube_only=True, mdl=mdl).run()
    assert run.passed and (loads(run, "a"), loads(run, "b")) == (of_a, of_b)


def test_the_two_vector_cores_take_turns_on_the_cube():
    run = Case(plan(128, 64, 64, (64, 64)), "blocks").run()
    rows = [i.writes[0].start // (64 * 4) for i in run.blocks[-1].instructions if i.op == "fixpipe"]
    assert [row // 64 for row in rows] == [0, 1] * 4


def test_asynchronous_iterate_overlaps_the_cube_with_the_vector_core():
    cycles = {
        way: Case(plan(256, 256, 128, base=(64, 64, 64)), way, activation=True).run().cycles
        for way in ("ub", "async")
    }
    assert cycles["async"] < 0.8 * cycles["ub"]


def test_instructions_carry_the_call_and_the_learners_line():
    run = Case(plan(64, 32, 32), "ub").run()
    calls = {(i.op, i.parent[0]) for i in run.blocks[-1].instructions if i.reads}
    assert calls == {
        ("data_copy", "iterate"),
        ("load_data", "iterate"),
        ("mmad", "iterate"),
        ("fixpipe", "get_tensor_c"),
    }
    mmads = [i for i in run.blocks[-1].instructions if i.op == "mmad"]
    assert len({i.parent for i in mmads}) == 2 and all("mm.iterate(" in i.site.text for i in mmads)


def test_a_group_with_one_vector_core():
    def body(k):
        k.mm.iterate_all(k.c)

    assert Small().run(body, kernel_type=asc.KernelType.MIX_AIC_1_1).passed


@pytest.mark.parametrize("cube_only", [False, True])
def test_while_and_iterate_once_step_like_for(cube_only):
    def body(k):
        assert k.mm.iterate_once()
        k.mm.get_tensor_c(k.c)
        while k.mm.iterate():
            k.mm.get_tensor_c(k.c)
        assert not k.mm.iterate_once()

    assert Small().run(body, matmul_cube_only=cube_only).passed


@pytest.mark.parametrize("cube_only", [False, True])
def test_partial_sums_go_through_k(cube_only):
    def body(k):
        k.mm.set_tail(tail_k=32)
        for half in (0, 1):
            k.mm.set_tensor_a(k.a[32 * half :])
            k.mm.set_tensor_b(k.b[32 * half * 32 :])
            k.mm.iterate_once(en_partial_sum=half == 1)
        k.mm.get_tensor_c(k.c)

    assert Small(plan(32, 32, 64)).run(body, matmul_cube_only=cube_only).passed


@pytest.mark.parametrize(("en_atomic", "combine"), [(2, np.maximum), (3, np.minimum)])
def test_c_keeps_the_larger_or_the_smaller_value(en_atomic, combine):
    def body(k):
        k.mm.set_tensor_a(k.a)
        k.mm.set_tensor_b(k.b)
        k.mm.iterate_all(k.c, en_atomic=en_atomic)

    small = Small(plan(40, 48, 64))
    small.c[:] = 1
    small.run(body, matmul_cube_only=True)
    assert np.allclose(small.c, combine(small.a.astype(float) @ small.b.astype(float), 1), atol=1e-3)


@pytest.mark.parametrize("cube_only", [False, True])
def test_cores_that_split_k_add_into_c(cube_only):
    def body(k):
        first = 16 * asc.get_block_idx()
        k.mm.set_tail(tail_k=16)
        k.mm.set_tensor_a(k.a[first:])
        k.mm.set_tensor_b(k.b[first * 48 :])
        k.mm.iterate_all(k.c, en_atomic=1)

    small = Small(plan(40, 48, 64, used_core_num=4))
    small.c[:] = 0
    run = small.run(body, cores=4 if cube_only else 2, matmul_cube_only=cube_only)
    assert run.passed and not complaints(run)


def test_inputs_and_a_bias_from_ub():
    def body(k):
        for source, setter in ((k.a, k.mm.set_tensor_a), (k.b, k.mm.set_tensor_b), (k.bias, k.mm.set_bias)):
            through = asc.TQueBind(P.VECIN, P.VECOUT)
            k.pipe.init_buffer(through, 1, source.get_size() * source.dtype.sizeof())
            tile = through.alloc_tensor(source.dtype)
            asc.data_copy(tile, source, source.get_size())
            through.enque(tile)
            setter(through.deque(source.dtype))
            through.free_tensor(tile)
        k.mm.iterate_all(k.c)

    small = Small(plan(40, 48, 64, is_bias=1), sets_inputs=False)
    small.types = dict.fromkeys(("a", "b", "bias"), (P.VECOUT, F.ND))
    run = small.run(body, small.product + small.bias)
    assert run.passed and not complaints(run)


def to_nz(matrix, strip):
    padded = np.pad(matrix, ((0, -len(matrix) % 16), (0, -matrix.shape[1] % strip)))
    return np.ascontiguousarray(padded.reshape(len(padded), -1, strip).swapaxes(0, 1))


@pytest.mark.parametrize("dtype", ["float16", "float32", "int8"])
@pytest.mark.parametrize("trans", [False, True])
def test_all_three_in_nz(dtype, trans):
    small = Small(plan(64, 96, 160, base=(32, 64, 64)), dtype)
    small.types = {"a": (P.GM, F.NZ, trans), "b": (P.GM, F.NZ, trans), "c": (P.GM, F.NZ)}
    expected = to_nz(small.product, 16).reshape(small.c.shape)
    small.a, small.b = (to_nz(x.T if trans else x, 32 // x.itemsize) for x in (small.a, small.b))
    run = small.run(lambda k: k.mm.iterate_all(k.c), expected)
    assert run.passed and not complaints(run)


def test_a_part_of_larger_matrices():
    def body(k):
        k.mm.set_org_shape(40, 48, 64, 64, 24)
        k.mm.set_single_shape(40, 24, 50)
        k.mm.iterate_all(k.c)

    small = Small()
    small.c = np.zeros((40, 24), np.float32)
    assert small.run(body, small.a[:, :50].astype(float) @ small.b[:50, :24]).passed


def test_rows_too_long_for_one_copy():
    small = Small(
        plan(3, 16, 70_000, single_core_k=40), config=asc.adv.get_normal_config(intrinsics_limit=True)
    )
    assert small.run(lambda k: k.mm.iterate_all(k.c), small.a[:, :40].astype(float) @ small.b[:40]).passed


@pytest.mark.parametrize("by_column", [False, True])
def test_int8_is_dequantised_to_half(by_column):
    small = Small(dtype="int8")
    scales = (2.0 ** -(np.arange(48) % 5) if by_column else np.full(48, 0.25)).astype(np.float32)
    small.c, small.bias = np.zeros((40, 48), np.float16), scales.view(np.uint32).astype(np.uint64)

    def body(k):
        if by_column:
            k.mm.set_quant_vector(k.bias)
        else:
            k.mm.set_quant_scalar(int(small.bias[0]))
        k.mm.iterate_all(k.c)

    run = small.run(body, small.product * scales)
    assert run.passed and not complaints(run)


def test_an_asynchronous_block_may_stay_in_gm():
    def body(k):
        k.mm.set_workspace(k.c)
        for _ in k.mm.iterate(sync=False):
            assert k.mm.get_tensor_c(sync=False).get_size() == 32 * 32

    small = Small(plan(64, 32, 64))
    assert small.run(body).passed


@pytest.mark.parametrize("cube_only", [False, True])
def test_one_object_multiplies_what_another_made(cube_only):
    def chain(a, b, between, c, workspace):
        half, full = (asc.adv.MatmulType(P.GM, F.ND, dtype) for dtype in (asc.half, asc.float32))
        first, second = asc.adv.Matmul(half, half, half), asc.adv.Matmul(half, half, full)
        plans = plan(48, 48, 48), plan(48, 48, 48, base=(16, 48, 16), depth_b1=3)
        asc.adv.register_matmul(asc.TPipe(), workspace, first, plans[0], second, plans[1])
        start = asc.get_block_idx() * 48 * 48
        for mm, left, result in ((first, a, between), (second, between, c)) * 2:
            mm.set_tensor_a(gm(left + start))
            mm.set_tensor_b(gm(b))
            mm.iterate_all(gm(result + start))
            if cube_only:  # here nothing else waits for the result
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            mm.end()

    a, b = random((96, 48), seed=1), random((48, 48), seed=2)
    between, c = np.zeros_like(a), np.zeros(a.shape, np.float32)
    kernel = asc.jit(chain, matmul_cube_only=cube_only)
    run = kernel[2 if cube_only else 1](a, b, between, c, np.zeros(16 * MIB, np.uint8))
    run.expect(between, a.astype(float) @ b).expect(c, between.astype(float) @ b)
    assert run.passed and not complaints(run)


def test_vector_cores_may_meet_at_a_barrier_between_products():
    def body(k):
        mine = 10 * asc.get_block_idx()
        k.mm.set_tail(10)
        for _ in range(2):
            k.mm.set_tensor_a(k.a[mine * 64 :])
            for _ in k.mm.iterate():
                k.mm.get_tensor_c(k.c[mine * 48 :])
            asc.sync_all()

    run = Small(plan(40, 48, 64, used_core_num=4)).run(body, cores=2)
    assert run.passed and not complaints(run)
