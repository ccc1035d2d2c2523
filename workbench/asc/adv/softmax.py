"""The softmax of each row, in its four forms. Half is computed in float.

The data is [m, k], with rows of whole data blocks. `shape` is (m, k), or for padded rows an `asc.ShapeInfo` or a
`SoftMaxShapeInfo`; without it, the source's own shape is used. A statistic, such as `sum` or `max`, is a column: one
data block for each row, filled with that row's number.
"""

import math
from typing import NamedTuple

from ...machine.dtypes import float32
from ...machine.memory import DATA_BLOCK
from ..enums import RoundMode
from ..ops import exports as asc
from ..ops.declare import Form
from ..tensors import LocalTensor
from .calls import library_call
from .row_params import LogSoftMaxTiling, SoftmaxConfig, SoftMaxTiling, with_and_without_scratch
from .row_rules import refuse_nz
from .rows import LANES, PER_BLOCK, Rows, as_float, convert, in_float, reduce_rows, spread, with_column
from .softmax_plan import Plan, Shape, plan_flash, plan_softmax, settings

_TILING_AND_SHAPE = "tiling, shape: const SoftMaxShapeInfo& = {}"


def _forms(tensors: str, flags: str, **computed: str) -> list[Form]:
    template = f"class T = void, {flags}, config: const SoftmaxConfig& = SOFTMAX_DEFAULT_CFG"
    return with_and_without_scratch(tensors, _TILING_AND_SHAPE, template, **computed)


class _Statistics(NamedTuple):
    """The part of each statistic that belongs to one pass."""

    first: int
    rows: int
    is_dense: bool = False

    @property
    def size(self) -> int:
        """In floats."""
        return self.rows if self.is_dense else self.rows * PER_BLOCK

    def of(self, statistic: LocalTensor) -> LocalTensor:
        width = 1 if self.is_dense else DATA_BLOCK // statistic.dtype.itemsize
        return statistic[self.first * width :]

    def store(self, statistic: LocalTensor, floats: LocalTensor) -> None:
        if self.is_dense or statistic.dtype is float32:
            convert(self.of(statistic), floats, self.size)
        else:  # to make 16 halves, each data block of 8 floats is read twice
            strides = asc.UnaryRepeatParams(1, 0, 1, 1)
            asc.cast(self.of(statistic), floats, RoundMode.CAST_NONE, 16, self.rows, strides)

    def load(self, statistic: LocalTensor, spare: LocalTensor) -> LocalTensor:
        """As floats, which are in `spare` if they had to be cast."""
        if self.is_dense or statistic.dtype is float32:
            return as_float(self.of(statistic), spare, self.size)
        strides = asc.UnaryRepeatParams(1, 1, 1, 1)
        asc.cast(spare, self.of(statistic), RoundMode.CAST_NONE, PER_BLOCK, self.rows, strides)
        return spare


def _reduce(kind: str, x: Rows, plan: Plan) -> LocalTensor:
    """The sum or the maximum of each row. It lasts until the next reduction, and is a column unless the plan is dense."""
    reduce_rows(kind, plan.dense, x, plan.shape.columns, Rows(plan.work, x.height, LANES))
    if plan.is_dense:
        return plan.dense
    spread(plan.work, plan.dense, x.height)
    return plan.work


def _exp_below(y: Rows, x: Rows, top: LocalTensor) -> None:
    """y = e ** (x - top). No exponent is above 0, so nothing overflows."""
    with_column(asc.sub, y, x, top)
    asc.exp(y.tensor, y.tensor, y.size)


@library_call(
    *_forms("dst, sum, max, src", "reuse_source, basic_block, data_format_nz"),
    *_forms("dst, src", "reuse_source, basic_block", sum="wb::Absent{}", max="wb::Absent{}"),
)
def softmax(
    dst: LocalTensor,
    sum: LocalTensor | None,
    max: LocalTensor | None,
    src: LocalTensor,
    tiling: SoftMaxTiling | None = None,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
    *,
    shape: Shape | None = None,
    config: SoftmaxConfig | None = None,
) -> None:
    """max = each row's maximum, sum = its sum of e ** (src - max), and dst = e ** (src - max) / sum.

    dst may be src. `sum` and `max` have 32 B for each row, may be float beside half data, and may be None.
    """
    refuse_nz(data_format_nz)
    wanted = {name: tensor for name, tensor in (("sum", sum), ("max", max)) if tensor is not None}
    plan = plan_softmax(dst, src, shape, tiling, temp_buffer, settings(config), basic_block, outputs=wanted)
    for first, x, y in in_float(dst, src, plan.spare, plan.shape, plan.each):
        these = _Statistics(first, x.height)
        top = _reduce("max", x, plan)
        if max is not None:
            these.store(max, top)
        _exp_below(y, x, top)
        total = _reduce("sum", y, plan)
        if sum is not None:
            these.store(sum, total)
        with_column(asc.div, y, y, total)


@library_call(*_forms("dst, in_sum, in_max, src", "reuse_source, basic_block, data_format_nz"))
def simple_softmax(
    dst: LocalTensor,
    in_sum: LocalTensor,
    in_max: LocalTensor,
    src: LocalTensor,
    tiling: SoftMaxTiling | None = None,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
    *,
    shape: Shape | None = None,
    config: SoftmaxConfig | None = None,
) -> None:
    """dst = e ** (src - in_max) / in_sum, with statistics that are known already. dst may be src."""
    refuse_nz(data_format_nz)
    given = {"in_sum": in_sum, "in_max": in_max}
    plan = plan_softmax(dst, src, shape, tiling, temp_buffer, settings(config), basic_block, inputs=given)
    for first, x, y in in_float(dst, src, plan.spare, plan.shape, plan.each):
        these = _Statistics(first, x.height)
        _exp_below(y, x, these.load(in_max, plan.work))
        with_column(asc.div, y, y, these.load(in_sum, plan.work))


@library_call(
    with_and_without_scratch(
        "dst, sum, max, src", _TILING_AND_SHAPE, "class T = void, reuse_source, data_format_nz"
    )[1]  # only with
)
def log_softmax(
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    tiling: LogSoftMaxTiling | None = None,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    data_format_nz: bool = False,
    *,
    shape: Shape | None = None,
) -> None:
    """dst = the logarithm TO BASE 10 of the softmax. `sum` and `max` are as in `softmax`. dst may not be src."""
    refuse_nz(data_format_nz)
    wanted = {"sum": sum, "max": max}
    plan = plan_softmax(dst, src, shape, tiling, temp_buffer, settings(None), outputs=wanted, is_log=True)
    for first, x, y in in_float(dst, src, plan.spare, plan.shape, plan.each):
        these = _Statistics(first, x.height)
        top = _reduce("max", x, plan)
        these.store(max, top)
        _exp_below(y, x, top)
        total = _reduce("sum", y, plan)
        these.store(sum, total)

        # The logarithm is src - max - ln(sum), which holds even where the exponential has become 0.
        asc.ln(total, total, these.size)
        as_float(src[first * x.pitch :], plan.spare, x.size)  # the copy of half rows was overwritten
        with_column(asc.sub, y, x, these.load(max, plan.carry))
        with_column(asc.sub, y, y, total)
        asc.muls(y.tensor, y.tensor, 1 / math.log(10), y.size)


_FLASH_FLAGS = "is_update, reuse_source, basic_block, data_format_nz"


@library_call(
    *_forms("dst, sum, max, src, exp_max, in_sum, in_max", _FLASH_FLAGS),
    *_forms("dst, out_reduce_max, sum, max, src, exp_max, in_sum, in_max", _FLASH_FLAGS),
)
def softmax_flash_v2(
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    exp_max: LocalTensor,
    in_sum: LocalTensor,
    in_max: LocalTensor,
    tiling: SoftMaxTiling | None = None,
    temp_buffer: LocalTensor | None = None,
    is_update: bool = False,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
    *,
    shape: Shape | None = None,
    config: SoftmaxConfig | None = None,
    out_reduce_max: LocalTensor | None = None,
) -> None:
    """One step of a softmax whose columns come a few at a time: dst = e ** (src - max), with no division.

    Without `is_update`, `max` and `sum` are those of src, and exp_max, in_sum and in_max are not touched. With it:

        max = maximum(in_max, the row's maximum)
        exp_max = e ** (in_max - max), the factor for all that was computed with the old maximum
        sum = exp_max * in_sum + the row's sum of dst

    dst may be src, `max` may be in_max, and `sum` may be in_sum. exp_max has the type of src.
    """
    refuse_nz(data_format_nz)
    outputs, inputs = {"sum": sum, "max": max}, {}
    if is_update:
        outputs["exp_max"], inputs = exp_max, {"in_sum": in_sum, "in_max": in_max}
        if out_reduce_max is not None:
            outputs["out_reduce_max"] = out_reduce_max
    plan = plan_flash(dst, src, shape, tiling, temp_buffer, settings(config), basic_block, outputs, inputs)

    for first, x, y in in_float(dst, src, plan.spare, plan.shape, plan.each):
        these = _Statistics(first, x.height, plan.is_dense)
        top = _reduce("max", x, plan)
        if is_update:
            if out_reduce_max is not None:
                these.store(out_reduce_max, top)
            factor = plan.work[x.height * PER_BLOCK :]  # the column of maxima ends here
            old_top = these.load(in_max, factor)
            asc.max(top, top, old_top, these.size)
            asc.sub(factor, old_top, top, these.size)
            asc.exp(factor, factor, these.size)
            these.store(exp_max, factor)
            carried = these.of(sum) if sum.dtype is float32 else plan.carry
            asc.mul(carried, factor, these.load(in_sum, plan.carry), these.size)
        these.store(max, top)
        if plan.is_dense:
            spread(plan.work, top, x.height)
        _exp_below(y, x, plan.work)
        total = _reduce("sum", y, plan)
        if is_update:
            asc.add(total, total, carried, these.size)
        these.store(sum, total)
