"""What the element-wise calls of the library share: scratch, counts, overlaps, spellings and findings."""

import inspect

import numpy as np
import pytest
from kernels import ALL, found, gm, in_ub, random, scratch, stopped_in_ub, stops
from maths_cases import UNARY, call_of, computed, host, sizes_of

import workbench as wb
from workbench import asc

COUNT = 301
MAY_OVERLAP = ("round", "trunc", "gelu", "faster_gelu")


def cases():
    """Each call as (dst, a, b, tmp, count), with a type and the host's sizes."""
    for dtype in (np.float16, np.float32):
        size = np.dtype(dtype).itemsize
        for name in UNARY:
            call = call_of(name)
            yield (
                name,
                dtype,
                lambda d, a, b, *rest, call=call: call(d, a, *rest),
                sizes_of(name, COUNT, size),
            )
        yield "fmod", dtype, asc.fmod, sizes_of("fmod", COUNT, size)
        yield (
            "swiglu",
            dtype,
            lambda d, a, b, *rest: asc.swiglu(d, a, b, 1, *rest),
            sizes_of("swiglu", COUNT, size),
        )
        yield (
            "clamp_max",
            dtype,
            lambda d, a, b, t, n: asc.clamp_max(d, a, 0.5, n, t),
            sizes_of("clamp", COUNT, size),
        )
    for dtype in (np.float16, np.float32, np.int32):
        kind = dtype is np.int32, np.dtype(dtype).itemsize
        yield "power", dtype, asc.power, host.get_power_max_min_tmp_size([COUNT], [COUNT], *kind)
        with_number = host.get_power_max_min_tmp_size([COUNT], [1], *kind)
        yield "power", dtype, lambda d, a, b, *rest: asc.power(d, a, 2, *rest), with_number
    yield "xor", np.int16, asc.xor, sizes_of("xor", COUNT, 2)


each_call = pytest.mark.parametrize(
    ("name", "dtype", "call", "size"),
    [pytest.param(*case, id=f"{case[0]}-{case[1].__name__}") for case in cases()],
)


def operands(name, dtype):
    low, high = (1, 9) if name == "acosh" or np.dtype(dtype).kind == "i" else (0.1, 0.9)
    return np.full(320, 7, dtype), random(320, dtype, 1, low, high), random(320, dtype, 2, low, high)


@each_call
def test_any_scratch_from_the_minimum_on_gives_the_same(name, dtype, call, size):
    def with_room(room):
        def body(d, a, b, tmp):
            call(d, a, b, tmp[:room], COUNT)

        run, got, *after, tmp = in_ub(body, *given, np.full(room + 32, 9, np.uint8))
        assert found(run) == []
        assert (got[COUNT:] == 7).all()
        assert np.array_equal(after, given[1:])
        assert (tmp[min(room, size.max + 31) :] == 9).all()
        own = [each for each in run.blocks[0].instructions if each.pipe == "V"]
        assert {(each.parent[0], each.site.file) for each in own} <= {
            (name, __file__),
            (name, inspect.getfile(call_of)),
        }
        return got, len(own)

    given = operands(name, dtype)
    (least, many), (most, few), (plenty, _) = map(with_room, (size.min, size.max, 2 * size.max))
    assert np.array_equal(least, most)
    assert np.array_equal(least, plenty)
    assert many >= few
    assert np.array_equal(least[:COUNT], computed(call, *given[1:])[1][:COUNT])  # with the rest of UB


@each_call
def test_less_than_the_minimum_stops_the_run(name, dtype, call, size):
    def body(d, a, b, tmp):
        call(d, a, b, tmp[: max(size.min - 1, 0)], COUNT)

    arrays = *operands(name, dtype), np.zeros(4096, np.uint8)
    if size.min:
        finding = stopped_in_ub(body, *arrays)
        assert finding.rule == "capacity"
        assert f"{name} needs at least {size.min:,} B" in finding.message
    else:
        assert found(in_ub(body, *arrays)[0]) == []


@each_call
def test_in_place_works_only_where_the_vendor_allows_it(name, dtype, call, size):
    given = operands(name, dtype)
    run, _, got, _ = in_ub(lambda d, a, b: call(a, a, b, None, COUNT), *given)
    if name in MAY_OVERLAP:
        assert found(run) == []
        assert np.array_equal(got[:COUNT], computed(call, *given[1:])[1][:COUNT])
    else:
        assert "error overlap" in found(run)
        assert any(f"of {name} " in finding.message for finding in run.findings if finding.rule == "overlap")


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("name", MAY_OVERLAP)
def test_a_partial_overlap_is_a_finding(name, dtype):
    run, _ = in_ub(lambda x: getattr(asc, name)(x[16:], x, 128), np.ones(256, dtype))
    assert found(run) == ["error overlap"]
    assert f"destination of {name} partly" in run.findings[0].message


@pytest.mark.parametrize("shared", [0, 1])
def test_scratch_may_overlap_nothing(shared):
    x = np.ones(64, np.float32)
    run, *_ = in_ub(lambda *tensors: asc.tanh(*tensors, tensors[shared], 64), x, x)
    assert found(run) == ["error overlap"]


def test_less_scratch_is_slower_and_more_than_the_most_is_no_quicker():
    x = random(4096, np.float32)
    most, least = host.get_sin_max_min_tmp_size([4096], 4)
    cycles = [computed(asc.sin, x, room=room)[0].cycles for room in (least, most // 4, most, 2 * most)]
    assert cycles[0] > cycles[1] > cycles[2] == cycles[3]


@pytest.mark.parametrize("call", [asc.sin, asc.cos])
def test_a_reused_source_is_overwritten_and_saves_scratch(call):
    x = random(128, np.float32, low=-50, high=50)
    least = host.get_sin_max_min_tmp_size([128], 4, True).min
    run, got, source, _ = in_ub(
        lambda *tensors: call(*tensors, is_reuse_source=True), x, x, np.zeros(least, np.uint8)
    )
    assert (least, found(run)) == (512, [])
    assert np.array_equal(got, computed(call, x)[1])
    assert not np.array_equal(source, x)


@pytest.mark.parametrize(
    "spelling",
    [
        lambda d, s, t: asc.sinh(d, s),
        lambda d, s, t: asc.sinh(d, s, 64),
        lambda d, s, t: asc.sinh(d, s, t),
        lambda d, s, t: asc.sinh(d, s, t, 64),
        lambda d, s, t: asc.sinh(dst=d, src=s, tmp=t, count=64),
        lambda d, s, t: asc.adv.sinh(d, s, 64, t),
        lambda d, s, t: asc.adv.sinh(d, s, None, t, False),
        lambda d, s, t: asc.adv.sinh(d, s, count=64, temp_buffer=t, is_reuse_source=False),
    ],
)
def test_the_spellings_agree(spelling):
    x = random(64, np.float32)
    run, got, *_ = in_ub(spelling, x, x, np.zeros(256, np.uint8))
    np.testing.assert_allclose(got, np.sinh(x), rtol=1e-4)
    assert found(run) == []


def test_a_clamp_takes_the_order_of_cpp_too():
    x = random(64, np.float32)
    _, got, *_ = in_ub(lambda d, s, t: asc.clamp_min(d, s, t, 0.5, 64), x, x, np.zeros(64, np.uint8))
    assert np.array_equal(got, np.maximum(x, 0.5))


def test_two_counts_are_refused():
    x = np.ones(64, np.float32)
    with pytest.raises(TypeError, match="one count"):
        in_ub(lambda d, s: asc.sin(d, s, 8, 8), x, x)


def test_without_a_count_sources_must_be_equally_long():
    x = np.ones(64, np.int16)
    assert found(in_ub(lambda d, a, b: asc.xor(d, a[:32], b), x, x, x)[0]) == ["error out-of-bounds"]
    assert found(in_ub(lambda d, a, b: asc.xor(d, a[:32], b, 32), x, x, x)[0]) == []


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        (lambda d, s: asc.erf(d, s, 65), "out-of-bounds"),
        (lambda d, s: asc.erf(d[1:], s, 8), "alignment"),
        (lambda d, s: asc.erf(d.reinterpret_cast(asc.half), s, 8), "dtype"),
        (lambda d, s: asc.erf(d.reinterpret_cast(asc.int32), s.reinterpret_cast(asc.int32)), "dtype"),
    ],
)
def test_a_bad_operand_names_the_call(body, rule):
    finding = stopped_in_ub(body, np.ones(64, np.float32), np.ones(64, np.float32))
    assert (finding.rule, finding.site.file) == (rule, __file__)
    assert "erf" in finding.message


def test_an_overflow_of_the_result_names_the_call_and_its_input():
    run, _ = computed(asc.sinh, np.float32([1, 100]))
    [finding] = [each for each in run.findings if each.rule == "overflow"]
    assert finding.message.startswith("sinh of 100 gives inf in float (first at element 1 ")
    assert finding.marks[0][1].parent[0] == "sinh"


def test_an_inf_on_the_way_is_not_even_a_suspect():
    run, got = computed(asc.sigmoid, np.float32([-200] * 16))
    run.expect(run.arrays[0].array, np.ones(16, np.float32))
    assert got.tolist() == [0] * 16
    assert "overflow" not in [finding.rule for finding in run.findings]


@pytest.mark.parametrize(("kept", "expected"), [(8, []), (16, ["error uninitialized"])])
def test_unwritten_elements_matter_only_if_they_are_kept(kept, expected):
    def kernel(y):
        pipe = asc.TPipe()
        dst, src = scratch(pipe, asc.float32, 64), scratch(pipe, asc.float32, 64)
        asc.duplicate(src, 1, 8)
        asc.cos(dst, src)
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(y), dst, kept)

    assert found(wb.launch(kernel, np.zeros(kept, np.float32))) == expected


def test_a_full_ub_leaves_no_scratch():
    def kernel(call):
        whole = scratch(asc.TPipe(), asc.float32, 48 * 1024)
        asc.duplicate(whole, 1, 64)
        getattr(asc, call)(whole[64:], whole, 64)  # <-

    assert "needs at least 256 B" in stops("capacity", lambda: kernel("sigmoid")).message
    assert found(wb.launch(lambda: kernel("log"))) == []


def test_the_rest_of_ub_is_free_again_after_a_call():
    """A later buffer may lie on it, and select may use the end of UB."""

    def kernel():
        pipe = asc.TPipe()
        x, y = scratch(pipe, asc.float32, 20000), scratch(pipe, asc.float32, 20000)
        asc.duplicate(x, 1, 20000)
        asc.tanh(y, x)
        bits = scratch(pipe, asc.uint8, 32)
        asc.tanh(x, y)
        asc.compare_scalar(bits, x, 0, asc.CMPMODE.GT, 64)
        asc.select(y, bits, x, 0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 64)

    assert list(wb.launch(kernel).findings) == []


def test_the_source_of_a_call_is_its_formula():
    assert "asc.exp(y, y, n)" in inspect.getsource(asc.sigmoid)
    assert list(inspect.signature(asc.sigmoid).parameters)[:4] == ["dst", "src", "tmp", "count"]


def test_the_cube_core_of_a_mixed_kernel_skips_a_call():
    @asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_1)
    def kernel(y):
        pipe = asc.TPipe()
        dst, src = scratch(pipe, asc.half, 64), scratch(pipe, asc.half, 64)
        asc.duplicate(src, 1, 64)
        asc.log2(dst, src)
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(y), dst, 64)

    y = np.ones(64, np.float16)
    run = wb.launch(kernel, y)
    assert (found(run), y.any()) == ([], False)
    assert [block.buffers for block in run.blocks if block.kind == "cube"] == [[]]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_sigmoid_gets_by_in_what_the_platform_keeps_back(dtype):
    x = np.linspace(-4, 4, 256).astype(dtype)

    def body(dst, src, rest):
        asc.adv.sigmoid(dst, src)

    rest = np.zeros(wb.chip("910B1").ub - 256 - 2 * x.nbytes, np.uint8)
    run, got, *_ = in_ub(body, np.zeros_like(x), x, rest)
    assert np.allclose(got, 1 / (1 + np.exp(-x.astype(float))), rtol=3e-3)
    assert found(run) == ["warning capacity"]
