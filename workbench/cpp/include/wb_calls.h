// The functions of Ascend C. The instructions are generated, and the few calls that are more than a forward are here.
#pragma once
#include "wb_lists.h"
#include "wb_params.h"
#include "wb_tensors.h"
#include "wb_tiling.h"
#include "wb_rows.h"

namespace wb {
using In = const Tensor&;

struct Sized {  // a tensor whose size matters. An instruction is bounded only by the tensor's buffer
    In tensor;
    Sized(In given) : tensor(given) {}
    void put(Line& line) const { line.list("operand", tensor, tensor.size_); }
};

struct Mask {  // a number of lanes, or two words of bits
    Int lanes = 0;
    const uint64_t* words = nullptr;
    template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>> Mask(T given) : lanes(given) {}
    Mask(const uint64_t* given) : words(given) {}
    void put(Line& line) const { words ? line.list("words", words[0], words[1]) : line.item(lanes); }
};

// Of the values among a vector call's template arguments, the first that is no enum is isSetMask.
template <auto First = true, auto... Rest> constexpr bool sets_mask() {
    if constexpr (std::is_enum_v<decltype(First)>) return sets_mask<Rest...>();
    else return bool(First);
}

// The number that goes with a tensor. The vendor's templates deduce one type from both, unless the call names it.
struct Scalar {
    Number number;
    const char* type;
    template <class T, class = std::enable_if_t<std::is_constructible_v<Number, const T&>>>
    Scalar(const T& given) : number(given), type(type_of<T>()) {}
    template <class T> static constexpr const char* type_of() {
        if constexpr (is_element<T>) return type_name<typename T::Element>();
        else return type_name<T>();
    }
    template <class Named> void beside(In tensor, const char* call, Site site) const {
        if (std::is_void_v<Named> && __builtin_strcmp(type, tensor.type_)) tell("scalar_type", site, call, type, tensor.type_);
    }
    void put(Line& line) const { line.item(number); }
};

struct Format {  // printf's first argument, which brings the site because the last ones cannot
    const char* text;
    Site site;
    Format(const char* given, WB_HERE) : text(given), site(wb_site) {}
};
}  // namespace wb

#include "generated/calls.h"

namespace AscendC {
// Only later chips have Subs, and the bridge says so.
template <class = void, auto...> void Subs(wb::In, wb::In, wb::Number, wb::Int, WB_HERE) { wb::tell("Subs", wb_site); }
template <class, class, auto...> void Subs(wb::In, wb::In, wb::Number, wb::Int, WB_HERE) { wb::tell("Subs", wb_site); }
template <class = void, auto...> void Subs(wb::In, wb::In, wb::Number, wb::Mask, wb::Int, const UnaryRepeatParams&, WB_HERE) { wb::tell("Subs", wb_site); }
template <class, class, auto...> void Subs(wb::In, wb::In, wb::Number, wb::Mask, wb::Int, const UnaryRepeatParams&, WB_HERE) { wb::tell("Subs", wb_site); }

template <HardEvent Event> void SetFlag(wb::Int id, WB_HERE) { wb::tell("SetFlag", wb_site, Event, id); }
template <HardEvent Event> void WaitFlag(wb::Int id, WB_HERE) { wb::tell_and_settle("WaitFlag", wb_site, Event, id); }
template <pipe_t Pipe> void PipeBarrier(WB_HERE) { Pipe == PIPE_V ? wb::tell("PipeBarrier", wb_site, Pipe) : wb::tell_and_settle("PipeBarrier", wb_site, Pipe); }
template <bool isAIVOnly = true> void SyncAll(WB_HERE) { wb::ask("sync_all", wb_site, isAIVOnly); }
template <bool isAIVOnly = true> void SyncAll(wb::In gmWorkspace, wb::In ubWorkspace, wb::Int usedCores = 0, WB_HERE) { wb::ask("sync_all", wb_site, isAIVOnly, gmWorkspace, ubWorkspace, usedCores); }

template <class T, TPosition At> bool PopStackBuffer(LocalTensor<T>& rest, WB_HERE) {
    rest.handle_ = wb::fresh(), rest.offset_ = 0;
    rest.size_ = wb::ask("PopStackBuffer", wb_site, wb_pipe ? wb_pipe->wb_id() : 0, rest.handle_, rest.type_);
    return true;
}

template <class T> GlobalTensor<std::remove_cv_t<T>> wb_tensor_at(T* addr) {
    GlobalTensor<std::remove_cv_t<T>> tensor;
    tensor.SetGlobalBuffer((std::remove_cv_t<T>*)addr);
    return tensor;
}
template <class T> T ReadGmByPassDCache(T* addr, WB_HERE) { return wb::ask<std::remove_cv_t<T>>("read_gm_by_pass_dcache:", wb_site, wb_tensor_at(addr)); }
template <class T> void WriteGmByPassDCache(T* addr, T value, WB_HERE) { wb::ask("write_gm_by_pass_dcache:", wb_site, wb_tensor_at(addr), wb::Number(value)); }

template <class... A> void wb_printf(wb::Format format, const A&... values) { wb::tell("printf", format.site, format.text, values...); }
template <class... A> void PRINTF(wb::Format format, const A&... values) { wb_printf(format, values...); }

constexpr uint64_t MASK_PLACEHOLDER = 0, MASK_PLACEHOLDER_LIST[2] = {0, 0};
// The emulator does not order the fractals within an Mmad.
inline void SetMMLayoutTransform(bool) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}
}  // namespace AscendC

inline void pipe_barrier(pipe_t pipe, WB_HERE) { wb::tell_and_settle("PipeBarrier", wb_site, pipe); }
inline void set_flag(pipe_t from, pipe_t to, wb::Int id, WB_HERE) { wb::tell("raw_flag", wb_site, "SetFlag", from, to, id); }
inline void wait_flag(pipe_t from, pipe_t to, wb::Int id, WB_HERE) { wb::tell_and_settle("raw_flag", wb_site, "WaitFlag", from, to, id); }
template <class... A> void dcci(A...) {}
