// The functions of Ascend C. Each forwards its arguments to the `asc` function of the same name.
#pragma once
#include "wb_params.h"
#include "wb_tensors.h"

namespace wb {
using In = const Tensor&;

struct Mask {  // a number of lanes, or two words of bits
    Int lanes = 0;
    const uint64_t* words = nullptr;
    template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>> Mask(T given) : lanes(given) {}
    Mask(const uint64_t* given) : words(given) {}
    void put(Line& line) const { words ? line.list("words", words[0], words[1]) : line.item(lanes); }
};

struct Format {  // printf's first argument, which brings the site because the last ones cannot
    const char* text;
    Site site;
    Format(const char* given, WB_HERE) : text(given), site(wb_site) {}
};
}  // namespace wb

// One overload. Explicit template arguments are accepted and not needed: tensors carry their types.
#define WB_LIST(...) __VA_ARGS__
#define WB_CALL(Name, parameters, ...)                                                                               \
    template <class = void, auto...> void Name(WB_LIST parameters, WB_HERE) { wb::tell(#Name, wb_site, __VA_ARGS__); } \
    template <class, class, auto...> void Name(WB_LIST parameters, WB_HERE) { wb::tell(#Name, wb_site, __VA_ARGS__); }

// The count form and the repeat form.
#define WB_FORMS(Name, Params, parameters, ...)                   \
    WB_CALL(Name, (WB_LIST parameters, wb::Int n), __VA_ARGS__, n) \
    WB_CALL(Name, (WB_LIST parameters, wb::Mask mask, wb::Int repeats, const Params& params), __VA_ARGS__, mask, repeats, params)

#define WB_UNARY(Name) WB_FORMS(Name, UnaryRepeatParams, (wb::In dst, wb::In src), dst, src)
#define WB_BINARY(Name) WB_FORMS(Name, BinaryRepeatParams, (wb::In dst, wb::In a, wb::In b), dst, a, b)
#define WB_SCALAR(Name) WB_FORMS(Name, UnaryRepeatParams, (wb::In dst, wb::In src, wb::Number value), dst, src, value)
#define WB_FILL(Name)                                                      \
    WB_CALL(Name, (wb::In dst, wb::Number value, wb::Int n), dst, value, n) \
    WB_CALL(Name, (wb::In dst, wb::Number value, wb::Mask mask, wb::Int repeats, wb::Int block, wb::Int repeat), dst, value, mask, repeats, block, repeat)
#define WB_COMPOSITE(Name)                                                    \
    WB_CALL(Name, (wb::In dst, wb::In src), dst, src, src.size_)               \
    WB_CALL(Name, (wb::In dst, wb::In src, wb::Int n), dst, src, n)            \
    WB_CALL(Name, (wb::In dst, wb::In src, wb::In tmp), dst, src, tmp, src.size_) \
    WB_CALL(Name, (wb::In dst, wb::In src, wb::In tmp, wb::Int n), dst, src, tmp, n)
#define WB_EXTREME(Name)                                                                                         \
    WB_CALL(Name, (wb::In dst, wb::In src, wb::In work, wb::Int n, bool index = false), dst, src, work, n, index) \
    WB_CALL(Name, (wb::In dst, wb::In src, wb::In work, wb::Mask mask, wb::Int repeats, wb::Int stride, bool index = false), \
            dst, src, work, mask, repeats, stride, index)
#define WB_GROUPS (wb::In dst, wb::In src, wb::Mask mask, wb::Int repeats, wb::Int dstRep, wb::Int srcBlk, wb::Int srcRep)
#define WB_GROUPED(Name) WB_CALL(Name, WB_GROUPS, dst, src, mask, repeats, dstRep, srcBlk, srcRep)
#define WB_ORDERED(Name)                                                                                                \
    WB_CALL(Name, (wb::In dst, wb::In src, wb::Mask mask, wb::Int repeats, wb::Int dstRep, wb::Int srcBlk, wb::Int srcRep, \
                   ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX), dst, src, mask, repeats, dstRep, srcBlk, srcRep, order)
#define WB_MOVE(Name, How) WB_CALL(Name, (wb::In dst, wb::In src, const How& how), dst, src, how)

namespace AscendC {
WB_BINARY(Add) WB_BINARY(Sub) WB_BINARY(Mul) WB_BINARY(Div) WB_BINARY(Max) WB_BINARY(Min) WB_BINARY(And) WB_BINARY(Or)
WB_BINARY(AddRelu) WB_BINARY(SubRelu) WB_BINARY(MulAddDst) WB_BINARY(FusedMulAdd)
WB_UNARY(Exp) WB_UNARY(Ln) WB_UNARY(Abs) WB_UNARY(Sqrt) WB_UNARY(Rsqrt) WB_UNARY(Reciprocal) WB_UNARY(Relu) WB_UNARY(Not)
WB_SCALAR(Adds) WB_SCALAR(Muls) WB_SCALAR(Maxs) WB_SCALAR(Mins) WB_SCALAR(LeakyRelu) WB_SCALAR(Axpy)
WB_SCALAR(ShiftLeft) WB_SCALAR(ShiftRight) WB_SCALAR(Subs)
WB_FILL(Duplicate) WB_FILL(CreateVecIndex)
WB_COMPOSITE(Sigmoid) WB_COMPOSITE(Sinh) WB_COMPOSITE(Tanh) WB_COMPOSITE(Log)
WB_FORMS(Cast, UnaryRepeatParams, (wb::In dst, wb::In src, RoundMode mode), dst, src, mode)
WB_FORMS(Compare, BinaryRepeatParams, (wb::In dst, wb::In a, wb::In b, CMPMODE mode), dst, a, b, mode)
WB_FORMS(CompareScalar, UnaryRepeatParams, (wb::In dst, wb::In a, wb::Number b, CMPMODE mode), dst, a, b, mode)
WB_FORMS(Compares, UnaryRepeatParams, (wb::In dst, wb::In a, wb::Number b, CMPMODE mode), dst, a, b, mode)
WB_FORMS(Select, BinaryRepeatParams, (wb::In dst, wb::In bits, wb::In a, wb::In b, SELMODE mode), dst, bits, a, b, mode)
WB_FORMS(Select, BinaryRepeatParams, (wb::In dst, wb::In bits, wb::In a, wb::Number b, SELMODE mode), dst, bits, a, b, mode)

WB_CALL(ReduceSum, (wb::In dst, wb::In src, wb::In work, wb::Int n), dst, src, work, n)
WB_CALL(ReduceSum, (wb::In dst, wb::In src, wb::In work, wb::Mask mask, wb::Int repeats, wb::Int stride), dst, src, work, mask, repeats, stride)
WB_EXTREME(ReduceMax) WB_EXTREME(ReduceMin)
WB_GROUPED(WholeReduceSum) WB_ORDERED(WholeReduceMax) WB_ORDERED(WholeReduceMin)
WB_GROUPED(BlockReduceSum) WB_GROUPED(BlockReduceMax) WB_GROUPED(BlockReduceMin) WB_GROUPED(PairReduceSum)

WB_CALL(Copy, (wb::In dst, wb::In src, wb::Mask mask, wb::Int repeats, const CopyRepeatParams& params), dst, src, mask, repeats, params)
WB_CALL(Brcb, (wb::In dst, wb::In src, wb::Int repeats, const BrcbRepeatParams& params), dst, src, repeats, params)
WB_CALL(Gather, (wb::In dst, wb::In src, wb::In offsets, wb::Int base, wb::Int n), dst, src, offsets, base, n)
template <class = void, class = void, class Pattern> void GatherMask(wb::In dst, wb::In src, const Pattern& pattern, bool reduce, wb::Int mask,
                                                       const GatherMaskParams& params, uint64_t& kept, WB_HERE) {
    kept = wb::ask("GatherMask", wb_site, dst, src, pattern, reduce, mask, params);
}

WB_MOVE(DataCopy, wb::Int) WB_MOVE(DataCopy, DataCopyParams) WB_MOVE(DataCopy, Nd2NzParams)
WB_MOVE(DataCopyPad, DataCopyExtParams) WB_MOVE(DataCopyPad, DataCopyParams)
WB_CALL(DataCopyPad, (wb::In dst, wb::In src, const DataCopyExtParams& how, const DataCopyPadParams& pad), dst, src, how, pad)
WB_CALL(DataCopyPad, (wb::In dst, wb::In src, const DataCopyParams& how, const DataCopyPadParams& pad), dst, src, how, pad)
WB_MOVE(LoadData, LoadData2DParams) WB_MOVE(LoadDataWithTranspose, LoadData2dTransposeParams)
WB_CALL(Mmad, (wb::In c, wb::In a, wb::In b, const MmadParams& params), c, a, b, params)
WB_CALL(Mmad, (wb::In c, wb::In a, wb::In b, wb::In bias, const MmadParams& params), c, a, b, bias, params)
template <class = void, class = void, const FixpipeConfig& Config = CFG_ROW_MAJOR>
void Fixpipe(wb::In dst, wb::In src, const FixpipeParamsV220& params, WB_HERE) { wb::tell("Fixpipe", wb_site, dst, src, params, Config.format); }

template <class T> void SetAtomicAdd(WB_HERE) { wb::tell("SetAtomicAdd", wb_site, wb::type_name<T>()); }
inline void SetAtomicNone(WB_HERE) { wb::tell("SetAtomicNone", wb_site); }
inline void DisableDmaAtomic(WB_HERE) { SetAtomicNone(wb_site); }

// A wait is answered, so that the emulator has caught up before a plain pointer looks at GM.
template <HardEvent Event> void SetFlag(wb::Int id, WB_HERE) { wb::tell("SetFlag", wb_site, Event, id); }
template <HardEvent Event> void WaitFlag(wb::Int id, WB_HERE) { wb::ask("WaitFlag", wb_site, Event, id); }
template <pipe_t Pipe> void PipeBarrier(WB_HERE) { Pipe == PIPE_V ? wb::tell("PipeBarrier", wb_site, Pipe) : void(wb::ask("PipeBarrier", wb_site, Pipe)); }
template <bool = true> void SyncAll(WB_HERE) { wb::ask("SyncAll", wb_site); }
template <bool = true> void SyncAll(wb::In, wb::In, wb::Int = 0, WB_HERE) { SyncAll(wb_site); }

inline wb::Int wb_block_idx, wb_block_num;
inline int64_t GetBlockIdx() { return wb_block_idx; }
inline int64_t GetBlockNum() { return wb_block_num; }

template <class... A> void wb_printf(wb::Format format, const A&... values) { wb::tell("printf", format.site, format.text, values...); }
template <class... A> void PRINTF(wb::Format format, const A&... values) { wb_printf(format, values...); }
WB_CALL(DumpTensor, (wb::In tensor, wb::Int label, wb::Int n), tensor, label, n)
WB_CALL(DumpTensor, (wb::In tensor, wb::Int label, wb::Int n, const ShapeInfo&), tensor, label, n)

// The emulator has no scalar cache to flush, and no mask register to restore.
template <class = void, auto...> void DataCacheCleanAndInvalid(wb::In) {}
inline void SetMaskNorm() {}
inline void ResetMask() {}
inline void InitSocState() {}
}  // namespace AscendC

inline int64_t get_block_idx() { return AscendC::GetBlockIdx(); }
inline int64_t get_block_num() { return AscendC::GetBlockNum(); }
inline const int64_t &block_idx = AscendC::wb_block_idx, &block_num = AscendC::wb_block_num;
inline void pipe_barrier(pipe_t pipe, WB_HERE) { wb::ask("PipeBarrier", wb_site, pipe); }
inline void set_flag(pipe_t from, pipe_t to, wb::Int id, WB_HERE) { wb::tell("raw_flag", wb_site, "SetFlag", from, to, id); }
inline void wait_flag(pipe_t from, pipe_t to, wb::Int id, WB_HERE) { wb::ask("raw_flag", wb_site, "WaitFlag", from, to, id); }
template <class... A> void dcci(A...) {}
