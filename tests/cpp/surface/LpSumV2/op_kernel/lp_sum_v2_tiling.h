#pragma once
#include "ascendc/host_api/tiling/template_argument.h"
#include "kernel_tiling/kernel_tiling.h"
struct Rows { uint32_t width; };
struct SumTiling { AscendC::tiling::TCubeTiling unused; Rows rows; };
ASCENDC_TPL_ARGS_DECL(LpSumV2,
    ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16, ASCENDC_TPL_INPUT(0)),
    ASCENDC_TPL_UINT_DECL(POWER, 8, ASCENDC_TPL_UI_LIST, 1, 2),
    ASCENDC_TPL_BOOL_DECL(ATOMIC, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT),
    ASCENDC_TPL_UINT_SEL(POWER, ASCENDC_TPL_UI_LIST, 1, 2), ASCENDC_TPL_BOOL_SEL(ATOMIC, 0, 1)));
