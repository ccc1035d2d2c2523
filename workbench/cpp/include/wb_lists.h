// What the generated calls on shapes, slices and lists of addresses need.
#pragma once
#include "wb_params.h"
#include "wb_tensors.h"

namespace wb {
template <class T> struct Each {  // the items of an array
    const T* items;
    Int count;
    void put(Line& line) const {
        line.raw(",[\"each\"");
        for (Int i = 0; i < count && i < 16; ++i) line.item(items[i]);
        line.raw("]");
    }
};
template <class T> Each<T> each(const T* items, Int count) { return {items, count}; }

// The name of a type that a call may leave out, in which case it is the tensor's.
template <class T> const char* type_or(const Tensor& tensor) {
    if constexpr (std::is_void_v<T>) return tensor.type_;
    else return type_name<T>();
}
}  // namespace wb

namespace AscendC {
constexpr uint32_t NCHW_CONV_ADDR_LIST_SIZE = 16, K_MAX_DIM = 8;
inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};

namespace Pattern::Reduce {  // the values are those of ReducePattern
struct AR { static constexpr int value = 0; };
struct RA { static constexpr int value = 1; };
}  // namespace Pattern::Reduce
}  // namespace AscendC
