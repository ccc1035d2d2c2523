// The planners of the Matmul object. Each call goes to the emulator, which does the planning. It follows wb_host.h.
#pragma once

namespace matmul_tiling {
struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;
    MatmulConfigParams(int32_t type = 1, bool cache = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse order = MatrixTraverse::NOSET, bool by_vector = false)
        : mmConfigType(type), enableL1CacheUB(cache), scheduleType(schedule), traverse(order), enVecND2NZ(by_vector) {}
};

class MatmulApiTilingBase {
    using I = int32_t;
    wb::Int number_;

protected:
    MatmulApiTilingBase(bool multi_core, const PlatformInfo& info)
        : number_(wb::ask("planner", wb::nowhere, "make", multi_core, info.l1Size, info.l0CSize, info.ubSize, info.l0ASize, info.l0BSize)) {}
    template <class... A> I call(wb::Site site, const char* method, const A&... items) const {
        return wb::ask("planner", site, "call", number_, method, items...);
    }
    I results(const char* method, I& first, I& second, I& third) const {
        auto item = [&](int index) { return I(wb::ask("planner", wb::nowhere, "item", number_, method, index)); };
        if (item(0) < 0) return -1;
        return first = item(0), second = item(1), third = item(2), 0;
    }

public:
    MatmulApiTilingBase(const MatmulApiTilingBase& other) { *this = other; }
    MatmulApiTilingBase& operator=(const MatmulApiTilingBase& other) {
        return number_ = wb::ask("planner", wb::nowhere, "copy", other.number_), *this;
    }

    I SetAType(TPosition at, CubeFormat format, DataType type, bool transposed = false, WB_HERE) { return call(wb_site, "set_a_type", at, format, type, transposed); }
    I SetBType(TPosition at, CubeFormat format, DataType type, bool transposed = false, WB_HERE) { return call(wb_site, "set_b_type", at, format, type, transposed); }
    I SetCType(TPosition at, CubeFormat format, DataType type, WB_HERE) { return call(wb_site, "set_c_type", at, format, type); }
    I SetBiasType(TPosition at, CubeFormat format, DataType type, WB_HERE) { return call(wb_site, "set_bias_type", at, format, type); }
    I SetShape(I m, I n, I k, WB_HERE) { return call(wb_site, "set_shape", m, n, k); }
    I SetOrgShape(I m, I n, I k, WB_HERE) { return call(wb_site, "set_org_shape", m, n, k); }
    I SetOrgShape(I m, I n, I ka, I kb, WB_HERE) { return call(wb_site, "set_org_shape", m, n, ka, kb); }
    I EnableBias(bool on = false, WB_HERE) { return call(wb_site, "enable_bias", on); }
    I SetBias(bool on = false, WB_HERE) { return call(wb_site, "set_bias", on); }
    I SetFixSplit(I m = -1, I n = -1, I k = -1, WB_HERE) { return call(wb_site, "set_fix_split", m, n, k); }
    I SetTraverse(MatrixTraverse order, WB_HERE) { return call(wb_site, "set_traverse", order); }
    I SetBufferSpace(I l1 = -1, I l0c = -1, I ub = -1, I bt = -1, WB_HERE) { return call(wb_site, "set_buffer_space", l1, l0c, ub, bt); }
    I SetDequantType(DequantType type, WB_HERE) { return call(wb_site, "set_dequant_type", type); }
    I SetMadType(MatrixMadType type, WB_HERE) { return call(wb_site, "set_mad_type", type); }
    I SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true, WB_HERE) { return call(wb_site, "set_double_buffer"); }
    I SetSplitRange(I = -1, I = -1, I = -1, I = -1, I = -1, I = -1, WB_HERE) { return call(wb_site, "set_split_range"); }
    void SetMatmulConfigParams(I type = 1, bool cache = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                               MatrixTraverse order = MatrixTraverse::NOSET, bool by_vector = false, WB_HERE) {
        call(wb_site, "set_matmul_config_params", type, cache, schedule, order, by_vector);
    }
    void SetMatmulConfigParams(const MatmulConfigParams& config, WB_HERE) {
        SetMatmulConfigParams(config.mmConfigType, config.enableL1CacheUB, config.scheduleType, config.traverse, config.enVecND2NZ, wb_site);
    }

    // The emulator lacks these, and says so.
    I SetALayout(I, I, I, I, I, WB_HERE) { return call(wb_site, "set_a_layout"); }
    I SetBLayout(I, I, I, I, I, WB_HERE) { return call(wb_site, "set_b_layout"); }
    I SetCLayout(I, I, I, I, I, WB_HERE) { return call(wb_site, "set_c_layout"); }
    I SetBatchInfoForNormal(I, I, I, I, I, WB_HERE) { return call(wb_site, "set_batch_info_for_normal"); }
    I SetBatchNum(I, WB_HERE) { return call(wb_site, "set_batch_num"); }
    I SetSparse(bool on = false, WB_HERE) { return on ? call(wb_site, "set_sparse") : 0; }

    I GetBaseM() const { return call(wb::nowhere, "get_base_m"); }
    I GetBaseN() const { return call(wb::nowhere, "get_base_n"); }
    I GetBaseK() const { return call(wb::nowhere, "get_base_k"); }
    int64_t GetTiling(AscendC::tiling::TCubeTiling& plan, WB_HERE) {
        int64_t status = wb::ask("planner", wb_site, "plan", number_);
        int index = 0;
#define WB_FETCH_FIELD(name) plan.name = wb::ask("planner", wb::nowhere, "field", index++);
        WB_CUBE_FIELDS(WB_FETCH_FIELD)
        return status;
    }
    int64_t GetTiling(optiling::TCubeTiling& plan, WB_HERE) {
        AscendC::tiling::TCubeTiling plain;
        int64_t status = GetTiling(plain, wb_site);
#define WB_COPY_FIELD(name) plan.name##_ = plain.name;
        WB_CUBE_FIELDS(WB_COPY_FIELD)
        return status;
    }
};

struct MatmulApiTiling : MatmulApiTilingBase {
    explicit MatmulApiTiling(const PlatformInfo& info) : MatmulApiTilingBase(false, info) {}
    explicit MatmulApiTiling(const platform_ascendc::PlatformAscendC&) : MatmulApiTiling() {}
    MatmulApiTiling() : MatmulApiTiling(PlatformInfo{}) {}
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
    using I = int32_t;

public:
    explicit MultiCoreMatmulTiling(const PlatformInfo& info) : MatmulApiTilingBase(true, info) {}
    explicit MultiCoreMatmulTiling(const platform_ascendc::PlatformAscendC&) : MultiCoreMatmulTiling() {}
    MultiCoreMatmulTiling() : MultiCoreMatmulTiling(PlatformInfo{}) {}

    I SetDim(I cores, WB_HERE) { return call(wb_site, "set_dim", cores); }
    I SetSingleShape(I m = -1, I n = -1, I k = -1, WB_HERE) { return call(wb_site, "set_single_shape", m, n, k); }
    I SetSingleRange(I most_m = -1, I most_n = -1, I most_k = -1, I least_m = -1, I least_n = -1, I least_k = -1, WB_HERE) {
        return call(wb_site, "set_single_range", most_m, most_n, most_k, least_m, least_n, least_k);
    }
    I SetAlignSplit(I m, I n, I k, WB_HERE) { return call(wb_site, "set_align_split", m, n, k); }
    void EnableMultiCoreSplitK(bool on, WB_HERE) { call(wb_site, "enable_multi_core_split_k", on); }
    I GetSingleShape(I& m, I& n, I& k) const { return results("get_single_shape", m, n, k); }
    I GetCoreNum(I& cores, I& along_m, I& along_n) const { return results("get_core_num", cores, along_m, along_n); }
};
}  // namespace matmul_tiling
