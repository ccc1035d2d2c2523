// The 16-bit floating types, and the name of every element type.
#pragma once
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace wb {
using Int = int64_t;  // wider than any field of the chip, so that the emulator sees a value before it wraps

// A wrapper rather than _Float16, which many compilers lack and which makes std::sqrt ambiguous.
template <int Fraction> struct Narrow {
    uint16_t bits;
    Narrow() = default;
    template <class T, class = std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>>>
    constexpr Narrow(T value) : bits(encode(double(value))) {}
    template <class T, class = typename T::Element, class = void> Narrow(const T& element) : Narrow(+element.get()) {}

    constexpr operator float() const {
        int exponent = (bits & 0x7fff) >> Fraction, fraction = bits & ((1 << Fraction) - 1);
        float size = exponent == top ? (fraction ? __builtin_nanf("") : __builtin_inff())
                     : exponent      ? float(((1 << Fraction) + fraction) * power(exponent - top / 2 - Fraction))
                                     : float(fraction * power(1 - top / 2 - Fraction));
        return bits >> 15 ? -size : size;
    }

private:
    static constexpr int top = (1 << (15 - Fraction)) - 1;  // the exponent field of inf and NaN
    static constexpr double power(int n) { return __builtin_bit_cast(double, uint64_t(n + 1023) << 52); }
    static constexpr uint16_t encode(double value) {
        uint64_t raw = __builtin_bit_cast(uint64_t, value);
        int sign = int(raw >> 63) << 15, exponent = int(raw >> 52 & 0x7ff) - 1023 + top / 2;
        if (exponent >= top) return uint16_t(sign | top << Fraction | (value != value) << (Fraction - 1));
        if (exponent < 1) exponent = 1;
        double steps = (sign ? -value : value) / power(exponent - top / 2 - Fraction);
        int whole = int(steps);
        whole += steps - whole > 0.5 || (steps - whole == 0.5 && whole % 2);  // ties to even
        return uint16_t(sign | (((exponent - 1) << Fraction) + whole));
    }
};

// The vendor's compiler has no scalar arithmetic on these types. Here it runs, and draws a finding.
#define WB_ARITHMETIC(op) \
    template <int F> constexpr Narrow<F> operator op(Narrow<F> a, Narrow<F> b) { return float(a) op float(b); } \
    template <int F, class T> constexpr Narrow<F>& operator op##=(Narrow<F>& a, const T& b) { return a = float(a) op float(b); }
WB_ARITHMETIC(+) WB_ARITHMETIC(-) WB_ARITHMETIC(*) WB_ARITHMETIC(/)

template <class T> constexpr bool is_half = std::is_same_v<T, Narrow<10>>;
template <class T> constexpr bool is_real = std::is_floating_point_v<T> || is_half<T> || std::is_same_v<T, Narrow<7>>;

struct Int4 { uint8_t bits; };
template <class T> constexpr Int bits_of = std::is_same_v<T, Int4> ? 4 : 8 * sizeof(T);

// NumPy's name for a type.
template <class Given> constexpr const char* type_name() {
    using T = std::remove_cv_t<Given>;
    constexpr const char* integers[2][4] = {{"uint8", "uint16", "uint32", "uint64"}, {"int8", "int16", "int32", "int64"}};
    if constexpr (std::is_same_v<T, bool>) return "bool";
    else if constexpr (std::is_same_v<T, Int4>) return "int4b_t";
    else if constexpr (std::is_enum_v<T>) return type_name<std::underlying_type_t<T>>();
    else if constexpr (std::is_integral_v<T>) return integers[std::is_signed_v<T>][__builtin_ctz(sizeof(T))];
    else if constexpr (is_real<T>) return is_half<T> ? "float16" : sizeof(T) == 2 ? "bfloat16" : sizeof(T) == 4 ? "float32" : "float64";
    else return "struct";
}

// Any number, kept exactly.
struct Number {
    bool real = false;
    Int whole = 0;
    double value = 0;
    constexpr Number() = default;
    template <class T, std::enable_if_t<is_real<T>, int> = 0> constexpr Number(T given) : real(true), value(double(given)) {}
    template <class T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0>
    constexpr Number(T given) : whole(Int(given)) {}
    template <class T, class Value = typename T::Element> Number(const T& element) : Number(Value(element)) {}
};

// An arm of `?:`. The wrapper converts both ways, so beside a number it must first become a float.
template <class T, class = void> constexpr bool is_element = false;
template <class T> constexpr bool is_element<T, std::void_t<typename T::Element>> = true;
template <class T> constexpr decltype(auto) arm(T&& value) {
    using Bare = std::decay_t<T>;
    if constexpr (is_element<Bare> || (is_real<Bare> && std::is_class_v<Bare>)) return +value;
    else return T(static_cast<T&&>(value));
}

// `auto v = tensor(i)` must read the element now, as it would from a reference.
template <class T> constexpr auto copied(T&& value) {
    if constexpr (is_element<std::decay_t<T>>) return value.get();
    else return static_cast<T&&>(value);
}
}  // namespace wb

using half = wb::Narrow<10>;
using bfloat16_t = wb::Narrow<7>;
