// The twin of chapter 2's kernel in half.
#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void sinh(GM_ADDR x, GM_ADDR y, uint32_t size, uint32_t tile, uint8_t buffers) {
    const uint32_t share = size / GetBlockNum();
    GlobalTensor<half> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ half*)x + share * GetBlockIdx(), share);
    yGm.SetGlobalBuffer((__gm__ half*)y + share * GetBlockIdx(), share);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inX;
    TQue<TPosition::VECOUT, 1> outY;
    TBuf<TPosition::VECCALC> scratch;
    pipe.InitBuffer(inX, buffers, tile * sizeof(half));
    pipe.InitBuffer(outY, buffers, tile * sizeof(half));
    pipe.InitBuffer(scratch, tile * sizeof(half));

    for (uint32_t offset = 0; offset < share; offset += tile) {
        auto xLocal = inX.AllocTensor<half>();
        DataCopy(xLocal, xGm[offset], tile);
        inX.EnQue(xLocal);

        xLocal = inX.DeQue<half>();
        auto yLocal = outY.AllocTensor<half>(), negative = scratch.Get<half>();
        Muls(negative, xLocal, half(-1), tile);
        Exp(negative, negative, tile);
        Exp(yLocal, xLocal, tile);
        Sub(yLocal, yLocal, negative, tile);
        Muls(yLocal, yLocal, half(0.5), tile);
        outY.EnQue(yLocal);
        inX.FreeTensor(xLocal);

        yLocal = outY.DeQue<half>();
        DataCopy(yGm[offset], yLocal, tile);
        outY.FreeTensor(yLocal);
    }
}
