"""What programs take for granted on the host."""

from kernels import compiler

import workbench as wb

PROGRAM = r"""
#include "acl/acl.h"
#include "securec.h"
#include "tiling/platform/platform_ascendc.h"
template <class T, int Step> __global__ __vector__ void add_step(__gm__ T* y) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(y);
    tensor.SetValue(0, tensor.GetValue(0) + Step);
}
template <class T, int Step> T stepped(T value) {
    T* device;
    aclrtMalloc((void**)&device, sizeof(T), ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(device, sizeof(T), &value, sizeof(T), ACL_MEMCPY_HOST_TO_DEVICE);
    add_step<T, Step><<<1, 0, nullptr>>>(device);
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(&value, sizeof(T), device, sizeof(T), ACL_MEMCPY_DEVICE_TO_HOST);
    aclrtFree(device);
    return value;
}
int main() {
    aclInit(nullptr);
    aclrtSetDevice(0);
    char text[8] = "abcdefg";
    auto show = [&](errno_t status) { printf("%d %s\n", status == EOK, text); };
    show(memcpy_s(text, 8, "XY", 2));
    show(memmove_s(text + 1, 7, text, 3));
    show(memset_s(text, 2, '-', 5));
    show(memcpy_s(text + 4, 4, "too long", 8));
    show(memcpy_s(text + 1, 7, text, 3));
    printf("%d\n", stepped<int32_t, 3>(4));
    uint64_t ub;
    platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);
    printf("%d\n", int(ub));
}
"""


def test_bounded_copies_the_size_of_ub_and_a_launch_from_a_template(tmp_path):
    compiler()
    (tmp_path / "main.asc").write_text(PROGRAM)
    result = wb.run_program(tmp_path / "main.asc", quiet=True)
    *lines, ub = result.output.splitlines()
    assert int(ub) == 192 * 1024 - 256
    assert lines == ["1 XYcdefg", "1 XXYcefg", "0 --Ycefg", "0 --Yc", "0 -", "7"]
    assert result.passed
