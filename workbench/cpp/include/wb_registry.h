// The functions of each operator. Its OpDef may name them, or any file may register them under the operator's name.
#pragma once
#include "wb_inference.h"

namespace wb {
template <class Context> struct Callback {
    ge::graphStatus (*function)(Context*) = nullptr;
    Site site = nowhere;
};

struct Functions {
    Callback<gert::TilingContext> tiling;
    Callback<gert::InferShapeContext> shape;
    Callback<gert::InferDataTypeContext> type;
    ge::graphStatus (*parse)(gert::TilingParseContext*) = nullptr;
    void* (*new_compile_info)() = nullptr;
};

struct Name {  // a std::string is slow to compile, and every host would need it
    const char* text;
    Name(const char* given) : text(given) {}
    bool operator<(const Name& other) const { return strcmp(text, other.text) < 0; }
    bool operator!=(const Name& other) const { return strcmp(text, other.text) != 0; }
};

inline Table<Name, Functions>& registry() {
    static Table<Name, Functions> by_operator;
    return by_operator;
}

struct Registration {
    const char* name;
    Registration& Tiling(ge::graphStatus (*function)(gert::TilingContext*), size_t = 0, WB_HERE) {
        return registry()[name].tiling = {function, wb_site}, *this;
    }
    template <class Info> Registration& TilingParse(ge::graphStatus (*function)(gert::TilingParseContext*)) {
        registry()[name].parse = function;
        registry()[name].new_compile_info = []() -> void* { return new Info(); };
        return *this;
    }
    Registration& InferShape(ge::graphStatus (*function)(gert::InferShapeContext*), WB_HERE) {
        tell("function", nowhere, name, "InferShape");
        return registry()[name].shape = {function, wb_site}, *this;
    }
    Registration& InferDataType(ge::graphStatus (*function)(gert::InferDataTypeContext*), WB_HERE) {
        tell("function", nowhere, name, "InferDataType");
        return registry()[name].type = {function, wb_site}, *this;
    }
    template <class F> Registration& InferShapeRange(F) { return *this; }
    // The values of every input can be read here, so these change nothing.
    Registration& InputsDataDependency(std::initializer_list<int32_t>) { return *this; }
    Registration& TilingInputsDataDependency(std::initializer_list<int32_t>) { return *this; }
};

inline void run_tiling(const Functions& functions) {
    static gert::TilingContext context;
    if (!functions.tiling.function) ask("no_tiling", nowhere);
    ge::graphStatus status = ge::GRAPH_SUCCESS;
    if (functions.parse) {
        gert::TilingParseContext parsing;
        context.compile_info_ = parsing.compile_info_ = functions.new_compile_info();
        status = functions.parse(&parsing);
    }
    context.report(status ? status : functions.tiling.function(&context));
}

inline void run_inference(const Functions& functions) {
    if (functions.type.function) {
        gert::InferDataTypeContext context;
        tell("inferred", functions.type.site, "InferDataType", functions.type.function(&context));
    }
    if (functions.shape.function) {
        gert::InferShapeContext context;
        ge::graphStatus status = functions.shape.function(&context);
        context.report();
        tell("inferred", functions.shape.site, "InferShape", status);
    }
}

enum class Task { declare, plan, infer };  // as in host.py

inline void plan() {
    for (auto* row = registry().first; row; row = row->next) {
        Task task = ask<Task>("task", nowhere, row->key.text);
        if (task == Task::plan) run_tiling(row->value);
        if (task == Task::infer) run_inference(row->value);
    }
    ask("done", nowhere);
}
}  // namespace wb

#define WB_REGISTRATION_NUMBERED(Op, number) static wb::Registration wb_registration_##Op##number = wb::Registration{#Op}
#define WB_REGISTRATION(Op, number) WB_REGISTRATION_NUMBERED(Op, number)
#define IMPL_OP(Op) WB_REGISTRATION(Op, __COUNTER__)
#define IMPL_OP_OPTILING(Op) IMPL_OP(Op)
#define IMPL_OP_INFERSHAPE(Op) IMPL_OP(Op)
