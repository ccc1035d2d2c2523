import numpy as np
import pytest
from kernels import in_ub, random

from workbench import asc


def tree(values):
    half = 1 << (len(values) - 1).bit_length() >> 1
    return tree(values[:half]) + tree(values[half:]) if half else values[0]


FOLDS = {"sum": tree, "max": max, "min": min}
TYPES = pytest.mark.parametrize("dtype", [np.float16, np.float32])


@TYPES
def test_reduce_sum(dtype):
    x, width = random(1000, dtype), 256 // np.dtype(dtype).itemsize
    partial = [tree(x[i : i + width]) for i in range(0, 1000, width)]
    for chip, expected in (("910B1", sum(partial)), ("310B1", tree(partial))):
        assert in_ub(lambda d, s, w: asc.reduce_sum(d[1:], s, w, 1000), x, x, x, chip=chip)[1][1] == expected
    got = in_ub(lambda d, s, w: asc.reduce_sum(d, s, w, 50, 5, 8), x, x, x)[1]
    assert got[0] == tree([tree(x[r * width :][:50]) for r in range(5)])


def test_partial_sums_saturate():
    x = np.float16([60000, 60000, -30000, 100])
    assert in_ub(lambda *t: asc.reduce_sum(*t, 4), x, x, x, chip="310B1")[1][0] == x.dtype.type(65504 - 29904)


@TYPES
@pytest.mark.parametrize("kind", ["max", "min"])
@pytest.mark.parametrize("form", [(384, True), (64, 3, 8, True)])
def test_extremes(kind, dtype, form):
    x = random(384, dtype)
    width = 256 // x.itemsize
    seen = range(384) if len(form) == 2 else [r * width + e for r in range(3) for e in range(64)]
    got = in_ub(lambda *t: getattr(asc, f"reduce_{kind}")(*t, *form), x, x, x)[1]
    best = FOLDS[kind](seen, key=x.__getitem__)
    assert (got[0], got.view(f"u{x.itemsize}")[1]) == (x[best], best)


@TYPES
@pytest.mark.parametrize(
    "name", ["whole_reduce_sum", "pair_reduce_sum", *(f"block_reduce_{k}" for k in FOLDS)]
)
def test_groups(name, dtype):
    x, expected = random(512, dtype), random(512, dtype, 1)
    width = 256 // x.itemsize
    group = {"w": width, "b": width // 8, "p": 2}[name[0]]
    got = in_ub(lambda d, s: getattr(asc, name)(d, s, 37, 3, 2, 1, 8), expected, x)[1]
    for r in range(3):
        for g in range(0, 37, group):
            expected[(2 * r * width + g) // group] = FOLDS[name[-3:]](x[r * width :][g : min(g + group, 37)])
    assert np.array_equal(got, expected)


@pytest.mark.parametrize("kind", ["max", "min"])
@pytest.mark.parametrize("order", asc.ReduceOrder)
def test_orders(kind, order):
    x, expected = random(384).round(), []
    got = in_ub(
        lambda d, s: getattr(asc, f"whole_reduce_{kind}")(d, s, [~7 % 2**64, 0], 3, 1, 1, 8, order), x, x
    )[1]
    for row in x.reshape(3, 128):
        lane = FOLDS[kind](range(3, 64), key=row.__getitem__)
        parts = {"VALUE": [row.view(np.uint16)[lane]], "INDEX": [lane]}
        expected += [v for word in order.name.split("_") for v in parts.get(word, [])]
    assert got.view(np.uint16)[: len(expected)].tolist() == expected
