"""One product: which matrices, how much of them, and where each block of C goes. It issues no instruction."""

from collections.abc import Iterator
from typing import NamedTuple

from ....machine.core import Core
from ....machine.faults import Fault
from ....machine.memory import DATA_BLOCK, ceil_div, round_up
from ...tensors import LocalTensor, Tensor
from ..formats import CubeFormat
from . import mistakes
from .plan import Plan
from .types import Declaration

LONGEST_PITCH = 65_535  # that one copy can step over


class Block(NamedTuple):
    """A base block of C: its place in the grid of blocks, and its size, which is short at the edges."""

    row: int
    column: int
    m: int
    n: int


class Stored(NamedTuple):
    """An input as it lies in GM. In NZ, `pitch` counts the rows of a strip, and otherwise the elements of a row."""

    tensor: Tensor
    pitch: int
    is_nz: bool
    k_is_down: bool  # k goes down its rows, as in a plain B or a transposed A


class Place(NamedTuple):
    """Where a block goes in a tensor, in elements. `pitch` is as in Stored."""

    start: int
    pitch: int
    end: int


def available(tensor: Tensor) -> int:
    """The elements of a tensor that have memory behind them."""
    return max(0, min(tensor.get_size(), (tensor._buffer.end - tensor._start) // tensor.dtype.itemsize))


class Product:
    """What the setters have said. `begin` checks it, and `next_block` then goes through C."""

    def __init__(self, declared: Declaration, plan: Plan) -> None:
        self.declared, self.plan = declared, plan
        self.m, self.n, self.k_a, self.k_b, self.k_c = plan.m, plan.n, plan.k_a, plan.k_b, 0
        self.share = plan.single_core_m, plan.single_core_n, plan.single_core_k
        self.inputs: dict[str, tuple[Tensor, bool]] = {}  # "A" and "B", and whether each is transposed
        self.stored: dict[str, Stored] = {}
        self.bias: Tensor | None = None
        self.scale: int | Tensor | None = None
        self._bias_state = "unset"  # or "set", "used", "disabled"
        self._blocks: Iterator[Block] | None = None
        self._hint = ""

    @property
    def has_begun(self) -> bool:
        return self._blocks is not None

    def restart(self) -> None:
        self._blocks = None

    def set_bias(self, bias: Tensor | None) -> None:
        self.bias, self._bias_state = bias, "disabled" if bias is None else "set"

    def begin(self, core: Core, op: str, adds: bool, keeps_bias: bool) -> None:
        """Start on the first block, once all that the product reads is known to be there."""
        m, n, _ = self.share
        self._hint = _why_outside(core, self.plan)
        self.stored = {
            "A": self._stored(core, op, "A", m, self.m, self.k_a),
            "B": self._stored(core, op, "B", n, self.n, self.k_b),
        }
        if adds and (m > self.plan.base_m or n > self.plan.base_n):
            raise Fault(mistakes.PARTIAL_SUM(m=m, n=n, base_m=self.plan.base_m, base_n=self.plan.base_n))
        if self._bias_state == "used" and not keeps_bias:
            self.bias = None
        if self.bias is not None:
            self._require_inside(op, "bias", self.bias, n)
            self._bias_state = "used"
        elif self.plan.is_bias and self._bias_state != "disabled" and not adds:
            core.remark(
                "matmul", mistakes.BIAS_LAPSED if self._bias_state == "used" else mistakes.BIAS_MISSING
            )
        if isinstance(self.scale, Tensor):
            self._require_inside(op, "scale", self.scale, n)
        self._blocks = self._in_order()

    def next_block(self) -> Block | None:
        assert self._blocks is not None
        return next(self._blocks, None)

    def _in_order(self) -> Iterator[Block]:
        """Order 0 sweeps all rows for each group of step_n columns. Order 1 is its mirror image."""
        plan, (m, n, _) = self.plan, self.share
        rows, columns = ceil_div(m, plan.base_m), ceil_div(n, plan.base_n)
        grouped, swept, step = (
            (rows, columns, plan.step_m) if plan.iterate_order else (columns, rows, plan.step_n)
        )
        for first in range(0, grouped, step):
            for sweep in range(swept):
                for within in range(first, min(first + step, grouped)):
                    row, column = (within, sweep) if plan.iterate_order else (sweep, within)
                    height = min(plan.base_m, m - row * plan.base_m)
                    width = min(plan.base_n, n - column * plan.base_n)
                    yield Block(row, column, height, width)

    def _stored(self, core: Core, op: str, operand: str, share: int, whole: int, whole_k: int) -> Stored:
        """`share` and `whole` are sizes along the operand's own axis: M for A, and N for B."""
        if operand not in self.inputs:
            raise Fault(mistakes.NO_INPUT(call=op, setter_call=f"set_tensor_{operand.lower()}"))
        (tensor, transposed), k = self.inputs[operand], self.share[2]
        k_is_down = transposed if operand == "A" else not transposed
        rows, columns, all_rows, pitch = (
            (k, share, whole_k, whole) if k_is_down else (share, k, whole, whole_k)
        )
        is_nz = (self.declared.a if operand == "A" else self.declared.b).format is CubeFormat.NZ
        if is_nz:
            pitch, strip = round_up(all_rows, 16), DATA_BLOCK // tensor.dtype.itemsize
            needed = ((ceil_div(columns, strip) - 1) * pitch + rows) * strip
        else:
            needed = (rows - 1) * pitch + columns
        if (rows if is_nz else columns) > pitch:
            raise Fault(
                mistakes.WIDER_THAN_STORED(operand=operand, size=rows if is_nz else columns, pitch=pitch)
            )
        if pitch > LONGEST_PITCH and not self.declared.config.intrinsics_check:
            core.remark(
                "matmul", lambda: mistakes.LONG_ROWS(operand=operand, pitch=pitch, most=LONGEST_PITCH)
            )
        self._require_inside(op, operand, tensor, needed)
        return Stored(tensor, pitch, is_nz, k_is_down)

    def place(self, op: str, block: Block, tensor: Tensor | None, sequential: bool = False) -> Place:
        """Where the block goes. If a tensor is given, it must have room."""
        kind, is_local = self.declared.c, isinstance(tensor, LocalTensor)
        if sequential:
            top, left, rows, columns = 0, 0, block.m, block.n
        else:
            top, left = block.row * self.plan.base_m, block.column * self.plan.base_n
            rows, columns = self.share[:2] if is_local else (self.m, self.n)
            columns = self.k_c or columns
        if kind.format is CubeFormat.NZ:
            pitch = round_up(rows, 16)
            start = left * pitch + top * 16
            end = start + ((ceil_div(block.n, 16) - 1) * pitch + block.m) * 16
        else:
            pitch = columns
            if kind.format is CubeFormat.ND_ALIGN:
                pitch = round_up(columns, DATA_BLOCK // kind.dtype.itemsize)
            if left + block.n > pitch:
                raise Fault(mistakes.WIDER_THAN_STORED(operand="C", size=left + block.n, pitch=pitch))
            start = top * pitch + left
            end = start + (block.m - 1) * pitch + block.n
        if tensor is not None and is_local and end > available(tensor):
            hint = "" if sequential or op == "iterate_all" else mistakes.WRITE_IN_SEQUENCE()
            raise Fault(
                mistakes.PAST_UB(
                    call=op, needed=end, tensor=tensor._name(), size=available(tensor), hint=hint
                )
            )
        if tensor is not None:
            self._require_inside(op, "C", tensor, end)
        return Place(start, pitch, end)

    def _require_inside(self, op: str, operand: str, tensor: Tensor, needed: int) -> None:
        if needed > available(tensor):
            m, n, k = self.share
            sizes = {"needed": needed, "size": available(tensor), "m": m, "n": n, "k": k}
            raise Fault(
                mistakes.OUTSIDE(
                    call=op, operand=operand, array=tensor._buffer.name, hint=self._hint, **sizes
                )
            )


def _why_outside(core: Core, plan: Plan) -> str:
    """A hint for a core whose index is higher than the kernel may expect. It is empty for the others."""
    trace = core.trace
    index = trace.group if trace.group is not None and trace.kind == "cube" else trace.index
    if index < max(plan.used_core_num, 1):
        blocks, cores = core.launch.block_count, core.launch.core_count - core.launch.block_count
        return mistakes.SECOND_HALF(index=index, cores=cores, blocks=blocks) if index >= blocks else ""
    mistake = mistakes.SURPLUS_VECTOR if trace.kind == "vector" else mistakes.SURPLUS_CUBE
    return mistake(index=index, used=plan.used_core_num)
