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
        tensor.handle_ = wb::fresh(), tensor.size_ = size, address_ += size * wb::bits_of<T> / 8;
        wb::tell("alloc", wb_site, id_, tensor.handle_, At, tensor.type_, size);
        return tensor;
    }
    template <class T> LocalTensor<T> Alloc(wb::Int size, WB_HERE) { return Alloc<TPosition::MAX, T>(size, wb_site); }
    template <TPosition At, class T, uint32_t Size> LocalTensor<T> Alloc(WB_HERE) { return Alloc<At, T>(Size, wb_site); }
    template <class T, uint32_t Size> LocalTensor<T> Alloc(WB_HERE) { return Alloc<T>(Size, wb_site); }
};
}  // namespace AscendC

namespace wb {
struct OwnPool : Pool {  // what a pool class of the kernel's own keeps count of
    uint32_t start = 0, address = 0;
    uint8_t count = 0, handles[256] = {};
    bool find_start(Site site) { return address = start = ask("pool_start", site, *this), true; }
    void rewind() { address = start, count = 0; }
};
}  // namespace wb

#define EXTERN_IMPL_BUFPOOL(Name, position, ids)                                                  \
public:                                                                                           \
    ::wb::OwnPool wb_pool{{::AscendC::TPosition(position), (ids) < 16 ? (ids) : 16}};             \
    __aicore__ operator ::wb::Pool&() { return wb_pool; }                                         \
    __aicore__ void Init() { wb_pool.rewind(); }                                                  \
    __aicore__ void Reset(WB_HERE) { ::wb::tell("pool", wb_site, "reset", wb_pool), Init(); }     \
    __aicore__ ::AscendC::TBufHandle GetBufHandle(uint8_t offset) { return wb_pool.handles + offset; } \
    __aicore__ uint32_t GetCurAddr() { return wb_pool.address; }                                  \
    __aicore__ void SetCurAddr(uint32_t curAddr) { wb_pool.address = curAddr; }                   \
    __aicore__ uint8_t GetCurBufSize() { return wb_pool.count; }                                  \
    __aicore__ void SetCurBufSize(uint8_t curBufSize) { wb_pool.count = curBufSize; }
