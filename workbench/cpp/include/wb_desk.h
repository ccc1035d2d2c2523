// Scalar accesses that need no message. The emulator opens a window for a line and a tensor, and inside it the program
// moves the bytes itself and leaves a note. wb_desk.cpp does that, and cpp/desk.py is the other side.
#pragma once
#include "wb_wire.h"

namespace wb {
struct Access {
    Site site;
    const char* type;
    Int handle, offset, index, size;
    bool writes;
};

void map_desk();                          // before an access that is a message
void take_windows(const Access& access);  // and after it

// False if no window takes the access.
bool read_in_window(const Access& access, void* value);
bool write_in_window(const Access& access, const void* value);

// The rest gives an element the bits that it would have had after a message.
template <class T> constexpr bool fits_window = (std::is_integral_v<T> || is_real<std::remove_cv_t<T>>) && sizeof(T) <= 8;

template <class T> T as_answered(T value) {
    if constexpr (std::is_same_v<T, bool>) {
        return *(unsigned char*)&value != 0;
    } else if constexpr (is_real<T>) {
        volatile double wide = value;  // which changes nothing but a NaN
        return wide == wide ? value : T(double(wide));
    } else {
        return value;
    }
}

// As scalar_of in machine/arguments.py. False leaves the number to that.
template <class T> bool convert(const Number& number, T& element) {
    double wide = number.real ? number.value : double(number.whole);
    if (wide != wide) wide = __builtin_nan("");
    if constexpr (std::is_same_v<T, bool>) element = wide != 0;
    else if constexpr (is_real<T>) element = T(wide);
    else if (!number.real) element = T(number.whole);
    else if (wide > -9e18 && wide < 9e18) element = T(Int(wide));
    else return false;
    return true;
}

// A question that a loop may ask in each turn. The forecast, which can then answer it, is on the desk.
template <class... Items> auto ask_foreseeable(const char* name, Site site, const Items&... items) {
    map_desk();
    return ask(name, site, items...);
}
}  // namespace wb
