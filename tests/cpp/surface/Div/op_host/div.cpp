#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
namespace optiling {
BEGIN_TILING_DATA_DEF(DivTilingData)
  TILING_DATA_FIELD_DEF(uint32_t, size);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Div, DivTilingData)
static ge::graphStatus TilingFunc(gert::TilingContext* context) {
    DivTilingData tiling;
    tiling.set_size(context->GetInputTensor(0)->GetShapeSize());
    context->SetBlockDim(1);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    return ge::GRAPH_SUCCESS;
}
}
namespace ops {
struct Div : OpDef {
    explicit Div(const char* name) : OpDef(name) {
        Input("x1").DataType({ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_INT8});
        Input("x2").DataType({ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_INT8});
        Output("y").DataType({ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_INT8});
        AICore().SetTiling(optiling::TilingFunc).AddConfig("ascend310b");
    }
};
OP_ADD(Div);
}
