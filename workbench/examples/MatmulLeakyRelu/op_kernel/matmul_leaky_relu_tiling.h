#pragma once
#include "kernel_tiling/kernel_tiling.h"

struct LayerTiling {
    AscendC::tiling::TCubeTiling cube;
    float slope;
};
