"""Transposes within UB: of 16 data blocks anywhere, of a 16 x 16 matrix, and between NCHW and NHWC."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...machine import costs
from ...machine.arguments import ArgumentError, element_type, member, ranged
from ...machine.core import Core
from ...machine.dtypes import Array, DType, float32, half, int8, int16, int32, uint8, uint16, uint32, uint64
from ...machine.faults import Fault
from ...machine.forms import LaneWise
from ...machine.memory import DATA_BLOCK, NEVER_WRITTEN, POISON, Buffer, Region
from ...messages import Mistake, Phrase, nouns, say
from ..call import enter
from ..enums import Named
from ..tensors import LocalTensor, Tensor
from .apart import require_apart, require_own_scratch
from .banks import with_conflicts
from .declare import Enumeration, Form, Struct, instruction
from .lanes import counted
from .params import U8, U16, require_in_range, upto
from .support import require_910b
from .vector import finish, require_operands, require_same

LIST_SIZE = 16  # the data blocks that one repeat of trans_data_to_5hd reads, and writes
_TYPES = (half, float32, int8, uint8, int16, uint16, int32, uint32)
_LONGEST_AXIS = 4095
_PLANE = Phrase("noun/plane", "{field.h_size} x {field.w_size}")
_ADDRESSES = Phrase("noun/address-list", "a list of addresses")
_SQUARES_ONLY = Phrase("position/transpose", "It transposes only 16 x 16 matrices.")

_STRAY_ADDRESS = Mistake(
    "out-of-bounds/address-list",
    "{api.trans_data_to_5hd} is given the address {address:,}, which is in no buffer of UB.",
    "All 16 entries of each list count, so fill every one.",
)
_NO_SUCH_TRANSPOSE = Mistake(
    "field-range/transpose-type",
    "{api.transpose} with TransposeParamsExt has no {kind}, and the chip would write nothing.",
    "It has TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC and TRANSPOSE_NHWC2NCHW.",
)
_NOT_A_SQUARE = Mistake(
    "field-range/transpose-square",
    "TRANSPOSE_ND2ND_B16 is given {rows} x {columns} elements, and the chip would write nothing.",
    "Set {field.h_size} and {field.w_size} to 16.",
)
_RAGGED_PLANE = Mistake(
    "alignment/transpose-plane",
    "{api.transpose} needs planes that are whole data blocks, and {rows} x {columns} {dtype} is {nbytes:,} B.",
    "Pad each plane to a multiple of {multiple} elements.",
)
_SMALL_SCRATCH = Mistake(
    "capacity/scratch-transpose",
    "{api.transpose} needs at least {least:,} B of temporary space for {channels} channels, and {tensor} has "
    "{room:,} B.",
    "The chip would overwrite whatever lies beyond.",
)


@Enumeration(base="uint8_t")
class TransposeType(Named):
    """The last three are for `transpose`, and TRANSPOSE_ND2ND_ONLY is for `confusion_transpose`."""

    TRANSPOSE_TYPE_NONE, TRANSPOSE_NZ2ND_0213, TRANSPOSE_NZ2NZ_0213 = range(3)
    TRANSPOSE_NZ2NZ_012_WITH_N, TRANSPOSE_NZ2ND_012_WITH_N = 3, 4
    TRANSPOSE_NZ2ND_012_WITHOUT_N, TRANSPOSE_NZ2NZ_012_WITHOUT_N = 5, 6
    TRANSPOSE_ND2ND_ONLY, TRANSPOSE_ND_UB_GM, TRANSPOSE_GRAD_ND_UB_GM = 7, 8, 9
    TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW = 10, 11, 12


@Struct()
@dataclass(slots=True)
class TransposeParamsExt:
    """`n_size` images of `c_size` channels, each a plane of `h_size` by `w_size`."""

    n_size: int = upto(U16)
    c_size: int = upto(U16)
    h_size: int = upto(U16)
    w_size: int = upto(U16)
    transpose_type: TransposeType = TransposeType.TRANSPOSE_ND2ND_B16


@Struct()
@dataclass(slots=True)
class TransDataTo5HDParams:
    """Strides are in data blocks. A single repeat is moved by them too, so it wants 0. The halves are for bytes."""

    dst_high_half: bool = False
    src_high_half: bool = False
    repeat_times: int = upto(U8, 1)
    dst_rep_stride: int = upto(U16)
    src_rep_stride: int = upto(U16)


# 16 data blocks

BlockList = Sequence[LocalTensor] | Sequence[int] | LocalTensor


def _at_address(core: Core, address: int, dtype: DType) -> LocalTensor:
    for buffer in reversed(core.memory("UB").buffers):
        if buffer.start <= address < buffer.end:
            return LocalTensor._at(
                buffer, address, (buffer.end - address) // dtype.itemsize, dtype, buffer.holder
            )
    raise Fault(_STRAY_ADDRESS(address=address))


def _entries(core: Core, op: str, given: Any, dtype: Any) -> tuple[list[LocalTensor], tuple[Region, ...]]:
    """A list as 16 tensors, and the bytes that hold it if it is itself in UB."""
    held: tuple[Region, ...] = ()
    if isinstance(given, LocalTensor) and given.dtype is uint64:
        require_operands(core, op, given)
        held = (given._region(core, op, LIST_SIZE * uint64.itemsize),)
        addresses, taint = core.read(held[0], uint64)
        core.consume(addresses, taint, _ADDRESSES)
        given = addresses.tolist()
    is_list = isinstance(given, Sequence) and len(given) == LIST_SIZE
    if is_list and all(isinstance(entry, Tensor) for entry in given):
        return list(given), held
    if not is_list or dtype is None:
        raise ArgumentError(
            say(
                "argument/block-list",
                "{call} takes lists of 16 tensors, or else of 16 addresses together with a dtype",
                call=op,
            )
        )
    return [
        _at_address(core, ranged(each, nouns.ADDRESS, 2**64 - 1), element_type(dtype)) for each in given
    ], held


def _regions(
    core: Core, op: str, entries: list[LocalTensor], repeats: int, stride: int, high_half: bool
) -> list[tuple[Region, list[int]]]:
    """For each buffer that a list points into: its bytes, repeat by repeat, and which entries those are."""
    is_bytes = entries[0].dtype.itemsize == 1
    burst = DATA_BLOCK // 2 if is_bytes else DATA_BLOCK
    steps = (np.arange(repeats) if repeats > 1 else np.ones(1, np.int64)) * stride * DATA_BLOCK
    if is_bytes and high_half:
        steps += burst
    groups: dict[Buffer, list[int]] = {}
    for number, entry in enumerate(entries):
        entry._region(core, op, int(steps[-1]) + burst)
        groups.setdefault(entry._buffer, []).append(number)
    found = []
    for buffer, numbers in groups.items():
        starts = (steps[:, None] + [entries[number]._start for number in numbers]).ravel()
        found.append((Region(buffer, int(starts.min()), burst, starts - starts.min()), numbers))
    return found


def _turned(blocks: Array) -> Array:
    """In each repeat, the first element of all 16 blocks, then the second of all, and so on."""
    return blocks.transpose(0, 2, 1).reshape(blocks.shape)


def _list_form(kind: str, wrapper: str) -> Form:
    return Form(
        f"dst_list: {kind}, src_list: {kind}, params",
        template="class T",
        computed={
            "dst_list": wrapper.format("dstList"),
            "src_list": wrapper.format("srcList"),
            "dtype": "wb::type_name<T>()",
        },
    )


@instruction(
    _list_form("const LocalTensor<T>*", "wb::each({}, 16)"),
    _list_form("const uint64_t*", "wb::each({}, 16)"),
    _list_form("const LocalTensor<uint64_t>&", "{}"),
)
def trans_data_to_5hd(
    dst_list: BlockList, src_list: BlockList, params: TransDataTo5HDParams, dtype: Any = None
) -> None:
    """Each repeat reads one data block at each of 16 places as the rows of a matrix, and writes its columns.

    A column of 32-bit elements fills two entries of `dst_list`. Of bytes it takes 16 x 16, in half data blocks.
    """
    core, op = enter(), "trans_data_to_5hd"
    require_in_range(params, TransDataTo5HDParams)
    (dsts, dst_held), (srcs, src_held) = (_entries(core, op, each, dtype) for each in (dst_list, src_list))
    require_same(core, op, _TYPES, *dsts, *srcs)
    repeats, kind = params.repeat_times, srcs[0].dtype
    if not repeats:
        return
    sources = _regions(core, op, srcs, repeats, params.src_rep_stride, params.src_high_half)
    targets = _regions(core, op, dsts, repeats, params.dst_rep_stride, params.dst_high_half)
    reads, writes = tuple(region for region, _ in sources), tuple(region for region, _ in targets)
    for target in writes:
        for source in reads:
            if not _each_repeat_in_place(target, source, repeats):
                require_apart(core, op, target, source)

    width = reads[0].burst // kind.itemsize
    values, marks = (np.zeros((repeats, LIST_SIZE, width), each) for each in (kind.dtype, np.uint8))
    for source, numbers in sources:
        part, taint = core.read(source, kind)
        values[:, numbers] = part.reshape(repeats, -1, width)
        if taint is not None:
            marks[:, numbers] = taint.reshape(repeats, -1, width)
    values, marks = _turned(values), _turned(marks)
    results = [(values[:, numbers], marks[:, numbers] if marks.any() else None) for _, numbers in targets]
    for target, result in zip(writes[1:], results[1:], strict=True):
        core.write(target, *result)
    form = LaneWise(counted(kind.itemsize, values.size))
    issued = with_conflicts(costs.vector(op, reads, writes[0], form, 1), 1)
    issued.reads, issued.writes = reads + dst_held + src_held, writes
    core.issue(issued, *results[0])


def _each_repeat_in_place(target: Region, source: Region, repeats: int) -> bool:
    written, read = (np.sort(region.starts().reshape(repeats, -1)) for region in (target, source))
    return np.array_equal(written, read)


# Whole tensors


def _swap_last_axes(
    core: Core, op: str, dst: LocalTensor, src: LocalTensor, shape: tuple[int, int, int]
) -> tuple[Region, Region, Array, Array | None]:
    nbytes = int(np.prod(shape)) * src.dtype.itemsize
    source, target = src._region(core, op, nbytes), dst._region(core, op, nbytes)
    values, taint = core.read(source, src.dtype)
    taint = None if taint is None else taint.reshape(shape).transpose(0, 2, 1).flatten()
    return source, target, values.reshape(shape).transpose(0, 2, 1).flatten(), taint


def _square(core: Core, op: str, dst: LocalTensor, src: LocalTensor, types: tuple[DType, ...]) -> None:
    require_same(core, op, types, dst, src)
    source, target, values, taint = _swap_last_axes(core, op, dst, src, (1, 16, 16))
    if source.start != target.start:
        require_apart(core, op, target, source)
    finish(core, op, counted(2, values.size), (source,), target, values, taint)


def _channels(
    core: Core, op: str, dst: LocalTensor, src: LocalTensor, tmp: LocalTensor, params: TransposeParamsExt
) -> None:
    """The vendor makes this of several instructions. Here it is one, which costs two passes over the data."""
    require_910b(core, op, _SQUARES_ONLY)
    require_same(core, op, _TYPES, dst, src)
    require_operands(core, op, tmp)
    images, size = params.n_size, src.dtype.itemsize
    channels = ranged(params.c_size, "c_size", _LONGEST_AXIS)
    plane = ranged(params.h_size * params.w_size, _PLANE, _LONGEST_AXIS)
    if not images * channels * plane:
        return
    if plane * size % DATA_BLOCK:
        sizes: dict[str, Any] = {"nbytes": plane * size, "multiple": DATA_BLOCK // size}
        raise Fault(_RAGGED_PLANE(rows=params.h_size, columns=params.w_size, dtype=src.dtype, **sizes))
    to_nhwc = member(TransposeType, params.transpose_type) is TransposeType.TRANSPOSE_NCHW2NHWC
    least = (channels + 2 if to_nhwc else 2 * channels + 1) * (1024 if size == 1 else 512)
    if (room := tmp.get_size() * tmp.dtype.itemsize) < least:
        raise Fault(_SMALL_SCRATCH(least=least, channels=channels, tensor=tmp._name(), room=room))
    shape = (images, channels, plane) if to_nhwc else (images, plane, channels)
    source, target, values, taint = _swap_last_axes(core, op, dst, src, shape)
    work = tmp._region(core, op, least)
    require_apart(core, op, target, source)
    require_own_scratch(core, op, work, source, target)
    core.write(work, np.full(least, POISON, np.uint8), np.full(least, NEVER_WRITTEN, np.uint8))
    finish(core, op, counted(size, values.size), (source,), target, values, taint, 2, work)


@instruction("dst, src", "dst, src, shared_tmp_buffer, params")
def transpose(
    dst: LocalTensor,
    src: LocalTensor,
    shared_tmp_buffer: LocalTensor | None = None,
    params: TransposeParamsExt | None = None,
) -> None:
    """Transpose 16 x 16 elements of 16 bits, in place if you like. With `params`, go between NCHW and NHWC."""
    core, op = enter(), "transpose"
    if params is None and shared_tmp_buffer is None:
        return _square(core, op, dst, src, (half, int16, uint16))
    if params is None or shared_tmp_buffer is None:
        raise ArgumentError(
            say(
                "argument/transpose",
                "{call} takes both temporary space and an asc.TransposeParamsExt, or neither",
                call=op,
            )
        )
    require_in_range(params, TransposeParamsExt)
    kind = member(TransposeType, params.transpose_type)
    if kind in (TransposeType.TRANSPOSE_NCHW2NHWC, TransposeType.TRANSPOSE_NHWC2NCHW):
        _channels(core, op, dst, src, shared_tmp_buffer, params)
    elif kind is TransposeType.TRANSPOSE_ND2ND_B16:
        if (params.h_size, params.w_size) != (16, 16):
            raise Fault(_NOT_A_SQUARE(rows=params.h_size, columns=params.w_size))
        _square(core, op, dst, src, (uint16,))
    elif kind is not TransposeType.TRANSPOSE_TYPE_NONE:
        raise Fault(_NO_SUCH_TRANSPOSE(kind=kind))
