// The library's host functions, which are answered by those of asc.lib.host. A part of wb_host.h.
#pragma once

namespace ge {
class Shape {
    std::vector<int64_t> dims_;

public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}
    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t i) const { return i < dims_.size() ? dims_[i] : 0; }
    graphStatus SetDim(size_t i, int64_t size) { return i < dims_.size() ? (dims_[i] = size, GRAPH_SUCCESS) : GRAPH_FAILED; }
    std::vector<int64_t> GetDims() const { return dims_; }
    int64_t GetShapeSize() const {
        int64_t size = !dims_.empty();
        for (int64_t dim : dims_) size *= dim;
        return size;
    }
    void put(wb::Line& line) const {
        line.raw(",[\"words\"");
        for (int64_t dim : dims_) line.item(dim);
        line.raw("]");
    }
};
}  // namespace ge

namespace AscendC { using TensorShape = ge::Shape; }

// These fetch what the latest host function gave.
namespace wb {
inline Int host_result(const char* name) { return ask("host_result", nowhere, name); }

template <class Tiling> void fetch_tiling(const char* name, Tiling& tiling) {
    for (size_t at = 0; at < sizeof tiling; at += 8) {
        Int word = ask("host_tiling_word", nowhere, name, at);
        memcpy((char*)&tiling + at, &word, std::min<size_t>(8, sizeof tiling - at));
    }
}
}  // namespace wb

#include "generated/host_functions.h"
