// A layer of a network: [M, K] times [K, N], plus a bias, through LeakyRelu. N must be a multiple of 8.
#include "../op_kernel/matmul_leaky_relu_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/tiling_api.h"

namespace optiling {
static ge::graphStatus Plan(gert::TilingContext* context) {
    using matmul_tiling::CubeFormat;
    using matmul_tiling::DataType;
    using matmul_tiling::TPosition;
    const gert::Shape a = context->GetInputShape(0)->GetOriginShape();
    const gert::Shape b = context->GetInputShape(1)->GetOriginShape();
    if (a.GetDimNum() != 2 || b.GetDimNum() != 2 || a.GetDim(1) != b.GetDim(0)) return ge::GRAPH_FAILED;
    const int32_t m = a.GetDim(0), k = a.GetDim(1), n = b.GetDim(1);
    if (n % 8 != 0) return ge::GRAPH_FAILED;  // each row of a block must start on 32 B in UB

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    matmul_tiling::MultiCoreMatmulTiling planner(platform);
    planner.SetDim(platform.GetCoreNumAiv());
    planner.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    planner.SetBType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    planner.SetCType(TPosition::VECIN, CubeFormat::ND, DataType::DT_FLOAT);
    planner.SetBiasType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
    planner.SetOrgShape(m, n, k);
    planner.SetShape(m, n, k);
    planner.EnableBias(true);
    planner.SetTraverse(matmul_tiling::MatrixTraverse::FIRSTM);
    // Two blocks of 128 x 128 floats fit UB. A smaller matrix gets smaller blocks, in multiples of 16.
    planner.SetFixSplit(std::min(128, (m + 15) / 16 * 16), std::min(128, (n + 15) / 16 * 16), -1);

    LayerTiling* tiling = context->GetTilingData<LayerTiling>();
    if (planner.GetTiling(tiling->cube) == -1) return ge::GRAPH_FAILED;
    tiling->slope = *context->GetAttrs()->GetFloat(0);
    context->SetBlockDim((tiling->cube.usedCoreNum + 1) / 2);  // a block has two vector cores
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize();
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ops {
class MatmulLeakyRelu : public OpDef {
public:
    explicit MatmulLeakyRelu(const char* name) : OpDef(name) {
        Input("a").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        Input("b").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        Input("bias").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("slope").AttrType(OPTIONAL).Float(0.01);
        AICore().SetTiling(optiling::Plan).AddConfig("ascend910b");
    }
};
OP_ADD(MatmulLeakyRelu);
}  // namespace ops
