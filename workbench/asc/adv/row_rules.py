"""What the calls on rows ask of their operands: a shape, whole data blocks, and no forbidden overlap."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ...machine.arguments import ArgumentError
from ...machine.dtypes import DType, float32, half
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK, POISON, Region, round_up
from ...machine.shadow import Filler
from ...messages import Mistake, say, spelled_field
from ..ops.missing import unsupported
from ..ops.shapes import DataFormat, ShapeInfo
from ..ops.vector import require_operands, require_same
from ..tensors import LocalTensor
from .calls import current_call
from .scratch import bytes_of

MOST_ROWS = 240  # in one pass: within an instruction's 255 repeats, and whole data blocks of dense results

_UNALIGNED = Mistake(
    "alignment/row-length",
    "{call} is given rows of {pitch:,} {dtype}, which is {nbytes:,} B. Each row must be whole data blocks of 32 B.",
    "Store the rows {padded:,} elements apart, as {api.data_copy_pad} does, and give both that length and the true one.",
)
_BAD_SHAPE = Mistake(
    "field-range/row-shape",
    "{call} is given a true shape of {rows:,} x {columns:,} and a stored shape of {stored_rows:,} x {pitch:,}. "
    "The true shape must hold something, and fit in the stored one.",
    "The stored shape comes first, and includes the padding.",
)
_NOT_BASIC = Mistake(
    "field-range/basic-block",
    "{call} is promised a basic block, and {rows:,} rows of {pitch:,} {dtype} are none. "
    "The chip would not check, and would give wrong results.",
    "A basic block has a multiple of 8 rows. Their length is a multiple of 64, at least {shortest} and below 2,048.",
)
_SHARED = Mistake(
    "overlap/library-operands",
    "{call} is given bytes of {buffer} both as {first} and as {second}. The chip would overwrite one with the other.",
    "Give each a buffer of its own.",
)
_SHIFTED = Mistake(
    "overlap/library-shifted",
    "{first} and {second} of {call} partly overlap, in {buffer}. The chip would overwrite rows before it reads them.",
    "Work exactly in place, or write to another buffer.",
)
_OPERAND_TYPE = Mistake(
    "dtype/library-operand",
    "with {dtype} data, {call} takes {operand} in {types}, and {tensor} is {given}.",
    "Give the tensor that type.",
)
_TILED_FOR_MORE = Mistake(
    "capacity/scratch-tiled",
    "the tiling of {call} has passes of {rows:,} rows, which need at least {needed:,} B of temporary space, "
    "and there are {room:,} B.",
    "Give the host's tiling function the size of the space that the kernel really has.",
)


class RowShape(NamedTuple):
    """The stored shape, padding included, and then the true one."""

    stored_rows: int
    pitch: int
    rows: int
    columns: int


def row_shape(given: Sequence[int] | ShapeInfo) -> RowShape:
    """All dimensions but the last make the rows."""
    if not isinstance(given, ShapeInfo | tuple | list):
        raise ArgumentError(
            say(
                "argument/row-shape",
                "a shape is (rows, columns) or an asc.ShapeInfo, not {given!r}",
                given=given,
            )
        )
    info = given if isinstance(given, ShapeInfo) else ShapeInfo(given)
    refuse_nz(info.data_format is DataFormat.NZ)
    stored, true = info.shape or (0,), info.original_shape or info.shape or (0,)
    return RowShape(prod(stored[:-1]), stored[-1], prod(true[:-1]), true[-1])


def refuse_nz(is_nz: bool) -> None:
    if is_nz:
        raise unsupported(
            say("unsupported/nz-rows", "{call} on data in the NZ format", call=current_call()[1])
        )


def require_floats(*tensors: LocalTensor) -> None:
    """The tensors are in UB, and are all half or all float."""
    require_same(*current_call(), (half, float32), *tensors)


def require_types(dtype: DType, types: Sequence[DType], **operands: LocalTensor) -> None:
    """These operands, which go with data of `dtype`, each have one of the types."""
    core, op = current_call()
    require_operands(core, op, *operands.values())
    for name, tensor in operands.items():
        if tensor.dtype not in types:
            fields: dict[str, Any] = {
                "operand": spelled_field(name),
                "tensor": tensor._name(),
                "given": tensor.dtype,
            }
            raise Fault(
                _OPERAND_TYPE(call=op, dtype=dtype, types=", ".join(map(str, dict.fromkeys(types))), **fields)
            )


def require_rows(shape: RowShape, dtype: DType) -> None:
    """The shape holds something, and each row starts on a data block."""
    _, op = current_call()
    if not (0 < shape.rows <= shape.stored_rows and 0 < shape.columns <= shape.pitch):
        raise Fault(_BAD_SHAPE(call=op, **shape._asdict()))
    nbytes = shape.pitch * dtype.itemsize
    if nbytes % DATA_BLOCK:
        padded = round_up(nbytes) // dtype.itemsize
        raise Fault(_UNALIGNED(call=op, pitch=shape.pitch, dtype=dtype, nbytes=nbytes, padded=padded))


def is_basic_shape(rows: int, pitch: int, shortest: int = 64) -> bool:
    return rows % 8 == 0 and pitch % 64 == 0 and shortest <= pitch < 2048


def require_basic_block(shape: RowShape, dtype: DType, shortest: int) -> None:
    core, op = current_call()
    rows, pitch = shape.stored_rows, shape.pitch
    if not is_basic_shape(rows, pitch, shortest):
        fields: dict[str, Any] = {"rows": rows, "pitch": pitch, "dtype": dtype, "shortest": shortest}
        core.remark(_NOT_BASIC.rule, lambda: _NOT_BASIC(call=op, **fields))


def require_tiling_fits(rows: int, needed: int, room: int) -> None:
    """The chip follows a tiling, whatever scratch there is."""
    if needed > room:
        raise Fault(_TILED_FOR_MORE(call=current_call()[1], rows=rows, needed=needed, room=room))


Operands = dict[
    str, tuple[LocalTensor, int]
]  # by the argument's name: the tensor, and how many elements are used


def keep_apart(
    outputs: Operands, inputs: Operands, may_coincide: Sequence[tuple[str, str]] = ()
) -> list[Region]:
    """No output overlaps another operand, unless the two are listed and lie exactly on each other. Gives all bytes."""
    regions = {name: bytes_of(*operand) for name, operand in (outputs | inputs).items()}
    for first, second in combinations(regions, 2):
        one, other = regions[first], regions[second]
        if first not in outputs or not one.shared(other):
            continue
        if (first, second) not in may_coincide:
            _tell(_SHARED, first, second, one)
        elif one.start != other.start:
            _tell(_SHIFTED, first, second, one)
    return list(regions.values())


def _tell(mistake: Mistake, first: str, second: str, region: Region) -> None:
    core, op = current_call()
    names: dict[str, Any] = {"first": spelled_field(first), "second": spelled_field(second)}
    core.remark(mistake.rule, lambda: mistake(call=op, buffer=region.buffer.group, **names), region)


def spoil_padding(result: LocalTensor, shape: RowShape) -> None:
    """The vendor promises nothing about a result's padding. Here it is NaN, and is followed to where it does harm."""
    core, op = current_call()
    size = result.dtype.itemsize
    pitch, used = shape.pitch * size, shape.columns * size
    regions = []
    if used < pitch:
        regions.append(result._region(core, op, pitch - used, ((shape.rows, pitch),), skip=used, align=1))
    if shape.rows < shape.stored_rows:
        below = (shape.stored_rows - shape.rows) * pitch
        regions.append(result._region(core, op, below, skip=shape.rows * pitch, align=1))
    for region in regions:
        taint = core.launch.origins.taint_for((core.site, op), partial(core.origin, Filler(region, op)))
        core.write(region, np.full(region.nbytes, POISON, np.uint8), np.full(region.nbytes, taint))
