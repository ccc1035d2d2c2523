// What the softmax and normalisation calls need beside their generated declarations. A part of wb_calls.h.
#pragma once

namespace wb {
struct Absent {  // an operand that one overload leaves out
    void put(Line& line) const { line.raw(",null"); }
};
}  // namespace wb

namespace AscendC {
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG{};
inline constexpr LayerNormConfig LNCFG_NORM{};

// The kernel's namesake of the host function. It must be constexpr, so it cannot ask the emulator: a test compares the two.
constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t typeSize, uint32_t statisticSize, uint32_t scratchBytes,
                                                 bool isUpdate = false, bool isBasicBlock = false, bool isDataFormatNZ = false, bool isFlashOutputBrc = false) {
    const uint32_t rows = shape.srcM, pitch = shape.srcK, block = 32 / statisticSize;
    const bool basic = isBasicBlock && pitch % 64 == 0;
    uint32_t perRow = block + 64;
    if (typeSize != 4) perRow += basic ? pitch : pitch + block;
    if (basic && pitch == 1024) perRow += 64;

    uint32_t each = scratchBytes / 4 / perRow;
    if (each > rows) each = rows;
    if (basic && rows % 8 == 0 && !isFlashOutputBrc && each > 8) {
        each -= each % 8;
        while (each > 8 && (rows % each || each * pitch >= 16384)) each -= 8;
    }
    const uint32_t step = isFlashOutputBrc ? 32 / typeSize : 8;
    if (step < each && each < rows) each -= each % step;

    const uint32_t passes = each ? rows / each : 0, tail = each ? rows % each : 0;
    return {rows, pitch, rows * pitch, rows, block, rows * block, each, pitch, each * pitch, each, block, each * block,
            passes, tail, tail * pitch, tail * block};
}
}  // namespace AscendC
