// What "securec.h" stands for: copies that are told the room at their destination. The vendor's host headers bring it in.
#pragma once
#include <errno.h>
#include <stdint.h>
#include <string.h>

using errno_t = int;
#define EOK 0

// The empty pack makes each of these lose to a function of the same name that the learner wrote.
namespace wb::secure {
constexpr size_t most = 0x7fffffff;  // bytes
constexpr errno_t and_reset = 128;   // added to the code if the destination was overwritten all the same

template <class... None> errno_t memmove_s(void* dest, size_t destMax, const void* src, size_t count, None...) {
    if (destMax == 0 || destMax > most) return ERANGE;
    if (!dest) return EINVAL;
    if (!src || count > destMax) {
        memset(dest, 0, destMax);
        return (src ? ERANGE : EINVAL) + and_reset;
    }
    memmove(dest, src, count);
    return EOK;
}

template <class... None> errno_t memcpy_s(void* dest, size_t destMax, const void* src, size_t count, None...) {
    constexpr errno_t overlap = 54;
    uintptr_t to = uintptr_t(dest), from = uintptr_t(src), apart = to < from ? from - to : to - from;
    errno_t status = secure::memmove_s(dest, destMax, src, count);
    if (status != EOK || apart == 0 || apart >= count) return status;
    memset(dest, 0, destMax);
    return overlap + and_reset;
}

template <class... None> errno_t memset_s(void* dest, size_t destMax, int value, size_t count, None...) {
    if (destMax == 0 || destMax > most) return ERANGE;
    if (!dest) return EINVAL;
    memset(dest, value, count < destMax ? count : destMax);
    return count > destMax ? ERANGE + and_reset : EOK;
}
}  // namespace wb::secure
using wb::secure::memcpy_s, wb::secure::memmove_s, wb::secure::memset_s;
