#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"
using namespace AscendC;

// The outputs' descriptor is decoded by hand.
__aicore__ inline __gm__ DTYPE_Y* AddressIn(GM_ADDR list, uint32_t index) {
    __gm__ uint64_t* words = (__gm__ uint64_t*)list;
    return (__gm__ DTYPE_Y*)words[words[0] / 8 + index];
}

extern "C" __global__ __aicore__ void scale_each(GM_ADDR x, GM_ADDR factor, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(plan, tiling);
    ListTensorDesc inputs((__gm__ void*)x);
    GlobalTensor<int32_t> factorGm;
    factorGm.SetGlobalBuffer((__gm__ int32_t*)factor);
    LocalTensor<DTYPE_X> tile(TPosition::VECCALC, 0, 32768);
    SyncAll();  // so that both blocks are alive at once
    for (uint32_t i = GetBlockIdx(); i < inputs.GetSize(); i += GetBlockNum()) {
        GlobalTensor<DTYPE_X> from, to;
        from.SetGlobalBuffer(inputs.GetDataPtr<DTYPE_X>(i));
        to.SetGlobalBuffer(AddressIn(y, i));
        DataCopyExtParams all{1, uint32_t(plan.sizes[i] * sizeof(DTYPE_X)), 0, 0, 0};
        DataCopyPad(tile, from, all, DataCopyPadExtParams<DTYPE_X>{});
        PipeBarrier<PIPE_ALL>();
        Muls(tile, tile, DTYPE_X(float(factorGm.GetValue(0))), plan.sizes[i]);
        PipeBarrier<PIPE_ALL>();
        DataCopyPad(to, tile, all);
        PipeBarrier<PIPE_ALL>();
    }
}
