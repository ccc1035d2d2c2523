"""Chapter 8: two first steps in C++, in a kernel that is given."""

import numpy as np

from .tiling import AWKWARD
from .writing import exercise

_STAGES = """
#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void NAME(__gm__ half* x, __gm__ half* y, uint32_t size) {
    constexpr uint32_t TILE = 1024;
    GlobalTensor<half> xGm, yGm;
    xGm.SetGlobalBuffer(x, size);
    yGm.SetGlobalBuffer(y, size);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inX;
    TQue<TPosition::VECOUT, 1> outY;
    pipe.InitBuffer(inX, 2, TILE * sizeof(half));
    pipe.InitBuffer(outY, 2, TILE * sizeof(half));
    for (uint32_t offset = 0; offset < size; offset += TILE) {
        const uint32_t count = min(TILE, size - offset);
        auto xLocal = inX.AllocTensor<half>();
        DataCopy(xLocal, xGm[offset], count);
        inX.EnQue(xLocal);
        xLocal = inX.DeQue<half>();
        auto yLocal = outY.AllocTensor<half>();
        COMPUTE
        outY.EnQue(yLocal);
        inX.FreeTensor(xLocal);
        yLocal = outY.DeQue<half>();
        DataCopy(yGm[offset], yLocal, count);
        outY.FreeTensor(yLocal);
    }
}
"""
_EXACTLY = "DataCopyExtParams{1, uint32_t(count * sizeof(half)), 0, 0, 0}"

EXERCISES = [
    exercise(
        "cpp_clamp",
        _STAGES.replace("COMPUTE", "// Compute goes here."),
        {
            "// Compute goes here.": "Maxs(yLocal, xLocal, half(-1), count);\n        Mins(yLocal, yLocal, half(1), count);"
        },
        chapter="08_cpp",
        task="Clamp x to the range from -1 to 1. `Maxs` and `Mins` take the same arguments as `Muls`.",
        forbid=["library"],
        reference=lambda x: np.clip(x, -1, 1),
        hints=["Two calls, the second in place.", "The scalar has the tensor's type: `half(1)`."],
        reasoning="The larger of x and -1, and then the smaller of that and 1.",
    ),
    exercise(
        "cpp_any_size",
        _STAGES.replace("COMPUTE", "Abs(yLocal, xLocal, count);"),
        {
            "DataCopy(xLocal, xGm[offset], count)": f"DataCopyPad(xLocal, xGm[offset], {_EXACTLY}, DataCopyPadExtParams<half>{{}})",
            "DataCopy(yGm[offset], yLocal, count)": f"DataCopyPad(yGm[offset], yLocal, {_EXACTLY})",
        },
        chapter="08_cpp",
        kind="mend it",
        task="Make this y = |x| work at any size.",
        reference=np.abs,
        cases=AWKWARD,
        hints=[
            "The `SinhAnySize` example does it.",
            "Copying in, `DataCopyPad` also takes a `DataCopyPadExtParams<half>`.",
        ],
        reasoning="`DataCopy` drops what is left after the last whole 32 B, and `DataCopyPad` moves an exact number of bytes.",
    ),
]
