"""Each misuse of the Matmul object is named at the learner's line, in the object's own terms."""

import numpy as np
import pytest
from kernels import scratch
from matmul_kernels import MIB, F, P, Small, plan

import workbench as wb
from workbench import asc

INSIDES = ("data_copy", "load_data", "mmad", "fixpipe", "Nd2Nz")


def whole(k):
    k.mm.iterate_all(k.c)


def told(small, body=whole, **options):
    """The first finding, whether or not it stopped the run."""
    try:
        finding = small.run(body, **options).findings[0]
    except wb.KernelError as error:
        finding = error.finding
    assert not any(word in finding.message for word in INSIDES)
    return finding


def small(tiling=None, **attributes):
    made = Small(tiling)
    vars(made).update(attributes)
    return made


def into_ub():
    return small(types={"c": (P.VECIN, F.ND)})


def no_tail(k):
    k.mm.set_tensor_a(k.a[32 * 64 :])
    k.mm.set_tail(32)
    k.mm.iterate_all(k.c)


def transposed(k):
    k.mm.set_tensor_b(k.b, True)
    whole(k)


def with_bias(k):
    k.mm.set_bias(k.bias)
    whole(k)


def bias_once(k):
    with_bias(k)
    k.mm.iterate_all(k.c)


def bare_iterate(k):
    k.mm.iterate()
    k.mm.get_tensor_c(k.c)


def out_of_sequence(k):
    tile = scratch(k.pipe, asc.float32, 32 * 32)
    for _ in k.mm.iterate():
        k.mm.get_tensor_c(tile)


def small_cache(k):
    k.mm.set_workspace(k.c)
    k.mm.iterate_once(sync=False)


def unannounced(k):
    k.mm.iterate_all(k.c, sync=False)
    k.mm.wait_iterate_all()


def read_too_early(k):
    k.mm.iterate_all(k.c, sync=False)
    asc.data_copy(scratch(k.pipe, asc.float32, 8), k.c, 8)


def own_flag(k):
    asc.cross_core_set_flag(1, 2, asc.PipeID.PIPE_MTE3)
    whole(k)


@pytest.mark.parametrize(
    ("setup", "body", "rule", "line", "words"),
    [
        (small(), no_tail, "out-of-bounds", "iterate_all", "needs 2,048 elements of A"),
        (
            small(),
            lambda k: (k.mm.set_tail(40, 50), whole(k)),
            "out-of-bounds",
            "iterate_all",
            "stored only 48",
        ),
        (small(), lambda k: k.mm.set_tail(0), "matmul", "set_tail", "at least 1"),
        (small(workspace=None), whole, "matmul", "register_matmul", "there is none"),
        (small(workspace=np.zeros(MIB, np.uint8)), whole, "matmul", "register_matmul", "1,048,576 B"),
        (small(), transposed, "matmul", "set_tensor_b", "does not allow"),
        (small(), lambda k: k.mm.set_tensor_a(k.c), "dtype", "set_tensor_a", "A is of half"),
        (into_ub(), whole, "position", "iterate_all", "takes its C in UB"),
        (small(sets_inputs=False), whole, "matmul", "iterate_all", "before set_tensor_a"),
        (small(), with_bias, "matmul", "set_bias", "is_bias in the plan is 0"),
        (small(plan(40, 48, 64, is_bias=1)), whole, "matmul", "iterate_all", "set_bias has not been called."),
        (small(plan(40, 48, 64, is_bias=1)), bias_once, "matmul", "iterate_all", "lasts for one product"),
        (small(plan(40, 48, 64, base=(0, 0, 0))), whole, "matmul", "register_matmul", "nobody has filled in"),
        (small(plan(40, 48, 64, base=(24, 32, 32))), whole, "matmul", "register_matmul", "multiple of 16"),
        (small(plan(40, 48, 64, db_l0c=3)), whole, "matmul", "register_matmul", "must be 1 or 2"),
        (small(plan(40, 48, 64, step_n=0)), whole, "matmul", "register_matmul", "step_n"),
        (
            small(plan(40, 48, 64, base=(256, 256, 32))),
            whole,
            "capacity",
            "register_matmul",
            "262,144 B of L0C",
        ),
        (
            small(plan(40, 48, 64, step_m=2), config=asc.adv.CFG_MDL),
            whole,
            "matmul",
            "register_matmul",
            "step_m must be 1",
        ),
        (
            small(plan(40, 48, 64, step_k_a=4), config=asc.adv.CFG_MDL),
            whole,
            "matmul",
            "register_matmul",
            "depth_a1 is 2",
        ),
        (small(), bare_iterate, "matmul", "get_tensor_c", "no block"),
        (into_ub(), out_of_sequence, "out-of-bounds", "get_tensor_c", "en_sequential_write"),
        (small(), lambda k: k.mm.iterate_all(k.c, 1), "matmul", "iterate_all", "did not hold zeros"),
        (small(), lambda k: k.mm.iterate_all(k.c, 2), "uninitialized", "iterate_all", "atomic max"),
        (small(), lambda k: k.mm.iterate_once(True), "matmul", "iterate_once", "more than a block"),
        (small(), lambda k: k.mm.iterate_once(sync=False), "matmul", "iterate_once", "set_workspace"),
        (small(), small_cache, "out-of-bounds", "iterate_once", "4 blocks"),
        (small(), unannounced, "matmul", "wait_iterate_all", "would hang"),
        (small(), read_too_early, "core-conflict", "data_copy", "wait_iterate_all"),
        (small(), own_flag, "flag", "cross_core_set_flag", "register_matmul uses it too"),
        (small(c=np.zeros((40, 48), np.int8)), whole, "matmul", "iterate_all", "needs a scale"),
        (small(c=np.zeros((40, 48), np.int32)), whole, "dtype", "Matmul(", "cannot give a C of int32"),
    ],
)
def test_a_mistake_is_named_at_its_line(setup, body, rule, line, words):
    finding = told(setup, body)
    assert finding.rule == rule and line in finding.site.text
    assert words in f"{finding.message} {finding.hint}"


def test_a_surplus_vector_core_is_told_why_it_is_outside():
    def body(k):
        k.mm.set_tensor_b(k.b[48 * asc.get_block_idx() :])
        whole(k)

    def unguarded(k):
        if asc.get_block_idx():
            setup.tiling.used_core_num = 1
            k.mm.init(setup.tiling)
            k.mm.set_tensor_a(k.a)
        body(k)

    setup = small(plan(40, 48, 64, used_core_num=2))
    assert "vector core 1, and the plan has shares for 1" in told(setup, unguarded).hint


@pytest.mark.parametrize(
    ("n", "fields", "words"),
    [
        (48, {}, "only 16 wide"),
        (64, {"iterate_order": 1}, "along N first"),
        (64, {"step_n": 2}, "groups of 2"),
    ],
)
def test_a_copy_out_that_misplaces_blocks_is_explained(n, fields, words):
    def body(k):
        tile = scratch(k.pipe, asc.float32, 32 * 32)
        asc.duplicate(tile, 0, 32 * 32)
        for i in k.mm.iterate():
            k.mm.get_tensor_c(tile, en_sequential_write=True)
            left = i // 2 * 32
            width = min(32, n - left)
            params = asc.DataCopyParams(32, width // 8, (32 - width) // 8, (n - width) // 8)
            asc.data_copy(k.c[i % 2 * 32 * n + left :], tile, params)

    run = small(plan(64, n, 64, **fields), types={"c": (P.VECIN, F.ND)}).run(body)
    assert not run.passed
    assert any(words in each.message and "get_tensor_c" in each.site.text for each in run.findings)


def test_the_host_and_the_kernel_must_declare_the_same_types():
    host, setup = asc.lib.host, Small()
    planner = host.MatmulApiTiling(host.get_ascendc_platform())
    for setter in (planner.set_a_type, planner.set_b_type, planner.set_c_type):
        setter(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    planner.set_shape(40, 48, 64)
    planner.get_tiling(setup.tiling)
    finding = told(setup)
    assert (finding.rule, finding.severity) == ("dtype", "error") and "set_a_type" in finding.message


def objects(count):
    half, full = (asc.adv.MatmulType(P.GM, F.ND, dtype) for dtype in (asc.half, asc.float32))
    return [asc.adv.Matmul(half, half, full) for _ in range(count)]


def test_a_second_object_needs_the_first_to_have_ended():
    def body(k):
        whole(k)
        other = objects(1)[0]
        other.init(plan(40, 48, 64))
        other.set_tensor_a(k.a)
        other.set_tensor_b(k.b)
        other.iterate_all(k.c)

    finding = told(Small(), body, matmul_cube_only=True)
    assert "other.iterate_all" in finding.site.text and "Call end" in finding.hint


def test_five_objects_are_too_many():
    def kernel():
        asc.adv.register_matmul(asc.TPipe(), None, *(each for mm in objects(5) for each in (mm, None)))

    with pytest.raises(wb.KernelError, match="given 5 Matmul objects"):
        wb.launch(kernel)


def test_an_object_must_be_registered():
    with pytest.raises(wb.KernelError, match="no cube core yet"):
        wb.launch(lambda: objects(1)[0].set_tail(1))


def test_with_is_turned_away_towards_for():
    def body(k):
        with k.mm.iterate():
            pass

    with pytest.raises(TypeError, match=r"for i in matmul\.iterate"):
        Small().run(body)


def test_cube_only_mode_has_no_ub():
    finding = told(into_ub(), out_of_sequence, matmul_cube_only=True)
    assert finding.rule == "position" and "cube-only" in finding.message


@pytest.mark.parametrize(
    ("options", "rule"),
    [({"kernel_type": asc.KernelType.AIV_ONLY}, "matmul"), ({"chip": "310B1"}, "unsupported")],
)
def test_it_needs_a_cube_core_of_a_910b(options, rule):
    assert told(Small(), **options).rule == rule
