// What the generated parameter structs need, and the types that only C++ has. Fields go to the emulator by name, and are range-checked there.
#pragma once
#include "wb_wire.h"
#include "generated/enums.h"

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

struct Four {  // a field that is an array of four numbers
    Int values[4];
    template <class T> constexpr void operator=(const T* given) {
        for (int i = 0; i < 4; ++i) values[i] = given[i];
    }
    constexpr Int& operator[](size_t index) { return values[index]; }
    constexpr Int operator[](size_t index) const { return values[index]; }
    void put(Line& line) const { line.list("words", values[0], values[1], values[2], values[3]); }
};
}  // namespace wb

// A constructor that takes from `least` to `most` of these fields, in order, and the code that sends them.
// That is a template, so that it is compiled only for the structs that a kernel sends.
#define WB_FIELDS(Name, least, most, names, ...)                                                              \
    constexpr Name() = default;                                                                               \
    template <class... A, class = std::enable_if_t<(sizeof...(A) >= least && sizeof...(A) <= most) &&         \
                                                   (std::is_constructible_v<wb::Number, A> && ...)>>          \
    constexpr Name(A... given) {                                                                              \
        const wb::Number values[] = {wb::Number(given)...};                                                   \
        wb::assign(values, sizeof...(A), __VA_ARGS__);                                                        \
    }                                                                                                         \
    template <class Line> auto put(Line& line) const { line.list("params", #Name, names, __VA_ARGS__); }

namespace AscendC {
using int4b_t = wb::Int4;

struct FixpipeConfig { CO2Layout format; };
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ}, CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};
}  // namespace AscendC

#include "generated/structs.h"
