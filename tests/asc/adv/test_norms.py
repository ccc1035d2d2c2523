import numpy as np
import pytest
from kernels import found, random
from row_kernels import TOLERANCE, blank, close, on_rows, padded, pitch_of, shapes

import workbench as wb
from workbench import asc
from workbench.asc.lib import host

HALF, FLOAT, EPSILON = np.float16, np.float32, 2**-10


def size(dtype):
    return np.dtype(dtype).itemsize


def scratch_sizes(sizes, rows, seed):
    more = min(
        int(np.random.default_rng(seed).integers(sizes.min, max(sizes.min, sizes.max) + 1)), sizes.min + 20000
    )
    return [sizes.min, more] if rows < 100 else [max(more, sizes.max // 2)]


def normalised(x):
    x = x.astype(float)
    return (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + EPSILON)


@pytest.mark.parametrize("dtype", [HALF, FLOAT])
def test_rmsnorm_at_any_shape_and_scratch(dtype):
    for rows, columns in shapes(3, 12000):
        x, gamma = random((rows, columns), dtype, columns, -6e4, 6e4), random(columns, dtype)
        stored = [1, rows, pitch_of(columns, dtype)]
        for nbytes in scratch_sizes(host.get_rmsnorm_max_min_tmp_size(stored, size(dtype)), rows, columns):
            tiling = asc.adv.RmsNormTiling()
            assert host.get_rmsnorm_tiling_info(stored, [1, rows, columns], nbytes, size(dtype), tiling)
            run, after = on_rows(
                lambda t, tiling=tiling: asc.adv.rmsnorm(t.x, t.x, t.gamma, EPSILON, tiling, t.tmp),
                nbytes,
                x=x,
                gamma=gamma,
            )
            assert not found(run)
            close(
                after.x, gamma * (x / np.sqrt((x.astype(float) ** 2).mean(axis=1, keepdims=True) + EPSILON))
            )


@pytest.mark.parametrize(("dtype", "reuse"), [(HALF, False), (FLOAT, False), (FLOAT, True)])
def test_layernorm_at_any_shape_and_scratch(dtype, reuse):
    for rows, columns in shapes(4, 6000):
        columns = pitch_of(columns, dtype)
        x, (gamma, beta) = random((rows, columns), dtype, columns, 5, 20), random((2, columns), dtype)
        shape, nothing = [rows, 1, columns, columns], blank(rows, dtype)
        for nbytes in scratch_sizes(
            host.get_layernorm_max_min_tmp_size(shape, size(dtype), reuse), rows, columns
        ):
            tiling = asc.LayerNormTiling()
            host.get_layernorm_nd_tiling_info(shape, nbytes, size(dtype), reuse, tiling)

            def body(t, tiling=tiling):
                asc.adv.layernorm(
                    t.y if reuse else t.x,
                    t.mean,
                    t.variance,
                    t.x,
                    t.gamma,
                    t.beta,
                    EPSILON,
                    tiling,
                    t.tmp,
                    reuse,
                )

            run, after = on_rows(
                body, nbytes, x=x, y=x, gamma=gamma, beta=beta, mean=nothing, variance=nothing
            )
            assert not found(run)
            bar = TOLERANCE[dtype]
            np.testing.assert_allclose(
                after.y if reuse else after.x, normalised(x) * gamma + beta, bar, bar / 10
            )
            close(after.mean[0], x.astype(float).mean(axis=1))
            close(after.variance[0], x.astype(float).var(axis=1))
            assert not (after.x == x).all()


@pytest.mark.parametrize(("dtype", "weights"), [(HALF, HALF), (HALF, FLOAT), (FLOAT, FLOAT)])
def test_layernorm_rstd_at_any_shape_and_scratch(dtype, weights):
    for rows, columns in shapes(5, 6000):
        x, (gamma, beta) = random((rows, columns), dtype, columns, -9, 20), random((2, columns), weights)
        para, nothing = asc.LayerNormPara(rows, columns, pitch_of(columns, dtype)), blank(rows, FLOAT)
        for nbytes in scratch_sizes(
            host.get_layernorm_rstd_max_min_tmp_size([rows, columns], size(dtype)), rows, columns
        ):
            tiling = asc.LayerNormSeparateTiling()
            host.get_layernorm_rstd_nd_tiling_info([rows, columns], nbytes, size(dtype), False, True, tiling)

            def body(t, tiling=tiling, para=para):
                asc.adv.layernorm_rstd(
                    t.y, t.mean, t.rstd, t.x, t.gamma, t.beta, EPSILON, tiling, t.tmp, shape=para
                )

            run, after = on_rows(
                body, nbytes, x=x, y=x * np.nan, gamma=gamma, beta=beta, mean=nothing, rstd=nothing
            )
            assert not found(run)
            np.testing.assert_allclose(
                after.y, normalised(x) * gamma + beta, TOLERANCE[dtype], TOLERANCE[dtype] / 10
            )
            close(after.mean[0], x.astype(float).mean(axis=1))
            close(after.rstd[0], 1 / np.sqrt(x.astype(float).var(axis=1) + EPSILON))


X, ROW = random((8, 64), FLOAT), random(64, FLOAT, 1)


def tried(body, nbytes=0, x=X):
    return on_rows(body, nbytes, x=x, y=x, gamma=ROW, beta=ROW, mean=ROW[:8], rstd=ROW[:8])


def test_the_config_leaves_out_gamma_and_beta():
    for config, expected in [
        (asc.LayerNormConfig(True), normalised(X) * ROW),
        (asc.LayerNormConfig(False, True), normalised(X) + ROW),
    ]:
        _, after = tried(
            lambda t, config=config: asc.adv.layernorm_rstd(
                t.y, t.mean, t.rstd, t.x, t.gamma, t.beta, EPSILON, shape=(8, 64), config=config
            )
        )
        close(after.y, expected)


def test_the_first_layernorm_needs_zeros_as_padding():
    def body(t):
        asc.adv.layernorm(t.y, t.mean, t.rstd, t.x, t.gamma, t.beta, EPSILON, shape=padded(8, 60, FLOAT))

    assert found(tried(body, x=X[:, :60])[0]) == ["error uninitialized"]
    run, after = tried(body, x=np.pad(X[:, :60], ((0, 0), (0, 4))))
    close(after.y[:, :60], (normalised(X[:, :60]) + 1) * ROW[:60])
    assert not found(run)


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        (lambda t: asc.adv.rmsnorm(t.gamma, t.x, t.gamma, EPSILON, shape=(1, 64)), "overlap"),
        (lambda t: asc.adv.rmsnorm(t.y, t.x, t.gamma, EPSILON, None, t.gamma, shape=(8, 32)), "overlap"),
        (
            lambda t: asc.adv.rmsnorm(t.y, t.x, t.gamma, EPSILON, basic_block=True, shape=(7, 64)),
            "field-range",
        ),
        (
            lambda t: asc.adv.layernorm(t.y, t.mean, t.mean, t.x, t.gamma, t.beta, EPSILON, shape=(8, 64)),
            "overlap",
        ),
        (
            lambda t: asc.adv.layernorm_rstd(t.x, t.mean, t.rstd, t.x, None, None, EPSILON, shape=(8, 64)),
            "overlap",
        ),
    ],
)
def test_broken_rules(body, rule):
    assert f"error {rule}" in found(tried(body)[0])


@pytest.mark.parametrize(
    ("body", "nbytes", "words"),
    [
        (lambda t: asc.adv.rmsnorm(t.y, t.x, t.gamma, EPSILON, None, t.tmp, shape=(8, 64)), 287, "288 B"),
        (
            lambda t: asc.adv.layernorm(
                t.y, t.mean, t.rstd, t.x, t.gamma, t.beta, EPSILON, None, t.tmp, shape=(8, 64)
            ),
            831,
            "832 B",
        ),
        (
            lambda t: asc.adv.layernorm_rstd(
                t.y, t.mean, t.rstd, t.x, None, None, EPSILON, None, t.tmp, shape=(8, 64)
            ),
            543,
            "544 B",
        ),
        (lambda t: asc.adv.rmsnorm(t.y, t.x, t.gamma, EPSILON, asc.RmsNormTiling()), 0, "plans no rows"),
        (lambda t: asc.adv.rmsnorm(t.y, t.x, t.gamma, EPSILON, shape=(8, 60)), 0, "whole data blocks"),
        (
            lambda t: asc.adv.layernorm_rstd(
                t.y,
                t.mean,
                t.rstd,
                t.x,
                None,
                None,
                0,
                shape=(8, 64),
                config=asc.LayerNormConfig(is_output_rstd=False),
            ),
            0,
            "always gives",
        ),
    ],
)
def test_what_stops_the_run(body, nbytes, words):
    with pytest.raises(wb.KernelError, match=words):
        tried(body, nbytes)


def test_the_hosts_figures():
    assert host.get_rmsnorm_max_min_tmp_size([2, 3, 64], 2) == (4 * (2 * 384 + 16), 4 * (128 + 8), True)
    assert not host.get_rmsnorm_max_min_tmp_size([2, 3, 64], 2, True).is_valid
    assert host.get_layernorm_max_min_tmp_size([2, 3, 64], 4, True) == (2 * 4 * 384 + 64, 2 * 256 + 64)
    for shape, nbytes in [([6, 64], 9999), ([2, 3, 60], 9999), ([2, 3, 64], 287)]:
        assert not host.get_rmsnorm_tiling_info(shape, shape, nbytes, 4, asc.RmsNormTiling())
    with pytest.raises(wb.KernelError, match="true H"):
        host.get_layernorm_nd_tiling_info([2, 3, 64], 9999, 4, False, asc.LayerNormTiling())


def test_a_tiling_travels_inside_the_learners_own():
    class Plan(asc.TilingData):
        tiles: asc.uint16
        norm: asc.RmsNormTiling

    plan = Plan(tiles=3)
    assert host.get_rmsnorm_tiling_info([2, 4, 64], [2, 4, 64], 1000, 4, plan.norm)
    assert (plan.norm.main_bs_length, plan.norm.loop_round, plan.norm.tail_bs_length, len(bytes(plan))) == (
        3,
        2,
        2,
        52,
    )
