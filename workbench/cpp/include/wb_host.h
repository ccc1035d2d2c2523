// The host side of an operator project: OpDef, the tiling macros and the tiling context.
#pragma once
// Host code in the wild uses all of these without including them.
#include <cassert>
#include <cctype>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstring>
#include <ctime>
#include <limits>
#include <string>
#include <vector>
#ifndef WB_LITTLE_OF_STD  // see base.py
#include <algorithm>
#include <array>
#include <deque>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <sstream>
#endif

#include "wb_registry.h"
#include "wb_securec.h"
#include "wb_watch.h"

namespace wb {
struct Note {  // tells the emulator something while the program starts
    template <class... A> Note(const char* name, const A&... items) {
#ifndef WB_HOST_NEVER_RUNS
        tell(name, nowhere, items...);
#endif
    }
};

template <class Field, class Value> void set_field(Field& field, const Value& value, const char* name, Site site) {
    field = Field(value);
    if constexpr (std::is_integral_v<Field> && std::is_integral_v<Value> && sizeof(Field) > 0 && !std::is_same_v<Field, bool>) {
        // A change of sign alone loses nothing: -1 in a uint32_t is a common marker.
        bool fits = Value(std::make_signed_t<Field>(value)) == value || Value(std::make_unsigned_t<Field>(value)) == value;
        if (!fits) ask("too_wide", site, name, value, type_name<Field>());
    }
}

template <class Self> struct alignas(8) TilingDef {
    void SaveToBuffer(void* buffer, size_t capacity) const { memcpy(buffer, this, std::min(capacity, sizeof(Self))); }
    size_t GetDataSize() const { return sizeof(Self); }
};

template <class... A> uint64_t template_key(const A&... values) { return ask("template_key", nowhere, Int(values)...); }
}  // namespace wb

#define WB_NOTE(field, ...) static inline wb::Note wb_note_##field{"field", wb_name, #field, __VA_ARGS__};
#define BEGIN_TILING_DATA_DEF(Class) struct Class : wb::TilingDef<Class> { static constexpr const char* wb_name = #Class;
#define END_TILING_DATA_DEF };
#define TILING_DATA_FIELD_DEF(T, field)                                                                                    \
    T field##_ = {};                                                                                                       \
    template <class V> void set_##field(const V& value, WB_HERE) { wb::set_field(field##_, value, #field, wb_site); }      \
    T get_##field() const { return field##_; }                                                                             \
    WB_NOTE(field, wb::type_name<T>(), 0)
#define TILING_DATA_FIELD_DEF_ARR(T, count, field)                                    \
    T field##_[count] = {};                                                           \
    void set_##field(const T* values) { std::copy(values, values + (count), field##_); }       \
    T* get_##field() const { return (T*)field##_; }                                       \
    WB_NOTE(field, wb::type_name<T>(), wb::Int(count))
#define TILING_DATA_FIELD_DEF_STRUCT(Inner, field) Inner field; WB_NOTE(field, Inner::wb_name, 0)
#define REGISTER_TILING_DATA_CLASS(Op, Class) static wb::Note wb_class_##Op{"bind", #Op, Class::wb_name};

#define GET_TPL_TILING_KEY(...) wb::template_key(__VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

// The emulator knows the library's structs, so their fields need no notes.
#pragma push_macro("WB_NOTE")
#undef WB_NOTE
#define WB_NOTE(...)
namespace optiling {
#define WB_CUBE_FIELD(name) TILING_DATA_FIELD_DEF(int32_t, name)
BEGIN_TILING_DATA_DEF(TCubeTiling) WB_CUBE_FIELDS(WB_CUBE_FIELD) END_TILING_DATA_DEF
}  // namespace optiling

#include "wb_host_library.h"
#pragma pop_macro("WB_NOTE")

namespace ops {
#define WB_IGNORED(Self, Name) template <class... A> Self& Name(const A&...) { return *this; }

enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };

struct OpParamDef {
    OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL, WB_HERE) {
        const bool all = what == FollowType::ALL;
        wb::tell("follow", wb_site, input, all || what == FollowType::SHAPE, all || what == FollowType::DTYPE);
        return *this;
    }
    OpParamDef& ParamType(Option option) { return wb::tell("param_type", wb::nowhere, option), *this; }
    // The vendor's take only vectors. A list in braces has its own overload, since a vector is slow to compile.
#define WB_TYPES(Name, List)                                               \
    OpParamDef& Name(const List<ge::DataType>& types) {                    \
        for (auto type : types) wb::tell("data_type", wb::nowhere, type);  \
        return *this;                                                      \
    }
#define WB_FORMATS(Name, List) OpParamDef& Name(const List<ge::Format>&) { return *this; }
#define WB_LISTS(List)                                         \
    WB_TYPES(DataType, List) WB_TYPES(DataTypeList, List)      \
    WB_FORMATS(Format, List) WB_FORMATS(FormatList, List) WB_FORMATS(UnknownShapeFormat, List)
    WB_LISTS(std::vector) WB_LISTS(std::initializer_list)
#define WB_NO_LIST(Name)                                                                                    \
    template <class T, class... A, class = std::enable_if_t<std::is_enum_v<T>>> OpParamDef& Name(T, A...) { \
        static_assert(!std::is_enum_v<T>, #Name " takes a list in braces, even of one item");               \
        return *this;                                                                                       \
    }
    WB_NO_LIST(DataType) WB_NO_LIST(DataTypeList) WB_NO_LIST(Format) WB_NO_LIST(FormatList) WB_NO_LIST(UnknownShapeFormat)
    WB_IGNORED(OpParamDef, Scalar) WB_IGNORED(OpParamDef, Comment) WB_IGNORED(OpParamDef, OutputShapeDependOnCompute)
    WB_IGNORED(OpParamDef, AutoContiguous) WB_IGNORED(OpParamDef, IgnoreContiguous) WB_IGNORED(OpParamDef, ValueDepend)
};

struct OpAttrDef {
    WB_IGNORED(OpAttrDef, AttrType) WB_IGNORED(OpAttrDef, Comment)
#define WB_ATTR(Name, T)                                                         \
    OpAttrDef& Name() { return wb::tell("attr_kind", wb::nowhere, #Name), *this; } \
    OpAttrDef& Name(T value) { return wb::tell("attr_kind", wb::nowhere, #Name, value), *this; }
    WB_ATTR(Int, int64_t) WB_ATTR(Float, float) WB_ATTR(Bool, bool) WB_ATTR(String, const char*)
#define WB_LIST_ATTR(Name, T)                                                      \
    OpAttrDef& Name() { return wb::tell("attr_kind", wb::nowhere, #Name), *this; } \
    OpAttrDef& Name(const std::vector<T>& values) {                                \
        Name(), wb::tell("attr_items", wb::nowhere);                               \
        for (T value : values) wb::tell("attr_items", wb::nowhere, value);         \
        return *this;                                                              \
    }
    WB_LIST_ATTR(ListInt, int64_t) WB_LIST_ATTR(ListFloat, float) WB_LIST_ATTR(ListBool, bool)
    OpAttrDef& ListListInt() { return wb::tell("attr_kind", wb::nowhere, "ListListInt"), *this; }
    OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& rows) {
        ListListInt(), wb::tell("attr_items", wb::nowhere);
        for (auto& row : rows) {
            wb::tell("attr_row", wb::nowhere);
            for (int64_t value : row) wb::tell("attr_row_item", wb::nowhere, value);
        }
        return *this;
    }
};

struct OpAICoreConfig {
    WB_IGNORED(OpAICoreConfig, DynamicCompileStaticFlag) WB_IGNORED(OpAICoreConfig, DynamicFormatFlag)
    WB_IGNORED(OpAICoreConfig, DynamicRankSupportFlag) WB_IGNORED(OpAICoreConfig, DynamicShapeSupportFlag)
    WB_IGNORED(OpAICoreConfig, NeedCheckSupportFlag) WB_IGNORED(OpAICoreConfig, PrecisionReduceFlag)
    WB_IGNORED(OpAICoreConfig, ExtendCfgInfo)
};

struct OpAICoreDef {
    wb::Registration registration_;
    OpAICoreDef& SetTiling(ge::graphStatus (*function)(gert::TilingContext*)) { return registration_.Tiling(function), *this; }
    template <class... A> OpAICoreDef& AddConfig(const char* soc, const A&...) { return wb::tell("config", wb::nowhere, soc), *this; }
    WB_IGNORED(OpAICoreDef, SetCheckSupport)
};

// The emulator is told of each part as it is declared.
class OpDef {
    OpParamDef param_;
    OpAttrDef attr_;
    OpAICoreDef core_;

public:
    explicit OpDef(const char* name) : core_{{name}} { wb::registry()[name], wb::tell("operator", wb::nowhere, name); }
    OpParamDef& Input(const char* name) { return wb::tell("tensor", wb::nowhere, name, false), param_; }
    OpParamDef& Output(const char* name) { return wb::tell("tensor", wb::nowhere, name, true), param_; }
    OpAttrDef& Attr(const char* name) { return wb::tell("attr", wb::nowhere, name), attr_; }
    OpAICoreDef& AICore() { return core_; }
    OpDef& SetInferShape(ge::graphStatus (*function)(gert::InferShapeContext*), WB_HERE) {
        return core_.registration_.InferShape(function, wb_site), *this;
    }
    OpDef& SetInferDataType(ge::graphStatus (*function)(gert::InferDataTypeContext*), WB_HERE) {
        return core_.registration_.InferDataType(function, wb_site), *this;
    }
    WB_IGNORED(OpDef, SetInferShapeRange)
};
}  // namespace ops
#define OP_ADD(Class, ...) static Class wb_operator_##Class(#Class)
