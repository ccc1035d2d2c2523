// What a tiling function can ask: shapes, types, attributes and the platform.
// The answers are never freed, as the process lasts for one call.
#pragma once
#include <string>
#include <vector>

#define WB_ON_HOST
#include "wb_tiling.h"
#include "generated/host_enums.h"

namespace ge {
using graphStatus = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF, GRAPH_PARAM_INVALID = 50331649;
#define WB_DT(name, number) DT_##name = number,
enum DataType { WB_DATA_TYPES(WB_DT) };

inline int GetSizeByDataType(DataType type) { return wb::ask("type_size", wb::nowhere, type); }
struct TypeUtils {
#define WB_DT_NAME(name, number) if (type == number) return "DT_" #name;
    static std::string DataTypeToSerialString(DataType type) { WB_DATA_TYPES(WB_DT_NAME) return "UNDEFINED"; }
    static bool GetDataTypeLength(DataType type, uint32_t& bytes) { return int(bytes = GetSizeByDataType(type)) > 0; }
};
}  // namespace ge

namespace fe { struct PlatFormInfos {}; }

namespace gert {
class Shape {
    size_t count_ = 0;
    int64_t dims_[25] = {};

public:
    static constexpr size_t kMaxDimNum = 25;
    Shape() = default;
    Shape(std::initializer_list<int64_t> dims) { for (auto dim : dims) AppendDim(dim); }
    size_t GetDimNum() const { return count_; }
    void SetScalar() { count_ = 0; }
    bool IsScalar() const { return !count_; }
    int64_t GetDim(size_t i) const { return i < kMaxDimNum ? dims_[i] : INT64_MIN; }
    int64_t GetShapeSize() const {
        int64_t size = 1;
        for (size_t i = 0; i < count_; ++i) size *= dims_[i];
        return size;
    }
    const int64_t& operator[](size_t i) const { return dims_[i]; }
    int64_t& operator[](size_t i) { return dims_[i]; }
    void SetDimNum(size_t count) { count_ = count; }
    void SetDim(size_t i, int64_t size) { dims_[i] = size, count_ = i < count_ ? count_ : i + 1; }
    Shape& AppendDim(int64_t size) { return dims_[count_++] = size, *this; }
    bool operator==(const Shape& other) const { return count_ == other.count_ && !memcmp(dims_, other.dims_, 8 * count_); }
    bool operator!=(const Shape& other) const { return !(*this == other); }
};

struct StorageShape {
    Shape shape_;
    const Shape& GetStorageShape() const { return shape_; }
    const Shape& GetOriginShape() const { return shape_; }
    const Shape& GetShape() const { return shape_; }
    Shape& MutableStorageShape() { return shape_; }
    Shape& MutableOriginShape() { return shape_; }
};

struct StorageFormat {
    ge::Format GetStorageFormat() const { return ge::FORMAT_ND; }
    ge::Format GetOriginFormat() const { return ge::FORMAT_ND; }
};

struct CompileTimeTensorDesc : StorageFormat {
    ge::DataType type_;
    ge::DataType GetDataType() const { return type_; }
    const StorageFormat& GetFormat() const { return *this; }
};

struct Tensor : StorageShape, CompileTimeTensorDesc {
    const void* data_;
    const StorageShape& GetShape() const { return *this; }
    int64_t GetShapeSize() const { return shape_.GetShapeSize(); }
    size_t GetSize() const { return GetShapeSize() * ge::GetSizeByDataType(type_); }
    const void* GetAddr() const { return data_; }
    template <class T> const T* GetData() const { return (const T*)data_; }
};

struct ContinuousVector {
    size_t size_;
    const void* data_;
    size_t GetSize() const { return size_; }
    const void* GetData() const { return data_; }
};
template <class T> struct TypedContinuousVector : ContinuousVector {
    const T* GetData() const { return (const T*)data_; }
};

struct ContinuousVectorVector {
    size_t size_;
    ContinuousVector* rows_;
    size_t GetSize() const { return size_; }
    const ContinuousVector* Get(size_t index) const { return index < size_ ? &rows_[index] : nullptr; }
};

class RuntimeAttrs {
public:
    size_t GetAttrNum() const { return wb::ask("attr_count", wb::nowhere); }
    // An attribute comes as the bytes that the host keeps it in, whatever type it is then read as.
    template <class T> const T* GetAttrPointer(size_t index) const {
        wb::Int size = wb::ask("attr_size", wb::nowhere, index);
        if (size < 0) return nullptr;
        char* bytes = new char[size + 32]();
        for (wb::Int i = 0; i < size; ++i) bytes[i] = char(wb::ask("attr_byte", wb::nowhere, index, i));
        wb::Int items = wb::ask("attr_length", wb::nowhere, index);
        return items < 0 ? (const T*)bytes : (const T*)new ContinuousVector{size_t(items), bytes};
    }
#define WB_GETTER(Name, T) const T* Get##Name(size_t index) const { return GetAttrPointer<T>(index); }
    WB_GETTER(Int, int64_t) WB_GETTER(Float, float) WB_GETTER(Bool, bool) WB_GETTER(Str, char)
    WB_GETTER(ListInt, TypedContinuousVector<int64_t>) WB_GETTER(ListFloat, TypedContinuousVector<float>)
    // Each row comes as its length, and then its items.
    const ContinuousVectorVector* GetListListInt(size_t index) const {
        const auto* words = GetListInt(index);
        if (!words) return nullptr;
        auto* table = new ContinuousVectorVector{0, new ContinuousVector[words->GetSize()]};
        for (const int64_t* at = words->GetData(); at < words->GetData() + words->GetSize(); at += *at + 1)
            table->rows_[table->size_++] = {size_t(*at), at + 1};
        return table;
    }
};

class TilingData {
    alignas(16) unsigned char bytes_[1 << 16] = {};
    size_t size_ = 0;

public:
    void* GetData() { return bytes_; }
    size_t GetCapacity() const { return sizeof bytes_; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    void put(wb::Line& line) const {
        line.raw(",[\"words\"");
        for (size_t i = 0; i < size_ && i < sizeof bytes_; ++i) line.item(bytes_[i]);
        line.raw("]");
    }
};

// Where the tensors of one declared input or output lie among all. Only a DYNAMIC one has several.
struct AnchorInstanceInfo {
    size_t start_, count_;
    size_t GetInstanceStart() const { return start_; }
    size_t GetInstanceNum() const { return count_; }
};

class ComputeNodeInfo {
    const AnchorInstanceInfo* anchor(bool output, size_t declared) const {
        wb::Int count = wb::ask("instance_count", wb::nowhere, output, declared);
        if (count < 0) return nullptr;
        return new AnchorInstanceInfo{wb::ask<size_t>("instance_start", wb::nowhere, output, declared), size_t(count)};
    }

public:
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t declared) const { return anchor(false, declared); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t declared) const { return anchor(true, declared); }
    size_t GetIrInputsNum() const { return wb::ask("declared_count", wb::nowhere, false); }
    size_t GetIrOutputsNum() const { return wb::ask("declared_count", wb::nowhere, true); }
    size_t GetInputsNum() const { return wb::ask("tensor_count", wb::nowhere, false); }
    size_t GetOutputsNum() const { return wb::ask("tensor_count", wb::nowhere, true); }
};

class ComputeNodeContext {
    ComputeNodeInfo info_;
    RuntimeAttrs attrs_;

protected:
    Tensor* tensor(bool output, size_t index) const {
        wb::Int rank = wb::ask("rank", wb::nowhere, output, index);
        if (rank < 0) return nullptr;
        Tensor& made = *new Tensor();
        for (wb::Int i = 0; i < rank; ++i) made.shape_.AppendDim(wb::ask("dim", wb::nowhere, output, index, i));
        made.type_ = wb::ask<ge::DataType>("type", wb::nowhere, output, index);
        made.data_ = wb::arena + wb::ask("address", wb::nowhere, output, index);
        return &made;
    }
    Tensor* instance(size_t declared, size_t item) const {
        const AnchorInstanceInfo* anchor = GetIrInputInstanceInfo(declared);
        return anchor && item < anchor->count_ ? tensor(false, anchor->start_ + item) : nullptr;
    }

public:
#define WB_INPUT(Result, What)                                                                    \
    const Result* GetInput##What(size_t index) const { return tensor(false, index); }             \
    const Result* GetRequiredInput##What(size_t index) const { return instance(index, 0); }       \
    const Result* GetOptionalInput##What(size_t index) const { return instance(index, 0); }       \
    const Result* GetDynamicInput##What(size_t index, size_t item) const { return instance(index, item); }
    WB_INPUT(Tensor, Tensor) WB_INPUT(CompileTimeTensorDesc, Desc)
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return tensor(true, index); }
    const RuntimeAttrs* GetAttrs() const { return &attrs_; }
    const char* GetNodeType() const { return GetNodeName(); }
    const char* GetNodeName() const { return "operator"; }
    size_t GetComputeNodeInputNum() const { return info_.GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return info_.GetOutputsNum(); }
    const ComputeNodeInfo* GetComputeNodeInfo() const { return &info_; }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t index) const { return info_.GetInputInstanceInfo(index); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t index) const { return info_.GetOutputInstanceInfo(index); }
};

class TilingContext : public ComputeNodeContext {
    TilingData data_;
    mutable fe::PlatFormInfos platform_;
    size_t workspaces_[16] = {};
    uint64_t key_ = 0;
    wb::Int blocks_ = 0;
    wb::Site blocks_site_ = wb::nowhere;

public:
    const void* compile_info_ = nullptr;
    template <class T = void> const T* GetCompileInfo() const { return (const T*)compile_info_; }
    WB_INPUT(StorageShape, Shape)
    const StorageShape* GetOutputShape(size_t index) const { return tensor(true, index); }
    fe::PlatFormInfos* GetPlatformInfo() const { return &platform_; }
    ge::graphStatus SetBlockDim(wb::Int blocks, WB_HERE) { return blocks_ = blocks, blocks_site_ = wb_site, 0; }
    ge::graphStatus SetSimdNumBlocks(wb::Int blocks, WB_HERE) { return SetBlockDim(blocks, wb_site); }
    uint32_t GetBlockDim() const { return blocks_; }
    ge::graphStatus SetTilingKey(uint64_t key) { return key_ = key, 0; }
    uint64_t GetTilingKey() const { return key_; }
    ge::graphStatus SetNeedAtomic(bool) { return 0; }
    ge::graphStatus SetScheduleMode(uint32_t) { return 0; }
    size_t GetWorkspaceNum() const { return 1; }
    size_t* GetWorkspaceSizes(size_t) { return workspaces_; }
    TilingData* GetRawTilingData() { return &data_; }
    template <class T> T* GetTilingData(WB_HERE) {
        wb::check_tiling<T>();
        if (!std::is_trivially_default_constructible_v<T>) wb::tell("defaults", wb_site);
        return data_.SetDataSize(sizeof(T)), (T*)data_.GetData();
    }
    void report(ge::graphStatus status) const { wb::ask("planned", blocks_site_, status, blocks_, key_, workspaces_[0], data_); }
};

// TilingParse works out a struct that the tiling function may then read.
struct TilingParseContext {
    void* compile_info_ = nullptr;
    mutable fe::PlatFormInfos platform_;
    template <class T> T* GetCompiledInfo() const { return (T*)compile_info_; }
    fe::PlatFormInfos* GetPlatformInfo() const { return &platform_; }
    const char* GetNodeName() const { return "operator"; }
};
}  // namespace gert

namespace platform_ascendc {
struct PlatformAscendC {
    PlatformAscendC(fe::PlatFormInfos*) {}
    void GetCoreMemSize(CoreMemType memory, uint64_t& size) const { size = wb::ask("memory_size", wb::nowhere, memory); }
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumAiv() const { return wb::ask("cores", wb::nowhere, "vector"); }
    uint32_t GetCoreNumAic() const { return wb::ask("cores", wb::nowhere, "cube"); }
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cube, uint32_t vector) const { return wb::ask("groups", wb::nowhere, slices, cube, vector); }
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube, uint32_t vector) const { return CalcTschNumBlocks(slices, cube, vector); }
    uint32_t GetLibApiWorkSpaceSize() const { return 16 << 20; }
    SocVersion GetSocVersion() const { return wb::ask<SocVersion>("soc", wb::nowhere); }
};
struct PlatformAscendCManager {
    static PlatformAscendC* GetInstance(const char* = nullptr) {
        static PlatformAscendC instance(nullptr);
        return &instance;
    }
};
}  // namespace platform_ascendc
