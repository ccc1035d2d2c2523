#pragma once
#include <cstdint>

struct SinhTiling {
    uint64_t total;
    uint32_t tile;
};
