// What "acl/acl.h" stands for. Device memory, streams and events live in the emulator: see program/runtime.py.
#pragma once
#include "wb_wire.h"

using aclError = int;
using aclFloat16 = uint16_t;
using aclrtContext = void*;
using aclrtEvent = void*;
using aclrtStream = void*;

constexpr aclError ACL_SUCCESS = 0, ACL_ERROR_NONE = 0, ACL_ERROR_INVALID_PARAM = 100000, ACL_ERROR_UNINITIALIZE = 100001,
                   ACL_ERROR_REPEAT_INITIALIZE = 100002, ACL_ERROR_BAD_ALLOC = 200000, ACL_ERROR_FAILURE = 500001,
                   ACL_ERROR_RT_PARAM_INVALID = 107000, ACL_ERROR_RT_INVALID_DEVICEID = 107001, ACL_ERROR_RT_CONTEXT_NULL = 107002,
                   ACL_ERROR_RT_MEMORY_ALLOCATION = 207001, ACL_ERROR_RT_AICORE_TIMEOUT = 507014,
                   ACL_ERROR_RT_AICORE_EXCEPTION = 507015, ACL_ERROR_RT_VECTOR_CORE_TIMEOUT = 507034,
                   ACL_ERROR_RT_VECTOR_CORE_EXCEPTION = 507035, ACL_ERROR_RT_STREAM_SYNC_TIMEOUT = 507046,
                   ACL_ERROR_RT_DRV_INTERNAL_ERROR = 507899;
constexpr uint32_t ACL_EVENT_SYNC = 1, ACL_EVENT_CAPTURE_STREAM_PROGRESS = 2, ACL_EVENT_TIME_LINE = 8;
constexpr uint32_t ACL_STREAM_FAST_LAUNCH = 1, ACL_STREAM_FAST_SYNC = 2;

enum aclrtMemcpyKind { ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_DEVICE_TO_DEVICE, ACL_MEMCPY_DEFAULT };
enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };
enum aclrtRunMode { ACL_DEVICE, ACL_HOST };

namespace wb {
inline uintptr_t address(const volatile void* pointer) { return uintptr_t(pointer); }
inline uintptr_t thread() { static thread_local char mark; return address(&mark); }

// The bytes from an address to the end of what `new` gave there, or -1. wb_heap.h fills this in.
inline Int (*heap_room)(const void*) = [](const void*) { return Int(-1); };

// Pinned memory is closed while an asynchronous copy may be using it, so that the host's access makes itself known.
struct Guard { void* start; size_t size; };
inline Guard guards[64];
inline Int guard_count;

inline void lift_guards() {
    for (; guard_count; --guard_count) mprotect(guards[guard_count - 1].start, guards[guard_count - 1].size, PROT_READ | PROT_WRITE);
}

inline void set_guards() {
    lift_guards();
    for (Int wanted = ask("guard_count", nowhere); guard_count < wanted && guard_count < 64; ++guard_count) {
        Guard& guard = guards[guard_count];
        guard = {(void*)ask("guard", nowhere, guard_count, 0), ask<size_t>("guard", nowhere, guard_count, 1)};
        mprotect(guard.start, guard.size, ask("guard", nowhere, guard_count, 2) ? PROT_READ : PROT_NONE);
    }
}

// One call of the runtime, by one thread at a time. A block's process builds the host's globals too, and its calls do nothing.
class Call {
    static inline bool busy;
    Site site_;

public:
    explicit Call(Site site) : site_(site) {
        while (__atomic_test_and_set(&busy, __ATOMIC_ACQUIRE)) usleep(100);
        lift_guards();
    }
    ~Call() {
        if (is_host) after_fault = set_guards, set_guards();
        __atomic_clear(&busy, __ATOMIC_RELEASE);
    }
    template <class... A> Int operator()(const char* name, const A&... items) const { return is_host ? ask(name, site_, items...) : 0; }

    // For an answer that is a handle or an address, or else the negative of a status.
    template <class... A> aclError make(void** made, const char* name, const A&... items) const {
        Int answer = made ? (*this)(name, items...) : -ACL_ERROR_INVALID_PARAM;
        if (answer < 0) return -answer;
        return *made = (void*)answer, ACL_SUCCESS;
    }
};

inline void* shared_bytes(Int offset, size_t size) { return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, shared_fd, offset); }
inline void close_for_good(void* start, Int size) { mmap(start, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0); }

// The emulator does the device's side of a copy, and says what is left for the host: see Errand in program/copies.py.
inline aclError finish_copy(const Call& call, void* dst, const void* src, int value = 0) {
    enum { nothing, move, upload, download, fill };
    Int errand = call("errand", 0), count = call("errand", 1);
    if (errand == move) memmove(dst, src, count);
    if (errand == fill) memset(dst, value, count);
    if (errand == upload || errand == download) {
        void* staged = shared_bytes(call("errand", 2), count);
        errand == upload ? memcpy(staged, src, count) : memcpy(dst, staged, count);
        munmap(staged, count);
    }
    return call("errand_done");
}

inline aclError copy(Site site, const char* name, void* dst, size_t most, const void* src, size_t count, int kind, aclrtStream stream) {
    Call call(site);
    call("copy", name, address(dst), heap_room(dst), most, address(src), heap_room(src), count, kind, address(stream));
    return finish_copy(call, dst, src);
}

inline aclError fill(Site site, const char* name, void* dst, size_t most, int value, size_t count, aclrtStream stream) {
    Call call(site);
    call("fill", name, address(dst), heap_room(dst), most, value & 255, count, address(stream));
    return finish_copy(call, dst, nullptr, value);
}

inline aclError release(Site site, const char* name, void* pointer) {
    Call call(site);
    Int answer = call("free", name, address(pointer));  // the bytes to close, or the negative of a status
    if (answer > 0) close_for_good(pointer, answer);
    return answer < 0 ? -answer : ACL_SUCCESS;
}

inline aclError destroy(Site site, const char* name, void* handle) { return Call(site)("destroy", name, address(handle)); }
}  // namespace wb

inline aclError aclInit(const char*, WB_HERE) { return wb::Call(wb_site)("init"); }
inline aclError aclFinalize(WB_HERE) { return wb::Call(wb_site)("finalize"); }
inline aclError aclrtSetDevice(int32_t device, WB_HERE) { return wb::Call(wb_site)("set_device", device); }
inline aclError aclrtResetDevice(int32_t device, WB_HERE) { return wb::Call(wb_site)("reset_device", device); }
inline aclError aclrtResetDeviceForce(int32_t device, WB_HERE) { return aclrtResetDevice(device, wb_site); }
inline aclError aclrtGetDevice(int32_t* device, WB_HERE) { return *device = 0, wb::Call(wb_site)("device_status"); }
inline aclError aclrtGetDeviceCount(uint32_t* count) { return *count = 1, ACL_SUCCESS; }
inline aclError aclrtGetRunMode(aclrtRunMode* mode) { return *mode = ACL_HOST, ACL_SUCCESS; }
inline aclError aclrtSynchronizeDevice(WB_HERE) { return wb::Call(wb_site)("synchronize_device"); }

inline aclError aclrtCreateContext(aclrtContext* made, int32_t device, WB_HERE) { return wb::Call(wb_site).make(made, "create_context", device); }
inline aclError aclrtGetCurrentContext(aclrtContext* found, WB_HERE) { return wb::Call(wb_site).make(found, "current_context"); }
inline aclError aclrtSetCurrentContext(aclrtContext context, WB_HERE) { return wb::Call(wb_site)("set_context", wb::address(context)); }

inline aclError aclrtCreateStream(aclrtStream* made, WB_HERE) { return wb::Call(wb_site).make(made, "create_stream"); }
inline aclError aclrtCreateStreamWithConfig(aclrtStream* made, uint32_t, uint32_t, WB_HERE) { return aclrtCreateStream(made, wb_site); }
inline aclError aclrtSynchronizeStream(aclrtStream stream, WB_HERE) { return wb::Call(wb_site)("synchronize_stream", wb::address(stream)); }
inline aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t, WB_HERE) { return aclrtSynchronizeStream(stream, wb_site); }

inline aclError aclrtCreateEvent(aclrtEvent* made, WB_HERE) { return wb::Call(wb_site).make(made, "create_event"); }
inline aclError aclrtCreateEventWithFlag(aclrtEvent* made, uint32_t, WB_HERE) { return aclrtCreateEvent(made, wb_site); }
inline aclError aclrtCreateEventExWithFlag(aclrtEvent* made, uint32_t, WB_HERE) { return aclrtCreateEvent(made, wb_site); }
inline aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream, WB_HERE) { return wb::Call(wb_site)("record_event", wb::address(event), wb::address(stream)); }
inline aclError aclrtResetEvent(aclrtEvent event, aclrtStream, WB_HERE) { return wb::Call(wb_site)("reset_event", wb::address(event)); }
inline aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event, WB_HERE) { return wb::Call(wb_site)("wait_event", wb::address(stream), wb::address(event)); }
inline aclError aclrtSynchronizeEvent(aclrtEvent event, WB_HERE) { return wb::Call(wb_site)("synchronize_event", wb::address(event)); }
inline aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end, WB_HERE) {
    wb::Call call(wb_site);
    if (aclError status = call("elapsed_status", wb::address(start), wb::address(end))) return status;
    return *milliseconds = call("elapsed_picoseconds", wb::address(start), wb::address(end)) / 1e9, ACL_SUCCESS;
}

inline aclError aclrtMalloc(void** made, size_t size, aclrtMemMallocPolicy, WB_HERE) { return wb::Call(wb_site).make(made, "malloc", size); }
inline aclError aclrtMallocAlign32(void** made, size_t size, aclrtMemMallocPolicy policy, WB_HERE) { return aclrtMalloc(made, size, policy, wb_site); }
inline aclError aclrtMallocHost(void** made, size_t size, WB_HERE) {
    void* pages = size ? mmap(nullptr, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : nullptr;
    if (pages == MAP_FAILED) return ACL_ERROR_RT_MEMORY_ALLOCATION;
    if (!wb::is_host) return *made = pages, ACL_SUCCESS;
    return wb::Call(wb_site).make(made, "malloc_host", wb::address(pages), size);
}

inline aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind, WB_HERE) {
    return wb::copy(wb_site, "aclrtMemcpy", dst, destMax, src, count, kind, nullptr);
}
inline aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind, aclrtStream stream, WB_HERE) {
    return wb::copy(wb_site, "aclrtMemcpyAsync", dst, destMax, src, count, kind, stream);
}
inline aclError aclrtMemset(void* dst, size_t maxCount, int32_t value, size_t count, WB_HERE) {
    return wb::fill(wb_site, "aclrtMemset", dst, maxCount, value, count, nullptr);
}
inline aclError aclrtMemsetAsync(void* dst, size_t maxCount, int32_t value, size_t count, aclrtStream stream, WB_HERE) {
    return wb::fill(wb_site, "aclrtMemsetAsync", dst, maxCount, value, count, stream);
}

// Programs hand these to smart pointers, so they have their true signatures, and a macro brings the line.
#define WB_ENDS(name, how) inline aclError name(void* what) { return wb::how(wb::nowhere, #name, what); } \
    inline aclError wb_##name(void* what, WB_HERE) { return wb::how(wb_site, #name, what); }
WB_ENDS(aclrtFree, release) WB_ENDS(aclrtFreeHost, release)
WB_ENDS(aclrtDestroyStream, destroy) WB_ENDS(aclrtDestroyEvent, destroy) WB_ENDS(aclrtDestroyContext, destroy)
#define aclrtFree(...) wb_aclrtFree(__VA_ARGS__)
#define aclrtFreeHost(...) wb_aclrtFreeHost(__VA_ARGS__)
#define aclrtDestroyStream(...) wb_aclrtDestroyStream(__VA_ARGS__)
#define aclrtDestroyStreamForce(...) wb_aclrtDestroyStream(__VA_ARGS__)
#define aclrtDestroyEvent(...) wb_aclrtDestroyEvent(__VA_ARGS__)
#define aclrtDestroyContext(...) wb_aclrtDestroyContext(__VA_ARGS__)

namespace wb {
template <size_t Size> const char* fetch_text(char (&text)[Size], const char* which) {
    Call call(nowhere);
    size_t length = 0;
    while (length + 1 < Size && (text[length] = call("text_byte", which, length))) ++length;
    return text[length] = 0, length ? text : nullptr;
}
}  // namespace wb
inline const char* aclGetRecentErrMsg() { static char text[1024]; return wb::fetch_text(text, "error"); }
inline const char* aclrtGetSocName() { static char text[64]; return wb::fetch_text(text, "chip"); }

// The runtime's conversions know no inf and no NaN: they saturate one way, and read the top exponent as a number the other.
inline aclFloat16 aclFloatToFloat16(float value) {
    uint16_t sign = __builtin_signbit(value) ? 0x8000 : 0, size = half(value).bits & 0x7fff;
    return sign | (size < 0x7c00 ? size : 0x7bff);
}
inline float aclFloat16ToFloat(aclFloat16 bits) {
    if ((bits & 0x7c00) != 0x7c00) return __builtin_bit_cast(half, bits);
    return (bits >> 15 ? -64.0f : 64.0f) * (1024 + (bits & 0x3ff));
}

// The CPU twin. Its memory is the host's and the device's at once.
enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };
namespace AscendC {
using ::KernelMode;
inline void SetKernelMode(KernelMode) {}  // the kernel's own type says which cores it has
inline void* GmAlloc(size_t size, WB_HERE) {
    if (!wb::is_host) return calloc(size, 1);
    wb::Call call(wb_site);
    wb::Int offset = call("reserve_shared", size);
    return (void*)call("gm_alloc", wb::address(wb::shared_bytes(offset, size + 1)), offset, size);
}
inline void GmFree(void* pointer, WB_HERE) { wb::release(wb_site, "GmFree", pointer); }
}  // namespace AscendC
#define ICPU_SET_TILING_KEY(key) ::wb::Call(::wb::Site::here())("set_tiling_key", uint64_t(key))
#define ICPU_RUN_KF(kernel, blocks, ...) do { kernel(__VA_ARGS__), ::wb::Call(::wb::Site::here())("run_twin", ::wb::thread(), ::wb::Int(blocks)); } while (0)
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
