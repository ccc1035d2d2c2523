// TBufPool and LocalMemAllocator. Like queues, they are only numbers that name the emulator's own objects.
#pragma once
#include "wb_tensors.h"

namespace AscendC {
template <TPosition At, uint32_t bufIDSize = 4> struct TBufPool : wb::Pool {
    TBufPool() : wb::Pool{At, bufIDSize} {}
    template <class T = void> bool InitBuffer(wb::Queue& queue, wb::Int count, wb::Int bytes, WB_HERE) {
        queue.bytes_ = (bytes + 31) / 32 * 32;
        return wb::tell("pool", wb_site, "init_buffer", *this, queue, count, bytes), true;
    }
    template <TPosition Of> bool InitBuffer(TBuf<Of>& buffer, wb::Int bytes, WB_HERE) { return InitBuffer(buffer, 1, bytes, wb_site); }
    template <class...> bool InitBufPool(wb::Pool& pool, wb::Int bytes, WB_HERE) { return wb::tell("pool", wb_site, "init_buf_pool", *this, pool, bytes), true; }
    template <class...> bool InitBufPool(wb::Pool& pool, wb::Int bytes, wb::Pool& shareBuf, WB_HERE) {
        return wb::tell("pool", wb_site, "init_buf_pool", *this, pool, bytes, shareBuf), true;
    }
    void Reset(WB_HERE) { wb::tell("pool", wb_site, "reset", *this); }
};

template <Hardware Memory = Hardware::UB> class LocalMemAllocator {
    wb::Int id_ = wb::fresh();
    uint32_t address_ = 0;

public:
    LocalMemAllocator(WB_HERE) { wb::tell("allocator", wb_site, id_, Memory); }
    LocalMemAllocator(const LocalMemAllocator& other, WB_HERE) : address_(other.address_) { wb::tell("allocator_copy", wb_site, id_, other.id_); }
    ~LocalMemAllocator() { wb::tell("allocator_ends", wb::nowhere, id_); }
    uint32_t GetCurAddr() const { return address_; }
    template <TPosition At, class T> LocalTensor<T> Alloc(wb::Int size, WB_HERE) {
        LocalTensor<T> tensor;
        tensor.handle_ = wb::fresh(), tensor.size_ = size, address_ += size * sizeof(T);
        wb::tell("alloc", wb_site, id_, tensor.handle_, At, tensor.type_, size);
        return tensor;
    }
    template <class T> LocalTensor<T> Alloc(wb::Int size, WB_HERE) { return Alloc<TPosition::MAX, T>(size, wb_site); }
    template <TPosition At, class T, uint32_t Size> LocalTensor<T> Alloc(WB_HERE) { return Alloc<At, T>(Size, wb_site); }
    template <class T, uint32_t Size> LocalTensor<T> Alloc(WB_HERE) { return Alloc<T>(Size, wb_site); }
};
}  // namespace AscendC
