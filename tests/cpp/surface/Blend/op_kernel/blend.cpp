#include "kernel_operator.h"
using namespace AscendC;
#if __CCE_AICORE__ != 300
#error built for the wrong chip
#endif
template <typename T> class KernelBlend {
public:
    __aicore__ inline KernelBlend() {}
    template <class Tiling> __aicore__ inline void Run(GM_ADDR x1, GM_ADDR x2, GM_ADDR y, Tiling& t) {
        this->total = t.total
        ASSERT(GetBlockNum() != 0 && "no blocks");
        a.SetGlobalBuffer((__gm__ T*)x1, total);
        b.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x2));
        c.SetGlobalBuffer((__gm__ DTYPE_Y*)y, total);
        for (int i = 0; i < total; i++) {
            int at = 0, rest = i;
            for (int d = t.rank - 1; d >= 0; d--) at += rest % t.shape[d] * t.stride[d], rest /= t.shape[d];
            T left = a.GetValue(i);
            T kept = (float)left > 0 ? left : 0;
            float value = (float)kept + static_cast<float>(b(at)) * t.scale.gamma + t.shift;
            if constexpr (std::is_same_v<T, half>) c.SetValue(i, half(t.scale.negate ? -value : value));
            else c(i) = t.scale.negate ? -value : value;
        }
        DataCacheCleanAndInvalid<T, CacheLine::ENTIRE_DATA_CACHE, DcciDst::CACHELINE_OUT>(c);
        dcci(c.GetPhyAddr(), 1);
    }
private:
    GlobalTensor<T> a, b, c;
    uint32_t total;
};
extern "C" __global__ __aicore__ void blend(GM_ADDR x1, GM_ADDR x2, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    if (TILING_KEY_IS(1)) {
        GET_TILING_DATA(tiling_data, tiling);
        KernelBlend<DTYPE_X1> op;
        op.Run(x1, x2, y, tiling_data);
    } else if (TILING_KEY_IS(2)) {
        GET_TILING_DATA_WITH_STRUCT(FlatTiling, flat, tiling);
        for (uint32_t i = 0; i < flat.total; i++) ((__gm__ DTYPE_Y*)y)[i] = *((__gm__ DTYPE_X1*)x1 + i);
    }
}
#ifndef __CCE_KT_TEST__
void blend_do(uint32_t blockDim, void* l2ctrl, void* stream, uint8_t* x) { blend<<<blockDim, l2ctrl, stream>>>(x); }
#endif
