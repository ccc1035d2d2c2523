"""Chapters 4 and 5: the cube, and residency."""

from typing import Any

import numpy as np

from .writing import exercise

_PRODUCT: dict[str, Any] = {
    "reference": np.matmul,
    "inputs": lambda m, k, n: [(m, k), (k, n)],
    "dtypes": [("float16", "float16", "float32")],
}
_ONE_STEP = """
@asc.jit
def NAME(a, b, c, m, k, n):
    cube = kit.Cube(m, k, n)
    a_tile, b_tile = cube.fetch_a(a, pitch=k), cube.fetch_b(b, pitch=n)
    c_local = cube.co1.alloc_tensor(asc.float32)
    cube.multiply(c_local, a_tile, b_tile)
    cube.write_back(c, c_local, pitch=n)
    cube.a1.free_tensor(a_tile)
    cube.b1.free_tensor(b_tile)
"""
_SMALL = [(32, 32, 32), (48, 64, 32), (64, 128, 80)]

EXERCISES = [
    exercise(
        "accumulate",
        """
@asc.jit
def NAME(a, b, c, m, k, n):
    cube = kit.Cube(m, 32, n)
    c_local = cube.co1.alloc_tensor(asc.float32)
    for start in range(0, k, 32):
        a_tile, b_tile = cube.fetch_a(a + start, pitch=k), cube.fetch_b(b + start * n, pitch=n)
        cube.multiply(c_local, a_tile, b_tile, fresh=True)
        cube.a1.free_tensor(a_tile)
        cube.b1.free_tensor(b_tile)
    cube.write_back(c, c_local, pitch=n)
""",
        {"fresh=True": "fresh=start == 0"},
        chapter="04_cube",
        kind="mend it",
        task="`kit.Cube` has this chapter's moves, and `fresh` is Mmad's `cmatrix_init_val`. This product is right only "
        "when K is 32.",
        cases=_SMALL,
        hints=["What is left in C after the last step?", "Only the first step may start afresh."],
        reasoning="The first Mmad overwrites whatever L0C held, and each later one must add to it.",
        **_PRODUCT,
    ),
    exercise(
        "fused_relu",
        _ONE_STEP,
        {"c_local, pitch=n": "c_local, pitch=n, relu_en=True, quant_pre=asc.QuantModes.F322F16"},
        chapter="04_cube",
        task="Now C is in half, and must be relu(A @ B). `write_back` passes any keywords on to `FixpipeParamsV220`: "
        "look at its `relu_en` and `quant_pre`.",
        cases=_SMALL,
        hints=[
            "Fixpipe never infers a conversion from the types.",
            "Float to half is `asc.QuantModes.F322F16`.",
        ],
        reasoning="Fixpipe does both on the way out, so the activation costs no trip through a vector core.",
        **_PRODUCT | {"reference": lambda a, b: np.maximum(a @ b, 0), "dtypes": ["float16"]},
    ),
    exercise(
        "zz_order",
        """
@asc.jit
def NAME(a, b, c, m, k, n):
    cube, down, across = kit.Cube(m, k, n), m // 16, k // 16
    a_tile, b_tile = cube.fetch_a(a, pitch=k), cube.fetch_b(b, pitch=n)
    a_local, b_local = cube.a2.alloc_tensor(asc.half), cube.b2.alloc_tensor(asc.half)
    asc.load_data(a_local, a_tile, asc.LoadData2DParams(0, down * across, 1))
    for row in range(across):
        params = asc.LoadData2DParams(0, n // 16, across, if_transpose=True)
        asc.load_data(b_local[row * 16 * n :], b_tile[row * 256 :], params)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    c_local = cube.co1.alloc_tensor(asc.float32)
    asc.mmad(c_local, a_local, b_local, asc.MmadParams(m, n, k))
    cube.write_back(c, c_local, pitch=n)
    for queue, tensor in ((cube.a1, a_tile), (cube.b1, b_tile), (cube.a2, a_local), (cube.b2, b_local)):
        queue.free_tensor(tensor)
""",
        {
            "asc.load_data(a_local, a_tile, asc.LoadData2DParams(0, down * across, 1))": """for row in range(down):
        asc.load_data(a_local[row * 16 * k :], a_tile[row * 256 :], asc.LoadData2DParams(0, across, down))"""
        },
        chapter="04_cube",
        kind="mend it",
        task="B reaches L0B in good order. A does not.",
        cases=_SMALL,
        hints=[
            "One flat load keeps the order of L1, which is NZ.",
            "Load one row of fractals at a time, as for B.",
        ],
        reasoning="In NZ the fractals of a row lie `down` apart. Gathering them row by row gives Zz.",
        **_PRODUCT,
    ),
    exercise(
        "resident_b",
        """
@asc.jit
def NAME(a, b, c, m, k, n):
    cube = kit.Cube(64, k, n)
    for row in range(0, m, 64):
        b_tile = cube.fetch_b(b, pitch=n)
        a_tile, c_local = cube.fetch_a(a + row * k, pitch=k), cube.co1.alloc_tensor(asc.float32)
        cube.multiply(c_local, a_tile, b_tile)
        cube.write_back(c + row * n, c_local, pitch=n)
        cube.a1.free_tensor(a_tile)
        cube.b1.free_tensor(b_tile)
""",
        {
            "    for row in range(0, m, 64):\n        b_tile = cube.fetch_b(b, pitch=n)\n": (
                "    b_tile = cube.fetch_b(b, pitch=n)\n    for row in range(0, m, 64):\n"
            ),
            "        cube.b1.free": "    cube.b1.free",
        },
        chapter="05_matmul_residency",
        kind="make it faster",
        task="Make this product fetch each byte of A and B only once.",
        cases=[(256, 64, 32), (512, 128, 128)],
        budget={"bytes": 1},
        hints=["Which fetch does not depend on `row`?", "Its `free_tensor` must move too."],
        reasoning="B is fetched and dequeued once, and held until the last tile of A has used it.",
        **_PRODUCT,
    ),
    exercise(
        "wide_matmul",
        """
@asc.jit
def NAME(a, b, c, m, k, n):
    ...
""",
        {
            "...": """cube = kit.Cube(m, k, 128)
    a_tile = cube.fetch_a(a, pitch=k)
    for column in range(0, n, 128):
        b_tile, c_local = cube.fetch_b(b + column, pitch=n), cube.co1.alloc_tensor(asc.float32)
        cube.multiply(c_local, a_tile, b_tile)
        cube.write_back(c + column, c_local, pitch=n)
        cube.b1.free_tensor(b_tile)
    cube.a1.free_tensor(a_tile)"""
        },
        chapter="05_matmul_residency",
        task="A capstone. M is at most 128 and K at most 256, but N is a multiple of 128 and may be so large that B does not "
        "fit in L1. Compute C with at most 1 + N / 64 transfers, fetching nothing twice.",
        cases=[(32, 64, 256), (128, 256, 1280), (80, 128, 640)],
        budget={"transfers": 1, "bytes": 1},
        hints=["This time the small matrix is A.", "How many columns of B fit in L0B when K is 256?"],
        reasoning="A stays, and B streams by in tiles of 128 columns, the most that L0B holds. Each tile is one fetch and one "
        "Fixpipe.",
        **_PRODUCT,
    ),
]
