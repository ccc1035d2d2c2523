"""Chapter 11: the Matmul object. The host's plan is given, and each kernel ends in (workspace, tiling)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...asc.adv.system_workspace import SYSTEM_BYTES
from ...asc.lib import host
from ...host.cube_tiling import TCubeTiling
from .writing import exercise


def _planned(
    cores: int, base: int, bias: bool = False, b_transposed: bool = False, c_in_ub: bool = False
) -> Callable[[int, int, int], tuple[Any, ...]]:
    """A host for half @ half into float, with square base blocks of C."""

    def arguments(m: int, n: int, k: int) -> tuple[Any, ...]:
        planner, plan = host.MultiCoreMatmulTiling(), TCubeTiling()
        gm, nd, types = host.TPosition.GM, host.CubeFormat.ND, host.DataType
        planner.set_a_type(gm, nd, types.DT_FLOAT16)
        planner.set_b_type(gm, nd, types.DT_FLOAT16, b_transposed)
        planner.set_c_type(host.TPosition.VECIN if c_in_ub else gm, nd, types.DT_FLOAT)
        planner.set_bias_type(gm, nd, types.DT_FLOAT)
        planner.enable_bias(bias)
        planner.set_dim(cores)
        planner.set_org_shape(m, n, k)
        planner.set_fix_split(base, base)
        planner.set_traverse(host.MatrixTraverse.FIRSTM)
        planner.get_tiling(plan)
        return np.zeros(SYSTEM_BYTES if c_in_ub else 32, np.uint8), plan

    return arguments


_CUBE_ONLY = """
@asc.jit(matmul_cube_only=True)
def NAME(a, b, c, workspace, tiling):
    t = asc.get_tiling_data(asc.adv.TCubeTiling, tiling)
    halves = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.half)
    floats = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float32)
    mm = asc.adv.Matmul(halves, halves, floats)
    asc.adv.register_matmul(asc.TPipe(), workspace, mm, t)
"""
_SHARES = """    if asc.get_block_idx() >= t.used_core_num:
        return
    shares_down = (t.m + t.single_core_m - 1) // t.single_core_m  # rounded up
    across, down = divmod(asc.get_block_idx(), shares_down)
    row, column = down * t.single_core_m, across * t.single_core_n
    mm.set_tail(min(t.single_core_m, t.m - row), min(t.single_core_n, t.n - column))
    mm.set_tensor_a(kit.in_gm(a + row * t.k_a))
    mm.set_tensor_b(kit.in_gm(b + column))
    mm.iterate_all(kit.in_gm(c + row * t.n + column))
    mm.end()
"""
_SET_TAIL = "    mm.set_tail(min(t.single_core_m, t.m - row), min(t.single_core_n, t.n - column))\n"
_NO_TAIL = "    # The plan has cut C into shares.\n"
_WHOLE = """    mm.set_tensor_a(kit.in_gm(a))
    mm.set_tensor_b(kit.in_gm(b))
    mm.iterate_all(kit.in_gm(c))
"""
_STRIP_BY_STRIP = """    for row in range(0, t.m, t.base_m):
        mm.set_tail(t.base_m)
        mm.set_tensor_a(kit.in_gm(a + row * t.k_a))
        mm.set_tensor_b(kit.in_gm(b))
        mm.iterate_all(kit.in_gm(c + row * t.n))
"""
_COMMON = {
    "chapter": "11_matmul_object",
    "dtypes": [("float16", "float16", "float32")],
    "inputs": lambda m, n, k: [(m, k), (k, n)],
    "reference": np.matmul,
}
_AWKWARD = [(128, 128, 64), (150, 210, 40), (333, 95, 100)]

EXERCISES = [
    exercise(
        "object_first",
        _CUBE_ONLY + "    # Your lines go here.\n    mm.end()\n",
        {"    # Your lines go here.\n": _WHOLE},
        task="Compute C = A @ B on one cube core. The object is made and registered for you.",
        host=_planned(cores=1, base=32),
        cases=[(32, 32, 32), (100, 70, 50)],
        hints=[
            "Tell the object where A and B are, and then where all of C goes.",
            "The calls are `mm.set_tensor_a`, `mm.set_tensor_b` and `mm.iterate_all`. Each takes a `kit.in_gm` tensor.",
        ],
        reasoning="The plan holds the shapes, so three calls do for any size, aligned or not.",
        **_COMMON,
    ),
    exercise(
        "object_tail",
        _CUBE_ONLY + _SHARES.replace(_SET_TAIL, _NO_TAIL),
        {_NO_TAIL: _SET_TAIL},
        kind="mend it",
        task="This product on four cores is right when the shares fit C exactly, and stops when they do not.",
        host=_planned(cores=4, base=32),
        cores=4,
        cases=_AWKWARD,
        hints=[
            "The plan gives every core the same share. How many rows and columns are left for the last?",
            "Call `mm.set_tail` with the smaller of the share and what is left, for rows and for columns.",
        ],
        reasoning="The object never learns where its share lies, so only the kernel can know that it is short.",
        **_COMMON,
    ),
    exercise(
        "object_transposed",
        _CUBE_ONLY + _SHARES,
        {
            "    mm = asc.adv.Matmul(halves, halves, floats)": (
                "    turned = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.half, is_trans=True)\n"
                "    mm = asc.adv.Matmul(halves, turned, floats)"
            ),
            "kit.in_gm(b + column))": "kit.in_gm(b + column * t.k_b), transpose=True)",
        },
        kind="mend it",
        task="Here B is stored as N rows of K, as a network keeps its weights, and the host has planned for that. "
        "Compute C = A @ B.T. Three things must change: B's `MatmulType`, the call that sets B, and its offset.",
        host=_planned(cores=4, base=32, b_transposed=True),
        cores=4,
        cases=_AWKWARD,
        hints=[
            "B needs a `MatmulType` of its own, with `is_trans=True`.",
            "That only allows a transpose. `mm.set_tensor_b` asks for it, with `transpose=True`.",
            "A column of C now belongs to a row of B, and a row has `t.k_b` elements.",
        ],
        reasoning="The type, the call and the host must agree, and the offset follows how B is stored. "
        "The transpose itself costs nothing, as it happens on the way to L0B.",
        **_COMMON | {"inputs": lambda m, n, k: [(m, k), (n, k)], "reference": lambda a, b: a @ b.T},
    ),
    exercise(
        "object_bias",
        _CUBE_ONLY.replace("a, b, c", "a, b, bias, c") + _SHARES,
        {"    mm.iterate_all": "    mm.set_bias(kit.in_gm(bias + column))\n    mm.iterate_all"},
        task="Add `bias`, a row of N floats, to every row of C. The host has planned for it.",
        host=_planned(cores=4, base=32, bias=True),
        cores=4,
        cases=_AWKWARD,
        hints=["One call of `mm.set_bias` will do.", "Like B, the bias starts at this core's first column."],
        reasoning="The first Mmad of each block starts from the bias in place of zero, so the sum costs no pass over C.",
        **_COMMON
        | {
            "inputs": lambda m, n, k: [(m, k), (k, n), n],
            "dtypes": [("float16", "float16", "float32", "float32")],
            "reference": lambda a, b, bias: a @ b + bias,
        },
    ),
    exercise(
        "object_resident",
        _CUBE_ONLY + _STRIP_BY_STRIP + "    mm.end()\n",
        {_STRIP_BY_STRIP: _WHOLE},
        kind="make it faster",
        task="This takes A one strip of rows at a time, and is right. Let it fetch B only once.",
        host=_planned(cores=1, base=64),
        cases=[(256, 64, 256), (512, 64, 128)],
        budget={"bytes": 1.05},
        hints=[
            "Open the lab, and look at the tile map. What does `mm.set_tensor_b` do to what L1 holds?",
            "The object walks through the strips by itself. Give it all of A, once.",
        ],
        reasoning="Setting a tensor drops what L1 holds of it. Within one product, the plan's depths keep B there.",
        **_COMMON,
    ),
    exercise(
        "object_order",
        """
@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_1)
def NAME(a, b, c, workspace, tiling):
    t, pipe = asc.get_tiling_data(asc.adv.TCubeTiling, tiling), asc.TPipe()
    halves = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.half)
    floats = asc.adv.MatmulType(asc.TPosition.VECIN, asc.CubeFormat.ND, asc.float32)
    mm = asc.adv.Matmul(halves, halves, floats)
    asc.adv.register_matmul(pipe, workspace, mm, t)
    out_c = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(out_c, 1, t.base_m * t.base_n * 4)
    rows = asc.DataCopyParams(t.base_m, t.base_n // 8, 0, (t.n - t.base_n) // 8)
    mm.set_tensor_a(kit.in_gm(a))
    mm.set_tensor_b(kit.in_gm(b))
    for number in mm.iterate():
        block = out_c.alloc_tensor(asc.float32)
        mm.get_tensor_c(block, en_sequential_write=True)
        asc.relu(block, block, t.base_m * t.base_n)
        out_c.enque(block)
        block = out_c.deque(asc.float32)
        down, across = divmod(number, t.n // t.base_n)
        asc.data_copy(kit.in_gm(c + down * t.base_m * t.n + across * t.base_n), block, rows)
        out_c.free_tensor(block)
    mm.end()
""",
        {"down, across = divmod(number, t.n // t.base_n)": "across, down = divmod(number, t.m // t.base_m)"},
        kind="mend it",
        task="This C = relu(A @ B) has every number right, and some in the wrong place. "
        "It runs on one cube core and one vector core, the host chose FIRSTM, and all sizes are whole blocks.",
        host=_planned(cores=1, base=32, c_in_ub=True),
        cases=[(64, 96, 32), (128, 64, 48)],
        hints=[
            "The kernel works out each block's place from its number. In which order does the object make them?",
            "With FIRSTM, the blocks go down a column, and then on to the next.",
            "Divide `number` by the blocks in a column, which is `t.m // t.base_m`.",
        ],
        reasoning="A sequential write hands over a block without its place. Host and kernel must agree on the order.",
        **_COMMON | {"reference": lambda a, b: np.maximum(a @ b, 0)},
    ),
]
