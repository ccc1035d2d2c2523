"""RmsNorm and LayerNorm, over the last dimension. Half is computed in float.

The shape comes from the tiling, as on the chip. Python may instead give `shape`: (rows, columns), or an
`asc.ShapeInfo` for padded rows.
"""

from collections.abc import Sequence

from ...machine.dtypes import float32
from ..ops import exports as asc
from ..ops.elementwise import Binary
from ..ops.shapes import ShapeInfo
from ..tensors import LocalTensor
from .calls import library_call
from .norm_plan import Plan, plan_layernorm, plan_rmsnorm, plan_rstd, require_plain_outputs, rounded_to
from .row_params import (
    LayerNormConfig,
    LayerNormPara,
    LayerNormSeparateTiling,
    LayerNormTiling,
    RmsNormTiling,
    with_and_without_scratch,
)
from .rows import (
    PER_BLOCK,
    Rows,
    as_float,
    condense,
    convert,
    in_float,
    reduce_rows,
    spread,
    with_column,
    with_row,
)


def _mean(x: Rows, columns: int, work: Rows, plan: Plan) -> None:
    """plan.dense = the mean of each row."""
    reduce_rows("sum", plan.dense, x, columns, work)
    asc.muls(plan.dense, plan.dense, plan.reciprocal, x.height)


def _mean_square(x: Rows, squares: LocalTensor, plan: Plan) -> None:
    """plan.dense = the mean of each row's squares."""
    asc.mul(squares, x.tensor, x.tensor, x.size)
    rows = x._replace(tensor=squares)
    _mean(rows, plan.shape.columns, rows, plan)


def _root(epsilon: float, rows: int, plan: Plan) -> None:
    """plan.dense = sqrt(plan.dense + epsilon). The chip's rsqrt would be quicker, and has only 9 good bits."""
    asc.adds(plan.dense, plan.dense, epsilon, rows)
    asc.sqrt(plan.dense, plan.dense, rows)


def _by_row(operation: Binary, y: Rows, x: Rows, plan: Plan) -> None:
    """y[i, j] = operation(x[i, j], plan.dense[i])."""
    spread(plan.work, plan.dense, x.height)
    with_column(operation, y, x, plan.work)


def _by_column(operation: Binary, y: Rows, weights: LocalTensor, plan: Plan) -> None:
    """y[i, j] = operation(y[i, j], weights[j])."""
    columns = plan.shape.columns
    with_row(operation, y, as_float(weights, plan.work, columns), columns)


def _keep(results: LocalTensor, first: int, rows: int, plan: Plan) -> None:
    """results[first:] = plan.dense. A plain copy has to start on a data block."""
    if first % PER_BLOCK == 0:
        convert(results[first:], plan.dense, rows)
    else:
        spread(plan.work, plan.dense, rows)
        condense(results[first:], plan.work, rows)


@library_call(*with_and_without_scratch("dst, src, gamma", "epsilon, tiling", "class T = void, basic_block"))
def rmsnorm(
    dst: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor,
    epsilon: float,
    tiling: RmsNormTiling | None = None,
    temp_buffer: LocalTensor | None = None,
    basic_block: bool = False,
    *,
    shape: Sequence[int] | ShapeInfo | None = None,
) -> None:
    """dst = gamma * src / sqrt(mean(src ** 2) + epsilon), row by row. dst may be src. epsilon has the type of src."""
    plan = plan_rmsnorm(dst, src, gamma, shape, tiling, temp_buffer, basic_block)
    for _, x, y in in_float(dst, src, plan.spare, plan.shape, plan.each):
        _mean_square(x, plan.work, plan)
        _root(rounded_to(src, epsilon), x.height, plan)
        _by_row(asc.div, y, x, plan)
        _by_column(asc.mul, y, gamma, plan)


@library_call(
    *with_and_without_scratch(
        "dst, mean, variance, src, gamma, beta", "epsilon, tiling", "class T = void, reuse_source"
    )
)
def layernorm(
    dst: LocalTensor,
    mean: LocalTensor,
    variance: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor,
    beta: LocalTensor,
    epsilon: float,
    tiling: LayerNormTiling | None = None,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    *,
    shape: Sequence[int] | ShapeInfo | None = None,
) -> None:
    """dst = gamma * (src - mean) / sqrt(variance + epsilon) + beta, row by row. epsilon has the type of src.

    `mean` and `variance` get one element for each row. dst may be src, and the padding of src must hold zeros.
    With `reuse_source`, a float src is overwritten.
    """
    plan, means, variances = plan_layernorm(
        dst, mean, variance, src, gamma, beta, shape, tiling, temp_buffer, reuse_source
    )
    reuses = reuse_source and src.dtype is float32 and src._start != dst._start
    for first, x, y in in_float(dst, src, plan.spare, plan.shape, plan.each):
        _mean(x, x.pitch, x._replace(tensor=plan.work), plan)
        _keep(means, first, x.height, plan)
        _by_row(asc.sub, y, x, plan)
        _mean_square(y, x.tensor if reuses else plan.work, plan)
        _keep(variances, first, x.height, plan)
        _root(rounded_to(src, epsilon), x.height, plan)
        _by_row(asc.div, y, y, plan)
        _by_column(asc.mul, y, gamma, plan)
        _by_column(asc.add, y, beta, plan)
    if src.dtype is not float32:
        convert(mean, means, plan.shape.rows)
        convert(variance, variances, plan.shape.rows)


@library_call(
    *with_and_without_scratch(
        "dst, mean, rstd, src, gamma, beta, epsilon",
        "shape: const LayerNormPara&, tiling",
        "class U = void, class T = void, reuse_source, config: const LayerNormConfig& = LNCFG_NORM",
    )
)
def layernorm_rstd(
    dst: LocalTensor,
    mean: LocalTensor,
    rstd: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor | None,
    beta: LocalTensor | None,
    epsilon: float,
    tiling: LayerNormSeparateTiling | None = None,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    *,
    shape: Sequence[int] | ShapeInfo | LayerNormPara,
    config: LayerNormConfig | None = None,
) -> None:
    """The second LayerNorm of C++: rstd = 1 / sqrt(variance + epsilon), and dst = gamma * (src - mean) * rstd + beta.

    `mean` and `rstd` are float. gamma and beta may be float beside half data, or None. No two operands may overlap.
    """
    if config is not None:
        require_plain_outputs(config)
        gamma = None if config.is_no_gamma else gamma
        beta = None if config.is_no_beta else beta
    plan = plan_rstd(dst, mean, rstd, src, gamma, beta, shape, tiling, temp_buffer)
    for first, x, y in in_float(dst, src, plan.spare, plan.shape, plan.each):
        _mean(x, plan.shape.columns, x._replace(tensor=plan.work), plan)
        _keep(mean, first, x.height, plan)
        _by_row(asc.sub, y, x, plan)
        _mean_square(y, plan.work, plan)
        _root(epsilon, x.height, plan)
        asc.duplicate(plan.work, 1, x.height)
        asc.div(plan.dense, plan.work, plan.dense, x.height)
        _keep(rstd, first, x.height, plan)
        _by_row(asc.mul, y, y, plan)
        if gamma is not None:
            _by_column(asc.mul, y, gamma, plan)
        if beta is not None:
            _by_column(asc.add, y, beta, plan)
