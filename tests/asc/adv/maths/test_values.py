"""Each element-wise call of the library, over the whole range that the vendor documents."""

import numpy as np
import pytest
from kernels import found, random
from maths_cases import UNARY, assert_close, call_of, computed, sigmoid

from workbench import asc

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
FLOATS = [np.float16, np.float32]
EXACT = ("floor", "ceil", "round", "trunc", "frac", "sign")


def every_kind(dtype):
    """All halves. Of floats: every magnitude, the near range densely, and the neighbours of hard points."""
    if dtype is np.float16:
        return np.arange(2**16, dtype=np.uint16).view(np.float16)
    rng = np.random.default_rng(0)
    patterns = rng.integers(0, 2**31, 3000, dtype=np.uint32).view(np.float32)
    turns = np.arange(1, 41701) * (np.pi / 2)
    nearest_turns = turns[np.argsort(abs(turns.astype(np.float32) - turns))[:300]]
    points = np.float32(
        [0, 2**-7, 0.5, 1, 1.5, 2.5, 88.7, 89.4, 65504, 2**23, 2**31, 3e38, np.inf, *nearest_turns]
    )
    beside = [np.nextafter(points, np.float32(towards)) for towards in (0, np.inf)]
    spans = [rng.uniform(0, high, 2000) for high in (1, 12, 90, 65504)]
    values = np.concatenate([patterns, points, *beside, *spans]).astype(np.float32)
    return np.concatenate([values, -values])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", UNARY)
def test_the_whole_range(name, dtype):
    reference, (low, high) = UNARY[name]
    x = every_kind(dtype)
    x = x[(x.astype(float) >= low) & (x.astype(float) <= high)]
    expected = reference(x.astype(float))
    run, got = computed(call_of(name), x)
    assert_close(got, expected)
    if name in EXACT:
        assert np.array_equal(got, expected)
    overflows = (np.isfinite(x) & np.isinf(got)).any()
    assert found(run) == (["warning overflow"] if overflows else [])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    "name", ["sigmoid", "sin", "tan", "asin", "atan", "sinh", "tanh", "asinh", "atanh", "erf", "erfc"]
)
def test_small_results_keep_their_digits(name, dtype):
    reference, (_, high) = UNARY[name]
    x = np.geomspace(1e-4, min(high, 2.5 if name == "erfc" else 9), 512).astype(dtype)[:-1]
    x[::2] *= -1
    _, got = computed(call_of(name), x)
    np.testing.assert_allclose(got, reference(x.astype(float)), rtol=1e-3 if dtype is np.float16 else 1e-4)


@pytest.mark.parametrize("name", ["gelu", "faster_gelu"])
def test_the_options_of_the_gelus_change_their_precision(name):
    x = np.linspace(-4, 8, 2048).astype(np.float16)
    expected = UNARY[name][0](x.astype(float))

    def error_and_cycles(**options):
        run, got = computed(lambda *args: getattr(asc, name)(*args, **options), x)
        return abs(got - expected).max(), run.cycles

    precise, usual, quick = (
        error_and_cycles(high_precision=True),
        error_and_cycles(),
        error_and_cycles(high_performance=True),
    )
    assert precise[0] < usual[0] < quick[0] < 8 * 2**-8
    assert precise[1] > usual[1]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("beta", [0, 0.25, 1.702, -1, 4])
def test_swish(dtype, beta):
    x = every_kind(dtype)
    x = x[np.isfinite(x)]
    run, got = computed(lambda dst, src, tmp, count: asc.swish(dst, src, count, beta), x)
    assert_close(got, x * sigmoid(float(dtype(beta)) * x.astype(float)))
    assert found(run) == []


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("beta", [0, 0.01, 1.702])
def test_swiglu_gates_by_its_second_source(dtype, beta):
    b = every_kind(dtype)
    b = b[np.isfinite(b)]
    a = random(len(b), dtype, low=-1, high=1)
    run, got = computed(lambda dst, a, b, tmp, count: asc.swiglu(dst, a, b, beta, tmp, count), a, b)
    assert_close(got, a * (b * sigmoid(beta * b.astype(float))))
    assert found(run) == []


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("call", "reference"), [(asc.clamp_max, np.minimum), (asc.clamp_min, np.maximum)])
def test_the_clamps(call, reference, dtype):
    x = every_kind(dtype)
    x = x[~np.isnan(x)]
    run, got = computed(lambda dst, src, tmp, count: call(dst, src, -1.5, count), x)
    assert np.array_equal(got, reference(x, -1.5))
    assert found(run) == []


@pytest.mark.parametrize("dtype", [np.int16, np.uint16])
def test_xor(dtype):
    a = np.arange(2**16, dtype=np.uint16).view(dtype)
    b = np.random.default_rng(0).permutation(a)
    run, got = computed(asc.xor, a, b)
    assert np.array_equal(got, a ^ b)
    assert found(run) == []


@pytest.mark.parametrize("dtype", FLOATS)
def test_fmod(dtype):
    a = random(8192, dtype, 1, -100, 100)
    b = random(8192, dtype, 2, 0.1, 30) * np.resize([1, -1], 8192).astype(dtype)
    run, got = computed(asc.fmod, a, b)
    assert_close(got, np.fmod(a.astype(float), b))
    assert found(run) == []


@pytest.mark.parametrize("dtype", FLOATS)
def test_power_of_every_base(dtype):
    a = every_kind(dtype)
    a = a[np.isfinite(a)]
    b = random(len(a), dtype, low=-6, high=6)
    b[::2] = np.rint(b[::2])
    assert_close(computed(asc.power, a, b)[1], a.astype(float) ** b.astype(float))


@pytest.mark.parametrize("dtype", FLOATS)
def test_power_at_its_special_values(dtype):
    values = [0, 1e-7, 0.5, 1, 1.5, 2, 3, 2047, 2**23 + 1, 2**24 + 2, 1e30, np.inf, np.nan]
    a, b = (each.ravel().astype(dtype) for each in np.meshgrid(*[[*values, *np.negative(values)]] * 2))
    expected = a.astype(float) ** b.astype(float)
    expected[(a == -np.inf) & (b != np.rint(b))] = np.nan  # as for every other negative base
    got = computed(asc.power, a, b)[1]
    assert_close(got, expected)
    assert np.array_equal(np.signbit(got[expected == 0]), np.signbit(expected[expected == 0]))


def test_power_of_whole_numbers():
    bases = [*range(-9, 10), 46340, 2**31 - 1, -(2**31)]
    exponents = [*range(-3, 34), 1000, 2**31 - 1, -(2**31)]
    a, b = (each.ravel().astype(np.int32) for each in np.meshgrid(bases, exponents))
    a, b = a[(a != 0) | (b >= 0)], b[(a != 0) | (b >= 0)]
    pairs = zip(a.tolist(), b.tolist(), strict=True)
    expected = [pow(x, abs(y), 2**32) if y >= 0 or abs(x) == 1 else 0 for x, y in pairs]
    run, got = computed(asc.power, a, b)
    assert got.view(np.uint32).tolist() == expected
    assert found(run) == []


@pytest.mark.parametrize("dtype", [*FLOATS, np.int32])
def test_power_takes_a_number_on_either_side(dtype):
    x = np.arange(8).astype(dtype)
    assert_close(computed(lambda dst, src, *rest: asc.power(dst, src, 3, *rest), x)[1], np.arange(8.0) ** 3)
    assert_close(
        computed(lambda dst, src, *rest: asc.power(dst, -2, src, *rest), x)[1], (-2.0) ** np.arange(8)
    )
