#include "kernel_operator.h"
#include "sinh_any_size_tiling.h"
using namespace AscendC;

// The cores take the tiles in turn, and only the very last tile may be short.
template <typename T> class KernelSinh {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, const SinhTiling& given) {
        plan = given;
        xGm.SetGlobalBuffer((__gm__ T*)x, plan.total);
        yGm.SetGlobalBuffer((__gm__ T*)y, plan.total);
        pipe.InitBuffer(inX, 2, plan.tile * sizeof(T));
        pipe.InitBuffer(outY, 2, plan.tile * sizeof(T));
    }

    __aicore__ inline void Process() {
        for (uint64_t at = GetBlockIdx() * plan.tile; at < plan.total; at += GetBlockNum() * plan.tile) {
            const uint32_t count = plan.total - at < plan.tile ? plan.total - at : plan.tile;
            const DataCopyExtParams exactly{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
            LocalTensor<T> xLocal = inX.AllocTensor<T>();
            DataCopyPad(xLocal, xGm[at], exactly, DataCopyPadExtParams<T>{false, 0, 0, 0});
            inX.EnQue(xLocal);

            xLocal = inX.DeQue<T>();
            LocalTensor<T> yLocal = outY.AllocTensor<T>();
            Sinh(yLocal, xLocal, count);
            outY.EnQue(yLocal);
            inX.FreeTensor(xLocal);

            yLocal = outY.DeQue<T>();
            DataCopyPad(yGm[at], yLocal, exactly);
            outY.FreeTensor(yLocal);
        }
    }

private:
    SinhTiling plan;
    GlobalTensor<T> xGm, yGm;
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inX;
    TQue<TPosition::VECOUT, 1> outY;
};

extern "C" __global__ __aicore__ void sinh_any_size(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(SinhTiling);
    GET_TILING_DATA(plan, tiling);
    KernelSinh<DTYPE_X> op;
    op.Init(x, y, plan);
    op.Process();
}
