"""Taking a formula through its operands, piece by piece, with its intermediate values in scratch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ....checks.overlap import OVERLAP
from ....checks.places import describe
from ....machine import shadow
from ....machine.arguments import scalar_of
from ....machine.costs import REPEAT
from ....machine.dtypes import Array, DType, float32, half
from ....machine.memory import DATA_BLOCK, Region, round_up
from ....machine.shadow import Taint
from ...lib.declare import TmpSize
from ...ops import exports as asc
from ...ops.overflow import taint_overflow
from ...tensors import LocalTensor
from ..calls import current_call
from ..scratch import Scratch, bytes_of, forbid_overlap, passes

Operand = LocalTensor | float


@dataclass(frozen=True)
class Formula:
    """`steps(y, *sources, *work, n)` computes n elements of y. All its tensors have one type."""

    steps: Callable[..., None]
    work: int = 0  # how many tensors it needs for intermediate values
    in_float: bool = True  # halves are cast to float for it, and its result is cast back
    in_place: bool = False  # it is still right if y is its first source
    may_overlap: bool = False  # the vendor allows the caller to use that
    gets_by_on: int = 0  # see Scratch


def apply(
    formula: Formula,
    dst: LocalTensor,
    sources: Sequence[Operand],
    tmp: LocalTensor | None,
    count: int,
    size: TmpSize,
) -> None:
    """Compute `count` elements of dst. A source that is a number stands for a tensor full of it."""
    if not count:
        return
    target = bytes_of(dst, count)
    reads = [bytes_of(source, count) for source in sources if isinstance(source, LocalTensor)]
    if formula.may_overlap:
        _forbid_partial_overlap(target, reads[0])
    else:
        forbid_overlap(target, *reads)
    scratch = Scratch(tmp, size.min, size.max, target, *reads, gets_by_on=formula.gets_by_on)

    inputs = [_as_given(source, dst.dtype, count) for source in sources]
    if formula.in_float and dst.dtype is half:
        _through_float(formula, dst, sources, scratch, count)
    else:
        _in_own_type(formula, dst, sources, scratch, count)
    _judge_overflow(target, dst.dtype, inputs)


def _in_own_type(
    formula: Formula, dst: LocalTensor, sources: Sequence[Operand], scratch: Scratch, count: int
) -> None:
    numbers = sum(not isinstance(source, LocalTensor) for source in sources)
    each = _piece(scratch, formula.work + numbers, dst.dtype, count)
    work = [scratch.take(dst.dtype, each) for _ in range(formula.work)]
    filled = [scratch.take(dst.dtype, each) for _ in range(numbers)]
    for start, n in passes(count, each):
        pieces = []
        for source in sources:
            if isinstance(source, LocalTensor):
                pieces.append(source[start:])
            else:
                asc.duplicate(filled[0], source, n)
                pieces.append(filled[0])
        formula.steps(dst[start:], *pieces, *work, n)


def _through_float(
    formula: Formula, dst: LocalTensor, sources: Sequence[Operand], scratch: Scratch, count: int
) -> None:
    results = 0 if formula.in_place else 1
    each = _piece(scratch, len(sources) + results + formula.work, float32, count)
    floats = [scratch.take(float32, each) for _ in sources]
    y = floats[0] if formula.in_place else scratch.take(float32, each)
    work = [scratch.take(float32, each) for _ in range(formula.work)]
    for start, n in passes(count, each):
        for wide, source in zip(floats, sources, strict=True):
            if isinstance(source, LocalTensor):
                asc.cast(wide, source[start:], asc.RoundMode.CAST_NONE, n)
            else:
                asc.duplicate(wide, scalar_of(source, half).item(), n)
        formula.steps(y, *floats, *work, n)
        asc.cast(dst[start:], y, asc.RoundMode.CAST_NONE, n)


def _piece(scratch: Scratch, tensors: int, dtype: DType, count: int) -> int:
    """How many elements one pass takes, if so many tensors of that length must fit the scratch."""
    if tensors * round_up(count * dtype.itemsize) <= scratch.room:
        return count
    nbytes = scratch.room // tensors
    grain = REPEAT if nbytes >= REPEAT else 2 * DATA_BLOCK  # two, so that a piece of halves is aligned too
    return nbytes // grain * grain // dtype.itemsize


def _forbid_partial_overlap(target: Region, source: Region) -> None:
    """As for an instruction: dst is the source, or lies apart, or stays at least a repeat behind it."""
    core, op = current_call()
    shared = target.shared(source)
    if shared and target.start != source.start and target.start + REPEAT > source.start:
        core.remark(OVERLAP.rule, lambda: OVERLAP(call=op, bytes=describe(target.buffer, *shared)), target)


def _as_given(source: Operand, dtype: DType, count: int) -> tuple[Array, Taint]:
    """A source's values and their taint, before the call can overwrite them."""
    if not isinstance(source, LocalTensor):
        return scalar_of(source, dtype), None
    core, _ = current_call()
    values, taint = core.read(bytes_of(source, count), dtype)
    return values.copy(), taint


def _judge_overflow(target: Region, dtype: DType, inputs: list[tuple[Array, Taint]]) -> None:
    """The call is judged as one instruction. A step may well pass through inf, as in 1 / (1 + e ** 100)."""
    core, op = current_call()
    result = target.take(target.buffer.storage.data).view(dtype.dtype)
    taint = shadow.worst(*[taint for _, taint in inputs])
    if dtype.is_float:
        operands = [values for values, _ in inputs]
        taint = taint_overflow(core, op, result, operands, taint, is_issued=True)
    core.write(target, result, taint)
