// Tensors and queues. Here they are only numbers that name the emulator's own objects.
#pragma once
#include "wb_desk.h"
#include "wb_shapes.h"
#include "wb_wire.h"
#include "generated/enums.h"

enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace wb {
inline Int handles;
inline Int fresh() { return ++handles; }

// Calls take this untyped base, so a wrong type is a finding at its line rather than a page of template errors.
struct Tensor {
    const char* type_;
    Int handle_;  // 0: no memory yet; -1: in GM; -2: in GM, and kept out of L2
    Int offset_ = 0, size_ = 0;
    AscendC::ShapeInfo shape_ = {};
    void put(Line& line) const;
    void SetShapeInfo(const AscendC::ShapeInfo& shape) { shape_ = shape; }
    AscendC::ShapeInfo GetShapeInfo() const { return shape_; }
    uint64_t GetSize() const { return size_; }
};

template <class T> T read_element(const Tensor& tensor, Int index, Site site) {
    const Access access{site, tensor.type_, tensor.handle_, tensor.offset_, index, sizeof(T), false};
    if constexpr (fits_window<T>)
        if (std::remove_cv_t<T> value; read_in_window(access, &value)) return as_answered(value);
    map_desk();
    T value = ask<T>("GetValue", site, tensor, index);
    return take_windows(access), value;
}

template <class T> void write_element(const Tensor& tensor, Int index, Site site, const Number& number) {
    const Access access{site, tensor.type_, tensor.handle_, tensor.offset_, index, sizeof(T), true};
    if constexpr (fits_window<T>)
        if (std::remove_cv_t<T> element; convert(number, element) && write_in_window(access, &element)) return;
    map_desk();
    ask("SetValue", site, tensor, index, number);
    take_windows(access);
}

// What `tensor(i)` gives: reading it is GetValue, and assigning to it is SetValue.
template <class T> struct Reference {
    using Element = T;
    Tensor tensor;
    Int index;
    Site site;
    T get() const { return wb::read_element<T>(tensor, index, site); }
    operator std::conditional_t<std::is_class_v<T>, float, T>() const { return get(); }
    const Reference& operator=(const Reference& other) const { return *this = other.get(); }
    template <class U> const Reference& operator=(const U& value) const {
        return wb::write_element<T>(tensor, index, site, Number(value)), *this;
    }
#define WB_UPDATE(op) template <class U> const Reference& operator op##=(const U& value) const { return *this = T(+get() op value); }
    WB_UPDATE(+) WB_UPDATE(-) WB_UPDATE(*) WB_UPDATE(/) WB_UPDATE(%) WB_UPDATE(&) WB_UPDATE(|) WB_UPDATE(^)
    WB_UPDATE(<<) WB_UPDATE(>>)
    const Reference& operator--() const { return *this -= 1; }
    T operator--(int) const { T old = get(); return *this = old - 1, old; }
    const Reference& operator++() const { return *this += 1; }
    T operator++(int) const { T old = get(); return *this = old + 1, old; }
    void put(Line& line) const { line.item(get()); }
};

template <template <class> class Kind, class T> struct Typed : Tensor {
    using PrimType = T;
    Typed(Int handle) : Tensor{type_name<T>(), handle} {}
    Reference<T> operator()(Int index, WB_HERE) const { return {*this, index, wb_site}; }
    T GetValue(Int index, WB_HERE) const { return wb::read_element<T>(*this, index, wb_site); }
    template <class U = T> void SetValue(Int index, const U& value, WB_HERE) const { wb::write_element<T>(*this, index, wb_site, Number(value)); }
    Kind<T> operator[](Int skip) const { return view<T>(skip * bits_of<T> / 8); }
    template <class U> Kind<U> ReinterpretCast() const { return view<U>(0); }
    template <class U> Kind<U> view(Int bytes) const {
        Kind<U> other;
        Int left = size_ * bits_of<T> / 8 - bytes;
        other.handle_ = handle_, other.offset_ = offset_ + bytes, other.size_ = left > 0 ? left * 8 / bits_of<U> : 0;
        other.shape_ = shape_;
        return other;
    }
};
}  // namespace wb

namespace AscendC {
using QuePosition = TPosition;
using TEventID = int8_t;

template <class T> struct GlobalTensor : wb::Typed<GlobalTensor, T> {
    GlobalTensor() : wb::Typed<GlobalTensor, T>(0) {}
    void SetGlobalBuffer(const T* address, uint64_t size = 0) {
        this->handle_ = -1, this->offset_ = uintptr_t(address) - uintptr_t(wb::arena), this->size_ = size;
    }
    T* GetPhyAddr(wb::Int skip = 0) const { return (T*)(wb::arena + this->offset_) + skip; }
    template <auto...> void SetL2CacheHint(CacheMode mode) {
        if (this->handle_) this->handle_ = mode == CacheMode::CACHE_MODE_DISABLE ? -2 : -1;
    }
};

template <class T> struct LocalTensor : wb::Typed<LocalTensor, T> {
    LocalTensor() : wb::Typed<LocalTensor, T>(0) {}
    LocalTensor(TPosition position, wb::Int address, wb::Int size, WB_HERE) : wb::Typed<LocalTensor, T>(wb::fresh()) {
        wb::tell("LocalTensor", wb_site, this->handle_, this->type_, position, address, this->size_ = size);
    }
    uint32_t GetSize() const { return this->size_; }
    void SetBufferLen(wb::Int bytes) { this->size_ = bytes * 8 / wb::bits_of<T>; }
    uint32_t GetLength() const { return this->size_ * wb::bits_of<T> / 8; }
    void SetSize(wb::Int size) { this->size_ = size; }
    uint64_t GetPhyAddr(wb::Int skip = 0, WB_HERE) const {
        wb::address_given = wb_site;
        return wb::ask("local_address", wb_site, *this) + skip * sizeof(T);
    }
};
}  // namespace AscendC

namespace AscendC {
using TBufHandle = uint8_t*;
}

namespace wb {
struct Queue {
    using Position = AscendC::TPosition;
    template <class T> using Local = AscendC::LocalTensor<T>;
    Position from_, to_;  // `to_` is MAX where it follows from `from_`
    Int depth_;           // -1 for a TBuf
    Int id_ = fresh(), bytes_ = 0;
    void put(Line& line) const;
    void fill(const char* method, const Tensor& tensor, Site site) const;
    void give(const char* method, const Tensor& tensor, Site site) const;

    template <class T, class... A> Local<T> take(const char* name, Site site, const A&... more) {
        Local<T> tensor;
        tensor.handle_ = fresh(), tensor.size_ = bytes_ * 8 / bits_of<T>;
        if constexpr (sizeof...(A) == 0) fill(name, tensor, site);
        else tell("take", site, name, *this, tensor.handle_, tensor.type_, more...);
        return tensor;
    }
    template <class T> Local<T> AllocTensor(WB_HERE) { return take<T>("AllocTensor", wb_site); }
    template <class T> Local<T> DeQue(WB_HERE) { return take<T>("DeQue", wb_site); }
    template <class T> void AllocTensor(Local<T>& tensor, WB_HERE) { tensor = take<T>("AllocTensor&", wb_site); }
    template <class T> void DeQue(Local<T>& tensor, WB_HERE) { tensor = take<T>("DeQue&", wb_site); }
    template <Position From, Position To, class T> Local<T> DeQue(WB_HERE) { return take<T>("DeQue", wb_site, From, To); }
    template <class T = void> bool EnQue(const Tensor& tensor, WB_HERE) { return give("EnQue", tensor, wb_site), true; }
    template <Position From, Position To, class T = void> bool EnQue(const Tensor& tensor, WB_HERE) {
        return tell("method", wb_site, "EnQue", *this, tensor, From, To), true;
    }
    template <class T = void> void FreeTensor(const Tensor& tensor, WB_HERE) { give("FreeTensor", tensor, wb_site); }
    // For a pool class of the kernel's own: see EXTERN_IMPL_BUFPOOL.
    void InitStartBufHandle(AscendC::TBufHandle, Int count, Int bytes, WB_HERE) {
        bytes_ = bytes;
        tell("expect_buffers", wb_site, *this, count);
    }
    template <class T> void InitBufHandle(T* bufPool, Int index, AscendC::TBufHandle, Int address, Int bytes, WB_HERE) {
        tell("place_buffer", wb_site, bufPool->wb_pool, *this, index, address, bytes);
    }
#define WB_QUERY(Result, Name) Result Name(WB_HERE) { return Result(ask_foreseeable("method", wb_site, #Name, *this)); }
    WB_QUERY(bool, HasTensorInQue) WB_QUERY(bool, VacantInQue) WB_QUERY(bool, HasIdleBuffer)
    WB_QUERY(int32_t, GetTensorCountInQue) WB_QUERY(void, FreeAllEvent)
};

struct Pool {  // see wb_allocators.h
    AscendC::TPosition position_;
    Int ids_, id_ = fresh();
    void put(Line& line) const { line.list("pool", id_, position_, ids_); }
};
}  // namespace wb

namespace AscendC {
template <TPosition From, TPosition To, int32_t Depth, auto = 0> struct TQueBind : wb::Queue {
    TQueBind() : wb::Queue{From, To, Depth} {}
};
template <TPosition At, int32_t Depth, auto Mask = 0> struct TQue : TQueBind<At, TPosition::MAX, Depth, Mask> {};

template <TPosition At = TPosition::LCM> struct TBuf : TQueBind<At, TPosition::MAX, -1> {
    template <class T> LocalTensor<T> Get(WB_HERE) { return this->template take<T>("Get", wb_site); }
    template <class T> LocalTensor<T> Get(wb::Int size, WB_HERE) { return GetWithOffset<T>(size, 0, wb_site); }
    template <class T> LocalTensor<T> GetWithOffset(wb::Int size, wb::Int offset, WB_HERE) {
        auto tensor = this->template take<T>("GetWithOffset", wb_site, size, offset);
        return tensor.size_ = size, tensor;
    }
};

class TPipe;
inline TPipe* wb_pipe;
inline TPipe* GetTPipePtr() { return wb_pipe; }

class TPipe {
    wb::Int id_ = wb::fresh();
    void wb_init_buffer(wb::Queue& queue, wb::Int count, wb::Int bytes, wb::Site site);

public:
    TPipe();
    wb::Int wb_id() const { return id_; }
    ~TPipe();
    template <class T = void> bool InitBuffer(wb::Queue& queue, wb::Int count, wb::Int bytes, WB_HERE) {
        return wb_init_buffer(queue, count, bytes, wb_site), true;
    }
    template <TPosition At> bool InitBuffer(TBuf<At>& buffer, wb::Int bytes, WB_HERE) { return InitBuffer(buffer, 1, bytes, wb_site); }
    template <class...> bool InitBufPool(wb::Pool& pool, wb::Int bytes, WB_HERE) { return wb::tell("InitBufPool", wb_site, id_, pool, bytes), true; }
    template <class...> bool InitBufPool(wb::Pool& pool, wb::Int bytes, wb::Pool& shareBuf, WB_HERE) {
        return wb::tell("InitBufPool", wb_site, id_, pool, bytes, shareBuf), true;
    }
    template <class Own, class = decltype(Own::wb_pool)> bool InitBufPool(Own& pool, wb::Int bytes, WB_HERE) {
        return InitBufPool(pool.wb_pool, bytes, wb_site), pool.wb_pool.find_start(wb_site);
    }
    template <class Own, class Other, class = decltype(Own::wb_pool)> bool InitBufPool(Own& pool, wb::Int bytes, Other& shareBuf, WB_HERE) {
        return InitBufPool(pool.wb_pool, bytes, static_cast<wb::Pool&>(shareBuf), wb_site), pool.wb_pool.find_start(wb_site);
    }
    void Reset(WB_HERE) { wb::tell("pipe", wb_site, "Reset", id_); }
    void Destroy(WB_HERE) { wb::tell("pipe", wb_site, "Destroy", id_); }
    TEventID FetchEventID(HardEvent event, WB_HERE) { return wb::ask_foreseeable("pipe", wb_site, "FetchEventID", id_, event); }
    template <HardEvent Event> TEventID FetchEventID(WB_HERE) { return FetchEventID(Event, wb_site); }
    template <HardEvent Event> TEventID AllocEventID(WB_HERE) { return wb::ask_foreseeable("pipe", wb_site, "AllocEventID", id_, Event); }
    template <HardEvent Event> void ReleaseEventID(wb::Int id, WB_HERE) { wb::tell("pipe", wb_site, "ReleaseEventID", id_, id, Event); }
};
}  // namespace AscendC
