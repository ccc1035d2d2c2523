"""The way of A or B to the cube: a packet from GM into L1, and one base block of it on into L0.

The two inputs differ only in the order of their fractals in L0. What matters more is how an input is stored. If k
runs along its rows, the fractals in L1 are as the cube wants them. If k goes down, each load must transpose.
"""

from ....machine.core import Core
from ....machine.memory import DATA_BLOCK, FRACTAL, ceil_div
from ....machine.trace import MTE1
from ...ops.copies import data_copy
from ...ops.loads import load_data, load_data_with_transpose
from ...ops.params import DataCopyParams, LoadData2DParams, LoadData2dTransposeParams, Nd2NzParams
from ...tensors import LocalTensor
from .product import LONGEST_PITCH, Product
from .residency import Mdl, Norm
from .slots import Slot, padded_base


class Operand:
    """One input of one product. Its `side` is the axis that is not k."""

    def __init__(self, core: Core, name: str, product: Product, slots: list[Slot]) -> None:
        plan, declared, (m, n, k) = product.plan, product.declared, product.share
        self._core, self._is_a, self._stored = core, name == "A", product.stored[name]
        kind, side, base, step, step_k = (
            (declared.a, m, plan.base_m, plan.step_m, plan.step_k_a)
            if self._is_a
            else (declared.b, n, plan.base_n, plan.step_n, plan.step_k_b)
        )
        self._policy: Norm | Mdl
        if declared.config.do_multi_data_load:
            self._policy = Mdl(slots, step, step_k)
        else:
            self._policy = Norm(slots, ceil_div(k, plan.base_k), step, self._is_a == bool(plan.iterate_order))
        self._share, self._base = (side, k), (base, plan.base_k)
        self._padded = padded_base(kind, name, base, plan.base_k)
        self._size = kind.dtype.itemsize
        self._strip = DATA_BLOCK // self._size  # its width in elements

        # In L1 a packet lies as it is stored, cut into strips. Floats are transposed in squares of two strips, whose
        # halves must be neighbours, so their packets are cut into bands of 16 rows first.
        sides, ks = (count * size for count, size in zip(self._policy.packet, self._padded, strict=True))
        self._rows, self._columns = (ks, sides) if self._stored.k_is_down else (sides, ks)
        self._band = 16 if self._stored.k_is_down and self._size == 4 else self._rows

    def fetch(self, side: int, k: int) -> Slot:
        """The slot of L1 that holds the base block (side, k), after a copy from GM if need be."""
        slot, key = self._policy.find(side, k)
        step, step_k = self._policy.packet
        if slot.holds != key:
            slot.wait_until_free()
            self._fetch_packet(slot.tensor, side - side % step, k - k % step_k)
            slot.holds = key
            slot.hand_over()
        return slot

    def load(self, target: Slot, packet: Slot, side: int, k: int) -> None:
        """Bring that block on into a slot of L0."""
        step, step_k = self._policy.packet
        source = packet.tensor[self._offset(side % step, k % step_k) :]
        target.wait_until_free()
        self._load_block(target.tensor, source, *self._extent(side, k, 1, 1))
        target.hand_over()

    def _extent(self, side: int, k: int, sides: int, ks: int) -> tuple[int, int]:
        """The elements along each axis of so many base blocks from (side, k) on, as far as the share goes."""
        (share, share_k), (base, base_k) = self._share, self._base
        return min(sides * base, share - side * base), min(ks * base_k, share_k - k * base_k)

    def _offset(self, side: int, k: int) -> int:
        """Where a packet's base block (side, k) starts in its slot."""
        row, column = side * self._padded[0], k * self._padded[1]
        if self._stored.k_is_down:
            row, column = column, row
        within = row % self._band
        return (row - within) * self._columns + column * self._band + within * self._strip

    def _fetch_packet(self, slot: LocalTensor, side: int, k: int) -> None:
        """One copy, unless base blocks end within a strip, so that each must be padded by itself."""
        step, step_k = self._policy.packet
        if self._padded == self._base:
            return self._fetch(slot, side, k, *self._extent(side, k, step, step_k))
        for i in range(step):
            for j in range(step_k):
                length, depth = self._extent(side + i, k + j, 1, 1)
                if length > 0 and depth > 0:
                    self._fetch(slot[self._offset(i, j) :], side + i, k + j, length, depth)

    def _fetch(self, target: LocalTensor, side: int, k: int, length: int, depth: int) -> None:
        tensor, pitch, is_nz, k_is_down = self._stored
        top, left, rows, columns = side * self._base[0], k * self._base[1], length, depth
        if k_is_down:
            top, left, rows, columns = left, top, columns, rows
        at_once = self._band if pitch <= LONGEST_PITCH else 1
        for row in range(0, rows, at_once):
            count, within = min(at_once, rows - row), row % self._band
            dst = target[(row - within) * self._columns + within * self._strip :]
            if is_nz:
                strips, src = (
                    ceil_div(columns, self._strip),
                    tensor[left * pitch + (top + row) * self._strip :],
                )
                data_copy(dst, src, DataCopyParams(strips, count, pitch - count, self._band - count))
            else:
                src, src_pitch = tensor[(top + row) * pitch + left :], min(pitch, LONGEST_PITCH)
                data_copy(dst, src, Nd2NzParams(1, count, columns, 0, src_pitch, self._band, 1, 0))

    def _load_block(self, target: LocalTensor, source: LocalTensor, length: int, depth: int) -> None:
        """L0A wants the fractals row by row along k, and L0B along n. One load fills one such row."""
        fractal = FRACTAL // self._size
        grid = ceil_div(length, 16), ceil_div(depth, self._strip)
        # A piece is what a load moves in one repeat: its fractals along the side and along k, and how many pieces
        # apart its neighbours lie in L1, along the side and along k.
        if not self._stored.k_is_down:
            piece, apart = (1, 1), (1, self._rows // 16)
        elif self._size == 2:
            piece, apart = (1, 1), (self._rows // 16, 1)
        elif self._size == 1:
            piece, apart = (2, 1), (self._rows // 32, 1)
        else:
            piece, apart = (1, 2), (1, self._columns // 16)
        down, along = (0, 1) if self._is_a else (1, 0)
        repeats = ceil_div(grid[along], piece[along])
        for row in range(ceil_div(grid[down], piece[down])):
            dst, first = target[row * piece[down] * grid[along] * fractal :], row * apart[down]
            if piece == (1, 1):
                load_data(
                    dst, source, LoadData2DParams(first, repeats, apart[along], 0, 0, self._stored.k_is_down)
                )
            else:
                gaps = (1, 0) if piece[along] == 2 else (0, grid[along] - 1)
                load_data_with_transpose(
                    dst, source, LoadData2dTransposeParams(first, repeats, apart[along], *gaps)
                )
                if grid[along] % piece[along]:  # half a square has landed on the start of the next row
                    self._core.barrier(MTE1)
