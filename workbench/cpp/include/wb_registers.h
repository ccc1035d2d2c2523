// The calls round the vector unit's registers whose C++ forms are not generated, and the calls on one number.
#pragma once
#include <utility>

#include "wb_calls.h"

namespace wb {
template <class T> struct Sixteen {
    T values[16];
    template <size_t... Index> void put(Line& line, std::index_sequence<Index...>) const { line.list("words", values[Index]...); }
    void put(Line& line) const { put(line, std::make_index_sequence<16>()); }
    T& operator[](size_t index) { return values[index]; }
    T operator[](size_t index) const { return values[index]; }
};

// The answer has the bits of the value in its low half, and the index in its high half.
template <class T> void read_extreme(const char* name, T& value, T& index, Site site) {
    uint64_t both = ask<uint64_t>("extreme", site, name, type_name<T>());
    uint32_t halves[] = {uint32_t(both), uint32_t(both >> 32)};
    memcpy((void*)&value, &halves[0], sizeof(T)), memcpy((void*)&index, &halves[1], sizeof(T));
}
}  // namespace wb

namespace AscendC {
template <class T = void, bool isSetMask = true> void Compare(wb::In src0, wb::In src1, CMPMODE cmpMode, wb::Mask mask, const BinaryRepeatParams& repeatParams, WB_HERE) {
    wb::tell("compare:src0,src1,cmp_mode,mask,repeat_params,is_set_mask", wb_site, src0, src1, cmpMode, mask, repeatParams, isSetMask);
}
template <class T, SELMODE selMode> void Select(wb::In dst, wb::In src0, wb::In src1, wb::Int repeatTimes, const BinaryRepeatParams& repeatParams, WB_HERE) {
    wb::tell("select:", wb_site, dst, src0, src1, repeatTimes, repeatParams, selMode);
}
template <class T = void, class U = void> void Select(wb::In dst, wb::In selMask, wb::In src0, wb::Int repeatTimes, const BinaryRepeatParams& repeatParams, WB_HERE) {
    wb::tell("select:", wb_site, dst, selMask, src0, repeatTimes, repeatParams);
}

template <class T> void GetReduceMaxMinCount(T& value, T& index, WB_HERE) { wb::read_extreme("GetReduceMaxMinCount", value, index, wb_site); }
template <class T> void GetReduceMaxMinCount(T& value, WB_HERE) { T index; GetReduceMaxMinCount(value, index, wb_site); }
template <class T> void GetReduceRepeatMaxMinSpr(T& value, T& index, WB_HERE) { wb::read_extreme("GetReduceRepeatMaxMinSpr", value, index, wb_site); }
template <class T> void GetReduceRepeatMaxMinSpr(T& value, WB_HERE) { T index; GetReduceRepeatMaxMinSpr(value, index, wb_site); }

struct VdeqInfo {
    wb::Sixteen<float> vdeqScale{};
    wb::Sixteen<int16_t> vdeqOffset{};
    wb::Sixteen<bool> vdeqSignMode{};
    VdeqInfo() = default;
    VdeqInfo(const float* scales, const int16_t* offsets, const bool* signModes) {
        for (int i = 0; i < 16; ++i) vdeqScale[i] = scales[i], vdeqOffset[i] = offsets[i], vdeqSignMode[i] = signModes[i];
    }
    void put(wb::Line& line) const { line.list("params", "VdeqInfo", "scale offset sign_mode", vdeqScale, vdeqOffset, vdeqSignMode); }
};
template <class T = void> void SetDeqScale(wb::In vdeq, const VdeqInfo& vdeqInfo, WB_HERE) { wb::tell("set_deq_scale:", wb_site, vdeq, vdeqInfo); }

template <int countValue> int64_t GetBitCount(uint64_t valueIn) {
    static_assert(countValue == 0 || countValue == 1, "countValue is 0 or 1");
    return __builtin_popcountll(countValue ? valueIn : ~valueIn);
}
template <int countValue> int64_t GetSFFValue(uint64_t valueIn) {
    static_assert(countValue == 0 || countValue == 1, "countValue is 0 or 1");
    return __builtin_ffsll(countValue ? valueIn : ~valueIn) - 1;
}
inline int64_t CountLeadingZero(uint64_t valueIn) { return valueIn ? __builtin_clzll(valueIn) : 64; }
inline int64_t CountBitsCntSameAsSignBit(int64_t valueIn) { return valueIn == 0 || valueIn == -1 ? -1 : __builtin_clrsbll(valueIn); }
template <int countValue> int64_t ScalarGetCountOfValue(uint64_t valueIn) { return GetBitCount<countValue>(valueIn); }
template <int countValue> int64_t ScalarGetSFFValue(uint64_t valueIn) { return GetSFFValue<countValue>(valueIn); }
inline int64_t ScalarCountLeadingZero(uint64_t valueIn) { return CountLeadingZero(valueIn); }
}  // namespace AscendC
