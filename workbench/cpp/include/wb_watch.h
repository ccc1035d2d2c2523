// The build puts these round the places where a value goes into a narrow integer. They change no value.
#pragma once
#include "wb_wire.h"

namespace wb {
template <int Place, class To> void tell_wrapped(Site site, Int value) {
    static bool told;
    if (!told) tell("wrapped", nowhere, site.file, site.line, type_name<To>(), value, Int(To(value)));
    told = true;
}

template <int Place, class To, class From> constexpr From watched(From value, WB_HERE) {
    if constexpr (std::is_integral_v<From>)
        if (!__builtin_is_constant_evaluated() && Int(value) != Int(To(value))) tell_wrapped<Place, To>(wb_site, value);
    return value;
}

template <int Place, class T> struct Updated {
    T& variable;
    Site site;
    template <class U> constexpr T& set(U value) const { return variable = watched<Place, std::remove_cv_t<T>>(value, site), variable; }
    template <class U> constexpr T& operator+=(U other) const { return set(variable + other); }
    template <class U> constexpr T& operator-=(U other) const { return set(variable - other); }
    template <class U> constexpr T& operator*=(U other) const { return set(variable * other); }
    constexpr T& operator++() const { return *this += 1; }
    constexpr auto operator++(int) const { auto old = variable; return *this += 1, old; }
};
template <int Place, class T> constexpr Updated<Place, T> updated(T& variable, WB_HERE) { return {variable, wb_site}; }
}  // namespace wb
