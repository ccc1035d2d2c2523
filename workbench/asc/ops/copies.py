"""data_copy: moving data between GM and the on-chip memories, and within UB."""

from collections.abc import Callable, Sequence

from ...machine import costs, shadow
from ...machine.arguments import ranged
from ...machine.core import Core
from ...machine.memory import DATA_BLOCK, Region
from ...machine.trace import Instruction
from ...messages import Mistake, Statement, nouns
from ..call import enter
from ..tensors import Tensor
from . import int4
from .banks import with_conflicts
from .bias import copy_to_table
from .declare import Form, instruction
from .loads import nd_to_nz
from .missing import lacking
from .moves import move, require_route
from .params import DataCopyCO12DstParams, DataCopyParams, Nd2NzParams, require_in_range
from .result_copies import copy_result, copy_scales
from .slices import SliceInfo, copy_slices

_OP = "data_copy"
_TABLES: dict[str, Callable[..., None]] = {"FB": copy_scales, "BT": copy_to_table}
_ROUTES = {("GM", "UB"), ("UB", "GM"), ("GM", "L1"), ("L1", "GM"), ("L1", "BT"), ("L1", "FB"), ("UB", "UB")}

_NZ_INTO_UB = Mistake(
    "unsupported/nz-into-ub",
    "{api.data_copy} with Nd2NzParams into UB is real Ascend C that this emulator lacks.",
)
_WITHIN_UB = Mistake(
    "position/copy-within-ub",
    "{api.data_copy} within UB is not documented for {chip}, and may not build for it.",
    "{api.adds}(dst, src, 0, count) does the same on any chip.",
    severity="warning",
)
_LOST_ONE = Mistake(
    "lost-tail/copy-one",
    "{api.data_copy} of {count} {dtype} is {nbytes} B, and the chip moves only whole 32 B blocks. "
    "Element {last} of {dst} is not copied.",
    "Use a multiple of {multiple}, or {api.data_copy_pad}.",
)
_LOST_MANY = Mistake(
    "lost-tail/copy-many",
    "{api.data_copy} of {count} {dtype} is {nbytes} B, and the chip moves only whole 32 B blocks. "
    "Elements {first}..{last} of {dst} are not copied.",
    "Use a multiple of {multiple}, or {api.data_copy_pad}.",
)


@instruction(
    "dst, src, count: wb::Int",
    "dst, src, count: const DataCopyParams&",
    "dst, src, count: const Nd2NzParams&",
    "dst, src, count: const DataCopyCO12DstParams&",
    Form(
        "dst, src, _dst: const SliceInfo* dstSliceInfo, _src: const SliceInfo* srcSliceInfo, dim_value",
        computed={
            "slice_list1": "wb::each(dstSliceInfo, dimValue)",
            "slice_list2": "wb::each(srcSliceInfo, dimValue)",
        },
    ),
)
def data_copy(
    dst: Tensor,
    src: Tensor,
    count: int | DataCopyParams | Nd2NzParams | DataCopyCO12DstParams | Sequence[SliceInfo] | None = None,
    slice_list2: Sequence[SliceInfo] | None = None,
    dim_value: int = 1,
    *,
    slice_list1: Sequence[SliceInfo] | None = None,
    repeat_params: DataCopyParams | None = None,
    intri_params: Nd2NzParams | DataCopyCO12DstParams | None = None,
) -> None:
    """Copy `count` elements, rounded down to whole data blocks. Params may stand in the count's place.

    So may the destination's slices, followed by the source's and by how many axes they have, the innermost first.
    """
    core, how = enter(), repeat_params or intri_params or count
    if type(how) is not int or slice_list2 is not None:
        if slice_list2 is None and isinstance(how, Nd2NzParams):
            if isinstance(dst, Tensor) and dst._buffer.memory == "UB":
                raise lacking(_NZ_INTO_UB)
            return nd_to_nz(core, dst, src, how)
        if isinstance(how, Sequence) or slice_list2 is not None:
            return copy_slices(core, dst, src, slice_list1 or count, slice_list2, dim_value)
        if isinstance(how, DataCopyCO12DstParams):
            return copy_result(core, dst, src, how)
    require_route(core, _OP, dst, src, _ROUTES)
    if into_table := _TABLES.get(dst._buffer.memory):
        return into_table(core, dst, src, how)
    if isinstance(how, DataCopyParams):
        require_in_range(how, DataCopyParams)
        burst = how.block_len * DATA_BLOCK
        if not (burst and how.block_count):
            return
        source = src._region(core, _OP, burst, ((how.block_count, burst + how.src_stride * DATA_BLOCK),))
        target = dst._region(core, _OP, burst, ((how.block_count, burst + how.dst_stride * DATA_BLOCK),))
    else:
        burst = ranged(how, nouns.COUNT) * src.dtype.itemsize
        if src.dtype is int4.PAIRS:
            burst //= 2
        if burst % DATA_BLOCK:
            asked, burst = burst, burst - burst % DATA_BLOCK
            _report_lost_tail(core, dst, asked, burst)
        if not burst:
            return
        source, target = src._region(core, _OP, burst), dst._region(core, _OP, burst)
    copy = costs.copy(_OP, core.chip, source, target)
    if not copy.bus:
        _within_ub(core, copy)
    move(core, copy)


def _within_ub(core: Core, copy: Instruction) -> None:
    """The vector unit makes such a copy."""
    with_conflicts(copy, 1)
    if core.chip.family == "310B":
        core.remark(_WITHIN_UB.rule, lambda: _WITHIN_UB(chip=core.chip))


def _report_lost_tail(core: Core, dst: Tensor, asked: int, moved: int) -> None:
    tail = Region(dst._buffer, dst._start + moved, asked - moved)
    if not core.trace.overflowed:
        shadow.write(tail, None)  # one finding is enough: what follows from the gap draws none

    def word() -> Statement:
        size = dst.dtype.itemsize
        first, last = moved // size, asked // size - 1
        mistake = _LOST_ONE if first == last else _LOST_MANY
        return mistake(
            count=asked // size,
            dtype=dst.dtype,
            nbytes=asked,
            first=first,
            last=last,
            dst=dst._name(),
            multiple=DATA_BLOCK // size,
        )

    core.remark("lost-tail", word, tail)
