// What host and kernel share: the rules for a tiling struct, TCubeTiling, and the numbers of the types.
#pragma once
#include "wb_wire.h"

namespace wb {
template <size_t N> struct Zeros { unsigned char bytes[N]; };
// A constant expression may not make a pointer out of bytes, which is how one is found among the members.
template <class T, int = (void(__builtin_bit_cast(T, Zeros<sizeof(T)>{})), 0)> constexpr bool only_data(int) { return true; }
template <class T> constexpr bool only_data(...) { return false; }

template <class T> constexpr void check_tiling() {
    static_assert(!std::is_polymorphic_v<T>,
                  "wb-tiling: a tiling struct may have nothing virtual, which hides a pointer to host code in it");
    if constexpr (!std::is_polymorphic_v<T>) {
        static_assert(std::is_trivially_copyable_v<T>,
                      "wb-tiling: a tiling struct may hold no class that owns memory through a pointer, such as a vector");
        if constexpr (std::is_trivially_copyable_v<T>)
            static_assert(only_data<T>(0), "wb-tiling: a tiling struct may hold no pointer or reference (or union), "
                                           "since a host address means nothing on the device");
    }
}
}  // namespace wb

#define WB_FIVE(F, X, a, b) F(X##LayoutInfoB) F(X##LayoutInfo##a) F(X##LayoutInfoN) F(X##LayoutInfoG) F(X##LayoutInfo##b)
#define WB_CUBE_FIELDS(F)                                                                                          \
    F(usedCoreNum) F(M) F(N) F(Ka) F(Kb) F(singleCoreM) F(singleCoreN) F(singleCoreK) F(baseM) F(baseN) F(baseK)   \
    F(depthA1) F(depthB1) F(stepM) F(stepN) F(isBias) F(transLength) F(iterateOrder) F(shareMode) F(shareL1Size)   \
    F(shareL0CSize) F(shareUbSize) F(batchM) F(batchN) F(singleBatchM) F(singleBatchN) F(stepKa) F(stepKb)         \
    F(depthAL1CacheUB) F(depthBL1CacheUB) F(dbL0A) F(dbL0B) F(dbL0C)                                               \
    WB_FIVE(F, A, S, D) WB_FIVE(F, B, S, D) WB_FIVE(F, C, S1, S2) F(BatchNum) F(mxTypePara)
#define WB_INT32(name) int32_t name;

namespace AscendC::tiling {
struct TCubeTiling { WB_CUBE_FIELDS(WB_INT32) };
}
using AscendC::tiling::TCubeTiling;

#define WB_DATA_TYPES(F)                                                                                     \
    F(FLOAT, 0) F(FLOAT16, 1) F(INT8, 2) F(INT32, 3) F(UINT8, 4) F(INT16, 6) F(UINT16, 7) F(UINT32, 8)       \
    F(INT64, 9) F(UINT64, 10) F(DOUBLE, 11) F(BOOL, 12) F(STRING, 13) F(COMPLEX64, 16)                \
    F(COMPLEX128, 17) F(INT4, 29) F(COMPLEX32, 33) F(BF16, 27) F(UNDEFINED, 28)
#define WB_C_DT(name, number) C_DT_##name = number,
enum { WB_DATA_TYPES(WB_C_DT) C_FORMAT_NCHW = 0, C_FORMAT_NHWC = 1, C_FORMAT_ND = 2 };

// The build reads a template key's declaration from the source, and the host reports the values that it chose.
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
