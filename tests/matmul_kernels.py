"""Kernels that use the Matmul object, for any shape, type, mode and plan."""

from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np
from kernels import gm, random

import workbench as wb
from workbench import asc

P, F = asc.TPosition, asc.CubeFormat
MIB = 1024 * 1024


def ceil_div(value, divisor):
    return (value + divisor - 1) // divisor


def plan(m, n, k, share=None, base=(32, 32, 32), **fields):
    """A TCubeTiling by hand."""
    t = asc.adv.TCubeTiling()
    t.m, t.n, t.k_a, t.k_b = m, n, k, k
    t.single_core_m, t.single_core_n = share or (m, n)
    t.single_core_k = k
    t.used_core_num = ceil_div(m, t.single_core_m) * ceil_div(n, t.single_core_n)
    t.base_m, t.base_n, t.base_k = base
    t.step_m = t.step_n = t.step_k_a = t.step_k_b = t.db_l0c = 1
    t.depth_a1 = t.depth_b1 = t.db_l0a = t.db_l0b = 2
    for name, value in fields.items():
        setattr(t, name, value)
    return t


def blocks_in_order(t, m, n):
    """Each block's top, left, height and width, sorted by the documented loops."""
    blocks = [(i, j) for i in range(ceil_div(m, t.base_m)) for j in range(ceil_div(n, t.base_n))]
    blocks.sort(key=lambda b: (b[0] // t.step_m, b[1], b[0]) if t.iterate_order else (b[1] // t.step_n, *b))
    corners = [(i * t.base_m, j * t.base_n) for i, j in blocks]
    return [(top, left, min(t.base_m, m - top), min(t.base_n, n - left)) for top, left in corners]


@dataclass
class Case:
    tiling: asc.adv.TCubeTiling
    way: str = "all"  # or "blocks", "ub", "async", "all-async", "all-ub"
    cube_only: bool = False
    dtype: str = "float16"
    result: str = "float32"
    bias: str | None = None
    trans: tuple[bool, bool] = (False, False)
    mdl: bool = False
    activation: bool = False
    launch: dict = field(default_factory=dict)

    def arrays(self):
        t, reach = self.tiling, 11 if self.dtype == "int8" else 2
        a, b = (
            random((t.m, t.k_a), self.dtype, 1, -reach, reach),
            random((t.k_b, t.n), self.dtype, 2, -reach, reach),
        )
        return a, b, random(t.n, self.bias or "float32", 3, -9, 9)

    def run(self, check=True):
        t = self.tiling
        t.is_bias = int(self.bias is not None)
        a, b, bias = self.arrays()
        c = np.full((t.m, t.n), -77, asc_type(self.result).dtype)
        stored = [
            np.ascontiguousarray(x.T) if turned else x for x, turned in zip((a, b), self.trans, strict=True)
        ]
        workspace = np.zeros((16 + 16 * (self.way == "async")) * MIB, np.uint8)
        kernel = asc.jit(product, matmul_cube_only=self.cube_only)
        cores = t.used_core_num if self.cube_only else ceil_div(t.used_core_num, 2)
        run = wb.launch(kernel, *stored, bias, c, workspace, t, self, cores=cores, outputs=[c], **self.launch)
        if not check:
            return run
        expected = a.astype(float) @ b.astype(float) + (bias.astype(float) if self.bias else 0)
        return run.expect(c, np.maximum(expected, 0) if self.activation else expected)


def asc_type(name):
    return getattr(asc, name)


def product(a, b, bias, c, workspace, tiling, case):
    t, pipe = asc.get_tiling_data(asc.adv.TCubeTiling, tiling), asc.TPipe()
    to_ub = case.way in ("ub", "async", "all-ub")
    mm = asc.adv.Matmul(
        asc.adv.MatmulType(P.GM, F.ND, a.dtype, case.trans[0]),
        asc.adv.MatmulType(P.GM, F.ND, b.dtype, case.trans[1]),
        asc.adv.MatmulType(P.VECIN if to_ub else P.GM, F.ND_ALIGN if to_ub else F.ND, c.dtype),
        asc.adv.MatmulType(P.GM, F.ND, bias.dtype),
        asc.adv.CFG_MDL if case.mdl else asc.adv.CFG_NORM,
    )
    asc.adv.register_matmul(pipe, workspace, mm, t)
    index, down = asc.get_block_idx(), ceil_div(t.m, t.single_core_m)
    if index >= t.used_core_num:
        return
    top, left = index % down * t.single_core_m, index // down * t.single_core_n
    m, n = min(t.single_core_m, t.m - top), min(t.single_core_n, t.n - left)
    mm.set_tail(m, n)
    mm.set_tensor_a(gm(a + top * (1 if case.trans[0] else t.k_a)), case.trans[0])
    mm.set_tensor_b(gm(b + left * (t.k_b if case.trans[1] else 1)), case.trans[1])
    if t.is_bias:
        mm.set_bias(gm(bias + left))
    mine, size = gm(c + top * t.n + left), c.dtype.sizeof()

    def through_ub(fill, offset, height, width):
        tile = queue.alloc_tensor(c.dtype)
        fill(tile)
        if case.activation:
            asc.relu(tile, tile, height * ceil_div(width * size, 32) * 32 // size)
        queue.enque(tile)
        tile = queue.deque(c.dtype)
        asc.data_copy_pad(
            mine[offset:], tile, asc.DataCopyExtParams(height, width * size, 0, (t.n - width) * size)
        )
        queue.free_tensor(tile)

    if case.way == "all":
        mm.iterate_all(mine)
    elif case.way == "all-async":
        mm.iterate_all(mine, sync=False, wait_iterate_all=True)
        mm.wait_iterate_all()
    elif case.way == "blocks":
        for _ in mm.iterate():
            mm.get_tensor_c(mine)
    elif case.way == "all-ub":
        queue = asc.TQue(P.VECOUT, 1)
        pipe.init_buffer(queue, 1, m * (n * size + 32))
        through_ub(mm.iterate_all, 0, m, n)
    else:
        queue, blocks, sync = asc.TQue(P.VECOUT, 1), blocks_in_order(t, m, n), case.way == "ub"
        pipe.init_buffer(queue, 1, t.base_m * t.base_n * size)
        if not sync:
            mm.set_workspace(asc.get_user_workspace() + index * (16 * MIB // t.used_core_num // 512 * 512))
        for i in mm.iterate(sync=sync):
            row, column, height, width = blocks[i]
            through_ub(lambda tile: mm.get_tensor_c(tile, 0, True, sync), row * t.n + column, height, width)
    mm.end()


class Small:
    """A registered object with A and B set, for a test to go on with. Its arrays and types may be replaced."""

    def __init__(self, tiling=None, dtype="float16", config=None, sets_inputs=True):
        self.tiling = t = tiling or plan(40, 48, 64)
        self.config, self.sets_inputs, self.types = config, sets_inputs, {}
        result = "int32" if dtype == "int8" else "float32"
        self.a, self.b, self.bias = Case(t, dtype=dtype, bias=result).arrays()
        self.c, self.workspace = np.ones((t.m, t.n), result), np.zeros(16 * MIB, np.uint8)
        self.product = self.a.astype(float) @ self.b.astype(float)

    def kernel(self, a, b, c, bias, workspace, body):
        k = SimpleNamespace(a=gm(a), b=gm(b), c=gm(c), bias=gm(bias), pipe=asc.TPipe())
        types = []
        for name in ("a", "b", "c", "bias"):
            position, layout, *trans = self.types.get(name, (P.GM, F.ND))
            types.append(asc.adv.MatmulType(position, layout, getattr(k, name).dtype, *trans))
        k.mm = asc.adv.Matmul(*types, self.config)
        asc.adv.register_matmul(k.pipe, workspace, k.mm, self.tiling)
        if asc.get_block_idx() < self.tiling.used_core_num:
            if self.sets_inputs:
                k.mm.set_tensor_a(k.a, types[0].is_trans)
                k.mm.set_tensor_b(k.b, types[1].is_trans)
            body(k)
        k.mm.end()

    def run(self, body, expected=None, cores=1, chip=None, **options):
        arrays = self.a, self.b, self.c, self.bias, self.workspace
        run = wb.launch(asc.jit(self.kernel, **options), *arrays, body, cores=cores, chip=chip)
        return run.expect(self.c, self.product if expected is None else expected)
