// y = x1 / x2, or 0 where x2 is 0.
#include "kernel_operator.h"
using namespace AscendC;
constexpr int32_t BUFFER_NUM = 2, TILE = 128;
template <typename T> class KernelDiv {
public:
    __aicore__ inline void Process(GM_ADDR x1, GM_ADDR x2, GM_ADDR y, uint32_t size, TPipe* pipe) {
        aGm.SetGlobalBuffer((__gm__ T*)x1), bGm.SetGlobalBuffer((__gm__ T*)x2), yGm.SetGlobalBuffer((__gm__ T*)y);
        pipe->InitBuffer(in, BUFFER_NUM, 2 * TILE * sizeof(T));
        pipe->InitBuffer(out, BUFFER_NUM, TILE * sizeof(T));
        pipe->InitBuffer(wide, 2 * TILE * sizeof(half));
        pipe->InitBuffer(bits, TILE / 8);
        for (uint32_t at = 0; at < size; at += TILE) {
            uint32_t n = min(size - at, TILE);
            LocalTensor<T> both = in.AllocTensor<T>();
            DataCopyExtParams how{1, n * sizeof(T), 0, 0, 0};
            DataCopyPadExtParams<T> pad{false, 0, 0, 0};
            DataCopyPad(both, aGm[at], how, pad);
            DataCopyPad(both[TILE], bGm[at], how, {false, 0, 0, 0});
            in.EnQue(both);
            both = in.DeQue<T>();
            auto result = out.AllocTensor<T>();
            Compute<T>(result, both);
            out.EnQue<T>(result);
            in.FreeTensor(both);
            result = out.DeQue<T>();
            DataCopyPad(yGm[at], result, how);
            out.FreeTensor(result);
        }
    }
private:
    template <typename U> __aicore__ inline void Compute(LocalTensor<U> y, LocalTensor<U> both) {
        auto mask = bits.Get<uint8_t>();
        CompareScalar(mask, both[TILE], U(0), CMPMODE::NE, TILE);
        Div(y, both, both[TILE], TILE);
        Select(y, mask, y, static_cast<U>(0), SELMODE::VSEL_TENSOR_SCALAR_MODE, TILE);
    }
    template <> __aicore__ inline void Compute<int8_t>(LocalTensor<int8_t> y, LocalTensor<int8_t> both) {
        auto h = wide.Get<half>();
        Cast(h, both, RoundMode::CAST_NONE, 2 * TILE);
        Compute(h, h);
        Cast<int8_t, half>(y, h, RoundMode::CAST_TRUNC, TILE);
    }
    TQue<QuePosition::VECIN, BUFFER_NUM> in;
    TQue<TPosition::VECOUT, 1> out;
    TBuf<QuePosition::VECCALC> wide, bits;
    GlobalTensor<T> aGm, bGm, yGm;
};
extern "C" __global__ __aicore__ void div(GM_ADDR x1, GM_ADDR x2, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(tiling_data, tiling);
    TPipe pipe;
    KernelDiv<DTYPE_X1> op;
    op.Process(x1, x2, y, tiling_data.size, &pipe);
}
