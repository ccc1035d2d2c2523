// Everything that "kernel_operator.h" stands for. The build includes it ahead of the learner's file.
#pragma once
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>

#include <cstdio>  // now, as it would undo the printf macro if the learner included it first
#include <initializer_list>
#include <limits>
#include <utility>

#include "wb_allocators.h"
#include "wb_barrier.h"
#include "wb_calls.h"
#include "wb_cores.h"
#include "wb_dynamic.h"
#include "wb_matmul.h"
#include "wb_registers.h"
#include "wb_tiling.h"
#include "wb_watch.h"

// The wb_ words are markers, which rewrite.py finds in the preprocessed text.
#define __global__ wb_global
#define __aicore__ wb_aicore
#define __gm__
#define __ubuf__
#define __kfc_workspace__
#define __BLOCK_LOCAL__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define likely(condition) (!!(condition))
#define unlikely(condition) (!!(condition))
#define __CCE_KT_TEST__ 1
#define GM_ADDR uint8_t*

#define WB_CHECK(macro, text, ...) wb_assert_begin ::wb::check(::wb::Site::here(), macro, text, __VA_ARGS__) wb_assert_end
#define ASSERT(...) WB_CHECK("ASSERT", #__VA_ARGS__, __VA_ARGS__)
#define ASCENDC_ASSERT(condition, ...) ASSERT(condition)
#undef assert
#define assert(...) WB_CHECK("assert", #__VA_ARGS__, __VA_ARGS__)
#define ascendc_assert(...) WB_CHECK("ascendc_assert", #__VA_ARGS__, __VA_ARGS__)

#define REGISTER_TILING_DEFAULT(...) wb_register("", __VA_ARGS__)
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...) wb_register(condition, __VA_ARGS__)
#define GET_TILING_DATA_WITH_STRUCT(T, name, address) T name = ::wb::load<T>(address);
#define GET_TILING_DATA_MEMBER(T, member, name, address) auto wb_##name = ::wb::load<T>(address); auto& name = wb_##name.member;
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(wb_tiling_type, name, address)
#define TILING_KEY_VAR ::wb::tiling_key
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))

#define WB_DT(name, number) DT_##name = number,
enum { WB_DATA_TYPES(WB_DT) };
#include "generated/type_macros.h"

using float16_t = half;
using float32_t = float;

namespace wb {
template <class T, class... A> void check(Site site, const char* macro, const char* text, const T& holds, const A&...) {
    if (!holds) ask("assert", site, macro, text);
}

template <class T> T load(const void* address, WB_HERE) {
    check_tiling<T>();
    ask("read_tiling", wb_site, address, sizeof(T));
    alignas(T) unsigned char bytes[sizeof(T)];
    return *(T*)memcpy(bytes, address, sizeof(T));
}

template <class T> constexpr Sort sort_of = is_real<T> ? Sort::real : std::is_pointer_v<T> || std::is_class_v<T> ? Sort::pointer : Sort::whole;

template <class T> T argument(const Argument* given, Int index) {
    if constexpr (std::is_pointer_v<T>) return T(given[index].pointer);
    else if constexpr (is_real<T>) return T(given[index].real);
    else if constexpr (std::is_class_v<T>) return load<T>(given[index].pointer, nowhere);
    else {
        T value = T(given[index].whole);
        if constexpr (std::is_integral_v<T>) tell("received", nowhere, index, value);
        return value;
    }
}

// Braces round its arguments have them worked out from left to right.
struct Entered {
    template <class... Wanted, class... Ready> Entered(void (*entry)(Wanted...), Ready&&... ready) {
        if constexpr ((std::is_integral_v<std::decay_t<Ready>> || ...)) ask("ready", nowhere);  // no number has wrapped
        entry(ready...), leave();
    }
};

template <class... Wanted> void call_entry(void (*entry)(Wanted...)) {
    Argument given[sizeof...(Wanted) + 1] = {{sort_of<std::decay_t<Wanted>>}...};
    enter(given, sizeof...(Wanted));
    Int index = 0;
    Entered{entry, argument<std::decay_t<Wanted>>(given, index++)...};
}

template <class... A> int ignore(const A&...) { return 0; }

template <class T> using Plain = decltype(arm(std::declval<T>()));
template <class A, class B> using Common = std::conditional_t<std::is_same_v<A, B> && !is_element<A>, A, std::common_type_t<Plain<A>, Plain<B>>>;

// The empty pack makes each of these lose to a function of the same name that the learner wrote.
namespace scalar {
template <class A, class B, class... None> constexpr auto min(A a, B b, None...) { return Common<A, B>(b < a ? +b : +a); }
template <class A, class B, class... None> constexpr auto max(A a, B b, None...) { return Common<A, B>(a < b ? +b : +a); }
}  // namespace scalar
}  // namespace wb
using namespace wb::scalar;

namespace AscendC {
constexpr int ONE_BLK_SIZE = 32, ONE_REPEAT_BYTE_SIZE = 256, DEFAULT_BLK_STRIDE = 1, DEFAULT_REPEAT_STRIDE = 8;
constexpr int BLOCK_CUBE = 16, MAX_REPEAT_TIMES = 255, DEFAULT_C0_SIZE = 32;
#define WB_ROUNDING(Name, factor) \
    template <class A, class B, class... None> constexpr auto Name(A a, B b, None...) -> decltype(a / b) { return b ? (a + b - 1) / b * factor : 0; }
WB_ROUNDING(Ceil, 1) WB_ROUNDING(DivCeil, 1) WB_ROUNDING(CeilDivision, 1) WB_ROUNDING(AlignUp, b)

template <bool Which, class A, class B> using Conditional = std::conditional<Which, A, B>;
template <class A, class B> using IsSameType = std::is_same<A, B>;
template <class T> float ToFloat(T value) { return value; }
inline bfloat16_t ToBfloat16(float value) { return value; }
template <class From, class To, RoundMode Mode> To ScalarCast(From value) {
    static_assert(std::is_integral_v<To> || Mode <= RoundMode::CAST_RINT || Mode == RoundMode::CAST_ODD, "no such ScalarCast");
    if constexpr (std::is_integral_v<To>) {
        double (*const round_by[])(double) = {::rint, ::rint, ::floor, ::ceil, ::round, ::trunc, ::trunc};
        return To(round_by[int(Mode)](value));
    } else {
        To near = value;  // to odd: of the two neighbours of an inexact value, the one whose last bit is set
        if constexpr (Mode == RoundMode::CAST_ODD)
            if (near != value && value == value && near.bits % 2 == 0) near.bits += ::fabs(near) < ::fabs(value) ? 1 : -1;
        return near;
    }
}
template <class From, class To, RoundMode Mode> To Cast(From value) { return ScalarCast<From, To, Mode>(value); }
inline bfloat16_t Cast(const float& value) { return value; }
inline float Cast(const bfloat16_t& value) { return value; }
template <class From, class To = float, class = std::enable_if_t<std::is_same_v<From, bfloat16_t>>> To Cast(From value) { return To(float(value)); }
inline uint8_t* GetUserWorkspace(uint8_t* workspace, WB_HERE) {
    return workspace ? workspace + wb::ask("user_workspace", wb_site, wb::Int(workspace - (uint8_t*)wb::arena)) : nullptr;
}
inline uint8_t* wb_user_part_already(uint8_t* workspace) { return workspace; }  // what it is in an operator project
inline void SetSysWorkspace(uint8_t* workspace) {
    if (workspace) wb::tell("set_system_workspace", wb::nowhere, workspace);
}
inline uint8_t* GetSysWorkSpacePtr() {
    wb::Int address = wb::ask("system_workspace", wb::nowhere);
    return address < 0 ? nullptr : (uint8_t*)wb::arena + address;
}
using ::sqrt, wb::scalar::max, wb::scalar::min;
namespace Std {
using std::is_floating_point, std::is_floating_point_v, std::is_integral, std::is_integral_v;
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t, std::is_same, std::is_same_v;
using ::sqrt, wb::scalar::max, wb::scalar::min;
}  // namespace Std
}  // namespace AscendC
namespace tik2 = AscendC;
namespace matmul {}
using AscendC::GetSysWorkSpacePtr, AscendC::GetTPipePtr, AscendC::wb_printf;
namespace std { using AscendC::wb_printf; }
#define printf wb_printf

// Names that libc has taken and the chip has not.
#define y0 wb_y0
#define y1 wb_y1
#define yn wb_yn
#define j0 wb_j0
#define j1 wb_j1
#define jn wb_jn
#define gamma wb_gamma
