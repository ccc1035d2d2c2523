"""How any element-wise instruction runs: check the operands, read them, compute, round, write, issue."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..machine import costs, dtypes, shadow
from ..machine.block import Block
from ..machine.dtypes import Array, DType
from ..machine.findings import Fault
from .call import ranged, scalar_of
from .tensors import LocalTensor, expect_tensor, mixed_types

HALF_MAX = 65504


@dataclass(frozen=True)
class Operation:
    name: str
    compute: Callable[..., Array]
    types: tuple[DType, ...]
    cycles: tuple[int, int] = (1, 1)  # for one repeat of 16-bit and of 32-bit elements
    accumulates: bool = False  # the destination is also the last source
    clamps: bool = False  # integer results saturate on a chip that saturates


def check_operands(block: Block, op: str, *tensors: LocalTensor) -> None:
    for tensor in tensors:
        if type(tensor) is not LocalTensor or tensor._buffer.memory != "UB":
            expect_tensor(tensor, op)
            raise Fault(
                "position",
                f"{op} runs on the vector unit, which reaches only UB, and {tensor._name()} is in {tensor._buffer.memory}.",
                "Bring the data into UB with data_copy first.",
            )


def check_type(block: Block, op: str, tensor: LocalTensor, types: tuple[DType, ...]) -> None:
    if tensor.dtype not in types:
        raise Fault(
            "dtype",
            f"{block.chip} has no {op} for {tensor.dtype}, the type of {tensor._name()}. "
            f"It takes {', '.join(map(str, types))}.",
            "cast to one of those first, and cast the result back.",
        )


def saturate(block: Block, values: Array) -> Array:
    """The results as the chip keeps them: a saturating one has no inf or NaN in half."""
    if not block.chip.saturates or values.dtype != np.float16:
        return values
    return np.nan_to_num(values, nan=0, posinf=HALF_MAX, neginf=-HALF_MAX)


def elementwise(
    block: Block,
    operation: Operation,
    dst: LocalTensor,
    sources: tuple[LocalTensor, ...],
    count: Any,
    *scalars: Any,
) -> None:
    op = operation.name
    check_operands(block, op, dst, *sources)
    dtype = dst.dtype
    for source in sources:
        if source.dtype is not dtype:
            raise mixed_types(op, dst, source)
    if not (op == "abs" and dtype is dtypes.int16 and block.chip.family == "310B"):
        check_type(block, op, dst, operation.types)
    nbytes = ranged(count, "the count") * dtype.itemsize
    if not nbytes:
        return
    if operation.accumulates:
        sources += (dst,)
    reads = tuple([source._region(block, op, nbytes) for source in sources])
    target = dst._region(block, op, nbytes)
    inputs = [block.read(region, dtype) for region in reads]
    operands = [values for values, _ in inputs] + [scalar_of(value, dtype) for value in scalars]
    taint = shadow.worst(*[taint for _, taint in inputs])

    block.launch.tripped = False
    if block.chip.saturates and operation.clamps and not dtype.is_float:
        limits = np.iinfo(dtype.dtype)
        result = operation.compute(*[operand.astype(np.int64) for operand in operands]).clip(
            limits.min, limits.max
        )
    else:
        result = operation.compute(*operands)
    result = result.astype(dtype.dtype, copy=False)
    if sources:
        result = saturate(block, result)
    block.write(target, result if sources else np.full(nbytes // dtype.itemsize, result), taint)
    cycles = operation.cycles[dtype.itemsize > 2]
    block.issue(costs.vector(op, reads, target, -(-nbytes // costs.REPEAT), cycles))
