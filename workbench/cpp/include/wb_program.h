// A whole program. One executable is its host and, started again, each block of its kernels.
// program/stubs.py gives each kernel's name to a stub, which tells the emulator its arguments. The launch follows.
#pragma once
#include "wb_acl.h"
#include "wb_securec.h"

namespace wb {
extern const char* const kernel_names[];  // the build adds these after main

struct Bytes {
    const void* start;
    size_t size;
    void put(Line& line) const {
        line.raw(",[\"struct\"");
        for (size_t i = 0; i < size; ++i) line.item(((const unsigned char*)start)[i]);
        line.raw("]");
    }
};

struct Pointer {
    uintptr_t address;
    const char* type;
    void put(Line& line) const { line.list("pointer", address, type); }
};

template <class T> auto sent(const T& value) {
    if constexpr (std::is_pointer_v<T>) {
        using Element = std::remove_pointer_t<T>;
        if constexpr (std::is_arithmetic_v<Element> || is_real<std::remove_cv_t<Element>>) return Pointer{address(value), type_name<Element>()};
        else return Pointer{address(value), "uint8"};
    } else if constexpr (std::is_class_v<T> && !is_real<T>) return Bytes{&value, sizeof value};
    else return value;
}

// An argument of ACLRT_LAUNCH_KERNEL, which is compiled without the kernel's signature. A struct may come by its address.
struct Given {
    const void* pointer = nullptr;
    Number number;
    Given() = default;
    template <class T> Given(const T& value) {
        if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T> || std::is_array_v<T>) pointer = value;
        else if constexpr (std::is_class_v<T> && !is_real<T>) pointer = &value;
        else number = value;
    }
    template <class T> T as() const {
        if constexpr (std::is_pointer_v<T>) return T(pointer);
        else if constexpr (std::is_class_v<T> && !is_real<T>) return *(const T*)pointer;
        else if constexpr (std::is_enum_v<T>) return T(number.whole);
        else return number.real ? T(number.value) : T(number.whole);
    }
};

// Each kernel that the program has, a template once for each instantiation.
struct Kernel {
    static inline const Kernel* newest;
    const Kernel* older;
    const char* name;
    Int key;  // the same in the builds for both kinds of core
    size_t parameters;
    void (*run_block)();
    void (*call_with)(const Given*);
};

inline Int hash(const char* text) {
    uint64_t sum = 0;
    for (; *text; ++text) sum = sum * 1000003 + *text;
    return sum >> 1;
}

template <int Place, auto Entry, class Signature = std::decay_t<decltype(Entry)>> struct Stub;
template <int Place, auto Entry, class... P> struct Stub<Place, Entry, void (*)(P...)> {
    static Int key() { return hash(__PRETTY_FUNCTION__); }
    static void call(const void* caller, const P&... values) {
        Dl_info self;
        dladdr((void*)&arena, &self);
        (void)&enrolled;
        Call{nowhere}("arguments", thread(), Place, key(), Int((char*)caller - (char*)self.dli_fbase - 1), sent(values)...);
    }
    template <size_t... I> static void unpack(const Given* given, std::index_sequence<I...>) { call(nullptr, given[I].template as<P>()...); }
    static bool enrol() {
        static Kernel kernel{Kernel::newest, kernel_names[Place], key(), sizeof...(P), [] { call_entry(Entry); },
                             [](const Given* given) { unpack(given, std::index_sequence_for<P...>()); }};
        return Kernel::newest = &kernel;
    }
    static inline bool enrolled = enrol();
};

// The first statement of main. In a block's process it never returns.
inline void enter_main() {
    if (is_host) return;
    Int key = ask("kernel_key", nowhere);
    for (const Kernel* kernel = Kernel::newest; kernel; kernel = kernel->older)
        if (kernel->key == key) kernel->run_block();
    _exit(1);
}

// The slots of <<<>>>. The second is a byte count or a null pointer.
template <class Second = int> void launch(Site site, Int blocks, Second second = 0, aclrtStream stream = nullptr) {
    Call{site}("launch", thread(), blocks, uintptr_t(second), address(stream));
}

struct Blocks {  // brings the site, because the last arguments cannot
    Int count;
    Site site;
    Blocks(Int given, WB_HERE) : count(given), site(wb_site) {}
};

template <class... A> uint32_t launch_by_name(const char* name, Blocks blocks, aclrtStream stream, const A&... values) {
    const Given given[] = {Given(values)..., Given()};
    for (const Kernel* kernel = Kernel::newest; kernel; kernel = kernel->older)
        if (!strcmp(kernel->name, name) && kernel->parameters == sizeof...(A))
            return kernel->call_with(given), Call{blocks.site}("launch", thread(), blocks.count, 0, address(stream));
    return Call{blocks.site}("no_such_kernel", name, sizeof...(A));
}

template <class T> auto printable(const T& value) {
    if constexpr (std::is_class_v<T>) return 0;
    else return value;
}
}  // namespace wb

// printf is libc's on the host, and the emulator's in a block.
#undef printf
namespace AscendC {
template <class... A> int wb_either_printf(wb::Format format, const A&... values) {
    if (wb::is_host) return ::printf(format.text, wb::printable(values)...);
    return wb_printf(format, values...), 0;
}
}  // namespace AscendC
using AscendC::wb_either_printf;
namespace std { using AscendC::wb_either_printf; }
#define printf wb_either_printf
