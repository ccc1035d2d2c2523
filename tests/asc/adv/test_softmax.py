import numpy as np
import pytest
from kernels import found, random
from row_kernels import blank, close, on_rows, padded, pitch_of, shapes

import workbench as wb
from workbench import asc
from workbench.asc.lib import host

HALF, FLOAT = np.float16, np.float32
TYPES = [(FLOAT, FLOAT), (HALF, HALF), (HALF, FLOAT)]
DENSE = asc.SoftmaxConfig(mode=asc.SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC)


def size(dtype):
    return np.dtype(dtype).itemsize


def column(values, dtype):
    return np.repeat(np.reshape(values, (-1, 1)), 32 // size(dtype), axis=1).astype(dtype)


def parts(x, floor=-np.inf):
    """The maximum, the exponentials and their sum."""
    top = np.maximum(x.astype(float).max(axis=1, keepdims=True), floor)
    powers = np.exp(x - top)
    return top, powers, powers.sum(axis=1, keepdims=True)


def scratch_sizes(least, rows, seed):
    """Exactly the minimum, something more, and the rest of UB. Many rows are not taken one by one."""
    more = min(int(np.random.default_rng(seed).integers(least, least * rows + 1)), least + 20000)
    return [least, more, 0] if rows < 100 else [more, 0]


@pytest.mark.parametrize(("dtype", "statistic"), TYPES)
def test_softmax_at_any_shape_and_scratch(dtype, statistic):
    for rows, columns in shapes(1, 16500):
        x = random((rows, columns), dtype, columns, -12, 12)
        top, powers, total = parts(x)
        least = host.get_softmax_min_tmp_size([rows, pitch_of(columns, dtype)], size(statistic))
        nothing, results = column(blank(rows, FLOAT), statistic), set()
        for nbytes in scratch_sizes(least, rows, columns):
            shape = padded(rows, columns, dtype)
            run, after = on_rows(
                lambda t, shape=shape: asc.adv.softmax(t.x, t.sum, t.max, t.x, None, t.tmp, shape=shape),
                nbytes, x=x, sum=nothing, max=nothing,
            )  # fmt: skip
            assert not found(run)
            close(after.x, powers / total)
            close(after.sum, column(total, statistic).astype(float))
            assert (after.max == top).all()
            results.add(after.x.tobytes())
        assert len(results) == 1


@pytest.mark.parametrize(("dtype", "statistic"), TYPES)
def test_simple_softmax_uses_the_statistics_given(dtype, statistic):
    for rows, columns in [(1, 5), (19, 100), (2, 2100)]:
        x = random((rows, columns), dtype)
        top, total = column(random(rows, seed=1) + 4, statistic), column(random(rows, seed=2) + 3, statistic)
        shape = padded(rows, columns, dtype)
        run, after = on_rows(
            lambda t, shape=shape: asc.adv.simple_softmax(t.y, t.sum, t.max, t.x, None, t.tmp, shape=shape),
            host.get_softmax_min_tmp_size(shape.shape, size(statistic)), x=x, y=x * np.nan, sum=total, max=top,
        )  # fmt: skip
        assert not found(run)
        close(after.y, np.exp(x.astype(float) - top[:, :1]) / total[:, :1])


@pytest.mark.parametrize(("dtype", "reach"), [(HALF, 3), (HALF, 30000), (FLOAT, 3), (FLOAT, 2**31 - 1)])
def test_log_softmax_is_to_base_ten(dtype, reach):
    for rows, columns, is_least in [(1, 5, True), (11, 100, True), (19, 100, False), (2, 2100, False)]:
        x, shape = random((rows, columns), dtype, 0, -reach, reach), padded(rows, columns, dtype)
        top, _, total = parts(x)
        nothing = column(blank(rows, FLOAT), dtype)
        run, after = on_rows(
            lambda t, shape=shape: asc.adv.log_softmax(t.y, t.sum, t.max, t.x, None, t.tmp, shape=shape),
            host.get_softmax_min_tmp_size(shape.shape, size(dtype)) if is_least else 0,
            x=x, y=x * np.nan, sum=nothing, max=nothing,
        )  # fmt: skip
        assert not found(run)
        close(after.y, (x - top) / np.log(10) - np.log10(total))
        close(after.sum[:, :1], total)


@pytest.mark.parametrize("is_dense", [False, True])
@pytest.mark.parametrize(("dtype", "statistic"), TYPES)
def test_flash_update_at_any_shape_and_scratch(dtype, statistic, is_dense):
    def laid_out(values, kind):
        return values.reshape(1, -1).astype(kind) if is_dense else column(values, kind)

    for rows, columns in shapes(2, 16500):
        x, shape = random((rows, columns), dtype, columns, -6, 6), padded(rows, columns, dtype)
        old_top, old_sum = random((rows, 1), HALF, 1, 0, 9), random((rows, 1), HALF, 2, 1, 50)
        top, powers, total = parts(x, old_top)
        factor = np.exp(old_top - top)
        least = host.get_softmax_flash_v2_min_tmp_size(
            shape.shape, size(dtype), size(statistic), True, False, is_dense
        )

        def body(t, shape=shape):
            config = DENSE if is_dense else None
            asc.adv.softmax_flash_v2(
                t.x, t.sum, t.max, t.x, t.factor, t.sum, t.max, None, t.tmp, True, shape=shape, config=config
            )

        for nbytes in scratch_sizes(least, rows, columns)[:2]:
            run, after = on_rows(
                body, nbytes, x=x, sum=laid_out(old_sum, statistic), max=laid_out(old_top, statistic),
                factor=laid_out(factor * np.nan, dtype),
            )  # fmt: skip
            assert not found(run)
            close(after.x, powers)
            for got, expected in [
                (after.max, top),
                (after.factor, factor),
                (after.sum, factor * old_sum + total),
            ]:
                close(got, expected.T if is_dense else np.broadcast_to(expected, got.shape))


def test_flash_steps_make_the_whole_softmax():
    x = random((8, 128), FLOAT, 3, -9, 9)
    nothing = blank((8, 8), FLOAT)

    def body(t):
        asc.adv.softmax_flash_v2(
            t.a, t.sum, t.max, t.a, t.factor, t.sum, t.max, shape=(8, 64), basic_block=True
        )
        asc.adv.softmax_flash_v2(
            t.b, t.sum, t.max, t.b, t.factor, t.sum, t.max, is_update=True, shape=(8, 64)
        )

    run, after = on_rows(body, a=x[:, :64], b=x[:, 64:], sum=nothing, max=nothing, factor=nothing)
    _, powers, total = parts(x)
    close(np.hstack([after.a * after.factor[:, :1], after.b]) / after.sum[:, :1], powers / total)
    assert not found(run)


def test_flash_gives_the_maximum_of_this_step_alone():
    x, ones = random((20, 32), HALF), np.ones(20, HALF)

    def body(t):
        asc.adv.softmax_flash_v2(
            t.x,
            t.sum,
            t.max,
            t.x,
            t.factor,
            t.sum,
            t.max,
            is_update=True,
            shape=(20, 32),
            config=DENSE,
            out_reduce_max=t.own,
        )

    run, after = on_rows(body, x=x, sum=ones, max=ones * 9, factor=ones, own=ones)
    assert (after.own == x.max(axis=1)).all()
    assert (after.max == 9).all()
    assert not found(run)


@pytest.mark.parametrize(("dtype", "low"), [(HALF, -65504), (FLOAT, -3e38), (FLOAT, -np.inf)])
def test_masked_and_huge_scores(dtype, low):
    x = np.array([[60000, 60000, *[low] * 14]], dtype)
    run, after = on_rows(lambda t: asc.adv.softmax(t.x, None, None, t.x, shape=(1, 16)), x=x)
    assert after.x.tolist() == [[0.5, 0.5, *[0] * 14]]
    assert not found(run)


X, STAT = random((16, 64), FLOAT), np.ones((16, 8), FLOAT)


def tried(body, nbytes=0):
    return on_rows(body, nbytes, x=X, y=X, sum=STAT, max=STAT, narrow=np.ones((16, 16), HALF))[0]


def tiling_for(shape, nbytes):
    tiling = asc.adv.SoftmaxTiling()
    host.softmax_tiling_func(shape, 4, nbytes, tiling)
    return tiling


def test_the_shape_may_come_from_the_tensor_or_the_config():
    def carried(t):
        t.x.set_shape_info(asc.ShapeInfo((2, 8, 64)))
        asc.adv.softmax(t.x, None, None, t.x, asc.SoftMaxTiling())

    def constant(t):
        asc.adv.softmax(
            t.x,
            None,
            None,
            t.x,
            shape=asc.SoftMaxShapeInfo(16, 64, 16, 64),
            config=asc.SoftmaxConfig(True, 16, 50),
        )

    for body, columns in [(carried, 64), (constant, 50)]:
        _, powers, total = parts(X[:, :columns])
        close(on_rows(body, x=X)[1].x[:, :columns], powers / total)


def test_less_scratch_or_a_tiling_for_less_takes_more_passes():
    def cycles(nbytes, tiling=None):
        return tried(
            lambda t: asc.adv.softmax(t.y, t.sum, t.max, t.x, tiling, t.tmp, shape=(16, 64)), nbytes
        ).cycles

    assert cycles(544) > cycles(4 * 544) > cycles(16 * 544) == cycles(32 * 544)
    assert cycles(16 * 544, tiling_for([16, 64], 544)) > cycles(4 * 544)


@pytest.mark.parametrize(
    ("body", "nbytes", "finding_id", "words"),
    [
        (
            lambda t: asc.adv.softmax(t.y, None, None, t.x, None, t.tmp, shape=(16, 64)),
            543,
            "capacity",
            "544 B",
        ),
        (
            lambda t: asc.adv.softmax(
                t.y, None, None, t.x, tiling_for([16, 64], 9000), t.tmp, shape=(16, 64)
            ),
            544,
            "capacity",
            "16 rows",
        ),
        (
            lambda t: asc.adv.softmax(t.y, None, None, t.x, tiling_for([16, 64], 100), shape=(16, 64)),
            0,
            "field-range",
            "no rows",
        ),
        (
            lambda t: asc.adv.softmax(
                t.y,
                None,
                None,
                t.x,
                tiling_for([8, 64], 544),
                shape=(16, 64),
                config=asc.SoftmaxConfig(False),
            ),
            0,
            "field-range",
            "8 x 64",
        ),
        (lambda t: asc.adv.softmax(t.y, None, None, t.x, shape=(16, 60)), 0, "alignment", "240 B"),
        (lambda t: asc.adv.softmax(t.y, None, None, t.x), 0, "field-range", "no shape"),
        (
            lambda t: asc.adv.softmax(t.y, None, None, t.x, shape=asc.SoftMaxShapeInfo(16, 32, 16, 64)),
            0,
            "field-range",
            "true shape",
        ),
        (
            lambda t: asc.adv.softmax(t.y, t.sum[8:], t.max, t.x, shape=(16, 64)),
            0,
            "out-of-bounds",
            "softmax",
        ),
        (lambda t: asc.adv.softmax(t.y, t.narrow, t.max, t.x, shape=(16, 64)), 0, "dtype", "sum in float"),
        (
            lambda t: asc.adv.softmax(t.y, None, None, t.x, shape=(16, 64), config=DENSE),
            0,
            "position",
            "WITHOUT_BRC",
        ),
        (
            lambda t: asc.adv.softmax(t.y, None, None, t.x, shape=(16, 64), data_format_nz=True),
            0,
            "unsupported",
            "NZ",
        ),
    ],
)
def test_what_stops_the_run(body, nbytes, finding_id, words):
    with pytest.raises(wb.KernelError) as caught:
        tried(body, nbytes)
    finding = caught.value.finding
    assert finding.rule == finding_id
    assert words in finding.message
    assert "asc.adv.softmax" in finding.site.text


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        (lambda t: asc.adv.softmax(t.y, t.sum, t.sum, t.x, shape=(16, 64)), "overlap"),
        (lambda t: asc.adv.softmax(t.x[64:], t.sum, t.max, t.x, shape=(15, 64)), "overlap"),
        (lambda t: asc.adv.softmax(t.x, t.sum, t.max, t.x, None, t.x, shape=(16, 64)), "overlap"),
        (lambda t: asc.adv.log_softmax(t.x, t.sum, t.max, t.x, shape=(16, 64)), "overlap"),
        (
            lambda t: asc.adv.softmax_flash_v2(
                t.x, t.sum, t.max, t.x, t.max, t.sum, t.max, is_update=True, shape=(16, 64)
            ),
            "overlap",
        ),
        (lambda t: asc.adv.softmax(t.y, t.sum, t.max, t.x, basic_block=True, shape=(12, 64)), "field-range"),
        (lambda t: asc.adv.softmax(t.y, t.sum, t.max, t.x, basic_block=True, shape=(16, 32)), "field-range"),
    ],
)
def test_broken_rules(body, rule):
    assert f"error {rule}" in found(tried(body))


def test_relying_on_the_padding_is_told():
    def body(t):
        asc.adv.softmax(t.y, None, None, t.x, shape=asc.ShapeInfo((16, 64), (16, 60)))
        asc.whole_reduce_sum(t.sum, t.y, 64, 16, 1, 1, 8)

    (finding,) = [each for each in tried(body).findings if each.severity == "error"]
    assert finding.message.startswith("softmax leaves")
    assert "asc.adv.softmax" in finding.site.text


def test_padding_that_is_only_copied_out_is_no_mistake():
    shape = asc.ShapeInfo((16, 64), (13, 60))
    assert not found(tried(lambda t: asc.adv.softmax(t.y, t.sum, t.max, t.x, shape=shape)))


def test_the_hosts_figures():
    assert host.get_softmax_min_tmp_size([2, 5, 128], 2) == 4 * (16 + 128 + 64)
    assert host.get_softmax_max_tmp_size([2, 5, 128], 4) == 10 * 4 * (8 + 128 + 64)
    assert host.get_softmax_flash_v2_min_tmp_size([10, 128], 4, 4, True) == 4 * (8 + 64)
    assert host.get_softmax_flash_v2_max_tmp_size([10, 128], 2, 4, True) == 10 * 4 * (16 + 128 + 64)
    tiling = tiling_for([30, 40], 13 * 4 * (8 + 40 + 64))
    assert np.frombuffer(bytes(tiling), np.uint32).tolist() == [
        30,
        40,
        1200,
        30,
        8,
        240,
        8,
        40,
        320,
        8,
        8,
        64,
        3,
        6,
        240,
        48,
    ]
    with pytest.raises(wb.KernelError, match="2 for half"):
        host.get_softmax_min_tmp_size([8, 64], 16)


def test_more_than_255_rows_at_the_minimum():
    x = random((257, 8), FLOAT)
    run, after = on_rows(
        lambda t: asc.adv.softmax(t.x, None, None, t.x, None, t.tmp, shape=(257, 8)), 320, x=x
    )
    _, powers, total = parts(x)
    close(after.x, powers / total)
    assert not found(run)
