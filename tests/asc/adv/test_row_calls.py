"""Broadcast, sums, pattern reductions and sequences against NumPy, over shapes, types and sizes of scratch."""

import numpy as np
import pytest
from kernels import ALL, found, gm, random, scratch

import workbench as wb
from workbench import asc
from workbench.asc import adv
from workbench.asc.lib import host

AR, RA = adv.ReducePattern.AR, adv.ReducePattern.RA
F16, F32, U8 = np.float16, np.float32, np.uint8
PLATFORM = host.get_ascendc_platform()
EDGES = [(1, 1), (1, 300), (2, 1), (3, 64), (5, 65), (2, 128), (7, 129), (300, 9), (270, 70), (2, 9001)]


def shapes(seed, count=6):
    rng = np.random.default_rng(seed)
    return EDGES + [(int(rng.integers(1, 40)), int(rng.integers(1, 400))) for _ in range(count)]


def padded(columns, dtype):
    return columns + -columns % (32 // np.dtype(dtype).itemsize)


def launch(call, x, results, nbytes, dense=False):
    """Give `call` a dst of just `results` elements, x with its padding unwritten, and `nbytes` of scratch."""
    rows = x.reshape(1, -1) if dense else x
    pitch, y = padded(rows.shape[1], x.dtype), np.zeros(results, x.dtype)

    def kernel(x, y):
        pipe = asc.TPipe()
        src, dst = scratch(pipe, x.dtype, len(rows) * pitch), scratch(pipe, x.dtype, results)
        tmp = None if nbytes is None else scratch(pipe, U8, nbytes + 32)[:nbytes]
        unwritten = asc.DataCopyPadExtParams(x.dtype, False, 0, pitch - rows.shape[1], 0)
        asc.data_copy_pad(src, gm(x), asc.DataCopyExtParams(len(rows), rows[0].nbytes, 0, 0), unwritten)
        asc.pipe_barrier(ALL)
        call(dst[:results], src[: (len(rows) - 1) * pitch + rows.shape[1]], tmp)
        asc.pipe_barrier(ALL)
        asc.data_copy_pad(gm(y), dst, asc.DataCopyExtParams(1, y.dtype.itemsize * results, 0, 0))

    return wb.launch(kernel, x, y), y


def check(call, x, wanted, nbytes, dense=False, **tolerance):
    run, y = launch(call, x, wanted.size, nbytes, dense)
    assert found(run) == [], (x.shape, nbytes)
    assert run.expect(y, wanted.ravel(), **tolerance).passed, (x.shape, nbytes)
    return run


def stop(call, x, results, nbytes):
    with pytest.raises(wb.KernelError) as caught:
        launch(call, x, results, nbytes)
    return caught.value.finding


def work(run):
    return [each for each in run.blocks[0].instructions if each.parent]


@pytest.mark.parametrize("dtype", [F16, F32, np.int8, U8, np.int32, asc.bfloat16.dtype])
def test_broadcast(dtype):
    for rows, columns in [*shapes(1), (2100, 3), (600, 16)]:
        whole = padded(columns, dtype)
        for src_shape, dst_shape in [
            ((rows, 1), (rows, columns)),
            ((1, whole), (rows, whole)),
            ((1,), (columns,)),
            ((rows, columns), (rows, columns)),
        ]:
            x = random(src_shape, dtype, low=0 if dtype is U8 else -128, high=128)
            sizes = host.get_broadcast_max_min_tmp_size(PLATFORM, src_shape, dst_shape, x.itemsize, False)
            for nbytes in {*sizes, (sizes.min + sizes.max) // 2}:
                if nbytes + x.nbytes + rows * whole * x.itemsize < 190_000:
                    call = lambda d, s, t: adv.broadcast(d, s, dst_shape, src_shape, t)  # noqa: B023, E731
                    check(call, x, np.broadcast_to(x, dst_shape), nbytes, dense=True, rtol=0, atol=0)


def test_less_scratch_means_more_passes():
    x = random((64, 1), F32)
    wanted = np.broadcast_to(x, (64, 16))
    runs = [
        check(lambda d, s, t: adv.broadcast(d, s, (64, 16), (64, 1), t), x, wanted, nbytes, dense=True)
        for nbytes in (256, 1024, 2048, None)
    ]
    assert [len(work(run)) for run in runs] == [16, 4, 2, 2]
    assert {each.parent[0] for each in work(runs[0])} == {"broadcast"}


@pytest.mark.parametrize("dtype", [F16, F32])
def test_sum_and_mean(dtype):
    for rows, n in [*shapes(2), (1, 40_000)]:
        # Half has too few digits for sums that cancel, on any chip.
        x = random((rows, n), dtype, low=0.5 if dtype is F16 else -1, high=1)
        size, shape = x.itemsize, (rows, padded(n, dtype), n)
        exact = x.astype(np.float64)
        nbytes = host.get_sum_max_min_tmp_size(n, size, False).min
        check(lambda d, s, t: adv.sum(d, s, adv.SumParams(*shape), t), x, exact.sum(1), nbytes)  # noqa: B023
        for acc in {dtype, F32} if n < 40_000 else {dtype}:
            nbytes = host.get_mean_max_min_tmp_size(n, size, np.dtype(acc).itemsize, False).min
            check(lambda d, s, t: adv.mean(d, s, adv.MeanParams(*shape), t, acc), x, exact.mean(1), nbytes)  # noqa: B023


def test_a_mean_in_float_does_not_overflow():
    x, params = np.full((2, 256), 1000, F16), adv.MeanParams(2, 256, 256)
    check(lambda d, s, t: adv.mean(d, s, params, t, asc.float32), x, x[:, 0], None)
    assert found(launch(lambda d, s, t: adv.mean(d, s, params, t), x, 2, None)[0]) == ["warning overflow"]


@pytest.mark.parametrize("reuses", [False, True])
@pytest.mark.parametrize("pattern", [AR, RA])
@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("sum", F32),
        ("mean", F32),
        ("prod", F32),
        ("max", F16),
        ("min", F32),
        ("any", U8),
        ("all", U8),
        ("any", F32),
    ],
)
def test_pattern_reductions(name, dtype, pattern, reuses):
    axis, reduce = int(pattern is AR), getattr(adv, f"reduce_{name}")
    for shape in shapes(3, 4):
        x = random(shape, F32, low=0.9, high=1.1) * np.sign(random(shape, F32, 1))
        if name in ("any", "all"):
            rare = random(shape, F32, low=0, high=shape[axis]) < 0.7
            x = rare if name == "any" else ~rare
        x = x.astype(dtype)
        sizes = getattr(host, f"get_reduce_{name}_max_min_tmp_size")(shape, dtype, pattern, True, reuses)
        wanted = getattr(x.astype(np.float64), name)(axis).astype(dtype)

        def call(dst, src, tmp):
            reduce(dst, src, shape, pattern, tmp, is_reuse_source=reuses)  # noqa: B023
            last = src.get_size() - 1
            assert reuses or src.get_value(last) == x[-1, -1]  # noqa: B023

        check(call, x, wanted, sizes.min, atol=1e-30 if name == "prod" else None)


@pytest.mark.parametrize("last_axis", [False, True])
@pytest.mark.parametrize("dtype", [F16, F32])
def test_cum_sum(dtype, last_axis):
    for rows, blocks in [(1, 1), (3, 1), (16, 2), (17, 3), (45, 5), (300, 2)]:
        x = random((rows, blocks * 32 // np.dtype(dtype).itemsize), dtype)
        sums, config = x.astype(np.float64).cumsum(int(last_axis)), adv.CumSumConfig(last_axis, False, True)
        sizes = host.get_cum_sum_max_min_tmp_size(x.shape, x.itemsize, last_axis, False)
        for nbytes in {*sizes, (sizes.min + sizes.max) // 2}:
            call = lambda d, s, t: adv.cum_sum(d, d[x.size :], s, adv.CumSumInfo(*x.shape), t, config)  # noqa: B023, E731
            check(call, x, np.vstack([sums, sums[-1:]]), nbytes)


def test_cum_sum_of_long_rows_in_place():
    x = random((2, 1400), F32)

    def call(dst, src, tmp):
        adv.cum_sum(dst, None, src, adv.CumSumInfo(1, 8))
        adv.cum_sum(src, None, src, adv.CumSumInfo(2, 704))
        asc.adds(dst, src, 0, 1408)

    check(call, x, x.ravel()[:1408].reshape(2, -1).astype(np.float64).cumsum(1), None)


@pytest.mark.parametrize("dtype", [F16, F32, np.int16, np.int32])
def test_arange(dtype):
    rng = np.random.default_rng(4)
    for count in (1, 7, 129, 2049, 9000):
        first, step = dtype(rng.uniform(-300, 100)), dtype(rng.uniform(0, 3))
        wanted = float(first) + np.arange(count) * float(step)
        check(lambda d, s, t: adv.arange(d, first, step, count), np.zeros((1, 1), dtype), wanted, 0)  # noqa: B023


@pytest.mark.parametrize("dtype", [F16, np.int32])
def test_confusion_transpose(dtype):
    plain = asc.TransposeType.TRANSPOSE_ND2ND_ONLY
    for shape in [(16, 16), (48, 32), (16, 2064 if dtype is F16 else 1024)]:
        x, tiling = random(shape, dtype, high=1000), adv.ConfusionTransposeTiling()
        host.get_transpose_tiling_info(shape, 0, x.itemsize, 7, tiling)
        check(lambda d, s, t: adv.confusion_transpose(d, s, plain, tiling), x, x.T, 0, rtol=0, atol=0)  # noqa: B023


def test_the_hosts_sizes_are_the_vendors():
    assert host.get_broadcast_max_min_tmp_size(PLATFORM, (20, 1), (20, 10), 4, False) == (
        768 + 1280,
        256 + 512,
    )
    assert host.get_broadcast_max_min_tmp_size(PLATFORM, (1, 32), (4, 32), 1, False) == (352, 352)
    assert host.get_sum_max_min_tmp_size(1000, 4, False) == (64, 64)
    assert host.get_mean_max_min_tmp_size(1000, 2, 4, False) == (32 + 4032, 32 + 4032)
    assert host.get_reduce_sum_max_min_tmp_size((3, 128), F32, AR, True, False) == (768, 768)
    assert host.get_reduce_max_max_min_tmp_size((5, 20), F16, RA, True, False) == (256, 256)
    assert host.get_cum_sum_max_min_tmp_size((20, 16), 2, True, False) == (3072, 1536)


X = random((8, 200), F32)
STOPS = [
    (lambda d, s, t: adv.broadcast(d, s, (16, 8), (16, 1), t[:255]), "capacity", "broadcast needs at least 256 B"),
    (lambda d, s, t: adv.broadcast(d, s, (4, 1), (4, 8)), "field-range", "cannot make the shape [4, 1]"),
    (lambda d, s, t: adv.broadcast(d, s, (4, 8), (4, 1), axis=0), "field-range", "axis 1 that grows"),
    (lambda d, s, t: adv.broadcast(d, s, (4, 6), (1, 6)), "alignment", "broadcast needs rows"),
    (lambda d, s, t: adv.broadcast(d, s, (400, 8), (1, 8)), "out-of-bounds", "broadcast"),
    (lambda d, s, t: adv.sum(d, s, adv.SumParams(8, 200, 200), t[:0]), "capacity", "sum needs at least 32 B"),
    (lambda d, s, t: adv.sum(d, s, adv.SumParams(8, 100, 100)), "field-range", "it must be 104"),
    (lambda d, s, t: adv.sum(d[1:], s, adv.SumParams(8, 200, 200)), "alignment", "sum"),
    (lambda d, s, t: adv.mean(d, s, adv.MeanParams(8, 8, 8), t, asc.half), "dtype", "cannot add up"),
    (lambda d, s, t: adv.reduce_max(d, s, (8, 200), AR, t[:2000]), "capacity", "at least 2,048 B"),
    (lambda d, s, t: adv.reduce_max(d, s, (8, 200), AR, t, False), "field-range", "src_inner_pad false"),
    (lambda d, s, t: adv.reduce_max(d, s, (1600,), AR), "field-range", "two lengths"),
    (lambda d, s, t: adv.reduce_sum(t, t[32:], (2, 2), RA), "dtype", "reduce_sum for uint8"),
    (lambda d, s, t: adv.cum_sum(d, None, s, adv.CumSumInfo(2, 12)), "alignment", "cum_sum needs rows"),
    (lambda d, s, t: adv.cum_sum(d, None, s, adv.CumSumInfo(1, 64), t), "capacity", "at least 8,192 B"),
    (lambda d, s, t: adv.arange(d, 0, 1, 0), "field-range", "count"),
    (lambda d, s, t: adv.confusion_transpose(d, s, 1, adv.ConfusionTransposeTiling()), "unsupported", "NZ2ND_0213"),
    (lambda d, s, t: adv.confusion_transpose(d, s, 7, adv.ConfusionTransposeTiling()), "alignment", "0 x 0"),
]  # fmt: skip


@pytest.mark.parametrize(("call", "rule", "words"), STOPS)
def test_a_mistake_stops_the_run_at_its_line(call, rule, words):
    finding = stop(call, X, 256, 4096)
    assert (finding.rule, finding.site.line) == (rule, call.__code__.co_firstlineno)
    assert words in str(finding)


@pytest.mark.parametrize(
    "call",
    [
        lambda s, t: adv.broadcast(s, s, (8, 8), (8, 1), t),
        lambda s, t: adv.broadcast(s[64:], s, (8, 8), (8, 1), s),
        lambda s, t: adv.sum(s, s, adv.SumParams(8, 8, 8), t),
        lambda s, t: adv.reduce_min(s, s, (8, 8), RA, t),
        lambda s, t: adv.reduce_min(s[64:], s, (8, 8), RA, s),
    ],
)
def test_forbidden_overlaps(call):
    run, _ = launch(lambda d, s, t: (call(s, t), adv.arange(d, 0, 1, 8)), X, 8, 4096)
    assert found(run) == ["error overlap"]


def test_what_is_unspecified_may_not_be_summed():
    def rest_of_dst(dst, src, tmp):
        asc.duplicate(dst, 0, 8)
        adv.sum(dst, src, adv.SumParams(3, 8, 8), tmp)
        asc.whole_reduce_sum(dst, dst, 8, 1, 1, 1, 8)

    def reused_source(dst, src, tmp):
        adv.reduce_sum(dst, src, (8, 8), RA, is_reuse_source=True)
        adv.reduce_sum(dst, src, (8, 8), AR)

    for call, name in ((rest_of_dst, "sum"), (reused_source, "reduce_sum")):
        run, _ = launch(call, X, 8, 32)
        assert found(run) == ["error uninitialized"]
        assert f"{name} leaves" in str(run.findings[0])


def test_arange_downwards_is_a_warning():
    run, y = launch(lambda d, s, t: adv.arange(d, 3, -1, 8), X, 8, 0)
    assert (found(run), y.tolist()) == (["warning field-range"], list(range(3, -5, -1)))
