"""The cube unit: Mmad on the fractals in L0A and L0B.

Mmad takes no strides. It works out where each fractal is from its own m, n and k, so data that was laid out
for another shape is misread here just as it is on the chip.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from ...machine import costs, shadow
from ...machine.arguments import ArgumentError
from ...machine.core import Core
from ...machine.dtypes import Array, DType, bfloat16, float32, half, int8, int32
from ...machine.faults import Fault
from ...machine.forms import FLIPS, Drain, Product
from ...machine.memory import DATA_BLOCK, FRACTAL, Region, ceil_div, round_up
from ...machine.shadow import Taint
from ...machine.trace import FIX, Instruction, M
from ...messages import Mistake, Phrase, say
from ..call import enter
from ..tensors import LocalTensor, Tensor, mixed_types, require_tensor
from . import int4
from .bias import bias_row, down_the_rows, starts_from_zero
from .cube_modes import CubeModes
from .declare import instruction
from .params import MmadParams, require_in_range
from .support import warn_on_310b

_RESULTS = {half: float32, bfloat16: float32, float32: float32, int8: int32}
_ALL_RESULTS = _RESULTS | {int4.PAIRS: int32}
C_ROW = 64  # bytes in one row of a result fractal: 16 elements of 32 bits

_MISPLACED = Mistake(
    "position/mmad-operand",
    "{api.mmad} needs {tensor} in {needed}, and it is in {memory}.",
    "The order is {api.mmad}(c, a, b). Take this one from position {position}.",
)
_NO_PRODUCT = Mistake(
    "dtype/mmad",
    "the cube has no {api.mmad} from {src} to {dst}. It has {pairs}.",
    "Accumulate in 32 bits, and let {api.fixpipe} convert the result.",
)
_UNIT_FLAG_1 = Mistake(
    "field-range/unit-flag",
    "{field.unit_flag} is 1, and only 0, 2 and 3 exist.",
    "0 switches it off. Use 3 on the last {api.mmad} into a result and on its {api.fixpipe}, and 2 on earlier ones.",
)
_UNIT_FLAG = Phrase("position/unit-flag", "{field.unit_flag}")


def require_operands(dst: LocalTensor, fm: LocalTensor, weights: LocalTensor) -> None:
    """Each is in its memory, and the cube has a product of their types."""
    for tensor, memory, position in ((dst, "L0C", "CO1"), (fm, "L0A", "A2"), (weights, "L0B", "B2")):
        require_tensor(tensor, "mmad")
        if tensor._buffer.memory != memory:
            raise Fault(
                _MISPLACED(
                    tensor=tensor._name(), needed=memory, memory=tensor._buffer.memory, position=position
                )
            )
    if fm.dtype is not weights.dtype:
        raise mixed_types("mmad", fm, weights)
    if _ALL_RESULTS.get(fm.dtype) is not dst.dtype:
        pairs = ", ".join(say("dtype/mmad-pair", "{src} to {dst}", src=a, dst=b) for a, b in _RESULTS.items())
        raise Fault(_NO_PRODUCT(src=fm.dtype, dst=dst.dtype, pairs=pairs))


@lru_cache(maxsize=256)
def _row_order(grid: tuple[int, int], k_outside: bool) -> Array:
    """For each row of a matrix, the numbers of the fractals' rows that make it up."""
    ordered = np.arange(grid[0] * grid[1] * 16).reshape(*grid, 16)
    ordered = ordered.transpose((1, 2, 0) if k_outside else (0, 2, 1))
    return ordered.reshape(len(ordered) * 16, -1).copy()


def along_k(fractals: Array, grid: tuple[int, int], k: int, k_outside: bool) -> Array:
    """Fractals as a plain matrix whose rows run along k: A itself, or B transposed."""
    order = _row_order(grid, k_outside)
    return fractals.reshape(order.size, -1).take(order, axis=0).reshape(len(order), -1)[:, :k]


def _to_nz(matrix: Array) -> Array:
    return matrix.reshape(len(matrix), -1, 16).swapaxes(0, 1).ravel()


@instruction("dst, fm, filter, params: const MmadParams&", "dst, fm, filter, bias, params: const MmadParams&")
def mmad(
    dst: LocalTensor,
    fm: LocalTensor,
    filter: LocalTensor,
    params: MmadParams | LocalTensor | None = None,
    *more: MmadParams,
    bias: LocalTensor | None = None,
) -> None:
    """dst = fm @ filter, or dst += that if `cmatrix_init_val` is false. fm is in Zz, filter in Zn, dst in NZ.

    `mmad(dst, fm, filter, bias, params)` starts every row from a bias in BT. It too needs `cmatrix_init_val` false.
    """
    core, op = enter(), "mmad"
    p: Any = params
    if len(more) == 1 and isinstance(params, Tensor):
        bias, p = params, more[0]
    elif more or isinstance(params, Tensor):
        raise ArgumentError(
            say("argument/mmad", "{api.mmad} takes (c, a, b, params), or (c, a, b, bias, params)")
        )
    require_in_range(p, MmadParams)
    require_operands(dst, fm, filter)
    if not (p.m and p.n and p.k):
        return
    table = bias_row(core, dst, bias, p)
    accumulates = table is None and not starts_from_zero(p, bias)
    k = ceil_div(p.k, 2) if fm.dtype is int4.PAIRS else p.k
    form = Product(p.m, p.n, k, fm.dtype, accumulates, p.unit_flag)
    m1, n1, k1 = form.fractals
    gemv = p.m == 1  # one row is read as it lies, not as fractals
    if p.k_direction_align and fm.dtype is float32 and not gemv:
        left = fm._region(core, op, k1 * FRACTAL, ((m1, round_up(k1, 2) * FRACTAL),), align=FRACTAL)
    else:
        left = fm._region(core, op, k1 * (DATA_BLOCK if gemv else m1 * FRACTAL), align=FRACTAL)
    right = filter._region(core, op, k1 * n1 * FRACTAL, align=FRACTAL)
    target = dst._region(core, op, m1 * n1 * 16 * C_ROW, align=2 * FRACTAL)

    def a_rows(flat: Array) -> Array:
        return np.broadcast_to(flat[: p.k], (16, p.k)) if gemv else along_k(flat, (m1, k1), p.k, False)

    (a, a_taint), (b, b_taint) = _numbers(core, left, fm.dtype), _numbers(core, right, fm.dtype)
    issued, modes = costs.mmad((left, right), target, form), core.state(CubeModes)
    if modes.hf32 and fm.dtype is float32:
        a, b = modes.to_hf32(a), modes.to_hf32(b)
        issued.cost -= m1 * n1 * k1  # one step for each pair of fractals, and not two
    product, taint = multiplied(
        a_rows(a).astype(np.float64),
        core.state(_LastRight).widened(b, (k1, n1), p.k),
        None if a_taint is None else a_rows(a_taint),
        None if b_taint is None else along_k(b_taint, (k1, n1), p.k, True),
    )
    finish_product(core, issued, dst.dtype, table, product, taint)


class _LastRight:
    """A loop often multiplies by one B again and again, and to widen it takes about as long as the product."""

    def __init__(self) -> None:
        self._key: object = None

    def widened(self, fractals: Array, grid: tuple[int, int], k: int) -> Array:
        """B transposed, in float64."""
        key = fractals.dtype, grid, k, fractals.tobytes()
        if key != self._key:
            self._key, self._rows = key, along_k(fractals, grid, k, True).astype(np.float64)
        return self._rows


def _numbers(core: Core, operand: Region, dtype: DType) -> tuple[Array, Taint]:
    values, taint = core.read(operand, dtype)
    if dtype is int4.PAIRS:
        return int4.unpacked(values), None if taint is None else taint.repeat(2)
    return values, taint


def multiplied(a: Array, b: Array, a_taint: Taint, b_taint: Taint) -> tuple[Array, Taint]:
    """The product in NZ order, and its taint. The rows of all four run along k, and the numbers are float64."""
    k = a.shape[1]
    # A stack of fractal-sized products keeps BLAS on one thread, which on a busy machine is many times faster.
    columns = b.reshape(-1, 1, 16, k).swapaxes(2, 3)
    product = (a.reshape(-1, 16, k) @ columns).ravel()
    if a_taint is None and b_taint is None:
        return product, None
    taint = shadow.worst(
        None if a_taint is None else a_taint.max(axis=1)[:, None],
        None if b_taint is None else b_taint.max(axis=1),
    )
    if taint is None or not taint.any():
        return product, None
    return product, _to_nz(np.broadcast_to(taint, (len(a), len(b))))


def finish_product(
    core: Core, issued: Instruction, dtype: DType, table: Region | None, product: Array, taint: Taint
) -> None:
    """Add the product to what it starts from, and issue the Mmad."""
    form, target = issued.form, issued.writes[0]
    assert isinstance(form, Product)
    if table:
        row, row_taint = core.read(table, dtype)
        rows = round_up(form.m, 16)
        product, issued.reads = product + down_the_rows(row, rows), (*issued.reads, table)
        if row_taint is not None:
            taint = shadow.worst(taint, down_the_rows(row_taint, rows))
    if form.accumulates:
        before, old_taint = core.read(target, dtype)
        product, taint = product + before, shadow.worst(taint, old_taint)
        issued.reads = (*issued.reads, target)
    result = (product if dtype.is_float else product.astype(np.int64)).astype(dtype.dtype)
    if form.unit_flag:
        hand_over(core, form.unit_flag, FIX, M, target)
    core.issue(issued, result, taint)
    if issued.awaited:
        issued.latency += costs.MMAD_AFTER_FLAG


def hand_over(core: Core, unit_flag: int, giver: int, taker: int, result: Region) -> None:
    """With unit_flag, wait for the other pipe's last use of this part of L0C, if that use flipped the flag."""
    if unit_flag == 1:
        raise Fault(_UNIT_FLAG_1())
    warn_on_310b(core, _UNIT_FLAG)
    for earlier in reversed(core.trace.by_pipe[giver]):
        if not isinstance(earlier.form, Product | Drain):  # a signal to another core, or a copy of scales
            continue
        used = earlier.writes[0] if giver == M else earlier.reads[0]
        if used.shared(result):
            if earlier.form.unit_flag == FLIPS:
                flag = core.set_flag(giver, taker)
                flag.clock[giver] = earlier.seq  # it vouches for no later work
                core.wait_flag(flag)
            return
