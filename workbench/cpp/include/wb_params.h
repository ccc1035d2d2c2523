// The parameter structs and enumerations. Fields go to the emulator by name, and are range-checked there.
#pragma once
#include "wb_wire.h"

enum QuantMode_t { NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8 };

namespace wb {
template <class... Fields> constexpr void assign(const Number* values, size_t count, Fields&... fields) {
    size_t next = 0;
    auto one = [&](auto& field) {
        using Field = std::remove_reference_t<decltype(field)>;
        if (next == count) return;
        Number value = values[next++];
        if constexpr (std::is_same_v<Field, Number>) field = value;
        else field = Field(value.real ? Int(value.value) : value.whole);
    };
    (one(fields), ...);
}
}  // namespace wb

// A constructor that takes from `least` to `most` of these fields, in order, and the code that sends them.
#define WB_FIELDS(Name, least, most, ...)                                                                     \
    constexpr Name() = default;                                                                               \
    template <class... A, class = std::enable_if_t<(sizeof...(A) >= least && sizeof...(A) <= most) &&         \
                                                   (std::is_constructible_v<wb::Number, A> && ...)>>          \
    constexpr Name(A... given) {                                                                              \
        const wb::Number values[] = {wb::Number(given)...};                                                   \
        wb::assign(values, sizeof...(A), __VA_ARGS__);                                                        \
    }                                                                                                         \
    void put(wb::Line& line) const { line.list("params", #Name, #__VA_ARGS__, __VA_ARGS__); }

namespace AscendC {
enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
enum class CacheLine { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum class CO2Layout { NZ, ROW_MAJOR };
struct FixpipeConfig { CO2Layout format; };
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ}, CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC };
struct ShapeInfo {  // only lays out what DumpTensor prints, which the emulator prints flat
    template <class... A> ShapeInfo(uint8_t = 0, const A&...) {}
};

struct DataCopyParams {
    wb::Int blockCount = 1, blockLen = 0;
    union { wb::Int srcStride = 0, srcGap; };
    union { wb::Int dstStride = 0, dstGap; };
    WB_FIELDS(DataCopyParams, 4, 4, blockCount, blockLen, srcStride, dstStride)
};
struct DataCopyExtParams {
    wb::Int blockCount = 1, blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0;
    WB_FIELDS(DataCopyExtParams, 5, 5, blockCount, blockLen, srcStride, dstStride, rsv)
};
struct DataCopyPadParams {
    bool isPad = false;
    wb::Int leftPadding = 0, rightPadding = 0;
    wb::Number paddingValue;
    WB_FIELDS(DataCopyPadParams, 4, 4, isPad, leftPadding, rightPadding, paddingValue)
};
template <class T> struct DataCopyPadExtParams : DataCopyPadParams { using DataCopyPadParams::DataCopyPadParams; };

struct BinaryRepeatParams {
    wb::Int dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1, dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
    WB_FIELDS(BinaryRepeatParams, 6, 6, dstBlkStride, src0BlkStride, src1BlkStride, dstRepStride, src0RepStride, src1RepStride)
};
struct UnaryRepeatParams {
    wb::Int dstBlkStride = 1, srcBlkStride = 1, dstRepStride = 8, srcRepStride = 8;
    WB_FIELDS(UnaryRepeatParams, 4, 4, dstBlkStride, srcBlkStride, dstRepStride, srcRepStride)
};
struct CopyRepeatParams {
    wb::Int dstStride = 1, srcStride = 1, dstRepeatSize = 8, srcRepeatSize = 8;
    WB_FIELDS(CopyRepeatParams, 4, 4, dstStride, srcStride, dstRepeatSize, srcRepeatSize)
};
struct BrcbRepeatParams {
    wb::Int dstBlkStride = 1, dstRepStride = 8;
    WB_FIELDS(BrcbRepeatParams, 2, 2, dstBlkStride, dstRepStride)
};
struct GatherMaskParams {
    wb::Int src0BlockStride = 1, repeatTimes = 0, src0RepeatStride = 8, src1RepeatStride = 8;
    WB_FIELDS(GatherMaskParams, 4, 4, src0BlockStride, repeatTimes, src0RepeatStride, src1RepeatStride)
};

struct Nd2NzParams {
    wb::Int ndNum = 0, nValue = 0, dValue = 0, srcNdMatrixStride = 0, srcDValue = 0;
    wb::Int dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0;
    WB_FIELDS(Nd2NzParams, 8, 8, ndNum, nValue, dValue, srcNdMatrixStride, srcDValue, dstNzC0Stride, dstNzNStride, dstNzMatrixStride)
};
struct LoadData2DParams {
    wb::Int startIndex = 0, repeatTimes = 0, srcStride = 0, sid = 0, dstGap = 0, addrMode = 0;
    bool ifTranspose = false;
    WB_FIELDS(LoadData2DParams, 7, 7, startIndex, repeatTimes, srcStride, sid, dstGap, ifTranspose, addrMode)
};
using LoadData2dParams = LoadData2DParams;
struct LoadData2dTransposeParams {
    wb::Int startIndex = 0, repeatTimes = 0, srcStride = 0, dstGap = 0, dstFracGap = 0, addrMode = 0;
    WB_FIELDS(LoadData2dTransposeParams, 5, 6, startIndex, repeatTimes, srcStride, dstGap, dstFracGap, addrMode)
};
struct MmadParams {
    wb::Int m = 0, n = 0, k = 0, unitFlag = 0;
    bool cmatrixSource = false, cmatrixInitVal = true, isBias = false;
    WB_FIELDS(MmadParams, 3, 6, m, n, k, unitFlag, cmatrixSource, cmatrixInitVal, isBias)
};
struct FixpipeParamsV220 {
    wb::Int nSize = 0, mSize = 0, srcStride = 0, dstStride = 0, deqScalar = 0;
    wb::Int ndNum = 1, srcNdStride = 0, dstNdStride = 0, unitFlag = 0;
    bool reluEn = false, isChannelSplit = false;
    QuantMode_t quantPre = NoQuant;
    WB_FIELDS(FixpipeParamsV220, 4, 12, nSize, mSize, srcStride, dstStride, reluEn, quantPre, deqScalar, ndNum,
              srcNdStride, dstNdStride, unitFlag, isChannelSplit)
};
using FixpipeParamsM300 = FixpipeParamsV220;
}  // namespace AscendC
