"""The cube unit: Mmad on the fractals in L0A and L0B.

Mmad takes no strides. It works out where each fractal is from its own m, n and k, so data that was laid out
for another shape is misread here just as it is on the chip.
"""

from typing import Any

import numpy as np

from ...machine import costs, shadow
from ...machine.arguments import ArgumentError
from ...machine.core import Core
from ...machine.dtypes import Array, bfloat16, float32, half, int8, int32
from ...machine.faults import Fault
from ...machine.forms import FLIPS, Drain, Product
from ...machine.memory import DATA_BLOCK, FRACTAL, Region, round_up
from ...machine.trace import FIX, M
from ...messages import Mistake, Phrase, say
from ..call import enter
from ..tensors import LocalTensor, Tensor, mixed_types, require_tensor
from .bias import bias_row, down_the_rows, starts_from_zero
from .cube_modes import CubeModes
from .declare import instruction
from .params import MmadParams, require_in_range
from .support import warn_on_310b

_RESULTS = {half: float32, bfloat16: float32, float32: float32, int8: int32}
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


def _require_operands(dst: LocalTensor, fm: LocalTensor, weights: LocalTensor) -> None:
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
    if _RESULTS.get(fm.dtype) is not dst.dtype:
        pairs = ", ".join(say("dtype/mmad-pair", "{src} to {dst}", src=a, dst=b) for a, b in _RESULTS.items())
        raise Fault(_NO_PRODUCT(src=fm.dtype, dst=dst.dtype, pairs=pairs))


def _rows(fractals: Array, grid: tuple[int, int], k: int, k_outside: bool) -> Array:
    """Fractals as a plain matrix whose rows run along k: A itself, or B transposed."""
    ordered = fractals.reshape(*grid, 16, -1).transpose((1, 2, 0, 3) if k_outside else (0, 2, 1, 3))
    return ordered.reshape(ordered.shape[0] * 16, -1)[:, :k]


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
    _require_operands(dst, fm, filter)
    if not (p.m and p.n and p.k):
        return
    table = bias_row(core, dst, bias, p)
    accumulates = table is None and not starts_from_zero(p, bias)
    form = Product(p.m, p.n, p.k, fm.dtype, accumulates, p.unit_flag)
    m1, n1, k1 = form.fractals
    gemv = p.m == 1  # one row is read as it lies, not as fractals
    if p.k_direction_align and fm.dtype is float32 and not gemv:
        left = fm._region(core, op, k1 * FRACTAL, ((m1, round_up(k1, 2) * FRACTAL),), align=FRACTAL)
    else:
        left = fm._region(core, op, k1 * (DATA_BLOCK if gemv else m1 * FRACTAL), align=FRACTAL)
    right = filter._region(core, op, k1 * n1 * FRACTAL, align=FRACTAL)
    target = dst._region(core, op, m1 * n1 * 16 * C_ROW, align=2 * FRACTAL)

    def a_rows(flat: Array) -> Array:
        return np.broadcast_to(flat[: p.k], (16, p.k)) if gemv else _rows(flat, (m1, k1), p.k, False)

    (a, a_taint), (b, b_taint) = core.read(left, fm.dtype), core.read(right, fm.dtype)
    modes = core.state(CubeModes)
    in_hf32 = modes.hf32 and fm.dtype is float32
    if in_hf32:
        a, b = modes.to_hf32(a), modes.to_hf32(b)
    # A stack of fractal-sized products keeps BLAS on one thread, which on a busy machine is many times faster.
    columns = _rows(b, (k1, n1), p.k, True).astype(np.float64).reshape(n1, 1, 16, p.k).swapaxes(2, 3)
    product = (a_rows(a).astype(np.float64).reshape(m1, 16, p.k) @ columns).ravel()  # in NZ order
    taint = shadow.worst(
        None if a_taint is None else a_rows(a_taint).max(axis=1)[:, None],
        None if b_taint is None else _rows(b_taint, (k1, n1), p.k, True).max(axis=1),
    )
    taint = _to_nz(np.broadcast_to(taint, (16 * m1, 16 * n1))) if taint is not None and taint.any() else None
    reads: tuple[Region, ...] = (left, right)
    if table:
        row, row_taint = core.read(table, dst.dtype)
        product, reads = product + down_the_rows(row, 16 * m1), (*reads, table)
        if row_taint is not None:
            taint = shadow.worst(taint, down_the_rows(row_taint, 16 * m1))
    if accumulates:
        before, old_taint = core.read(target, dst.dtype)
        product, taint, reads = product + before, shadow.worst(taint, old_taint), (*reads, target)
    result = (product if dst.dtype.is_float else product.astype(np.int64)).astype(dst.dtype.dtype)
    if p.unit_flag:
        hand_over(core, p.unit_flag, FIX, M, target)
    issued = costs.mmad(reads, target, form)
    if in_hf32:  # one step for each pair of fractals, and not two
        issued.cost -= m1 * n1 * k1
    core.issue(issued, result, taint)
    if issued.awaited:
        issued.latency += costs.MMAD_AFTER_FLAG


def hand_over(core: Core, unit_flag: int, giver: int, taker: int, result: Region) -> None:
    """With unit_flag, wait for the other pipe's last use of this part of L0C, if that use flipped the flag."""
    if unit_flag == 1:
        raise Fault(_UNIT_FLAG_1())
    warn_on_310b(core, _UNIT_FLAG)
    for earlier in reversed(core.trace.by_pipe[giver]):
        if not earlier.reads:  # a signal to another core
            continue
        used = earlier.writes[0] if giver == M else earlier.reads[0]
        if used.shared(result):
            if isinstance(earlier.form, Product | Drain) and earlier.form.unit_flag == FLIPS:
                flag = core.set_flag(giver, taker)
                flag.clock[giver] = earlier.seq  # it vouches for no later work
                core.wait_flag(flag)
            return
