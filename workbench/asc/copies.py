"""data_copy: moving data between GM and the on-chip memories, and within UB."""

import numpy as np

from ..machine import costs, shadow
from ..machine.block import Block
from ..machine.checks import layout, overlap
from ..machine.memory import BLOCK, Region
from .call import enter, ranged
from .loads import nd_to_nz
from .missing import unsupported
from .moves import check_route, move
from .params import DataCopyParams, Nd2NzParams, check
from .tensors import Tensor

_ROUTES = {("GM", "UB"), ("UB", "GM"), ("GM", "L1"), ("L1", "GM"), ("UB", "UB")}


def data_copy(
    dst: Tensor,
    src: Tensor,
    count: int | DataCopyParams | Nd2NzParams | None = None,
    *,
    repeat_params: DataCopyParams | None = None,
    intri_params: Nd2NzParams | None = None,
) -> None:
    """Copy `count` elements, rounded down to whole 32 B blocks. Params may stand in the count's place."""
    block, op, how = enter(), "data_copy", repeat_params or intri_params or count
    if isinstance(how, Nd2NzParams):
        if isinstance(dst, Tensor) and dst._buffer.memory == "UB":
            raise unsupported("data_copy with Nd2NzParams into UB")
        return nd_to_nz(block, dst, src, how)
    check_route(block, op, dst, src, _ROUTES)
    if isinstance(how, DataCopyParams):
        check(how, DataCopyParams)
        run = how.block_len * BLOCK
        if run and how.block_count:
            source = src._region(block, op, run, ((how.block_count, run + how.src_stride * BLOCK),))
            target = dst._region(block, op, run, ((how.block_count, run + how.dst_stride * BLOCK),))
            _copy(block, source, target)
        return
    asked = ranged(how, "the count") * src.dtype.itemsize
    run = asked - asked % BLOCK
    if run != asked:
        _report_lost_tail(block, dst, asked, run)
    if run:
        _copy(block, src._region(block, op, run), dst._region(block, op, run))


def _copy(block: Block, source: Region, target: Region) -> None:
    if source.buffer.storage is target.buffer.storage:
        if block.chip.family == "310B":
            message = f"data_copy within UB is not documented for {block.chip}, and may not build for it."
            block.report(
                "position", "warning", message, "adds(dst, src, 0, count) does the same on any chip."
            )
        overlap.check(block, "data_copy", target, source, np.arange(source.nbytes) // costs.REPEAT)
    layout.forget(target)
    move(block, costs.copy("data_copy", block.chip, source, target))


def _report_lost_tail(block: Block, dst: Tensor, asked: int, moved: int) -> None:
    tail = Region(dst._buffer, dst._start + moved, asked - moved)
    if not block.overflowed:
        shadow.write(block, tail, None)  # one finding is enough: what follows from the gap draws none
    if not block.launch.log.again("lost-tail", block.site, block.index):
        size = dst.dtype.itemsize
        first, last = moved // size, asked // size - 1
        lost = (
            f"Element {last} of {dst._name()} is"
            if first == last
            else f"Elements {first}..{last} of {dst._name()} are"
        )
        block.report(
            "lost-tail",
            "error",
            f"data_copy of {asked // size} {dst.dtype} is {asked} B, and the chip moves only whole 32 B blocks. "
            f"{lost} not copied.",
            f"Use a multiple of {BLOCK // size}, or data_copy_pad.",
            tail,
        )
