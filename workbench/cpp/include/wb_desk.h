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

constexpr Int most_windows = 256;
struct Desk {
    Int window_count, room, noted;
    struct Window {
        Int first_offset, last_offset;  // of the tensors that may use it
        Int shift, low, high;           // from an offset to an address, and the addresses at which an access may start
        Int data, shadow;               // where address 0 is in the file. There may be no shadow: -1
    } windows[most_windows];
    struct Note {
        Int window, address;
        uint64_t before, after;
    } notes[1 << 15];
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

// The next note, filled in but not yet counted, or null if no window takes the access.
inline Desk::Note* note_for(const Access& access) {
    if (!open_windows || desk->noted >= desk->room || uint64_t(access.index) >> 40) return nullptr;
    for (Int number = open_windows - 1; number >= 0; --number) {
        const Access& model = opened_by[number];
        if (model.site.line != access.site.line || model.handle != access.handle || model.writes != access.writes) continue;
        if (model.site.file != access.site.file || model.type != access.type) continue;
        const Desk::Window& window = desk->windows[number];
        if (access.offset < window.first_offset || access.offset > window.last_offset) continue;
        Int address = access.offset + window.shift + access.index * access.size;
        if (address < window.low || address > window.high) continue;
        Desk::Note* note = desk->notes + desk->noted;
        return note->window = number, note->address = address, note;
    }
    return nullptr;
}

inline bool read_in_window(const Access& access, void* value) {
    Desk::Note* note = note_for(access);
    if (!note) return false;
    const Desk::Window& window = desk->windows[note->window];
    uint64_t taint = 0;
    if (window.shadow >= 0) memcpy(&taint, desk_file + window.shadow + note->address, access.size);
    if (taint) return false;
    memcpy(value, desk_file + window.data + note->address, access.size);
    return ++desk->noted;
}

inline bool write_in_window(const Access& access, const void* value) {
    Desk::Note* note = note_for(access);
    if (!note) return false;
    const Desk::Window& window = desk->windows[note->window];
    char* element = desk_file + window.data + note->address;
    memcpy(&note->before, element, access.size), memcpy(&note->after, value, access.size);
    memcpy(element, value, access.size);
    if (window.shadow >= 0) memset(desk_file + window.shadow + note->address, 0, access.size);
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
