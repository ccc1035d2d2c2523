"""What a softmax call does before it computes: find its shape, check its operands and divide its scratch."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...machine.arguments import ArgumentError, member
from ...machine.costs import REPEAT
from ...machine.dtypes import DType, float32
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK, Region
from ...messages import Mistake, say
from ..ops.params import require_in_range
from ..ops.shapes import ShapeInfo
from ..tensors import LocalTensor
from .calls import current_call
from .row_params import SoftmaxConfig, SoftmaxMode, SoftmaxPasses, SoftMaxShapeInfo
from .row_rules import (
    MOST_ROWS,
    RowShape,
    keep_apart,
    require_basic_block,
    require_floats,
    require_rows,
    require_tiling_fits,
    require_types,
    row_shape,
    spoil_padding,
)
from .row_scratch import Demand, flash_demand, softmax_demand
from .rows import LANES, PER_BLOCK
from .scratch import Scratch

Shape = Sequence[int] | ShapeInfo | SoftMaxShapeInfo
Statistics = Mapping[str, LocalTensor]  # by the argument's name
_NONE: Statistics = {}

_NO_SHAPE = Mistake(
    "field-range/no-shape",
    "{call} is given no shape, and {tensor} carries none.",
    "Pass a SoftMaxShapeInfo, or call {api.set_shape_info} on the source first.",
)
_STALE_TILING = Mistake(
    "field-range/stale-tiling",
    "{call} works on {rows:,} x {pitch:,}, and its tiling is for {tiled_rows:,} x {tiled_pitch:,}. "
    "With {field.is_check_tiling} off, the chip would follow the tiling.",
    "Make the tiling for this shape, or leave {field.is_check_tiling} on.",
)
_NO_PASSES = Mistake(
    "field-range/no-passes",
    "the tiling of {call} has the right shape, so the chip would follow it, and its passes have no rows.",
    "Fill it with the host's tiling function and at least the minimum of scratch, or leave all of it zero.",
)
_NO_DENSE_MODE = Mistake(
    "position/softmax-mode",
    "{chip} has no {call} with SOFTMAX_OUTPUT_WITHOUT_BRC.",
    "Only {api.softmax_flash_v2} has that mode.",
)
_ONLY_DENSE = Mistake(
    "position/reduce-max-mode",
    "{call} gives {field.out_reduce_max} only with SOFTMAX_OUTPUT_WITHOUT_BRC.",
    "Set that mode in its SoftmaxConfig. Every statistic then has one element for each row.",
)
_MAY_COINCIDE = (("dst", "src"), ("sum", "in_sum"), ("max", "in_max"))


class Plan(NamedTuple):
    """The shape, the rows of one pass, and the scratch for them."""

    shape: RowShape
    is_dense: bool  # the statistics have one element for each row
    each: int
    spare: LocalTensor  # half rows, widened
    work: LocalTensor  # 64 floats for each row
    dense: LocalTensor  # one float for each row
    carry: LocalTensor  # a column, where the statistics are half


def settings(config: SoftmaxConfig | None) -> SoftmaxConfig:
    config = SoftmaxConfig() if config is None else config
    require_in_range(config, SoftmaxConfig)
    return config


def _wants_dense(config: SoftmaxConfig) -> bool:
    return member(SoftmaxMode, config.mode) is SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC


def _fixes_shape(config: SoftmaxConfig) -> bool:
    return bool(config.ori_src_m and config.ori_src_k)


def _shape_of(src: LocalTensor, given: Shape | None, config: SoftmaxConfig, basic_block: bool) -> RowShape:
    """The shape that is given, or else the one that the source carries."""
    _, op = current_call()
    if isinstance(given, SoftMaxShapeInfo):
        require_in_range(given, SoftMaxShapeInfo)
        shape = RowShape(given.src_m, given.src_k, given.ori_src_m, given.ori_src_k)
    else:
        shape = row_shape(() if given is None else given)
    if not shape.pitch:
        shape = row_shape(src.get_shape_info())
    if _fixes_shape(config):
        shape = shape._replace(rows=config.ori_src_m, columns=config.ori_src_k)
    if not shape.pitch:
        raise Fault(_NO_SHAPE(call=op, tensor=src._name()))
    require_rows(shape, src.dtype)
    if basic_block and not _fixes_shape(config):
        require_basic_block(shape, src.dtype, REPEAT // src.dtype.itemsize)
    return shape


def _planned_rows(tiling: SoftmaxPasses | None, shape: RowShape, is_checked: bool) -> int:
    """The rows of a pass by the tiling, or 0 if the call is to choose them."""
    _, op = current_call()
    if tiling is None:
        return 0
    if not isinstance(tiling, SoftmaxPasses):
        raise ArgumentError(
            say(
                "argument/softmax-tiling",
                "{call} takes a SoftMaxTiling here, not {given!r}",
                call=op,
                given=tiling,
            )
        )
    if (tiling.src_m, tiling.src_k) == (shape.stored_rows, shape.pitch):
        if not tiling.split_m:
            raise Fault(_NO_PASSES(call=op))
        return min(tiling.split_m, shape.rows)
    if not is_checked:
        tiled = {"tiled_rows": tiling.src_m, "tiled_pitch": tiling.src_k}
        raise Fault(_STALE_TILING(hint="", call=op, rows=shape.stored_rows, pitch=shape.pitch, **tiled))
    return 0


def _divide_scratch(
    tmp: LocalTensor | None,
    demand: Demand,
    planned: int,
    shape: RowShape,
    types: tuple[DType, DType],
    operands: list[Region],
    is_dense: bool = False,
) -> Plan:
    """`types` are those of the data and of the statistics."""
    widened = 0 if types[0] is float32 else shape.pitch
    carried = 0 if types[1] is float32 else PER_BLOCK
    used = Demand(widened + LANES + PER_BLOCK + carried)
    most_rows = min(max(planned or shape.rows, demand.fewest_rows), MOST_ROWS)
    scratch = Scratch(tmp, demand.least, demand.bytes_for(most_rows), *operands)
    if planned:
        require_tiling_fits(planned, used.bytes_for(most_rows), scratch.room)
        each = most_rows
    else:
        each = demand.rows_in(scratch.room, most_rows)
    if is_dense and each < shape.rows:
        each -= each % (DATA_BLOCK // types[0].itemsize)
    spare, work = scratch.take(float32, each * widened), scratch.take(float32, each * LANES)
    return Plan(
        shape, is_dense, each, spare, work, scratch.take(float32, each), scratch.take(float32, each * carried)
    )


def _statistic_type(dtype: DType, statistics: Statistics, may_be_wider: bool) -> DType:
    """The one type of the sums and the maxima."""
    require_types(dtype, (dtype, float32) if may_be_wider else (dtype,), **statistics)
    if not statistics:
        return dtype
    tensors = list(statistics.values())
    require_floats(*tensors)
    return tensors[0].dtype


def _operands(
    dst: LocalTensor,
    src: LocalTensor,
    shape: RowShape,
    outputs: Statistics,
    inputs: Statistics,
    may_coincide: Sequence[tuple[str, str]],
    is_dense: bool = False,
) -> list[Region]:
    """The bytes of all operands, checked. The statistics of rows that are only padding become unspecified."""

    def width(statistic: LocalTensor) -> int:
        return 1 if is_dense else DATA_BLOCK // statistic.dtype.itemsize

    def sized(statistics: Statistics) -> dict[str, tuple[LocalTensor, int]]:
        return {name: (tensor, shape.stored_rows * width(tensor)) for name, tensor in statistics.items()}

    size = shape.stored_rows * shape.pitch
    regions = keep_apart(
        {"dst": (dst, size)} | sized(outputs), {"src": (src, size)} | sized(inputs), may_coincide
    )
    for tensor in outputs.values():
        spoil_padding(tensor, shape._replace(pitch=width(tensor), columns=width(tensor)))
    return regions


def plan_softmax(
    dst: LocalTensor,
    src: LocalTensor,
    given: Shape | None,
    tiling: SoftmaxPasses | None,
    tmp: LocalTensor | None,
    config: SoftmaxConfig,
    basic_block: bool = False,
    outputs: Statistics = _NONE,
    inputs: Statistics = _NONE,
    is_log: bool = False,
) -> Plan:
    """For `softmax`, `simple_softmax` and `log_softmax`."""
    core, op = current_call()
    if _wants_dense(config):
        raise Fault(_NO_DENSE_MODE(chip=core.chip, call=op))
    require_floats(dst, src)
    statistic = _statistic_type(src.dtype, {**outputs, **inputs}, may_be_wider=not is_log)
    shape = _shape_of(src, given, config, basic_block)
    operands = _operands(dst, src, shape, outputs, inputs, () if is_log else _MAY_COINCIDE)
    planned = _planned_rows(tiling, shape, config.is_check_tiling or _fixes_shape(config))
    demand = softmax_demand(shape.pitch, statistic.itemsize)
    return _divide_scratch(tmp, demand, planned, shape, (src.dtype, statistic), operands)


def plan_flash(
    dst: LocalTensor,
    src: LocalTensor,
    given: Shape | None,
    tiling: SoftmaxPasses | None,
    tmp: LocalTensor | None,
    config: SoftmaxConfig,
    basic_block: bool,
    outputs: Statistics,
    inputs: Statistics,
) -> Plan:
    """For `softmax_flash_v2`."""
    is_dense, has_own_max = _wants_dense(config), "out_reduce_max" in outputs
    if has_own_max and not is_dense:
        raise Fault(_ONLY_DENSE(call=current_call()[1]))
    require_floats(dst, src)
    statistics = {**outputs, **inputs}
    if "exp_max" in statistics:
        require_types(src.dtype, (src.dtype,), exp_max=statistics.pop("exp_max"))
    statistic = _statistic_type(src.dtype, statistics, may_be_wider=not has_own_max)
    shape = _shape_of(src, given, config, basic_block)
    operands = _operands(dst, src, shape, outputs, inputs, _MAY_COINCIDE, is_dense)
    # The form with out_reduce_max, which is dense, ignores the flag.
    planned = _planned_rows(tiling, shape, config.is_check_tiling or _fixes_shape(config) or is_dense)

    sizes = shape.stored_rows, shape.pitch, src.dtype.itemsize, statistic.itemsize
    demand = flash_demand(*sizes, basic_block, is_dense)
    if _fixes_shape(config):  # the flag then has no say, so the host may have sized the scratch either way
        demand = min(demand, flash_demand(*sizes, not basic_block, is_dense), key=lambda each: each.least)
    return _divide_scratch(tmp, demand, planned, shape, (src.dtype, statistic), operands, is_dense)
