// The kinds of core, a core's place in the launch, and the types of kernel.
#pragma once
#include "wb_wire.h"

// These leave markers, which kernel_types.py reads and then removes.
#define __vector__ wb_cores_vector
#define __cube__ wb_cores_cube
#define WB_MIX(cubes, vectors) wb_cores_##cubes##_##vectors
#define __mix__(cubes, vectors) WB_MIX(cubes, vectors)
#define KERNEL_TASK_TYPE_DEFAULT(type) wb_task_type{, type}
#define KERNEL_TASK_TYPE(key, type) wb_task_type{key, type}

// A kernel that tests g_coreType is built once for each kind of core. The 310B's one core is MIX, and so of both kinds.
#define ASCEND_IS_AIC constexpr(g_coreType != ::AscendC::AIV)
#define ASCEND_IS_AIV constexpr(g_coreType != ::AscendC::AIC)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType == ::AscendC::AIV)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType == ::AscendC::AIC)

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;

inline wb::Int wb_block_idx, wb_block_num, wb_group, wb_sub_block, wb_ratio;
inline int64_t GetBlockIdx() { return wb_block_idx; }
inline int64_t GetBlockNum() { return wb_block_num; }
inline int64_t GetSubBlockIdx() { return wb_sub_block; }
inline int64_t GetSubBlockNum() { return wb_ratio; }
inline int64_t GetTaskRatio() { return wb_ratio; }
inline int64_t GetTaskRation() { return wb_ratio; }
}  // namespace AscendC

namespace wb {
inline uint64_t tiling_key;

enum class Sort { pointer, whole, real };
struct Argument {
    Sort sort;
    char* pointer;
    Int whole;
    double real;
};

void enter(Argument* arguments, Int count);  // fills them in, and the variables above
[[noreturn]] void leave();
}  // namespace wb

// The compiler's own names count groups, so the vector cores of a group share one index.
inline const int64_t &block_idx = AscendC::wb_group, &block_num = AscendC::wb_block_num;
inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
inline int64_t get_subblockid() { return AscendC::GetSubBlockIdx(); }
inline int64_t get_subblockdim() { return AscendC::GetSubBlockNum(); }
