// The shape that a tensor may carry. It goes to the emulator with the tensor.
#pragma once
#include "wb_wire.h"
#include "generated/enums.h"

namespace AscendC {
constexpr uint32_t K_MAX_SHAPE_DIM = 8;

struct ShapeInfo {
    uint8_t shapeDim = 0, originalShapeDim = 0;
    uint32_t shape[K_MAX_SHAPE_DIM] = {}, originalShape[K_MAX_SHAPE_DIM] = {};
    DataFormat dataFormat = DataFormat::ND;

    constexpr ShapeInfo() = default;
    constexpr ShapeInfo(uint8_t rank, const uint32_t* dims, DataFormat format = DataFormat::ND) : ShapeInfo(rank, dims, rank, dims, format) {}
    constexpr ShapeInfo(uint8_t rank, const uint32_t* dims, uint8_t originalRank, const uint32_t* originalDims, DataFormat format)
        : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format) {
        for (uint32_t i = 0; i < rank && i < K_MAX_SHAPE_DIM; ++i) shape[i] = dims[i];
        for (uint32_t i = 0; i < originalRank && i < K_MAX_SHAPE_DIM; ++i) originalShape[i] = originalDims[i];
    }
    // A rank that is too high is sent as it is, for the emulator to tell of.
    void put(wb::Line& line) const {
        line.raw(",[\"shape\""), line.item(dataFormat), line.item(shapeDim);
        for (uint32_t i = 0; i < shapeDim; ++i) line.item(i < K_MAX_SHAPE_DIM ? shape[i] : 0);
        for (uint32_t i = 0; i < originalShapeDim; ++i) line.item(i < K_MAX_SHAPE_DIM ? originalShape[i] : 0);
        line.raw("]");
    }
};

inline int GetShapeSize(const ShapeInfo& info) {
    int size = info.shapeDim ? 1 : 0;
    for (uint32_t i = 0; i < info.shapeDim && i < K_MAX_SHAPE_DIM; ++i) size *= info.shape[i];
    return size;
}
}  // namespace AscendC
