// What host and kernel share: the rules for a tiling struct, the library's tiling structs, and the numbers of the types.
#pragma once
#include "wb_wire.h"
#include "generated/lists.h"

// A library's tiling starts as zeros in a kernel. On a host, that would count as a default in the struct that holds it.
#ifdef WB_ON_HOST
#define WB_ZERO
#else
#define WB_ZERO = 0
#endif
#include "generated/tilings.h"

namespace wb {
template <size_t N> struct Zeros { unsigned char bytes[N]; };
// A constant expression may not make a pointer out of bytes, which is how one is found among the members.
template <class T, int = (void(__builtin_bit_cast(T, Zeros<sizeof(T)>{})), 0)> constexpr bool only_data(int) { return true; }
template <class T> constexpr bool only_data(...) { return false; }

template <class T> constexpr void check_tiling() {
    static_assert(!std::is_polymorphic_v<T>, "wb-tiling-virtual");
    if constexpr (!std::is_polymorphic_v<T>) {
        static_assert(std::is_trivially_copyable_v<T>, "wb-tiling-owns-memory");
        if constexpr (std::is_trivially_copyable_v<T>)
            static_assert(only_data<T>(0), "wb-tiling-pointer");
    }
}
}  // namespace wb

#define WB_INT32(name) int32_t name;

namespace AscendC::tiling {
struct TCubeTiling { WB_CUBE_FIELDS(WB_INT32) };
}
using AscendC::tiling::TCubeTiling;

#define WB_C_DT(name, number) C_DT_##name = number,
enum { WB_DATA_TYPES(WB_C_DT) C_FORMAT_NCHW = 0, C_FORMAT_NHWC = 1, C_FORMAT_ND = 2 };

// The build reads a template key's declaration from the source, and the host reports the values that it chose.
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
