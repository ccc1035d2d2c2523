#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void sinh_custom(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(plan, tiling);
    const uint32_t share = plan.total / GetBlockNum(), tile = share / plan.tiles;
    GlobalTensor<DTYPE_X> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ DTYPE_X*)x + share * GetBlockIdx(), share);
    yGm.SetGlobalBuffer((__gm__ DTYPE_Y*)y + share * GetBlockIdx(), share);

    TPipe pipe;
    TQue<TPosition::VECIN, 1> inX;
    TQue<TPosition::VECOUT, 1> outY;
    pipe.InitBuffer(inX, 2, tile * sizeof(DTYPE_X));
    pipe.InitBuffer(outY, 2, tile * sizeof(DTYPE_Y));

    for (uint32_t i = 0; i < plan.tiles; i++) {
        auto xLocal = inX.AllocTensor<DTYPE_X>();
        DataCopy(xLocal, xGm[i * tile], tile);
        inX.EnQue(xLocal);

        xLocal = inX.DeQue<DTYPE_X>();
        auto yLocal = outY.AllocTensor<DTYPE_Y>();
        Sinh(yLocal, xLocal, tile);
        outY.EnQue(yLocal);
        inX.FreeTensor(xLocal);

        yLocal = outY.DeQue<DTYPE_Y>();
        DataCopy(yGm[i * tile], yLocal, tile);
        outY.FreeTensor(yLocal);
    }
}
