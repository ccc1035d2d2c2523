// The Matmul object. Here it is only a number and a declaration: matmul.py hands each call to asc.adv.Matmul.
// Its names stay out of sight until "lib/matmul_intf.h" is included, since a learner may have a Matmul of their own.
#pragma once
#include "wb_calls.h"
#include "wb_tiling.h"

namespace wb::library {
struct MatmulConfig {
    bool doNorm = true, doBasicBlock = false, doMultiDataLoad = false, intrinsicsCheck = false;
};
// Further options tune the vendor's own program. They are accepted, and have no effect.
template <class... A> constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, A...) { return {true, false, false, intrinsicsLimit}; }
template <class... A> constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, A...) { return {false, false, true, intrinsicsLimit}; }
template <class... A> constexpr MatmulConfig GetBasicConfig(Int, Int, Int, bool intrinsicsLimit = false, A...) { return {false, true, false, intrinsicsLimit}; }
inline constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig CFG_IBSHARE_NORM = CFG_NORM, MM_CFG_BB = GetBasicConfig(128, 128, 128);

template <AscendC::TPosition Position, CubeFormat Format, class Element, bool IsTrans = false, LayoutMode Layout = LayoutMode::NONE,
          bool IbShare = false, AscendC::TPosition Source = AscendC::TPosition::GM>
struct MatmulType {
    using T = Element;
    static constexpr AscendC::TPosition pos = Position, srcPos = Source;
    static constexpr CubeFormat format = Format;
    static constexpr LayoutMode layout = Layout;
    static constexpr bool isTrans = IsTrans, ibShare = IbShare;
};
}  // namespace wb::library

namespace wb {
template <class Type> struct Declared {
    void put(Line& line) const { line.list("type", Type::pos, Type::format, type_name<typename Type::T>(), Type::isTrans, Type::layout); }
};

struct Plan {
    const TCubeTiling* tiling;
#define WB_SEND_FIELD(name) , tiling->name
    void put(Line& line) const { tiling ? line.list("plan" WB_CUBE_FIELDS(WB_SEND_FIELD)) : line.list("plan"); }
};

struct Operand {  // unlike an instruction, the Matmul object goes by the size of a tensor in UB
    In tensor;
    void put(Line& line) const { line.list("operand", tensor, tensor.size_); }
};
}  // namespace wb

namespace wb::library {
template <class A, class B, class C, class Bias = C, const auto& Config = CFG_NORM> class Matmul {
    Int id_ = fresh();
    template <class... Items> void note(const char* name, Site site, const Items&... items) { tell("matmul", site, name, *this, items...); }
    template <class... Items> Int work(const char* name, Site site, const Items&... items) { return ask("matmul", site, name, *this, items...); }

public:
    void put(Line& line) const {
        line.list("matmul", id_, Declared<A>(), Declared<B>(), Declared<C>(), Declared<Bias>(), Config.doMultiDataLoad, Config.intrinsicsCheck);
    }
    void Init(const TCubeTiling* cubeTiling, AscendC::TPipe* = nullptr, WB_HERE) { note("init", wb_site, Plan{cubeTiling}); }
    void SetSubBlockIdx(Int) {}  // which vector core an engine serves, where it serves any

    void SetTensorA(In a, bool isTransposeA = false, WB_HERE) { note("set_tensor_a", wb_site, Operand{a}, isTransposeA); }
    void SetTensorB(In b, bool isTransposeB = false, WB_HERE) { note("set_tensor_b", wb_site, Operand{b}, isTransposeB); }
    void SetTensorA(Number aScalar, WB_HERE) { note("set_tensor_a", wb_site, aScalar); }
    void SetTensorB(Number bScalar, WB_HERE) { note("set_tensor_b", wb_site, bScalar); }
    void SetBias(In bias, WB_HERE) { note("set_bias", wb_site, Operand{bias}); }
    void DisableBias(WB_HERE) { note("disable_bias", wb_site); }
    void ClearBias(WB_HERE) { DisableBias(wb_site); }
    void SetTail(int tailM = -1, int tailN = -1, int tailK = -1, WB_HERE) { note("set_tail", wb_site, tailM, tailN, tailK); }
    void SetSingleShape(int singleM, int singleN, int singleK, WB_HERE) { note("set_single_shape", wb_site, singleM, singleN, singleK); }
    void SetOrgShape(int orgM, int orgN, int orgK, WB_HERE) { note("set_org_shape", wb_site, orgM, orgN, orgK); }
    void SetOrgShape(int orgM, int orgN, int orgKa, int orgKb, int orgKc = 0, WB_HERE) { note("set_org_shape", wb_site, orgM, orgN, orgKa, orgKb, orgKc); }
    void SetQuantScalar(uint64_t quantScalar, WB_HERE) { note("set_quant_scalar", wb_site, quantScalar); }
    void SetQuantVector(In quantTensor, WB_HERE) { note("set_quant_vector", wb_site, Operand{quantTensor}); }
    void SetLocalWorkspace(In tmpBuffer, WB_HERE) { note("set_local_workspace", wb_site, Operand{tmpBuffer}); }
    void SetWorkspace(In addr, WB_HERE) { note("set_workspace", wb_site, Operand{addr}); }
    template <class T> void SetWorkspace(const T* addr, Int size, WB_HERE) {
        AscendC::GlobalTensor<T> area;
        area.SetGlobalBuffer(addr, size), SetWorkspace(area, wb_site);
    }

    template <bool sync = true> bool Iterate(bool enPartialSum = false, WB_HERE) { return work("iterate_once", wb_site, enPartialSum, sync); }
    template <bool sync = true> void GetTensorC(In c, uint8_t enAtomic = 0, bool enSequentialWrite = false, WB_HERE) {
        work("get_tensor_c", wb_site, Operand{c}, enAtomic, enSequentialWrite, sync);
    }
    template <bool sync = true> void GetTensorC(In gm, In local, uint8_t enAtomic = 0, bool enSequentialWrite = false, WB_HERE) {
        ask("unsupported", wb_site, "GetTensorC(gm, local)");
    }
    template <bool sync = true> auto GetTensorC(uint8_t enAtomic = 0, bool enSequentialWrite = false, WB_HERE) {
        AscendC::GlobalTensor<typename C::T> block;
        Int address = ask("cached_block", wb_site, *this, enAtomic, enSequentialWrite, sync);
        return block.SetGlobalBuffer((typename C::T*)(arena + address), ask("cached_size", nowhere)), block;
    }
    template <bool sync = true>
    void IterateAll(In c, uint8_t enAtomic = 0, bool enSequentialWrite = false, bool waitIterateAll = false, bool fakeMsg = false, WB_HERE) {
        work("iterate_all", wb_site, Operand{c}, enAtomic, sync, enSequentialWrite, waitIterateAll, fakeMsg);
    }
    void WaitIterateAll(WB_HERE) { work("wait_iterate_all", wb_site); }
    void End(WB_HERE) { note("end", wb_site); }
};

template <class A, class B, class C, class Bias = C, const auto& Config = CFG_NORM> using MatmulImpl = Matmul<A, B, C, Bias, Config>;
}  // namespace wb::library

namespace wb {
template <class T> decltype(auto) registered(const T& item) {
    static_assert(!std::is_same_v<T, TCubeTiling>, "wb-matmul-tiling");
    if constexpr (std::is_convertible_v<T, const TCubeTiling*>) return Plan{item};
    else return item;
}

// Whether this core is to go no further.
template <class... A> bool register_matmul(Site site, bool cube_only, AscendC::TPipe* pipe, const void* workspace, const A&... objects_and_tilings) {
    return ask("register_matmul", site, cube_only, pipe->wb_id(), workspace != nullptr, workspace, registered(objects_and_tilings)...);
}
}  // namespace wb

// The first statement is a marker for kernel_types.py.
#define WB_REGISTER(cube_only, ...)                                                      \
    {                                                                                    \
        wb_matmul_mode{cube_only, ASCENDC_CUBE_ONLY};                                    \
        if (::wb::register_matmul(::wb::Site::here(), cube_only, __VA_ARGS__)) return;   \
    }
