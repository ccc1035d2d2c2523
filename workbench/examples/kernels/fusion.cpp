// The twin of chapter 3's Exp then Abs, through GM or fused.
#include "kernel_operator.h"
using namespace AscendC;

class Stages {
public:
    __aicore__ inline Stages(uint32_t size) : size(size) {
        pipe.InitBuffer(inX, 1, size * sizeof(float));
        pipe.InitBuffer(outY, 1, size * sizeof(float));
    }

    __aicore__ inline void Round(GM_ADDR from, GM_ADDR to, bool exp, bool abs) {
        GlobalTensor<float> source, destination;
        source.SetGlobalBuffer((__gm__ float*)from);
        destination.SetGlobalBuffer((__gm__ float*)to);
        auto xLocal = inX.AllocTensor<float>();
        DataCopy(xLocal, source, size);
        inX.EnQue(xLocal);

        xLocal = inX.DeQue<float>();
        auto yLocal = outY.AllocTensor<float>();
        if (exp) Exp(yLocal, xLocal, size);
        if (abs) Abs(yLocal, exp ? yLocal : xLocal, size);
        outY.EnQue(yLocal);
        inX.FreeTensor(xLocal);

        yLocal = outY.DeQue<float>();
        DataCopy(destination, yLocal, size);
        outY.FreeTensor(yLocal);
    }

private:
    uint32_t size;
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inX;
    TQue<TPosition::VECOUT, 1> outY;
};

extern "C" __global__ __aicore__ void exp_abs(GM_ADDR x, GM_ADDR middle, GM_ADDR y, uint32_t size, bool fused) {
    Stages op(size);
    if (fused) return op.Round(x, y, true, true);
    op.Round(x, middle, true, false);
    PipeBarrier<PIPE_ALL>();
    op.Round(middle, y, false, true);
}
