// util/math_util.h and util/platform_util.h of the open-source layout. A divisor of 0 leaves the number as it is.
#pragma once
#include "wb_context.h"

namespace Ops::Base {
template <class T> constexpr T FloorDiv(T number, T divisor) { return divisor ? number / divisor : number; }
template <class T> constexpr T CeilDiv(T number, T divisor) {
    if (!divisor) return number;
    const bool rounded_down = number % divisor != 0 && (number > 0) == (divisor > 0);
    return number / divisor + (rounded_down ? 1 : 0);
}
template <class T> constexpr T FloorAlign(T number, T unit) { return FloorDiv(number, unit) * unit; }
template <class T> constexpr T CeilAlign(T number, T unit) { return CeilDiv(number, unit) * unit; }

template <class Context> uint32_t GetUbBlockSize(Context*) { return 32; }
template <class Context> uint32_t GetAivCoreNum(Context*) { return platform_ascendc::PlatformAscendC(nullptr).GetCoreNumAiv(); }
template <class Context> uint32_t GetAicCoreNum(Context*) { return platform_ascendc::PlatformAscendC(nullptr).GetCoreNumAic(); }
template <class Context> uint32_t GetUbSize(Context*) {
    uint64_t size = 0;
    platform_ascendc::PlatformAscendC(nullptr).GetCoreMemSize(platform_ascendc::CoreMemType::UB, size);
    return size;
}
}  // namespace Ops::Base
