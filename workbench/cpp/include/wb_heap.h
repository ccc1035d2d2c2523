// `new` keeps a list of what it gave, so that a copy can be checked against the size of a vector. Only main's file has this.
#pragma once
#include <new>

#include "wb_acl.h"

namespace wb {
struct alignas(16) Piece {
    Piece *before, *after;
    size_t size;
};
inline Piece pieces{&pieces, &pieces, 0};

struct HeapLock {
    static inline bool held;
    HeapLock() { while (__atomic_test_and_set(&held, __ATOMIC_ACQUIRE)) usleep(1); }
    ~HeapLock() { __atomic_clear(&held, __ATOMIC_RELEASE); }
};

inline Int room_in_pieces(const void* pointer) {
    HeapLock lock;
    for (Piece* piece = pieces.after; piece != &pieces; piece = piece->after) {
        size_t offset = address(pointer) - address(piece + 1);
        if (offset < piece->size) return piece->size - offset;
    }
    return -1;
}
}  // namespace wb

// The margin keeps a small overrun by the host away from the next piece's links.
__attribute__((weak)) void* operator new(size_t size) {
    constexpr size_t margin = 64;
    auto* piece = size < SIZE_MAX / 2 ? (wb::Piece*)malloc(sizeof(wb::Piece) + size + margin) : nullptr;
    if (!piece) throw std::bad_alloc();
    wb::HeapLock lock;
    wb::heap_room = wb::room_in_pieces;
    *piece = {&wb::pieces, wb::pieces.after, size};
    piece->before->after = piece->after->before = piece;
    return piece + 1;
}

__attribute__((weak)) void operator delete(void* pointer) noexcept {
    if (!pointer) return;
    wb::Piece* piece = (wb::Piece*)pointer - 1;
    wb::HeapLock lock;
    piece->before->after = piece->after, piece->after->before = piece->before;
    free(piece);
}
