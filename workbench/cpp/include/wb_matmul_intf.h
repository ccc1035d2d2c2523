// What "lib/matmul_intf.h" stands for in a kernel. Its mode is fixed when it is first included.
#pragma once
#ifdef WB_REGISTER

#ifdef ASCENDC_CUBE_ONLY
#define REGIST_MATMUL_OBJ(...) WB_REGISTER(true, __VA_ARGS__)
#else
#define REGIST_MATMUL_OBJ(...) WB_REGISTER(false, __VA_ARGS__)
#endif

namespace AscendC { using namespace wb::library; }
namespace matmul { using namespace AscendC; }
using wb::library::CubeFormat, wb::library::LayoutMode, wb::library::MatmulConfig, wb::library::CFG_NORM, wb::library::CFG_MDL;
using wb::library::GetNormalConfig, wb::library::GetMDLConfig, wb::library::GetBasicConfig;
#endif
