"""data_copy: moving data between GM and the on-chip memories, and within UB."""

import numpy as np

from ...checks import layout, overlap
from ...machine import costs, shadow
from ...machine.arguments import ranged
from ...machine.core import Core
from ...machine.memory import DATA_BLOCK, Region
from ..call import enter
from ..tensors import Tensor
from .declare import instruction
from .loads import nd_to_nz
from .missing import unsupported
from .moves import check_route, move
from .params import DataCopyParams, Nd2NzParams, require_in_range

_ROUTES = {("GM", "UB"), ("UB", "GM"), ("GM", "L1"), ("L1", "GM"), ("UB", "UB")}


@instruction(
    "dst, src, count: wb::Int",
    "dst, src, count: const DataCopyParams&",
    "dst, src, count: const Nd2NzParams&",
)
def data_copy(
    dst: Tensor,
    src: Tensor,
    count: int | DataCopyParams | Nd2NzParams | None = None,
    *,
    repeat_params: DataCopyParams | None = None,
    intri_params: Nd2NzParams | None = None,
) -> None:
    """Copy `count` elements, rounded down to whole 32 B blocks. Params may stand in the count's place."""
    core, op, how = enter(), "data_copy", repeat_params or intri_params or count
    if isinstance(how, Nd2NzParams):
        if isinstance(dst, Tensor) and dst._buffer.memory == "UB":
            raise unsupported("data_copy with Nd2NzParams into UB")
        return nd_to_nz(core, dst, src, how)
    check_route(core, op, dst, src, _ROUTES)
    if isinstance(how, DataCopyParams):
        require_in_range(how, DataCopyParams)
        run = how.block_len * DATA_BLOCK
        if run and how.block_count:
            source = src._region(core, op, run, ((how.block_count, run + how.src_stride * DATA_BLOCK),))
            target = dst._region(core, op, run, ((how.block_count, run + how.dst_stride * DATA_BLOCK),))
            _copy(core, source, target)
        return
    asked = ranged(how, "the count") * src.dtype.itemsize
    run = asked - asked % DATA_BLOCK
    if run != asked:
        _report_lost_tail(core, dst, asked, run)
    if run:
        _copy(core, src._region(core, op, run), dst._region(core, op, run))


def _copy(core: Core, source: Region, target: Region) -> None:
    if source.buffer.storage is target.buffer.storage:
        if core.chip.family == "310B":
            message = f"data_copy within UB is not documented for {core.chip}, and may not build for it."
            core.report("position", "warning", message, "adds(dst, src, 0, count) does the same on any chip.")
        overlap.check(core, "data_copy", target, source, np.arange(source.nbytes) // costs.REPEAT)
    layout.forget(target)
    move(core, costs.copy("data_copy", core.chip, source, target))


def _report_lost_tail(core: Core, dst: Tensor, asked: int, moved: int) -> None:
    tail = Region(dst._buffer, dst._start + moved, asked - moved)
    if not core.overflowed:
        shadow.write(core, tail, None)  # one finding is enough: what follows from the gap draws none
    if not core.launch.log.again("lost-tail", core.site, core.block):
        size = dst.dtype.itemsize
        first, last = moved // size, asked // size - 1
        lost = (
            f"Element {last} of {dst._name()} is"
            if first == last
            else f"Elements {first}..{last} of {dst._name()} are"
        )
        core.report(
            "lost-tail",
            "error",
            f"data_copy of {asked // size} {dst.dtype} is {asked} B, and the chip moves only whole 32 B blocks. "
            f"{lost} not copied.",
            f"Use a multiple of {DATA_BLOCK // size}, or data_copy_pad.",
            tail,
        )
