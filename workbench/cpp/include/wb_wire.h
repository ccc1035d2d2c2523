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

class Line {
    char text[8192];
    size_t used = 0;

public:
    void flush() {
        for (size_t sent = 0; sent < used;) {
            ssize_t count = ::write(calls_fd, text + sent, used - sent);
            if (count <= 0) _exit(1);
            sent += count;
        }
        used = 0;
    }
    void raw(const char* words) {
        for (; *words; text[used++] = *words++)
            if (used == sizeof text) flush();
    }
    // Each item follows a comma. Anything that is not a number or a string writes itself, as a tagged list.
    template <class T> void item(const T& value) {
        char digits[40];
        if constexpr (std::is_convertible_v<T, const char*>) {
            raw(",\"");
            for (const char* at = value; at && *at; ++at) {
                unsigned char c = digits[0] = *at;
                digits[1] = 0;
                if (c < 32 || c > 126 || c == '"' || c == '\\') snprintf(digits, sizeof digits, "\\u%04x", c);
                raw(digits);
            }
            raw("\"");
        } else if constexpr (std::is_pointer_v<T>) {
            item(Int(uintptr_t(value) - uintptr_t(arena)));
        } else if constexpr (std::is_same_v<T, bool>) {
            raw(value ? ",true" : ",false");
        } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
            snprintf(digits, sizeof digits, std::is_unsigned_v<T> ? ",%llu" : ",%lld", (long long)value);
            raw(digits);
        } else if constexpr (is_real<T>) {
            double wide = value;
            snprintf(digits, sizeof digits, ",%.17e", wide);
            raw(wide != wide ? ",NaN" : wide - wide == 0 ? digits : wide > 0 ? ",Infinity" : ",-Infinity");
        } else if constexpr (std::is_same_v<T, Number>) {
            value.real ? item(value.value) : item(value.whole);
        } else {
            value.put(*this);
        }
    }
    template <class... A> void list(const char* tag, const A&... items) {
        raw(",[\""), raw(tag), raw("\""), (item(items), ...), raw("]");
    }
};

template <class... A> void send(bool answered, const char* name, Site site, const A&... items) {
    open_windows = 0;
    Line line;
    line.raw(answered ? "[1" : "[0"), line.item(name), line.item(site.file), line.item(site.line);
    (line.item(items), ...), line.raw("]\n"), line.flush();
}

// The child runs ahead of the emulator until it needs an answer.
template <class... A> void tell(const char* name, Site site, const A&... items) { send(false, name, site, items...); }

template <class T = Int, class... A> T ask(const char* name, Site site, const A&... items) {
    send(true, name, site, items...);
    std::conditional_t<is_real<T>, double, Int> answer;
    if (::read(answers_fd, &answer, 8) != 8) _exit(1);
    return T(answer);
}

// After a wait, the emulator must have caught up before a plain pointer looks at GM. The first look sees to that itself.
inline volatile bool sees_changes;
template <class... A> void tell_and_settle(const char* name, Site site, const A&... items) {
    if (sees_changes) ask(name, site, items...);
    else tell(name, site, items...);
}

constexpr Site nowhere{"", 0};
inline Site address_given = nowhere;  // the last line that took a local tensor's address, which is only a number here

inline void on_signal(int number, siginfo_t* info, void*) {
    Int offset = Int(uintptr_t(info->si_addr) - uintptr_t(arena)), slot = offset / slot_size;
    // GM starts out closed, so that the first load and the first store through a plain pointer make themselves known.
    if ((number == SIGSEGV || number == SIGBUS) && offset >= 0 && slot < slots) {
        char* middle = arena + slot * slot_size + slot_size / 2;
        Int readable = ask("plain_access", nowhere, offset);
        sees_changes = ask("sees_changes", nowhere);
        if (readable && !mprotect(middle, readable, PROT_READ)) return;
        if (Int size = ask("plain_store", nowhere, offset))
            if (!mprotect(middle, size, PROT_READ | PROT_WRITE)) return;
    }
    if (number == SIGSEGV && address_given.line && uintptr_t(info->si_addr) < (1 << 20))
        ask("unsupported", address_given, "a pointer from LocalTensor::GetPhyAddr");
    void* stack[24];
    Dl_info self, frame;
    dladdr((void*)&on_signal, &self);
    for (int i = 2, depth = backtrace(stack, 24); i < depth; ++i)
        if (dladdr(stack[i], &frame) && frame.dli_fbase == self.dli_fbase)
            tell("frame", nowhere, Int((char*)stack[i] - (char*)self.dli_fbase - (i > 2)));
    if (is_host && (number == SIGSEGV || number == SIGBUS) && ask("host_fault", nowhere, uintptr_t(info->si_addr))) return after_fault();
    ask("crash", nowhere, number);
    _exit(1);
}

// Map each slot's arrays. The gaps must be reserved already, or else lie where nothing is.
inline bool map_slots(int fd, bool reserved) {
    for (Int slot = 0, offset = 0; slot < slots; ++slot) {
        Int size = ask("slot_size", nowhere, slot);
        char* middle = arena + slot * slot_size + slot_size / 2;
        if (mmap(middle, size, PROT_NONE, MAP_SHARED | (reserved ? MAP_FIXED : 0), fd, offset) != middle) return false;
        offset += size;
    }
    return true;
}

inline void map_arena(int fd) {
    // Every block asks for the same address, since the pointers in a list's descriptor serve them all.
    arena = (char*)mmap((void*)(uintptr_t(1) << 44), slots * slot_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (arena != MAP_FAILED && map_slots(fd, true)) return;
    // Under `ulimit -v` the gaps cannot be reserved. These addresses lie far below the program and its libraries.
    const int address_bits[] = {44, 35};
    for (int bits : address_bits) {
        arena = (char*)(uintptr_t(1) << bits);
        if (map_slots(fd, false)) return;
    }
    ask("unmapped", nowhere);
}

// Runs before the learner's own globals are constructed.
__attribute__((constructor(101))) static void start() {
    if (calls_fd) return;  // each file of a program has this function
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    const char* channels = getenv("WORKBENCH_CHANNELS");
    if (!channels || sscanf(channels, "%d %d %d", &calls_fd, &answers_fd, &shared_fd) != 3) _exit(2);
    is_host = strstr(channels, "host");
    rlim_t longest_file = rlim_t(1) << (is_host ? 32 : 24);
    rlimit none{0, 0}, output{longest_file, longest_file};
    setrlimit(RLIMIT_CORE, &none), setrlimit(RLIMIT_FSIZE, &output);
    signal(SIGXFSZ, SIG_IGN);  // output past that size is dropped
    setvbuf(stdout, nullptr, _IONBF, 0);

    static char spare[1 << 17];  // for reporting a stack overflow
    stack_t stack{};
    stack.ss_sp = spare, stack.ss_size = sizeof spare;
    sigaltstack(&stack, nullptr);
    struct sigaction action {};
    action.sa_sigaction = on_signal, action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGALRM};
    for (int number : fatal) sigaction(number, &action, nullptr);

    if ((slots = ask("slots", nowhere))) map_arena(shared_fd);
}
}  // namespace wb
