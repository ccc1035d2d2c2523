"""The cube core's program: compute a base block of C in L0C, and write it to GM."""

from ....machine.core import Core
from ....machine.faults import Fault
from ....machine.memory import DATA_BLOCK, ceil_div, round_up
from ....machine.trace import M
from ...enums import CO2Layout
from ...ops.bias import BT_UNIT
from ...ops.copies import data_copy
from ...ops.cube import mmad
from ...ops.fixpipe import fixpipe
from ...ops.params import DataCopyParams, FixpipeParamsV220, MmadParams, Nd2NzParams
from ...tensors import Tensor
from ..formats import CubeFormat
from . import doubts, mistakes
from .operands import Operand
from .product import Block, Place, Product
from .slots import Buffers, Slot

_SMALL_RESULT = 10  # fractals. Below this, an Mmad needs a barrier before the next one into the same result


class Engine:
    """The cube side of one Matmul object. All its methods run on the cube core."""

    def __init__(self, core: Core, product: Product, buffers: Buffers, client: int) -> None:
        self._core, self.product, self.buffers = core, product, buffers
        self._slots = buffers.of_client[client]
        self._result = self._slots["C"][0]
        self.block: Block | None = None  # the one that is in L0C

    def start(self) -> None:
        """Begin a product, for which nothing is in L1 yet."""
        self._a = Operand(self._core, "A", self.product, self._slots["A1"])
        self._b = Operand(self._core, "B", self.product, self._slots["B1"])

    def compute(self, block: Block, adds: bool = False) -> None:
        """Go through all of K for one block. It starts from the bias or from zero, unless it `adds` to the last."""
        base_k, k = self.product.plan.base_k, self.product.share[2]
        if not adds:
            self._result = self.buffers.next_in_l0("C")
        elif self._result.holds is not self:
            raise Fault(mistakes.NOTHING_TO_ADD_TO())
        result = self._result
        bias = None if adds else self._load_bias(block)
        for step in range(ceil_div(k, base_k)):
            packet_a, packet_b = self._a.fetch(block.row, step), self._b.fetch(block.column, step)
            a, b = self.buffers.next_in_l0("A2"), self.buffers.next_in_l0("B2")
            self._a.load(a, packet_a, block.row, step)
            self._b.load(b, packet_b, block.column, step)
            packet_a.free()
            packet_b.free()
            result.wait_until_free()
            rows = max(block.m, 2)  # with one row, Mmad would not read A as fractals
            params = MmadParams(rows, block.n, min(base_k, k - step * base_k))
            params.cmatrix_init_val = step == 0 and not adds and bias is None
            if step == 0 and bias is not None:
                mmad(result.tensor, a.tensor, b.tensor, bias.tensor, params)
                bias.free()
            else:
                mmad(result.tensor, a.tensor, b.tensor, params)
            a.free()
            b.free()
            if ceil_div(block.m, 16) * ceil_div(block.n, 16) < _SMALL_RESULT:
                self._core.barrier(M)
        self.block, result.holds = block, self

    def write(self, tensor: Tensor, place: Place, atomic: str = "") -> None:
        """Fixpipe the last block to GM, converting it to the type of C."""
        assert self.block is not None
        core, block, declared, scale = self._core, self.block, self.product.declared, self.product.scale
        target = tensor[place.start :]
        params = FixpipeParamsV220(block.n, block.m, round_up(block.m, 16), place.pitch)
        layout = CO2Layout.ROW_MAJOR
        if declared.c.format is CubeFormat.NZ:
            layout, params.dst_stride = CO2Layout.NZ, place.pitch * 16 * tensor.dtype.itemsize // DATA_BLOCK
        params.quant_pre, by_column = declared.conversions
        scales = None
        if by_column is not None:
            if scale is None:
                raise Fault(mistakes.NO_SCALE(sum=declared.sum_type, c=declared.c.dtype))
            if isinstance(scale, Tensor):
                params.quant_pre, scales = by_column, self._fetch_row(self._slots["scales"][0], scale, block)
            else:
                params.deq_scalar = scale
        if atomic == "add":
            doubts.about_adding(core, target, block.n)

        self._result.hand_over()
        before, core.atomic = core.atomic, (atomic, tensor.dtype) if atomic else core.atomic
        fixpipe(target, self._result.tensor, params, layout, cbuf_workspace=scales.tensor if scales else None)
        core.atomic = before
        self._result.free()
        if scales:
            scales.free()

    def _fetch_row(self, slot: Slot, row: Tensor, block: Block) -> Slot:
        """The block's columns of a row in GM, into L1. Nd2Nz is the copy that takes any length."""
        source, target = row[block.column * self.product.plan.base_n :], slot.tensor
        count = block.n
        if row.dtype.itemsize == 8:  # too wide for that copy, so move it as halves
            source, target, count = (
                source.reinterpret_cast("uint32"),
                target.reinterpret_cast("uint32"),
                2 * count,
            )
        slot.wait_until_free()
        data_copy(target, source, Nd2NzParams(1, 1, count, 0, count, 1, 1, 0))
        slot.hand_over()
        return slot

    def _load_bias(self, block: Block) -> Slot | None:
        bias = self.product.bias
        if bias is None:
            return None
        in_l1, in_table = self._fetch_row(self._slots["bias1"][0], bias, block), self._slots["bias2"][0]
        in_table.wait_until_free()
        data_copy(
            in_table.tensor, in_l1.tensor, DataCopyParams(1, ceil_div(block.n * bias.dtype.itemsize, BT_UNIT))
        )
        in_l1.free()
        in_table.hand_over()
        return in_table
