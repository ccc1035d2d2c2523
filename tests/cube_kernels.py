"""A matmul at the level of the hardware, for any sizes, tiles and input type."""

import numpy as np
from kernels import gm, random

import workbench as wb
from workbench import asc

P = asc.TPosition


def up(value, multiple=16):
    return (value + multiple - 1) // multiple * multiple


class Matmul:
    def __init__(self, dtype, k, tile_m, tile_n, step_k, buffers, a_slots, b_slots):
        self.dtype, self.k, self.step_k = dtype, k, step_k
        size = dtype.sizeof()
        self.c0, self.side = 32 // size, max(16, 32 // size)  # a transposed square has this side
        self.result = asc.int32 if dtype == asc.int8 else asc.float32
        self.block_m = min(up(tile_m), 65536 // buffers // (up(step_k, self.side) * size) // 16 * 16)
        wide, deep, step = up(tile_n, self.side), up(k, self.side), up(step_k, self.side)
        self.a1, self.b1 = asc.TQue(P.A1, 1), asc.TQue(P.B1, 1)
        self.a2, self.b2, self.co1 = asc.TQue(P.A2, 1), asc.TQue(P.B2, 1), asc.TQue(P.CO1, 1)
        pipe = asc.TPipe()
        pipe.init_buffer(self.a1, a_slots, up(tile_m) * up(k, self.c0) * size)
        pipe.init_buffer(self.b1, b_slots[0], deep * up(b_slots[1], self.side) * size)
        pipe.init_buffer(self.a2, buffers, self.block_m * step * size)
        pipe.init_buffer(self.b2, buffers, step * wide * size)
        pipe.init_buffer(self.co1, buffers, self.block_m * wide * 4)

    def fetch(self, queue, source, rows, columns, pitch, padded_rows):
        tile = queue.alloc_tensor(self.dtype)
        asc.data_copy(tile, source, asc.Nd2NzParams(1, rows, columns, 0, pitch, padded_rows, 1, 0))
        queue.enque(tile)
        return queue.deque(self.dtype)

    def load_a(self, tile, tile_rows, row, m, first, k):
        a2, k1 = self.a2.alloc_tensor(self.dtype), up(k, self.c0) // self.c0
        for i in range(up(m) // 16):
            source = tile[first * up(tile_rows) + (row + 16 * i) * self.c0 :]
            asc.load_data(
                a2[i * k1 * 16 * self.c0 :], source, asc.LoadData2DParams(0, k1, up(tile_rows) // 16)
            )
        self.a2.enque(a2)
        return self.a2.deque(self.dtype)

    def load_b(self, tile, n, first, k):
        b2, side, c0 = self.b2.alloc_tensor(self.dtype), self.side, self.c0
        n1, deep = up(n, side) // 16, up(self.k, side)
        for i in range(up(k, side) // side):
            source, row = tile[(first + i * side) * c0 :], i * (side // c0) * n1 * 16 * c0
            if c0 == 8:  # the halves of a square of floats must be neighbours, which fetch_b arranges
                params = asc.LoadData2dTransposeParams(0, n1, 1, 0, n1 - 1)
                source = tile[(first + 16 * i) * 16 * n1 :]
            else:
                params = asc.LoadData2dTransposeParams(
                    0, up(n, side) // side, deep // side, side // 16 - 1, 0
                )
            asc.load_data_with_transpose(b2[row:], source, params)
        self.b2.enque(b2)
        return self.b2.deque(self.dtype)

    def fetch_b(self, source, columns, pitch):
        if self.c0 != 8:
            return self.fetch(self.b1, source, self.k, columns, pitch, up(self.k, self.side))
        tile = self.b1.alloc_tensor(self.dtype)
        for row in range(0, self.k, 16):
            params = asc.Nd2NzParams(1, min(16, self.k - row), columns, 0, pitch, 16, 1, 0)
            asc.data_copy(tile[row * up(columns) :], source[row * pitch :], params)
        self.b1.enque(tile)
        return self.b1.deque(self.dtype)

    def multiply(self, c, pitch, a_tile, rows, b_tile, n, **options):
        for row in range(0, rows, self.block_m):
            m, co1 = min(self.block_m, rows - row), self.co1.alloc_tensor(self.result)
            for first in range(0, self.k, self.step_k):
                k = min(self.step_k, self.k - first)
                a2, b2 = self.load_a(a_tile, rows, row, m, first, k), self.load_b(b_tile, n, first, k)
                asc.mmad(
                    co1, a2, b2, asc.MmadParams(max(m, 2), up(n, self.side), k, cmatrix_init_val=not first)
                )
                asc.pipe_barrier(asc.PipeID.PIPE_M)
                self.a2.free_tensor(a2)
                self.b2.free_tensor(b2)
            self.co1.enque(co1)
            co1 = self.co1.deque(self.result)
            asc.fixpipe(c[row * pitch :], co1, asc.FixpipeParamsV220(n, m, up(m), pitch, **options))
            self.co1.free_tensor(co1)


@asc.jit
def matmul(a, b, c, m, k, n, tile_m, tile_n, stays=None, step_k=None, buffers=1, **options):
    """Cores take tiles of A in turn. With stays="B", all of B is fetched once and kept."""
    b_slots = (1, n) if stays == "B" else (buffers, tile_n)
    op = Matmul(a.dtype, k, tile_m, tile_n, step_k or k, buffers, buffers, b_slots)
    kept = op.fetch_b(gm(b), n, n) if stays == "B" else None
    for row in range(asc.get_block_idx() * tile_m, m, asc.get_block_num() * tile_m):
        rows = min(tile_m, m - row)
        a_tile = op.fetch(op.a1, gm(a + row * k), rows, k, k, up(rows))
        for column in range(0, n, tile_n):
            columns = min(tile_n, n - column)
            b_tile = kept[column * up(k, op.side) :] if kept else op.fetch_b(gm(b + column), columns, n)
            op.multiply(gm(c + row * n + column), n, a_tile, rows, b_tile, columns, **options)
            if not kept:
                op.b1.free_tensor(b_tile)
        op.a1.free_tensor(a_tile)
    if kept:
        op.b1.free_tensor(kept)


def run_matmul(m=1984, k=256, n=32, tile_m=992, tile_n=16, stays=None, dtype="float16", cores=1, **settings):
    reach = 127 if dtype == "int8" else 2
    a, b = random((m, k), dtype, 1, -reach, reach), random((k, n), dtype, 2, -reach, reach)
    c = np.full((m, n), -1, np.int32 if dtype == "int8" else np.float32)
    run = wb.launch(matmul, a, b, c, m, k, n, tile_m, tile_n, stays, cores=cores, **settings)
    return run.expect(c, a.astype(float) @ b.astype(float))


def placed(dtype, position, size=4096, address=0):
    return asc.LocalTensor(dtype, position, address, size)


def settle():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def fractals(matrix, k_outside=False):
    """A matrix whose rows run along k, padded and laid out for L0A, or with `k_outside` for L0B."""
    c0, (rows, k) = 32 // matrix.itemsize, matrix.shape
    padded = np.pad(matrix, ((0, up(rows) - rows), (0, up(k, c0) - k)))
    order = (2, 0, 1, 3) if k_outside else (0, 2, 1, 3)
    return padded.reshape(up(rows) // 16, 16, -1, c0).transpose(order).ravel().copy()


def operands(a, b):
    """Room for a result, and two arrays of `fractals` in L0A and L0B."""
    loaded = []
    for address, position in ((a, P.A2), (b, P.B2)):
        size = gm(address).get_size()
        loaded.append(placed(address.dtype, position, size))
        count = size * address.dtype.sizeof() // 512
        asc.load_data(loaded[-1], gm(address), asc.LoadData2DParams(0, count, 1))
    settle()
    return placed(asc.int32 if a.dtype == asc.int8 else asc.float32, P.CO1, 16384), *loaded


def whole_numbers(rng, shape, dtype, reach=8):
    """Their products are exact in every type."""
    return rng.integers(-reach, reach + 1, shape).astype(dtype)


@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
def matmul_then_relu(a, b, c, y, m, k, n, tile_m):
    """The cube core writes C tile by tile, and each of its vector cores takes half of every tile from there."""
    group, half_tile = asc.get_block_idx() // asc.get_task_ratio(), tile_m * n // 2
    rows = range(group * tile_m, m, asc.get_block_num() * tile_m)
    if asc.ascend_is_aic():
        op = Matmul(a.dtype, k, tile_m, n, k, 2, 2, (1, n))
        kept = op.fetch_b(gm(b), n, n)
        for row in rows:
            a_tile = op.fetch(op.a1, gm(a + row * k), tile_m, k, k, tile_m)
            op.multiply(gm(c + row * n), n, a_tile, tile_m, kept, n)
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
            op.a1.free_tensor(a_tile)
        op.b1.free_tensor(kept)
        return
    tile = placed(asc.float32, P.VECCALC, half_tile)
    for row in rows:
        start = row * n + asc.get_sub_block_idx() * half_tile
        asc.cross_core_wait_flag(0)
        asc.data_copy(tile, gm(c + start), half_tile)
        settle()
        asc.relu(tile, tile, half_tile)
        settle()
        asc.data_copy(gm(y + start), tile, half_tile)
        settle()


def run_mixed(m=512, k=64, n=128, tile_m=64, cores=2):
    a, b = random((m, k), "float16", 1, -2, 2), random((k, n), "float16", 2, -2, 2)
    c, y = np.full((2, m, n), -1, np.float32)
    run = wb.launch(matmul_then_relu, a, b, c, y, m, k, n, tile_m, cores=cores)
    return run.expect(y, np.maximum(a.astype(float) @ b.astype(float), 0))
