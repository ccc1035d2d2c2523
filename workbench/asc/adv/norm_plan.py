"""What a normalisation does before it computes: find its shape, check its operands and divide its scratch."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...machine.arguments import ArgumentError, scalar_of
from ...machine.dtypes import DType, float32
from ...machine.faults import Fault
from ...machine.memory import Region
from ...messages import Mistake, say
from ..ops.params import require_in_range
from ..ops.shapes import ShapeInfo
from ..tensors import LocalTensor
from .calls import current_call
from .row_params import (
    LayerNormConfig,
    LayerNormPara,
    LayerNormSeparateTiling,
    LayerNormTiling,
    RmsNormTiling,
)
from .row_rules import (
    MOST_ROWS,
    Operands,
    RowShape,
    keep_apart,
    require_basic_block,
    require_floats,
    require_rows,
    require_tiling_fits,
    require_types,
    row_shape,
)
from .row_scratch import Demand, layernorm_demand, rmsnorm_demand, rstd_demand, rstd_least
from .scratch import Scratch

Shape = Sequence[int] | ShapeInfo

_UNFILLED = Mistake(
    "field-range/unfilled-tiling",
    "the tiling of {call} plans no rows. The chip follows it, and would compute nothing.",
    "Fill it with the host's tiling function. That leaves it as it is when given less than the minimum of scratch.",
)
_OTHER_SHAPE = Mistake(
    "field-range/other-shape",
    "{call} works on {rows:,} rows of {columns:,}, and its tiling is for {tiled_rows:,} rows of {tiled_columns:,}.",
    "Make the tiling for this shape.",
)
_NO_SUCH_OUTPUTS = Mistake(
    "position/layernorm-config",
    "on {chip}, {call} always gives the mean and the reciprocal of the standard deviation.",
    "Leave {field.is_only_output} off and {field.is_output_rstd} on.",
)


class Plan(NamedTuple):
    """The shape, the rows of one pass, and the scratch for them."""

    shape: RowShape
    reciprocal: float  # of the true length of a row
    each: int
    spare: LocalTensor  # half rows, widened
    work: LocalTensor  # as many floats as the rows have
    dense: LocalTensor  # one float for each row


class _Tiled(NamedTuple):
    """What matters of a tiling. Without one, `each` is 0 and the call chooses."""

    shape: RowShape
    reciprocal: float
    each: int


def rounded_to(tensor: LocalTensor, number: float) -> float:
    """The number as the tensor's type holds it."""
    return float(scalar_of(number, tensor.dtype)[0])


def require_plain_outputs(config: LayerNormConfig) -> None:
    require_in_range(config, LayerNormConfig)
    if config.is_only_output or not config.is_output_rstd:
        core, op = current_call()
        raise Fault(_NO_SUCH_OUTPUTS(chip=core.chip, call=op))


def _read(tiling: Any, kind: type, shape: RowShape | None) -> _Tiled:
    if not isinstance(tiling, kind):
        raise ArgumentError(
            say(
                "argument/norm-tiling",
                "{call} needs a {kind} or a shape, and is given {given!r}",
                call=current_call()[1],
                kind=kind.__name__,
                given=tiling,
            )
        )
    given: Any = tiling
    if kind is LayerNormSeparateTiling:
        assert shape is not None
        rows = min(given.a_length, shape.rows)  # a tiling for more rows also serves the last, shorter tile
        stored = RowShape(rows, shape.pitch, rows, given.r_length)
        return _Tiled(stored, given.r_value_back, given.mean_var_round_size)
    rows = given.b_length * given.s_length
    stored = RowShape(rows, given.h_length, rows, given.original_h_length)
    if kind is RmsNormTiling:
        return _Tiled(stored, given.reciprocal_of_h_length, given.main_bs_length)
    return _Tiled(stored, given.last_dim_value_back, given.mean_var_round_size)


def _tiled(tiling: Any, kind: type, shape: RowShape | None, dtype: DType) -> _Tiled:
    """The tiling, checked. A shape may stand in for it, or must agree with it."""
    _, op = current_call()
    if shape is not None:
        require_rows(shape, dtype)
        if tiling is None:
            return _Tiled(shape, 1 / shape.columns, 0)
    tiled = _read(tiling, kind, shape)
    if not tiled.each:
        raise Fault(_UNFILLED(call=op))
    if shape is not None and shape != tiled.shape:
        other: dict[str, Any] = {"tiled_rows": tiled.shape.rows, "tiled_columns": tiled.shape.columns}
        raise Fault(_OTHER_SHAPE(call=op, rows=shape.rows, columns=shape.columns, **other))
    require_rows(tiled.shape, dtype)
    return tiled


def _divide_scratch(
    tmp: LocalTensor | None, demand: Demand, least: int, tiled: _Tiled, dtype: DType, operands: list[Region]
) -> tuple[Plan, Scratch]:
    shape = tiled.shape
    most_rows = min(tiled.each or shape.rows, shape.rows, MOST_ROWS)
    scratch = Scratch(tmp, least, demand.bytes_for(most_rows), *operands)
    if tiled.each:
        # The vendor's tilings leave out the fixed part for float, which keeps its results elsewhere.
        needed = demand._replace(fixed=0) if dtype is float32 else demand
        require_tiling_fits(tiled.each, needed.bytes_for(most_rows), scratch.room)
    each = demand.rows_in(scratch.room, most_rows)
    spare = scratch.take(float32, 0 if dtype is float32 else each * shape.pitch)
    work, dense = scratch.take(float32, each * shape.pitch), scratch.take(float32, each)
    return Plan(shape, tiled.reciprocal, each, spare, work, dense), scratch


def _shape(given: Shape | None) -> RowShape | None:
    return None if given is None else row_shape(given)


def plan_rmsnorm(
    dst: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor,
    given: Shape | None,
    tiling: RmsNormTiling | None,
    tmp: LocalTensor | None,
    basic_block: bool,
) -> Plan:
    require_floats(dst, src, gamma)
    tiled = _tiled(tiling, RmsNormTiling, _shape(given), src.dtype)
    shape = tiled.shape
    if basic_block:
        require_basic_block(shape, src.dtype, 64)
    size = shape.stored_rows * shape.pitch
    inputs = {"src": (src, size), "gamma": (gamma, shape.pitch)}
    operands = keep_apart({"dst": (dst, size)}, inputs, [("dst", "src")])
    demand = rmsnorm_demand(shape.pitch, src.dtype.itemsize)
    plan, _ = _divide_scratch(tmp, demand, demand.least, tiled, src.dtype, operands)
    return plan


def plan_layernorm(
    dst: LocalTensor,
    mean: LocalTensor,
    variance: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor,
    beta: LocalTensor,
    given: Shape | None,
    tiling: LayerNormTiling | None,
    tmp: LocalTensor | None,
    reuse_source: bool,
) -> tuple[Plan, LocalTensor, LocalTensor]:
    """Beside the plan, it gives the float tensors in which the means and the variances are collected."""
    require_floats(dst, mean, variance, src, gamma, beta)
    tiled = _tiled(tiling, LayerNormTiling, _shape(given), src.dtype)
    shape = tiled.shape
    size = shape.stored_rows * shape.pitch
    outputs = {"dst": (dst, size), "mean": (mean, shape.rows), "variance": (variance, shape.rows)}
    inputs = {"src": (src, size), "gamma": (gamma, shape.pitch), "beta": (beta, shape.pitch)}
    operands = keep_apart(outputs, inputs, [("dst", "src")])
    demand = layernorm_demand(shape.rows, shape.pitch, src.dtype.itemsize, reuse_source)
    plan, scratch = _divide_scratch(tmp, demand, demand.least, tiled, src.dtype, operands)
    if src.dtype is float32:
        return plan, mean, variance
    return plan, scratch.take(float32, shape.rows), scratch.take(float32, shape.rows)


def plan_rstd(
    dst: LocalTensor,
    mean: LocalTensor,
    rstd: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor | None,
    beta: LocalTensor | None,
    given: Shape | LayerNormPara,
    tiling: LayerNormSeparateTiling | None,
    tmp: LocalTensor | None,
) -> Plan:
    require_floats(dst, src)
    require_types(src.dtype, (float32,), mean=mean, rstd=rstd)
    weights = {name: tensor for name, tensor in (("gamma", gamma), ("beta", beta)) if tensor is not None}
    require_types(src.dtype, (src.dtype, float32), **weights)
    if weights:
        require_floats(*weights.values())
    if isinstance(given, LayerNormPara):
        require_in_range(given, LayerNormPara)
        shape = RowShape(given.a_length, given.r_length_with_padding, given.a_length, given.r_length)
    else:
        shape = row_shape(given)
    tiled = _tiled(tiling, LayerNormSeparateTiling, shape, src.dtype)
    size = shape.stored_rows * shape.pitch
    outputs = {"dst": (dst, size), "mean": (mean, shape.rows), "rstd": (rstd, shape.rows)}
    inputs: Operands = {"src": (src, size)} | {
        name: (tensor, shape.columns) for name, tensor in weights.items()
    }
    least = rstd_least(shape.rows, shape.pitch, src.dtype.itemsize)
    demand = rstd_demand(shape.rows, shape.pitch)
    plan, _ = _divide_scratch(tmp, demand, least, tiled, src.dtype, keep_apart(outputs, inputs))
    return plan
