"""The bias table, BT: one row of 32-bit numbers, from which every row of an Mmad's result can start."""

import numpy as np

from ...machine import costs
from ...machine.arguments import ranged
from ...machine.core import Core
from ...machine.dtypes import Array, float32, half, int32
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK, Region, round_up
from ...messages import Mistake, Phrase, nouns
from ..tensors import LocalTensor, Tensor, require_tensor
from .missing import lacking
from .params import DataCopyParams, MmadParams, require_in_range
from .support import warn_on_310b

BT_UNIT = 64  # the bytes that BT is filled and aligned by
_COPIES = ((float32, float32), (int32, int32), (half, float32))

_NO_COPY = Mistake(
    "dtype/bias-copy",
    "{api.data_copy} into BT does not turn {src} into {dst}.",
    "BT holds float or int32. Only half changes on the way, into float.",
)
_LOST_TAIL = Mistake(
    "lost-tail/bias",
    "{api.data_copy} of {count} {dtype} is {nbytes} B, and BT is filled only in whole units of 64 B. "
    "{dst} gets {copied} elements.",
    "Round the count up to a multiple of {multiple}, and make both buffers that large.",
)
_OTHER_UNIT = Phrase(
    "out-of-bounds/bias-unit", "Into BT, {field.block_len} counts 64 B of the source, not 32 B."
)
_MISPLACED = Mistake(
    "position/bias",
    "{api.mmad} needs the bias {tensor} in BT, and it is in {memory}.",
    "Copy a bias from GM to position C1, and from there to position C2.",
)
_OTHER_TYPE = Mistake(
    "dtype/bias",
    "{api.mmad} into {result} needs a bias of that type, and {tensor} is {dtype}.",
    "The bias is int32 for int8 operands, and float for all others.",
)
_IGNORED = Mistake(
    "bias/ignored",
    "{api.mmad} is given the bias {tensor}, but {field.cmatrix_init_val} is true, so the result starts from zero.",
    "Set {field.cmatrix_init_val} to false.",
    severity="warning",
)
_NO_TABLE = Mistake(
    "bias/no-table",
    "{api.mmad} with {field.cmatrix_source} starts from the first bytes of BT, and no buffer lies there.",
    "Copy a bias to position C2. To add to what L0C holds instead, leave {field.cmatrix_source} false.",
)
_TOO_WIDE = Mistake(
    "capacity/bias",
    "{api.mmad} reads a bias of {nbytes:,} B, and the BT of {chip} has {capacity:,} B.",
    "Split the result into narrower blocks.",
)
_FROM_OTHER_RESULT = Mistake(
    "unsupported/bias-in-l0c",
    "{api.mmad} with a bias elsewhere in L0C is real Ascend C that this emulator lacks.",
)
_COPY = Phrase("position/bias-copy", "{api.data_copy} into BT")


def copy_to_table(core: Core, dst: Tensor, src: Tensor, how: int | DataCopyParams | None) -> None:
    """L1 to BT. A burst counts units of 64 B of the source, so one of halves fills twice as much of BT."""
    op = "data_copy"
    if (src.dtype, dst.dtype) not in _COPIES:
        raise Fault(_NO_COPY(src=src.dtype, dst=dst.dtype))
    warn_on_310b(core, _COPY)
    p = how if isinstance(how, DataCopyParams) else _whole_units(core, dst, src, ranged(how, nouns.COUNT))
    require_in_range(p, DataCopyParams)
    if not (p.block_count and p.block_len):
        return
    taken = p.block_len * BT_UNIT
    stored = taken * dst.dtype.itemsize // src.dtype.itemsize
    try:
        source = src._region(core, op, taken, ((p.block_count, taken + p.src_stride * DATA_BLOCK),))
        bursts = p.block_count, stored + p.dst_stride * BT_UNIT
        target = dst._region(core, op, stored, (bursts,), align=BT_UNIT)
    except Fault as fault:
        if p is how and fault.statement.rule == "out-of-bounds":
            raise Fault(fault.statement.followed_by(_OTHER_UNIT())) from None
        raise
    values, taint = core.read(source, src.dtype)
    core.issue(costs.copy(op, core.chip, source, target), values.astype(dst.dtype.dtype), taint)


def _whole_units(core: Core, dst: Tensor, src: Tensor, count: int) -> DataCopyParams:
    multiple = BT_UNIT // src.dtype.itemsize
    units, lost = divmod(count, multiple)
    if lost:
        sizes = {"count": count, "nbytes": count * src.dtype.itemsize, "copied": count - lost}
        tail = dst[count - lost :]._region(core, "data_copy", lost * dst.dtype.itemsize)
        core.write(
            tail, tail.take(tail.buffer.storage.data).copy()
        )  # so that the gap draws no second finding
        core.remark(
            _LOST_TAIL.rule,
            lambda: _LOST_TAIL(dtype=src.dtype, dst=dst._name(), multiple=multiple, **sizes),
            tail,
        )
    return DataCopyParams(1, units)


def starts_from_zero(p: MmadParams, bias: LocalTensor | None) -> bool:
    """`is_bias` overrules `cmatrix_init_val`, but only in the form that takes no bias."""
    return bool(p.cmatrix_init_val) and not (p.is_bias and bias is None)


def bias_row(core: Core, dst: LocalTensor, bias: LocalTensor | None, p: MmadParams) -> Region | None:
    """The part of BT that this Mmad starts from, unless it starts from zero or from L0C."""
    zeroed, nbytes = starts_from_zero(p, bias), round_up(p.n * dst.dtype.itemsize, BT_UNIT)
    if bias is None:
        if zeroed or not p.cmatrix_source:
            return None
        return _start_of_table(core, nbytes)
    require_tensor(bias, "mmad")
    memory = bias._buffer.memory
    if memory not in ("BT", "L0C"):
        raise Fault(_MISPLACED(tensor=bias._name(), memory=memory))
    if bias.dtype is not dst.dtype:
        raise Fault(_OTHER_TYPE(result=dst.dtype, tensor=bias._name(), dtype=bias.dtype))
    if zeroed:
        core.remark(_IGNORED.rule, lambda: _IGNORED(tensor=bias._name()))
        return None
    if memory == "L0C":  # older chips kept the bias in the result itself
        if bias._start != dst._start:
            raise lacking(_FROM_OTHER_RESULT)
        return None
    return bias._region(core, "mmad", nbytes, align=BT_UNIT)


def _start_of_table(core: Core, nbytes: int) -> Region:
    """No tensor bounds this read. What lies past the first buffer counts as never written."""
    buffers = [buffer for buffer in core.memory("BT").buffers if buffer.start == 0]
    if not buffers:
        raise Fault(_NO_TABLE())
    if nbytes > core.chip.bt:
        raise Fault(_TOO_WIDE(nbytes=nbytes, chip=core.chip, capacity=core.chip.bt))
    return Region(buffers[-1], 0, nbytes)


def down_the_rows(row: Array, rows: int) -> Array:
    """A result in NZ order that has this row in each of its rows."""
    return np.repeat(row.reshape(-1, 1, 16), rows, axis=1).ravel()
