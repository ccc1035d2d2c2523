"""Moving data between GM and the on-chip memories, and within UB."""

from ..machine import costs, shadow
from ..machine.block import Block
from ..machine.dtypes import uint8
from ..machine.findings import Fault
from ..machine.memory import BLOCK, Region
from .call import enter, ranged
from .params import DataCopyParams, check
from .tensors import Tensor, expect_tensor, mixed_types

_ROUTES = {("GM", "UB"), ("UB", "GM"), ("UB", "UB")}


def data_copy(
    dst: Tensor,
    src: Tensor,
    count: int | DataCopyParams | None = None,
    *,
    repeat_params: DataCopyParams | None = None,
) -> None:
    """Copy `count` elements, rounded down to whole 32 B blocks, or the bursts of a DataCopyParams."""
    block, op = enter(), "data_copy"
    check_route(block, op, dst, src)
    how = count if repeat_params is None else repeat_params
    if isinstance(how, DataCopyParams):
        check(how, DataCopyParams)
        run = how.block_len * BLOCK
        if run and how.block_count:
            source = src._region(block, op, run, ((how.block_count, run + how.src_stride * BLOCK),))
            move(
                block,
                op,
                dst._region(block, op, run, ((how.block_count, run + how.dst_stride * BLOCK),)),
                source,
            )
        return
    asked = ranged(how, "the count") * src.dtype.itemsize
    run = asked - asked % BLOCK
    if run != asked:
        _report_lost_tail(block, dst, asked, run)
    if run:
        source = src._region(block, op, run)
        move(block, op, dst._region(block, op, run), source)


def check_route(block: Block, op: str, dst: Tensor, src: Tensor) -> None:
    if not (isinstance(dst, Tensor) and isinstance(src, Tensor)):
        expect_tensor(dst, op)
        expect_tensor(src, op)
    route = src._buffer.memory, dst._buffer.memory
    if route not in _ROUTES or (route == ("UB", "UB") and block.chip.family == "310B"):
        hint = "Data moves between GM and UB, so go by way of UB."
        if route == ("UB", "UB"):
            hint = "Use adds(dst, src, 0, count) to copy within UB."
        raise Fault("position", f"{block.chip} has no {op} from {route[0]} to {route[1]}.", hint)
    if dst.dtype is not src.dtype:
        raise mixed_types(op, dst, src)


def move(block: Block, op: str, dst: Region, src: Region) -> None:
    """Copy one region's bytes to another, as one instruction."""
    values, taint = block.read(src, uint8)
    block.write(dst, values, taint)
    if src.buffer.storage is dst.buffer.storage:
        instruction = costs.vector(op, (src,), dst, -(-len(values) // costs.REPEAT), 1)
        instruction.nbytes = len(values)
    else:
        instruction = costs.gm_copy(op, block.chip, src, dst, len(values))
    block.issue(instruction)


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
