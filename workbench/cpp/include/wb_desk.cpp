// The program's side of the desk: see wb_desk.h. It is compiled as a part of wb_wire.cpp.
#include "wb_desk.h"
#include "wb_forecast.cpp"

namespace wb {
constexpr Int most_windows = 256, most_notes = 1 << 15;
struct Desk {
    Int window_count, room, noted;
    struct Window {
        Int first_offset, last_offset;  // of the tensors that may use it
        Int shift, low, high;           // from an offset to an address, and the addresses at which an access may start
        Int data, shadow;               // where address 0 is in the file. There may be no shadow: -1
    } windows[most_windows];
    struct Tally {                          // of a window's notes
        Int count, last_note, first, last;  // the last two are addresses
        Int step;                           // from each address to the next, or 0 if that varies
    } tallies[most_windows];
    // The notes.
    uint8_t keys[most_notes];  // the number of the window
    Int addresses[most_notes];
    struct Change {
        uint64_t before, after;
    } changes[most_notes];  // only of stores
    Forecast forecast;
};

static char* desk_file;
static Desk* desk;
static Access opened_by[most_windows];

// If the address space has no room for it, every access is a message.
void map_desk() {
    static bool tried;
    if (tried) return;
    tried = true;
    Int start = ask("desk", nowhere), size = ask("file_size", nowhere);
    void* file = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, shared_fd, 0);
    if (file == MAP_FAILED) return;
    desk_file = (char*)file, desk = (Desk*)(desk_file + start);
    own_process = getpid(), forecast = &desk->forecast;
}

// After an access that was a message. If any windows are open, the last is for more like it.
void take_windows(const Access& access) {
    if (desk && (open_windows = desk->window_count)) opened_by[open_windows - 1] = access;
}

// The window that takes the access, or null.
static const Desk::Window* window_for(const Access& access, Int& address) {
    if (!open_windows || desk->noted >= desk->room || uint64_t(access.index) >> 40) return nullptr;
    for (Int number = open_windows - 1; number >= 0; --number) {
        const Access& model = opened_by[number];
        if (model.handle != access.handle || model.writes != access.writes || model.site.line != access.site.line) continue;
        if (model.site.file != access.site.file || model.type != access.type) continue;
        const Desk::Window& window = desk->windows[number];
        if (access.offset < window.first_offset || access.offset > window.last_offset) continue;
        address = access.offset + window.shift + access.index * access.size;
        if (address < window.low || address > window.high) continue;
        return &window;
    }
    return nullptr;
}

static bool note(const Desk::Window* window, Int address) {
    Int number = window - desk->windows;
    Desk::Tally& tally = desk->tallies[number];
    if (tally.count == 0) tally.first = address;
    else if (tally.count == 1) tally.step = address - tally.last;
    else if (tally.step != address - tally.last) tally.step = 0;
    tally.count += 1, tally.last = address, tally.last_note = desk->noted;
    desk->keys[desk->noted] = number, desk->addresses[desk->noted] = address;
    return ++desk->noted;
}

bool read_in_window(const Access& access, void* value) {
    Int address;
    const Desk::Window* window = window_for(access, address);
    if (!window) return false;
    uint64_t taint = 0;
    if (window->shadow >= 0) memcpy(&taint, desk_file + window->shadow + address, access.size);
    if (taint) return false;
    memcpy(value, desk_file + window->data + address, access.size);
    return note(window, address);
}

bool write_in_window(const Access& access, const void* value) {
    Int address;
    const Desk::Window* window = window_for(access, address);
    if (!window) return false;
    char* element = desk_file + window->data + address;
    Desk::Change& change = desk->changes[desk->noted];
    memcpy(&change.before, element, access.size), memcpy(&change.after, value, access.size);
    memcpy(element, value, access.size);
    const uint64_t sound = 0;
    if (window->shadow >= 0) memcpy(desk_file + window->shadow + address, &sound, access.size);
    return note(window, address);
}
}  // namespace wb
