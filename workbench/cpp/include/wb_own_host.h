// For a kernel or a program whose own host code plans a matmul or asks about the platform. It declares no operator.
#pragma once
// The host spells these with a namespace in front, which a macro would spoil. The enum of wb_kernel.h remains.
#undef DT_FLOAT
#undef DT_FLOAT16
#undef DT_INT8
#undef DT_INT32
#undef DT_UINT8
#undef DT_INT16
#undef DT_INT64
#undef DT_BOOL
#undef DT_BF16
#undef FORMAT_ND

#define WB_HOST_NEVER_RUNS
#pragma push_macro("assert")
#include "wb_host.h"
#include "wb_planners.h"
#pragma pop_macro("assert")
