// The child process's line to the emulator. A call is one line of JSON, and an answer is eight bytes.
#pragma once
#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif
#include <sys/resource.h>

#include "wb_numbers.h"

// Only a program that can throw needs this. So the others load no C++ library, which would double their time to start.
#ifdef __linux__
asm(".weak __gxx_personality_v0");
#endif

namespace wb {
struct Site {
    const char* file;
    int line;
    static constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }
};
#define WB_HERE ::wb::Site wb_site = ::wb::Site::here()

inline int calls_fd, answers_fd, shared_fd;
inline bool is_host;  // this process runs a whole program's main
inline void (*after_fault)();  // lets that host go on from an access that the emulator has only noted
inline char* arena;  // GM: each group of arrays lies in the middle of a slot, far from the others
inline Int slots;
inline Int open_windows;  // see wb_desk.h. Any message closes them
constexpr Int slot_size = Int(1) << 35;

struct Tensor;
struct Queue;

// The functions without a body are in wb_wire.cpp. Each function that a kernel's build makes costs it a millisecond.
class Line {
    char text[8192];
    size_t used = 0;
    void flush();
    void digits(uint64_t value, bool negative);

public:
    Line(bool answered, const char* name, Site site);
    void send();
    Int send_for_whole();
    double send_for_real();
    void raw(const char* words);
    void open_list(const char* tag);

    // Each item follows a comma. Anything that is not a number or a string writes itself, as a tagged list.
    void item(const char* words);
    void item(bool value);
    void item(int value);
    void item(unsigned value);
    void item(Int value);
    void item(uint64_t value);
    void item(double value);
    void item(const Tensor& tensor);
    void item(const Queue& queue);
    template <class T> auto item(const T& value) {
        if constexpr (std::is_convertible_v<T, const char*>) item((const char*)value);
        else if constexpr (std::is_pointer_v<T>) item(Int(uintptr_t(value) - uintptr_t(arena)));
        else if constexpr (std::is_same_v<T, bool>) item(bool(value));
        else if constexpr (std::is_unsigned_v<T>) item(uint64_t(value));
        else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) item(Int(value));
        else if constexpr (is_real<T>) item(double(value));
        else if constexpr (std::is_same_v<T, Number>) value.real ? item(value.value) : item(value.whole);
        else value.put(*this);
    }
    template <class... A> auto list(const char* tag, const A&... items) { open_list(tag), (item(items), ...), raw("]"); }
};

// The child runs ahead of the emulator until it needs an answer.
// With `auto`, a template is instantiated where it is used, and so only once for all uses in a precompiled header.
template <class... A> auto tell(const char* name, Site site, const A&... items) {
    Line line(false, name, site);
    (line.item(items), ...), line.send();
}

template <class T = Int, class... A> auto ask(const char* name, Site site, const A&... items) {
    Line line(true, name, site);
    (line.item(items), ...);
    if constexpr (is_real<T>) return T(line.send_for_real());
    else return T(line.send_for_whole());
}

// After a wait, the emulator must have caught up before a plain pointer looks at GM. The first look sees to that itself.
inline volatile bool sees_changes;
template <class... A> auto tell_and_settle(const char* name, Site site, const A&... items) {
    if (sees_changes) ask(name, site, items...);
    else tell(name, site, items...);
}

constexpr Site nowhere{"", 0};
inline Site address_given = nowhere;  // the last line that took a local tensor's address, which is only a number here
}  // namespace wb
