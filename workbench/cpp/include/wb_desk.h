// Scalar accesses that need no message. The emulator opens a window for a line and a tensor, and inside it the program
// moves the bytes itself and leaves a note. cpp/desk.py is the other side.
#pragma once
#include "wb_wire.h"

namespace wb {
struct Access {
    Site site;
    const char* type;
    Int handle, offset, index, size;
    bool writes;
};

constexpr Int most_windows = 256, most_notes = 1 << 15;
struct Desk {
    Int window_count, room, noted;
    struct Window {
        Int first_offset, last_offset;  // of the tensors that may use it
        Int shift, low, high;           // from an offset to an address, and the addresses at which an access may start
        Int data, shadow;               // where address 0 is in the file. There may be no shadow: -1
    } windows[most_windows];
    Int notes[most_notes];  // address * most_windows + window
    struct Change {
        uint64_t before, after;
    } changes[most_notes];  // beside the notes of stores
};

inline char* desk_file;
inline Desk* desk;
inline Access opened_by[most_windows];

// If the address space has no room for it, every access is a message.
inline void map_desk() {
    static bool tried;
    if (tried) return;
    tried = true;
    Int start = ask("desk", nowhere), size = ask("file_size", nowhere);
    void* file = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, shared_fd, 0);
    if (file != MAP_FAILED) desk_file = (char*)file, desk = (Desk*)(desk_file + start);
}

// After an access that was a message. If any windows are open, the last is for more like it.
inline void take_windows(const Access& access) {
    if (desk && (open_windows = desk->window_count)) opened_by[open_windows - 1] = access;
}

// The window that takes the access, or null. Its note is then filled in, but not yet counted.
inline const Desk::Window* window_for(const Access& access, Int& address) {
    if (!open_windows || desk->noted >= desk->room || uint64_t(access.index) >> 40) return nullptr;
    for (Int number = open_windows - 1; number >= 0; --number) {
        const Access& model = opened_by[number];
        if (model.handle != access.handle || model.writes != access.writes || model.site.line != access.site.line) continue;
        if (model.site.file != access.site.file || model.type != access.type) continue;
        const Desk::Window& window = desk->windows[number];
        if (access.offset < window.first_offset || access.offset > window.last_offset) continue;
        address = access.offset + window.shift + access.index * access.size;
        if (address < window.low || address > window.high) continue;
        desk->notes[desk->noted] = address * most_windows + number;
        return &window;
    }
    return nullptr;
}

// The size is a constant, so that even an unoptimised build moves the bytes without a call.
template <size_t Size> bool read_in_window(const Access& access, void* value) {
    Int address;
    const Desk::Window* window = window_for(access, address);
    if (!window) return false;
    uint64_t taint = 0;
    if (window->shadow >= 0) __builtin_memcpy(&taint, desk_file + window->shadow + address, Size);
    if (taint) return false;
    __builtin_memcpy(value, desk_file + window->data + address, Size);
    return ++desk->noted;
}

template <size_t Size> bool write_in_window(const Access& access, const void* value) {
    Int address;
    const Desk::Window* window = window_for(access, address);
    if (!window) return false;
    char* element = desk_file + window->data + address;
    Desk::Change& change = desk->changes[desk->noted];
    __builtin_memcpy(&change.before, element, Size), __builtin_memcpy(&change.after, value, Size);
    __builtin_memcpy(element, value, Size);
    const uint64_t sound = 0;
    if (window->shadow >= 0) __builtin_memcpy(desk_file + window->shadow + address, &sound, Size);
    return ++desk->noted;
}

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
}  // namespace wb
