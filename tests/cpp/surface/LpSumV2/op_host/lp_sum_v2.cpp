#include "../op_kernel/lp_sum_v2_tiling.h"
#include "register/op_def_registry.h"
namespace optiling {
static ge::graphStatus TilingFunc(gert::TilingContext* context) {
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    auto& shape = context->GetInputShape(0)->GetOriginShape();
    context->GetTilingData<SumTiling>()->rows.width = shape[1];
    context->SetSimdNumBlocks(shape[0]);
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + shape.GetShapeSize() * 4;
    uint32_t type = context->GetInputDesc(0)->GetDataType();
    ASCENDC_TPL_SEL_PARAM(context, type, *context->GetAttrs()->GetInt(0), *context->GetAttrs()->GetBool(1));
    return ge::GRAPH_SUCCESS;
}
}
namespace ops {
struct LpSumV2 : OpDef {
    explicit LpSumV2(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("p").Int();
        Attr("atomic").AttrType(OPTIONAL).Bool(false);
        AICore().SetTiling(optiling::TilingFunc).AddConfig("ascend910b");
    }
};
OP_ADD(LpSumV2);
}
