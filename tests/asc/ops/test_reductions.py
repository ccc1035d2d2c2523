import numpy as np
import pytest
from kernels import found, in_ub, random, stopped_in_ub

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
        if order is asc.ReduceOrder.ORDER_ONLY_INDEX:
            parts["INDEX"] = [lane, 0]  # 32 bits
        expected += [v for word in order.name.split("_") for v in parts.get(word, [])]
    assert got.view(np.uint16)[: len(expected)].tolist() == expected


@pytest.mark.parametrize("name", ["reduce_max", "reduce_min"])
@pytest.mark.parametrize(
    ("dtype", "count", "index", "needed"),
    [("f2", 8320, False, 144), ("f2", 8320, True, 176), ("f4", 320, False, 16), ("f4", 320, True, 24)],
)
def test_the_work_of_an_extreme(name, dtype, count, index, needed):
    def body(d, s, w):
        getattr(asc, name)(d, s, w, count, index)

    x = random(count, dtype)
    assert not found(in_ub(body, x[:16], x, x[:needed])[0])
    finding = stopped_in_ub(body, x[:16], x, x[: needed - 32 // x.itemsize])
    assert (finding.rule, f"needs {needed} elements" in finding.message) == ("out-of-bounds", True)


@TYPES
@pytest.mark.parametrize(
    "call",
    [lambda d, s: asc.whole_reduce_min(d, s, 64, 1, 1, 1, 8), lambda d, s: asc.reduce_max(d, s, s, 64, True)],
)
def test_a_value_and_its_index_are_aligned_as_one(call, dtype):
    x = random(128, dtype)
    assert stopped_in_ub(lambda d, s: call(d[1:], s), x, x).rule == "alignment"
    assert not found(in_ub(lambda d, s: call(d[2:], s), x, x)[0])


@pytest.mark.parametrize(
    ("newer", "older"),
    [
        *(("reduce_repeat", f"whole_reduce_{kind}") for kind in FOLDS),
        *(("reduce_data_block", f"block_reduce_{kind}") for kind in FOLDS),
        ("reduce_pair_elem", "pair_reduce_sum"),
    ],
)
def test_newer_names_and_the_vendors_keywords(newer, older):
    def body(s, a, b, c):
        getattr(asc, older)(a, s, 37, 3, 1, 1, 8)
        getattr(asc, newer)(asc.ReduceType[older[-3:].upper()], b, s, 37, 3, 1, 1, 8)
        repeats = {"repeat" if older.startswith("block") else "repeat_time": 3}
        getattr(asc, older)(c, s, **repeats, mask=37, dst_rep_stride=1, src_blk_stride=1, src_rep_stride=8)

    run, _, a, b, c = in_ub(body, random(384), *[np.zeros(256, np.float16)] * 3)
    assert a.any()
    assert a.tobytes() == b.tobytes() == c.tobytes()
    assert not found(run)


def test_what_the_keywords_and_newer_names_refuse():
    x = random(128)
    assert in_ub(lambda d, s: asc.reduce_max(d, s, shared_tmp_buffer=s, count=128), x, x)[1][0] == x.max()
    most = asc.ReduceType.MAX
    assert stopped_in_ub(lambda *t: asc.reduce_pair_elem(most, *t, 64, 1, 1, 1, 8), x, x).rule == "position"
    with pytest.raises(TypeError, match="always sets the mask"):
        in_ub(lambda *t: asc.reduce_max(*t, 128, is_set_mask=False), x, x, x)
    with pytest.raises(TypeError, match="two names"):
        in_ub(
            lambda *t: asc.reduce_sum(*t, mask=64, repeat_time=1, repeat_times=1, src_rep_stride=8), x, x, x
        )


@pytest.mark.parametrize("call", [asc.block_reduce_sum, asc.block_reduce_max, asc.pair_reduce_sum])
def test_the_vendors_order_gets_a_hint(call):
    small, large, hint = random(128, np.float32), random(4096, np.float32), "takes the mask first"
    finding = stopped_in_ub(lambda d, s: call(d, s, 2, 64, 1, 1, 8), small, small)
    assert hint in finding.message + finding.hint
    assert "call(d, s" in finding.site.text
    with pytest.raises(TypeError, match=hint):
        in_ub(lambda d, s: call(d, s, 2, [255, 0], 1, 1, 8), small, small)
    run = in_ub(lambda d, s: call(d, s, 1, 64, 1, 1, 8), large, large)[0]
    assert (found(run), hint in run.findings[0].hint) == (["warning field-range"], True)
    strides = {"dst_rep_stride": 1, "src_blk_stride": 1, "src_rep_stride": 8}
    assert not found(in_ub(lambda d, s: call(d, s, mask=1, repeat_times=64, **strides), large, large)[0])


@pytest.mark.parametrize(
    ("name", "dtype", "filler"),
    [
        ("pair_reduce_sum", "f2", 0),
        ("block_reduce_sum", "f4", 0),
        ("block_reduce_max", "f4", -np.inf),
        ("block_reduce_min", "f2", 65504),
    ],
)
def test_the_310b_fills_groups_that_are_masked_off(name, dtype, filler):
    x = np.ones(128, dtype)
    assert in_ub(lambda d, s: getattr(asc, name)(d, s, 8, 1, 1, 1, 8), x, x, chip="310B1")[1][7] == filler
