"""Chapters 8 and 9: whole kernels in C++, all but one of them from a blank entry."""

from typing import Any

import numpy as np

from ..exercise import Exercise
from .tiling import AWKWARD
from .writing import edited, exercise

_BLANK = "    // Your kernel goes here.\n"
_ENTRY = """
#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void NAME(ARGUMENTS) {
BODY}
"""
_X_AND_Y = "GM_ADDR x, GM_ADDR y, uint32_t size"
_ONE_ROUNDING = 5e-4  # the nearest half is within 2^-11 of a number, as a part of that number


def _from_blank(name: str, arguments: str, body: str, **details: Any) -> Exercise:
    starter = edited(_ENTRY, {"ARGUMENTS": arguments, "BODY": _BLANK})
    return exercise(name, starter, {_BLANK: body.lstrip("\n")}, **details)


_MULTIPLY = """
    constexpr uint32_t TILE = 512;
    const uint32_t share = size / GetBlockNum(), start = share * GetBlockIdx();
    GlobalTensor<half> xGm, yGm, zGm;
    xGm.SetGlobalBuffer((__gm__ half*)x + start, share);
    yGm.SetGlobalBuffer((__gm__ half*)y + start, share);
    zGm.SetGlobalBuffer((__gm__ half*)z + start, share);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inX, inY;
    TQue<TPosition::VECOUT, 1> outZ;
    pipe.InitBuffer(inX, 2, TILE * sizeof(half));
    pipe.InitBuffer(inY, 2, TILE * sizeof(half));
    pipe.InitBuffer(outZ, 2, TILE * sizeof(half));
    for (uint32_t offset = 0; offset < share; offset += TILE) {
        auto xLocal = inX.AllocTensor<half>();
        auto yLocal = inY.AllocTensor<half>();
        DataCopy(xLocal, xGm[offset], TILE);
        DataCopy(yLocal, yGm[offset], TILE);
        inX.EnQue(xLocal);
        inY.EnQue(yLocal);
        xLocal = inX.DeQue<half>();
        yLocal = inY.DeQue<half>();
        auto zLocal = outZ.AllocTensor<half>();
        Mul(zLocal, xLocal, yLocal, TILE);
        outZ.EnQue(zLocal);
        inX.FreeTensor(xLocal);
        inY.FreeTensor(yLocal);
        zLocal = outZ.DeQue<half>();
        DataCopy(zGm[offset], zLocal, TILE);
        outZ.FreeTensor(zLocal);
    }
"""
_SHARES = """\
    const uint32_t cores = GetBlockNum(), share = (size + cores - 1) / cores;
    const uint32_t start = share * GetBlockIdx();
    const uint32_t count = min(share, size - start);
    if (count == 0) return;
    GlobalTensor<half> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ half*)(x + start), count);
    yGm.SetGlobalBuffer((__gm__ half*)(y + start), count);
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, share * sizeof(half));
    const DataCopyExtParams exactly{1, uint32_t(count * sizeof(half)), 0, 0, 0};
    auto tile = queue.AllocTensor<half>();
    DataCopyPad(tile, xGm, exactly, DataCopyPadExtParams<half>{});
    queue.EnQue(tile);
    tile = queue.DeQue<half>();
    DataCopyPad(yGm, tile, exactly);
    queue.FreeTensor(tile);
"""
# From x of type SOURCE to y in half, at any size. The blocks take tiles in turn.
_TILE_BY_TILE = """
    constexpr uint32_t TILE = LENGTH;
    GlobalTensor<SOURCE> xGm;
    GlobalTensor<half> yGm;
    xGm.SetGlobalBuffer((__gm__ SOURCE*)x, size);
    yGm.SetGlobalBuffer((__gm__ half*)y, size);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inX;
    TQue<TPosition::VECOUT, 1> outY;
    pipe.InitBuffer(inX, 2, TILE * sizeof(SOURCE));
    pipe.InitBuffer(outY, 2, TILE * sizeof(half));
SCRATCH    for (uint32_t offset = GetBlockIdx() * TILE; offset < size; offset += GetBlockNum() * TILE) {
        const uint32_t count = min(TILE, size - offset);
        const DataCopyExtParams in{1, uint32_t(count * sizeof(SOURCE)), 0, 0, 0};
        const DataCopyExtParams out{1, uint32_t(count * sizeof(half)), 0, 0, 0};
        auto xLocal = inX.AllocTensor<SOURCE>();
        DataCopyPad(xLocal, xGm[offset], in, DataCopyPadExtParams<SOURCE>{});
        inX.EnQue(xLocal);
        xLocal = inX.DeQue<SOURCE>();
        auto yLocal = outY.AllocTensor<half>();
        COMPUTE
        outY.EnQue(yLocal);
        inX.FreeTensor(xLocal);
        yLocal = outY.DeQue<half>();
        DataCopyPad(yGm[offset], yLocal, out);
        outY.FreeTensor(yLocal);
    }
"""
_TWO_FLOAT_TILES = """\
    TBuf<TPosition::VECCALC> wideBuffer, belowBuffer;
    pipe.InitBuffer(wideBuffer, TILE * sizeof(float));
    pipe.InitBuffer(belowBuffer, TILE * sizeof(float));
    auto wide = wideBuffer.Get<float>();
    auto below = belowBuffer.Get<float>();
"""
_ADD_BIAS = """
    GlobalTensor<float> xGm, biasGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x, rows * columns);
    biasGm.SetGlobalBuffer((__gm__ float*)bias, columns);
    yGm.SetGlobalBuffer((__gm__ float*)y, rows * columns);
    const uint32_t bytes = columns * sizeof(float);
    const DataCopyExtParams oneRow{1, bytes, 0, 0, 0};
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inX, inBias;
    TQue<TPosition::VECOUT, 1> outY;
    pipe.InitBuffer(inBias, 1, bytes);
    pipe.InitBuffer(inX, 2, bytes);
    pipe.InitBuffer(outY, 2, bytes);
    auto biasLocal = inBias.AllocTensor<float>();
    DataCopyPad(biasLocal, biasGm, oneRow, DataCopyPadExtParams<float>{});
    inBias.EnQue(biasLocal);
    biasLocal = inBias.DeQue<float>();
    for (uint32_t row = GetBlockIdx(); row < rows; row += GetBlockNum()) {
        auto xLocal = inX.AllocTensor<float>();
        DataCopyPad(xLocal, xGm[row * columns], oneRow, DataCopyPadExtParams<float>{});
        inX.EnQue(xLocal);
        xLocal = inX.DeQue<float>();
        auto yLocal = outY.AllocTensor<float>();
        Add(yLocal, xLocal, biasLocal, columns);
        outY.EnQue(yLocal);
        inX.FreeTensor(xLocal);
        yLocal = outY.DeQue<float>();
        DataCopyPad(yGm[row * columns], yLocal, oneRow);
        outY.FreeTensor(yLocal);
    }
    inBias.FreeTensor(biasLocal);
"""


def _tile_by_tile(*steps: str, source: str = "half", tile: int = 1024, scratch: str = "") -> str:
    compute = "\n        ".join(steps)
    return edited(
        _TILE_BY_TILE, {"LENGTH": str(tile), "SOURCE": source, "SCRATCH": scratch, "COMPUTE": compute}
    )


EXERCISES = [
    _from_blank(
        "cpp_multiply",
        "GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t size",
        _MULTIPLY,
        chapter="08_cpp",
        task="From a blank kernel: z = x y in half, on 4 cores. Every size is a multiple of 2,048, and a core's share "
        "may not fit in UB. Try it without looking back at `add`.",
        reference=np.multiply,
        inputs=2,
        cases=[(2048,), (6144,), (133_120,)],
        cores=4,
        hints=[
            "In order: this block's share, three `GlobalTensor`, a `TPipe` and three queues, then a loop over tiles.",
            "A share is a multiple of 512, so that tile leaves no remainder. `InitBuffer` counts bytes, and `DataCopy` "
            "counts elements.",
            "Each tensor goes through `AllocTensor`, `EnQue`, `DeQue` and `FreeTensor`. Compute is "
            "`Mul(zLocal, xLocal, yLocal, TILE)`.",
        ],
        reasoning="Every element-wise kernel has this frame, and an exam expects it from memory.",
    ),
    exercise(
        "cpp_shares",
        edited(_ENTRY, {"ARGUMENTS": _X_AND_Y, "BODY": _SHARES}),
        {
            "(x + start)": "x + start",
            "(y + start)": "y + start",
            "    if (count == 0) return;\n": "",
            "    const uint32_t count": "    if (start >= size) return;\n    const uint32_t count",
        },
        chapter="08_cpp",
        kind="mend it",
        task="This copies x to y on 8 cores, through one buffer that is both input and output. It has two mistakes, "
        "and both come from the types of C++.",
        reference=lambda x: x,
        cases=[(16_384,), (1009,), (17,), (1,)],
        cores=8,
        hints=[
            "A `GM_ADDR` points to bytes. How far does `x + start` move it?",
            "Cast first, and add afterwards. Then try size 17, where `start` is 18 on core 6: what is `size - start` "
            "in a `uint32_t`?",
            "An unsigned number wraps round to about four billion. Return early: `if (start >= size) return;`.",
        ],
        reasoning="A pointer moves in units of its own type, and an unsigned difference is never negative. "
        "So cast before you add, and compare before you subtract.",
    ),
    _from_blank(
        "cpp_narrow",
        _X_AND_Y,
        _tile_by_tile(
            "Mins(xLocal, xLocal, 65504.0f, count);",
            "Maxs(xLocal, xLocal, -65504.0f, count);",
            "Cast(yLocal, xLocal, RoundMode::CAST_RINT, count);",
            source="float",
        ),
        chapter="08_cpp",
        task="From a blank kernel: x is float and y is half. Convert x to the nearest half, on one core, at any size. "
        "What lies beyond ±65,504 must become ±65,504.",
        forbid=["library"],
        reference=lambda x: np.clip(x, -65504, 65504),
        cases=[(1,), (17,), (1009,), (50_003,)],
        dtypes=[("float32", "float16")],
        values=(-100_000, 100_000),
        tolerance=_ONE_ROUNDING,
        hints=[
            "Start from your `cpp_any_size`. A tile has the same count on both sides, but not the same bytes.",
            "Clamp while the numbers are still float. `Mins` and `Maxs` then take a float, such as `65504.0f`.",
            "End with `Cast(yLocal, xLocal, RoundMode::CAST_RINT, count)`.",
        ],
        reasoning="With two types, each buffer and each copy needs its own `sizeof`. Clamping first keeps the cast "
        "from overflowing.",
    ),
    _from_blank(
        "cpp_add_bias",
        "GM_ADDR x, GM_ADDR bias, GM_ADDR y, uint32_t rows, uint32_t columns",
        _ADD_BIAS,
        chapter="08_cpp",
        task="From a blank kernel: add `bias`, one row, to every row of the matrix x. All is float, on 4 cores, and a row "
        "has any length up to 4,096. No core may fetch `bias` twice.",
        reference=np.add,
        inputs=lambda rows, columns: [(rows, columns), (columns,)],
        cases=[(1, 5), (9, 100), (30, 1009), (13, 4096)],
        dtypes=["float32"],
        cores=4,
        budget={"bytes": 1},
        hints=[
            "Let a tile be one row, and let the cores take rows in turn.",
            "A row need not be a multiple of 32 bytes, so every copy is a `DataCopyPad`.",
            "Give `bias` a queue of its own. `DeQue` it before the loop, and `FreeTensor` it after.",
        ],
        reasoning="The bias stays resident, as B did in chapter 5. Fetching it for each row would move half as many "
        "bytes again.",
    ),
    _from_blank(
        "cpp_gelu",
        _X_AND_Y,
        _tile_by_tile(
            "Cast(wide, xLocal, RoundMode::CAST_NONE, count);",
            "Muls(below, wide, -1.702f, count);",
            "Exp(below, below, count);",
            "Adds(below, below, 1.0f, count);",
            "Div(wide, wide, below, count);",
            "Cast(yLocal, wide, RoundMode::CAST_RINT, count);",
            scratch=_TWO_FLOAT_TILES,
        ),
        chapter="08_cpp",
        task="A capstone, from a blank kernel: the quick form of GELU, y = x / (1 + e^(-1.702 x)). It is in half, on 8 "
        "cores, at any size, for x from -12 to 12. Only a result computed in float is near enough.",
        forbid=["library"],
        reference=lambda x: x / (1 + np.exp(-1.702 * x)),
        cases=AWKWARD,
        values=(-12, 12),
        tolerance=_ONE_ROUNDING,
        cores=8,
        hints=[
            "Let the cores take tiles in turn: start at `GetBlockIdx() * TILE`, and step by `GetBlockNum() * TILE`.",
            "Scratch is a `TBuf<TPosition::VECCALC>`. `InitBuffer` takes it and its bytes, and `Get<float>()` gives "
            "the tensor. You need two: for x, and for the denominator.",
            "`Cast` up with `RoundMode::CAST_NONE`, then `Muls`, `Exp`, `Adds` and `Div`, and `Cast` down with "
            "`RoundMode::CAST_RINT`.",
        ],
        reasoning="This is an exam's whole kernel: shares, a short last tile, scratch, and a wider type on the way. "
        "In float the result is rounded to half only once.",
    ),
    _from_blank(
        "cpp_tuned",
        _X_AND_Y,
        _tile_by_tile(
            "Muls(yLocal, xLocal, half(2), count);", "Adds(yLocal, yLocal, half(1), count);", tile=8192
        ),
        chapter="09_tuning",
        task="From a blank kernel, in C++: y = 2x + 1 in half, on 4 cores, at any size from 200,000 up. Make it right, "
        "and then make it meet its budget. This one needs a compiler.",
        reference=lambda x: 2 * x + 1,
        cases=[(200_003,), (524_288,)],
        cores=4,
        budget={"cycles": 1.15},
        hints=[
            "Start from your any-size kernel of chapter 8, and let the cores take tiles in turn.",
            "Once it is right, open the lab and its profile. Are all four cores at work, and does MTE2 ever pause?",
            "Use tiles of 8,192, and two buffers in each queue.",
        ],
        reasoning="The method is the same in either language: all the cores, large copies, and a second buffer.",
    ),
]
