// y[i] = x[i] * factor[0], for lists x and y.
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
namespace optiling {
BEGIN_TILING_DATA_DEF(ScaleEachTilingData)
  TILING_DATA_FIELD_DEF(uint32_t, count);
  TILING_DATA_FIELD_DEF_ARR(uint32_t, 8, sizes);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(ScaleEach, ScaleEachTilingData)
static ge::graphStatus TilingFunc(gert::TilingContext* context) {
    uint32_t count = context->GetIrInputInstanceInfo(0)->GetInstanceNum(), sizes[8] = {};
    for (uint32_t i = 0; i < count; ++i) {
        sizes[i] = context->GetDynamicInputShape(0, i)->GetStorageShape().GetShapeSize();
        if (context->GetDynamicInputTensor(0, i)->GetShapeSize() != sizes[i]) return ge::GRAPH_FAILED;
        if (context->GetOutputShape(i)->GetStorageShape().GetShapeSize() != sizes[i]) return ge::GRAPH_FAILED;
    }
    // GetInputDesc counts tensors, and GetRequiredInputDesc counts declarations.
    bool consistent = !context->GetDynamicInputDesc(0, count) && context->GetComputeNodeInputNum() == count + 1 &&
                      context->GetComputeNodeInfo()->GetOutputInstanceInfo(0)->GetInstanceNum() == count &&
                      context->GetInputDesc(count)->GetDataType() == ge::DT_INT32 &&
                      context->GetRequiredInputDesc(1)->GetDataType() == ge::DT_INT32;
    if (!consistent) return ge::GRAPH_FAILED;
    ScaleEachTilingData tiling;
    tiling.set_count(count);
    tiling.set_sizes(sizes);
    context->SetBlockDim(2);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    return ge::GRAPH_SUCCESS;
}
}
namespace ops {
struct ScaleEach : OpDef {
    explicit ScaleEach(const char* name) : OpDef(name) {
        Input("x").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
        Input("factor").ParamType(REQUIRED).DataType({ge::DT_INT32, ge::DT_INT32});
        Output("y").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
        AICore().SetTiling(optiling::TilingFunc).AddConfig("ascend910b");
    }
};
OP_ADD(ScaleEach);
}
