// Sinh for any size, with a plain tiling struct.
#include "../op_kernel/sinh_any_size_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
static ge::graphStatus Plan(gert::TilingContext* context) {
    SinhTiling* tiling = context->GetTilingData<SinhTiling>();
    tiling->total = context->GetInputShape(0)->GetOriginShape().GetShapeSize();
    tiling->tile = 2048;
    const uint64_t tiles = (tiling->total + tiling->tile - 1) / tiling->tile;
    const uint64_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    context->SetBlockDim(std::clamp<uint64_t>(tiles, 1, cores));
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ops {
class SinhAnySize : public OpDef {
public:
    explicit SinhAnySize(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        AICore().SetTiling(optiling::Plan).AddConfig("ascend910b");
    }
};
OP_ADD(SinhAnySize);
}  // namespace ops
