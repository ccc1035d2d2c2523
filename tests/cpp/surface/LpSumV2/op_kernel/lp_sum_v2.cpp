#include "kernel_operator.h"
#include "lp_sum_v2_tiling.h"
using namespace AscendC;
template <typename T, int POWER, bool ATOMIC>
__global__ __aicore__ void lp_sum_v2(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
    REGISTER_TILING_DEFAULT(SumTiling);
    REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR == 7", Rows);
    GET_TILING_DATA(all, tiling);
    GET_TILING_DATA_MEMBER(SumTiling, rows, rows, tiling);
    uint32_t n = all.rows.width;
    GlobalTensor<T> in, out, parts;
    in.SetGlobalBuffer((__gm__ T*)x + GetBlockIdx() * rows.width, n);
    out.SetGlobalBuffer((__gm__ T*)y, n);
    parts.SetGlobalBuffer((__gm__ T*)GetUserWorkspace(workspace));
    TPipe pipe;
    TBuf<> first, second;
    pipe.InitBuffer(first, n * sizeof(T));
    pipe.InitBuffer(second, n * sizeof(T));
    auto row = first.Get<T>(), other = second.Get<T>(n);
    DataCopy(row, in, n);
    event_t id = static_cast<event_t>(GetTPipePtr()->FetchEventID(HardEvent::MTE2_V));
    SetFlag<HardEvent::MTE2_V>(id);
    WaitFlag<HardEvent::MTE2_V>(id);
    if constexpr (POWER == 2) Mul(row, row, row, n); else Abs(row, row, n);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    if constexpr (ATOMIC) {
        SetAtomicAdd<T>();
        DataCopy(out, row, n);
        SetAtomicNone();
        return;
    }
    DataCopy(parts[GetBlockIdx() * n], row, n);
    PipeBarrier<PIPE_ALL>();
    SyncAll();
    if (block_idx != 0) return;
    for (int i = 1; i < GetBlockNum(); i++) {
        DataCopy(other, parts[i * n], n);
        pipe_barrier(PIPE_ALL);
        Add(row, row, other, n);
        PipeBarrier<PIPE_ALL>();
    }
    DataCopy(out, row, n);
}
