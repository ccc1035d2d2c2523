// Tensors and arrays of the aclnn interface. program/aclnn_headers.py writes each operator's two functions.
#pragma once
#include <vector>

#include "wb_acl.h"

using aclnnStatus = int32_t;
constexpr aclnnStatus ACLNN_SUCCESS = 0, ACLNN_ERR_PARAM_NULLPTR = 161001, ACLNN_ERR_PARAM_INVALID = 161002,
                      ACLNN_ERR_INNER_TILING_ERROR = 561002;

enum aclDataType {
    ACL_DT_UNDEFINED = -1, ACL_FLOAT, ACL_FLOAT16, ACL_INT8, ACL_INT32, ACL_UINT8,
    ACL_INT16 = 6, ACL_UINT16, ACL_UINT32, ACL_INT64, ACL_UINT64, ACL_DOUBLE, ACL_BOOL, ACL_STRING,
    ACL_COMPLEX64 = 16, ACL_COMPLEX128, ACL_BF16 = 27
};
enum aclFormat {
    ACL_FORMAT_UNDEFINED = -1, ACL_FORMAT_NCHW, ACL_FORMAT_NHWC, ACL_FORMAT_ND, ACL_FORMAT_NC1HWC0, ACL_FORMAT_FRACTAL_Z,
    ACL_FORMAT_NDHWC = 27, ACL_FORMAT_FRACTAL_NZ = 29, ACL_FORMAT_NCDHW, ACL_FORMAT_NCL = 47
};

namespace wb {
template <class T> struct Items {
    std::vector<T> items;
    Items(const T* first = nullptr, size_t count = 0) : items(first, first + (first ? count : 0)) {}
    void put(Line& line) const {
        line.raw(",[\"items\"");
        for (T item : items) {
            if constexpr (std::is_pointer_v<T>) item ? line.item(*item) : line.raw(",null");
            else line.item(item);
        }
        line.raw("]");
    }
};

template <class T> struct OrNull {
    const T* given;
    void put(Line& line) const { given ? line.item(*given) : line.raw(",null"); }
};
template <class T> OrNull<T> or_null(const T* given) { return {given}; }

template <class... A> aclnnStatus prepare_operator(Site site, const char* name, uint64_t* size, void** executor, const A&... items) {
    if (!size || !executor) return ACLNN_ERR_PARAM_NULLPTR;
    Call call(site);
    if (aclnnStatus status = call("prepare_operator", name, items...)) return status;
    *executor = (void*)call("newest_executor");
    *size = call("newest_workspace");
    return ACLNN_SUCCESS;
}
}  // namespace wb

struct aclOpExecutor;
struct aclTensor {
    uintptr_t address;
    aclDataType type;
    int64_t offset;
    wb::Items<int64_t> dims, strides;
    void put(wb::Line& line) const { line.list("tensor", address, type, offset, dims, strides); }
};
struct aclTensorList : wb::Items<const aclTensor*> {};
struct aclIntArray : wb::Items<int64_t> {};
struct aclFloatArray : wb::Items<float> {};
struct aclBoolArray : wb::Items<bool> {};

inline aclnnStatus aclnnInit(const char*) { return ACLNN_SUCCESS; }
inline aclnnStatus aclnnFinalize() { return ACLNN_SUCCESS; }

inline aclTensor* aclCreateTensor(const int64_t* dims, uint64_t rank, aclDataType type, const int64_t* strides, int64_t offset,
                                  aclFormat, const int64_t*, uint64_t, void* data) {
    return new aclTensor{wb::address(data), type, offset, {dims, rank}, {strides, rank}};
}
inline aclTensorList* aclCreateTensorList(const aclTensor* const* items, uint64_t count) { return new aclTensorList{{items, count}}; }
inline aclIntArray* aclCreateIntArray(const int64_t* items, uint64_t count) { return new aclIntArray{{items, count}}; }
inline aclFloatArray* aclCreateFloatArray(const float* items, uint64_t count) { return new aclFloatArray{{items, count}}; }
inline aclBoolArray* aclCreateBoolArray(const bool* items, uint64_t count) { return new aclBoolArray{{items, count}}; }

inline aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return delete tensor, ACLNN_SUCCESS; }
inline aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return delete array, ACLNN_SUCCESS; }
inline aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) { return delete array, ACLNN_SUCCESS; }
inline aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) { return delete array, ACLNN_SUCCESS; }
inline aclnnStatus aclDestroyTensorList(const aclTensorList* list) {  // a list owns its tensors
    if (list) for (const aclTensor* tensor : list->items) delete tensor;
    return delete list, ACLNN_SUCCESS;
}
