"""Products with a B of int8 that has at most two nonzero numbers in every four along k.

B is stored without its zeros, and so is half as long. Two bits for each stored number say where it stood: the first
of a pair counts from the first of its four places, and the second from the second. They lie in a buffer beside L0B.
"""

import numpy as np

from ...machine import costs, shadow
from ...machine.core import Core
from ...machine.dtypes import Array, int8, uint8
from ...machine.faults import Fault
from ...machine.forms import Product
from ...machine.memory import DATA_BLOCK, FRACTAL, Region, ceil_div
from ...messages import Mistake
from ..call import enter
from ..tensors import LocalTensor, require_tensor
from .bias import bias_row, starts_from_zero
from .cube import C_ROW, along_k, finish_product, multiplied, require_operands
from .declare import instruction
from .moves import require_route
from .params import LoadData2DParams, MmadParams, require_in_range
from .support import require_910b

_INDEX_FRACTAL = FRACTAL // 4  # the bytes of the indices for one fractal
_UNSET = 255

_OTHER_TYPE = Mistake(
    "dtype/sparse",
    "{call} needs {tensor} as {wanted}, and it is {dtype}.",
    "A sparse product takes int8, and its indices as uint8.",
)
_MISPLACED = Mistake(
    "position/sparse-index",
    "{call} needs the indices {tensor} in L1, and they are in {memory}.",
    "Copy them to position B1.",
)
_NO_INDICES = Mistake(
    "uninitialized/sparse-index",
    "{call} reads a part of {tensor} that has no indices, so the chip would pick from A by whatever is left there.",
    "Load all of B with {api.load_data_with_sparse}.",
)
_BAD_INDEX = Mistake(
    "field-range/sparse-index",
    "{call} meets the index 3, and only 0, 1 and 2 exist.",
    "The second index of a pair counts from the second of its four places.",
)


class _Indices:
    """One core's index for each byte of L0B, and the taint of that index."""

    def __init__(self) -> None:
        self.values = self.taint = np.empty(0, np.uint8)


def _indices(core: Core) -> _Indices:
    indices = core.state(_Indices)
    if not len(indices.values):
        indices.values = np.full(core.chip.l0b, _UNSET, np.uint8)
        indices.taint = np.zeros(core.chip.l0b, np.uint8)
    return indices


def _require_type(op: str, tensor: LocalTensor, wanted: object) -> None:
    if tensor.dtype is not wanted:
        raise Fault(_OTHER_TYPE(call=op, tensor=tensor._name(), wanted=wanted, dtype=tensor.dtype))


@instruction()
def load_data_with_sparse(
    dst: LocalTensor, src: LocalTensor, idx: LocalTensor, params: LoadData2DParams
) -> None:
    """Copy `repeat_times` fractals from `start_index` on to L0B, each with its 128 B of indices. No stride applies."""
    core, op, p = enter(), "load_data_with_sparse", params
    require_910b(core, op)
    require_in_range(p, LoadData2DParams)
    require_route(core, op, dst, src, [("L1", "L0B")])
    require_tensor(idx, op)
    _require_type(op, src, int8)
    _require_type(op, idx, uint8)
    if idx._buffer.memory != "L1":
        raise Fault(_MISPLACED(call=op, tensor=idx._name(), memory=idx._buffer.memory))
    if not p.repeat_times:
        return
    source = src._region(core, op, p.repeat_times * FRACTAL, skip=p.start_index * FRACTAL)
    places = idx._region(core, op, p.repeat_times * _INDEX_FRACTAL, skip=p.start_index * _INDEX_FRACTAL)
    target = dst._region(core, op, source.nbytes, align=FRACTAL)
    packed, packed_taint = core.read(places, uint8)
    indices = _indices(core)
    target.put(indices.values, (packed[:, None] >> np.array([0, 2, 4, 6], np.uint8)).ravel() & 3)
    target.put(
        indices.taint, np.zeros(target.nbytes, np.uint8) if packed_taint is None else packed_taint.repeat(4)
    )
    issued = costs.copy(op, core.chip, source, target)
    issued.reads = source, places
    core.issue(issued, *core.read(source, uint8))


def _spread(stored: Array, indices: Array) -> Array:
    """Rows along k, with their zeros back in place."""
    column = np.arange(stored.shape[1])
    places = column // 2 * 4 + column % 2 + np.minimum(indices, 2)
    whole = np.zeros((len(stored), 2 * stored.shape[1]), np.int32)
    np.add.at(whole, (np.arange(len(stored))[:, None], places), stored)
    return whole


def _check_indices(core: Core, op: str, tensor: LocalTensor, used: Array, right: Region) -> None:
    if (used == _UNSET).any():
        core.remark(_NO_INDICES.rule, lambda: _NO_INDICES(call=op, tensor=tensor._name()), right)
    elif (used == 3).any():
        core.remark(_BAD_INDEX.rule, lambda: _BAD_INDEX(call=op), right)


@instruction()
def mmad_with_sparse(dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, params: MmadParams) -> None:
    """As `mmad`, in half the steps. `k` is that of A, and `filter` comes from `load_data_with_sparse`."""
    core, op, p = enter(), "mmad_with_sparse", params
    require_910b(core, op)
    require_in_range(p, MmadParams)
    require_operands(dst, fm, filter)
    _require_type(op, fm, int8)
    if not (p.m and p.n and p.k):
        return
    table = bias_row(core, dst, None, p)
    stored_k = 2 * ceil_div(p.k, 4)
    form = Product(p.m, p.n, stored_k, int8, table is None and not starts_from_zero(p, None), p.unit_flag)
    (m1, n1, k1), whole_k1 = form.fractals, ceil_div(p.k, DATA_BLOCK)
    left = fm._region(core, op, m1 * whole_k1 * FRACTAL, align=FRACTAL)
    right = filter._region(core, op, k1 * n1 * FRACTAL, align=FRACTAL)
    target = dst._region(core, op, m1 * n1 * 16 * C_ROW, align=2 * FRACTAL)

    def a_rows(flat: Array) -> Array:
        return along_k(flat, (m1, whole_k1), p.k, False)

    def b_rows(flat: Array) -> Array:
        return along_k(flat, (k1, n1), stored_k, True)

    (a, a_taint), (b, b_taint) = core.read(left, int8), core.read(right, int8)
    indices, index_taint = b_rows(right.take(_indices(core).values)), right.take(_indices(core).taint)
    _check_indices(core, op, filter, np.where(b_rows(index_taint), 0, indices)[: p.n], right)
    b_taint = shadow.worst(b_taint, index_taint)
    product, taint = multiplied(
        a_rows(a).astype(np.float64),
        _spread(b_rows(b), indices)[:, : p.k].astype(np.float64),
        None if a_taint is None else a_rows(a_taint),
        None if b_taint is None else b_rows(b_taint),
    )
    issued = costs.mmad((left, right), target, form)
    issued.op = op
    finish_product(core, issued, dst.dtype, table, product, taint)
