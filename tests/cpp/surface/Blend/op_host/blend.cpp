#include "blend_tiling.h"
#include "register/op_def_registry.h"
#include "graph/utils/type_utils.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/tiling_api.h"
using namespace std;
namespace optiling {
template <class T> void save(gert::TilingContext* context, T& tiling) {
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
}
static ge::graphStatus TilingFunc(gert::TilingContext* context) {
    auto platform = platform_ascendc::PlatformAscendC(context->GetPlatformInfo());
    uint64_t ub;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);
    uint32_t bytes;
    auto type = context->GetInputDesc(0)->GetDataType();
    ge::TypeUtils::GetDataTypeLength(type, bytes);
    const gert::Tensor* x = context->GetInputTensor(0);
    if (platform.GetSocVersion() != platform_ascendc::SocVersion::ASCEND310B || x->GetSize() != x->GetShapeSize() * bytes ||
        bytes != ge::GetSizeByDataType(context->GetOutputDesc(0)->GetDataType()) || ub < 1024 ||
        context->GetInputDesc(0)->GetFormat().GetStorageFormat() != ge::FORMAT_ND ||
        platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAiv() != platform.GetCoreNum())
        return ge::GRAPH_FAILED;
    context->SetBlockDim(1);
    context->GetWorkspaceSizes(1)[0] = 0;
    auto attrs = context->GetAttrs();
    if (strcmp(attrs->GetStr(3), "copy") == 0) {
        FlatTiling flat;
        flat.set_total(x->GetShapeSize());
        context->SetTilingKey(2);
        save(context, flat);
        return ge::GRAPH_SUCCESS;
    }
    TilingData tiling;
    gert::Shape big = context->GetInputShape(0)->GetStorageShape();
    auto small = context->GetInputShape(1)->GetOriginShape();
    int64_t shape[4] = {};
    uint32_t stride[4] = {}, step = 1;
    for (int i = big.GetDimNum() - 1; i >= 0; i--) {
        shape[i] = max(big.GetDim(i), small[i]);
        stride[i] = small[i] == 1 ? 0 : step;
        step *= small[i];
    }
    int shift = *attrs->GetAttrPointer<int>(1);
    auto list = attrs->GetListInt(4);
    for (size_t i = 0; i < list->GetSize(); i++) shift += list->GetData()[i];
    if (context->GetOptionalInputShape(2) != nullptr) shift += context->GetInputTensor(2)->GetData<int32_t>()[0];
    tiling.set_rank(big.GetDimNum());
    tiling.set_shape(shape);
    tiling.set_stride(stride);
    tiling.set_shift(shift);
    tiling.set_total(big.GetShapeSize());
    tiling.scale.set_gamma(*attrs->GetFloat(0));
    tiling.scale.set_negate(*attrs->GetBool(2));
    context->SetTilingKey(1);
    cout << ge::TypeUtils::DataTypeToSerialString(type) << " " << tiling.get_shape()[0] << " " << context->GetBlockDim() << endl;
    save(context, tiling);
    return ge::GRAPH_SUCCESS;
}
}
namespace ge {
static ge::graphStatus InferShape(gert::InferShapeContext* context) {
    gert::Shape* y = context->GetOutputShape(0);
    *y = *context->GetInputShape(0);
    y->SetDimNum(1), y->SetDim(0, *context->GetAttrs()->GetInt(1)), y->AppendDim(2);
    return GRAPH_SUCCESS;
}
static graphStatus InferDataType(gert::InferDataTypeContext* context) {
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}
}
namespace ops {
class Blend : public OpDef {
public:
    explicit Blend(const char* name) : OpDef(name) {
        this->Input("x1").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_INT32})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND}).UnknownShapeFormat({ge::FORMAT_ND, ge::FORMAT_ND}).AutoContiguous();
        this->Input("x2").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_INT32});
        this->Input("bias").ParamType(OPTIONAL).DataType({ge::DT_INT32, ge::DT_INT32});
        this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_INT32});
        this->Attr("gamma").AttrType(OPTIONAL).Float(1.0);
        this->Attr("shift").AttrType(OPTIONAL).Int(0);
        this->Attr("negate").AttrType(OPTIONAL).Bool(false);
        this->Attr("mode").AttrType(OPTIONAL).String("blend");
        this->Attr("more").AttrType(OPTIONAL).ListInt({});
        this->SetInferShape(ge::InferShape).SetInferDataType(ge::InferDataType);
        OpAICoreConfig config;
        this->AICore().SetTiling(optiling::TilingFunc).AddConfig("ascend310b", config).AddConfig("ascend910b");
    }
};
OP_ADD(Blend);
}
