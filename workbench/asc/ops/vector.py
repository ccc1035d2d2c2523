"""The steps of any vector instruction: check the operands, read them, compute, round, write, issue."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...machine import costs, dtypes, shadow
from ...machine.arguments import ranged, scalar_of
from ...machine.core import Core
from ...machine.dtypes import Array, DType
from ...machine.faults import Fault
from ...machine.forms import LaneWise
from ...machine.memory import Region
from ...machine.shadow import Taint
from ...machine.trace import Instruction
from ...messages import Mistake, nouns
from ..tensors import LocalTensor, mixed_types, require_tensor
from .banks import with_conflicts
from .lanes import Lanes
from .masks import lanes_of
from .overflow import taint_overflow
from .precedents import leave, precedents

HALF_MAX = 65504
MASK_SETUP = 4  # cycles of a vector instruction's latency that go into setting its mask
_ALL = slice(None)
Input = tuple[Array, Taint]

_NOT_IN_UB = Mistake(
    "position/vector-operand",
    "{call} runs on the vector unit, which reaches only UB, and {tensor} is in {memory}.",
    "Bring the data into UB with {api.data_copy} first.",
)
_WRONG_TYPE = Mistake(
    "dtype/vector-operand",
    "{chip} has no {call} for {dtype}, the type of {tensor}. It takes {types}.",
    "{api.cast} to one of those first, and cast the result back.",
)
_RUNNING_INT16 = Mistake(
    "overlap/running-int16",
    "each repeat of {call} reads through src1 what the one before it wrote. "
    "The chip allows that for half, float and int32, and not for int16.",
    "Make one call for each repeat, or use a wider type.",
)


@dataclass(frozen=True, eq=False)
class Operation:
    """One row of the element-wise table. `compute` maps source arrays, then scalars, to a new array."""

    name: str
    compute: Callable[..., Array]
    types: tuple[DType, ...]
    cycles: tuple[int, int] = (1, 1)  # for one repeat of 16-bit and of 32-bit elements
    accumulates: bool = False  # the destination is also the last source
    clamps: bool = False  # integer results saturate on a chip that saturates
    widens: bool = False  # half sources may go with a float destination
    shifts: bool = False  # the scalar is a number of bits
    on_310b: tuple[DType, ...] = ()  # its types there, where they differ


def require_operands(core: Core, op: str, *tensors: LocalTensor) -> None:
    for tensor in tensors:
        if not isinstance(tensor, LocalTensor) or tensor._buffer.memory != "UB":
            require_tensor(tensor, op)
            raise Fault(_NOT_IN_UB(call=op, tensor=tensor._name(), memory=tensor._buffer.memory))


def require_type(core: Core, op: str, tensor: LocalTensor, types: tuple[DType, ...]) -> None:
    if tensor.dtype not in types:
        names = ", ".join(map(str, types))
        raise Fault(
            _WRONG_TYPE(chip=core.chip, call=op, dtype=tensor.dtype, tensor=tensor._name(), types=names)
        )


def cycles_for(size: int, cycles: tuple[int, int]) -> int:
    """Of the cycles for 16-bit and for 32-bit elements, those for elements of `size` bytes."""
    narrow, wide = cycles
    return wide if size > 2 else narrow


def saturate(core: Core, values: Array) -> Array:
    """The results as the chip keeps them: a saturating one has no inf or NaN in half."""
    if not core.chip.saturates or values.dtype != np.float16:
        return values
    return np.nan_to_num(values, nan=0, posinf=HALF_MAX, neginf=-HALF_MAX)


def require_same(core: Core, op: str, types: tuple[DType, ...], *tensors: LocalTensor) -> None:
    """The tensors are in UB, and share one of these types."""
    require_operands(core, op, *tensors)
    for tensor in tensors:
        if tensor.dtype is not tensors[0].dtype:
            raise mixed_types(op, tensors[0], tensor)
    require_type(core, op, tensors[0], types)


def finish(
    core: Core,
    op: str,
    lanes: Lanes,
    reads: tuple[Region, ...],
    target: Region,
    values: Array | None,
    taint: Taint = None,
    cycles: int = 1,
    work: Region | None = None,
    lanewise_sources: int = 0,
) -> Instruction:
    """Where every vector operation ends: write the result, if there is one to keep, and issue."""
    instruction = costs.vector(op, reads, target, LaneWise(lanes, lanewise_sources), cycles)
    if lanes.reuses_mask:
        instruction.latency -= MASK_SETUP
    if work is not None:
        instruction.writes += (work,)
    core.issue(with_conflicts(instruction, cycles), values, taint)
    return instruction


def _feeds_itself(reads: tuple[Region, ...], target: Region) -> bool:
    """Whether a repeat may read what an earlier one wrote."""
    for region in reads:
        if region is not target:
            if region.shared(target):
                return True
        elif target.offsets is not None and (np.diff(np.sort(target.offsets)) < target.burst).any():
            return True
    return False


def lanewise(
    core: Core,
    op: str,
    lanes: Lanes,
    dst: LocalTensor,
    sources: tuple[LocalTensor, ...],
    compute: Callable[[list[Input], slice], Input],
    cycles: int = 1,
    accumulates: bool = False,
    also_reads: tuple[Region, ...] = (),
) -> Instruction | None:
    """Make one element in each lane. `compute` gets inputs, and which elements they are.

    Returns the instruction, if all its repeats could be worked out at once.
    """
    if not lanes.count:
        return None
    reads: tuple[Region, ...] = ()
    for operand, source in enumerate(sources, 1):
        reads += (lanes.region(core, op, source, operand),)
    target = lanes.region(core, op, dst, 0)
    given = len(sources)
    if accumulates:
        sources, reads = (*sources, dst), (*reads, target)
    core.launch.float_error = False
    in_turn = lanes.strides and lanes.repeats > 1 and _feeds_itself(reads, target)
    if in_turn:
        values, marks = np.empty(lanes.count, dst.dtype.dtype), np.zeros(lanes.count, np.uint8)
        memory = target.buffer.storage.data
        before = target.take(memory).copy()
        for repeat in range(lanes.repeats):
            part = lanes.elements(repeat)
            inputs = [core.read(lanes.part(r, repeat), s.dtype) for r, s in zip(reads, sources, strict=True)]
            values[part], taint = compute(inputs, part)
            marks[part] = 0 if taint is None else taint
            core.write(lanes.part(target, repeat), values[part], taint)
        target.put(memory, before)  # observers are to see what the instruction found
        if (witness := target.buffer.storage.witness) is not None:
            target.put(witness, before)
        taint = marks if marks.any() else None
    else:
        inputs = []
        for operand, region in enumerate(reads):
            inputs.append(core.read(region, sources[operand].dtype))
        values, taint = compute(inputs, _ALL)
    issued = finish(
        core, op, lanes, reads + also_reads, target, values, taint, cycles, lanewise_sources=given
    )
    return None if in_turn else issued


def _refuse_running_result(core: Core, op: str, lanes: Lanes, dst: LocalTensor, src1: LocalTensor) -> None:
    """checks/overlap.py lets a result run on through src1, which only half, float and int32 may do."""
    (_, dst_stride), _, (_, src1_stride) = lanes.strides
    if lanes.repeats == 1 or (dst_stride and src1_stride):
        return
    target, source = lanes.region(core, op, dst, 0), lanes.region(core, op, src1, 2)
    if lanes.part(target, 0).shared(lanes.part(source, 1)):
        core.remark(_RUNNING_INT16.rule, lambda: _RUNNING_INT16(call=op), target)


def _require_types(
    core: Core, operation: Operation, dst: LocalTensor, sources: tuple[LocalTensor, ...]
) -> None:
    op = operation.name
    require_operands(core, op, dst, *sources)
    dtype = given = dst.dtype
    if operation.widens and dtype is dtypes.float32 and sources[0].dtype is dtypes.half:
        given = dtypes.half
    for source in sources:
        if source.dtype is not given:
            raise mixed_types(op, dst if given is dtype else sources[0], source)
    is_310b = core.chip.family == "310B"
    require_type(core, op, dst, operation.on_310b if is_310b and operation.on_310b else operation.types)
    if given is not dtype and is_310b and operation.on_310b:  # its own list has no mixed types
        raise mixed_types(op, dst, sources[0])


def _compute(
    core: Core,
    operation: Operation,
    dtype: DType,
    count: int,
    constants: list[Array],
    inputs: list[Input],
    _part: slice = _ALL,
) -> Input:
    """A row's result, rounded to `dtype`."""
    if not inputs:
        return np.full(count, operation.compute(*constants)), None
    operands, taint = [], None
    for values, marks in inputs:
        operands.append(values)
        if marks is not None:
            taint = shadow.worst(taint, marks)
    operands += constants
    saturates = core.chip.saturates
    if saturates and operation.clamps and not dtype.is_float:
        limits = np.iinfo(dtype.dtype)
        wide = operation.compute(*[operand.astype(np.int64) for operand in operands])
        result = wide.clip(limits.min, limits.max)
    else:
        result = operation.compute(*operands)
    if result.dtype is not dtype.dtype:
        result = result.astype(dtype.dtype)
    if core.launch.float_error and dtype.is_float:
        taint = taint_overflow(core, operation.name, result, operands, taint)
    return saturate(core, result) if saturates else result, taint


def elementwise(
    core: Core,
    operation: Operation,
    dst: LocalTensor,
    sources: tuple[LocalTensor, ...],
    form: tuple[Any, ...],
    *scalars: Any,
) -> None:
    """Carry out a row of the table. `form` holds the last arguments of `lanes_of`."""
    earlier = precedents(core, operation, (*sources, dst))
    if not earlier:
        _require_types(core, operation, dst, sources)
    op, dtype = operation.name, dst.dtype
    lanes = lanes_of(core, op, dtype.itemsize, *form)
    if dtype is dtypes.int16 and len(sources) == 2 and lanes.strides and lanes.count:
        _refuse_running_result(core, op, lanes, dst, sources[1])
    if operation.shifts:
        ranged(scalars[0], nouns.SHIFT, 8 * dtype.itemsize)
    constants = [scalar_of(value, (*sources, dst)[0].dtype) for value in scalars] if scalars else []

    shape = lanes.count, lanes.repeats, lanes.bits, lanes.strides, lanes.reuses_mask
    if shape in earlier:
        again, inputs = earlier[shape](), []
        for region in again.reads:
            inputs.append(core.read(region, region.dtype))
        core.launch.float_error = False
        return core.issue(again, *_compute(core, operation, dtype, lanes.count, constants, inputs))
    compute = partial(_compute, core, operation, dtype, lanes.count, constants)
    cycles = cycles_for(dtype.itemsize, operation.cycles)
    if issued := lanewise(core, op, lanes, dst, sources, compute, cycles, operation.accumulates):
        leave(earlier, shape, issued)
