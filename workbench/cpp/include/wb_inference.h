// What InferShape and InferDataType can ask, and how their answers reach the emulator.
#pragma once
#include "wb_context.h"
#include "wb_table.h"

namespace gert {
class InferShapeContext : public ComputeNodeContext {
    struct Output {
        Shape shape;
        wb::Site site;
        void put(wb::Line& line) const {
            line.raw(",[\"dims\"");
            for (size_t i = 0; i < shape.GetDimNum() && i < Shape::kMaxDimNum; ++i) line.item(shape.GetDim(i));
            line.raw("]");
        }
    };
    wb::Table<size_t, Output> outputs_;
    static const Shape* shape_of(const Tensor* tensor) { return tensor ? &tensor->shape_ : nullptr; }

public:
    const Shape* GetInputShape(size_t index) const { return shape_of(tensor(false, index)); }
    const Shape* GetOptionalInputShape(size_t index) const { return shape_of(instance(index, 0)); }
    const Shape* GetRequiredInputShape(size_t index) const { return shape_of(instance(index, 0)); }
    const Shape* GetDynamicInputShape(size_t index, size_t item) const { return shape_of(instance(index, item)); }
    Shape* GetOutputShape(size_t index, WB_HERE) {
        if (index >= GetComputeNodeOutputNum()) return nullptr;
        outputs_[index].site = wb_site;
        return &outputs_[index].shape;
    }
    void report() const {
        for (auto* row = outputs_.first; row; row = row->next) wb::tell("inferred_shape", row->value.site, row->key, row->value);
    }
};

class InferDataTypeContext : public ComputeNodeContext {
    wb::Table<size_t, ge::DataType> outputs_;
    static ge::DataType type_of(const Tensor* tensor) { return tensor ? tensor->type_ : ge::DT_UNDEFINED; }

public:
    ge::DataType GetInputDataType(size_t index) const { return type_of(tensor(false, index)); }
    ge::DataType GetOptionalInputDataType(size_t index) const { return type_of(instance(index, 0)); }
    ge::DataType GetRequiredInputDataType(size_t index) const { return type_of(instance(index, 0)); }
    ge::DataType GetDynamicInputDataType(size_t index, size_t item) const { return type_of(instance(index, item)); }
    ge::DataType GetOutputDataType(size_t index) const { return outputs_.find(index) ? *outputs_.find(index) : ge::DT_UNDEFINED; }
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type, WB_HERE) {
        if (index >= GetComputeNodeOutputNum()) return ge::GRAPH_FAILED;
        outputs_[index] = type;
        wb::tell("inferred_type", wb_site, index, type);
        return ge::GRAPH_SUCCESS;
    }
};
}  // namespace gert
