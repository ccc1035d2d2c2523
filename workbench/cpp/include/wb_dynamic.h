// A DYNAMIC input or output. The emulator answers for the descriptor, which a kernel may also read by itself.
#pragma once
#include "wb_tensors.h"

namespace AscendC {
template <class T> class TensorDesc {
    friend class ListTensorDesc;
    wb::Int list_ = 0;
    uint64_t index_ = 0, rank_ = 0, *shape_ = nullptr;
    T* data_ = nullptr;

public:
    void SetShapeAddr(uint64_t* room) { shape_ = room; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t axis, WB_HERE) const { return axis < rank_ ? shape_[axis] : wb::ask("list_shape", wb_site, list_, index_, axis); }
    T* GetDataPtr() const { return data_; }
    GlobalTensor<T> GetDataObj() const {
        uint64_t size = 1;
        for (uint64_t axis = 0; axis < rank_; ++axis) size *= shape_[axis];
        GlobalTensor<T> tensor;
        if (data_) tensor.SetGlobalBuffer(data_, size);
        return tensor;
    }
};

class ListTensorDesc {
    wb::Int id_ = 0;

public:
    ListTensorDesc() = default;
    ListTensorDesc(const void* data, uint32_t length = 0xffffffff, uint32_t count = 0xffffffff, WB_HERE) { Init(data, length, count, wb_site); }
    void Init(const void* data, uint32_t length = 0xffffffff, uint32_t count = 0xffffffff, WB_HERE) {
        wb::tell("list", wb_site, id_ = wb::fresh(), data, length, count);
    }
    uint32_t GetSize(WB_HERE) const { return wb::ask("list_size", wb_site, id_); }
    template <class T> T* GetDataPtr(uint32_t index, WB_HERE) const { return (T*)(wb::arena + wb::ask("list_address", wb_site, id_, index)); }
    template <class T> void GetDesc(TensorDesc<T>& desc, uint32_t index, WB_HERE) const {
        desc.rank_ = wb::ask("list_rank", wb_site, id_, index, desc.shape_ != nullptr);
        desc.list_ = id_, desc.index_ = index, desc.data_ = GetDataPtr<T>(index, wb_site);
        for (uint64_t axis = 0; axis < desc.rank_; ++axis) desc.shape_[axis] = wb::ask("list_shape", wb_site, id_, index, axis);
    }
};
}  // namespace AscendC
