"""A list of tensors whose descriptor the program's own host code builds."""

from kernels import compiler, found

import workbench as wb

SOURCE = r"""
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;

template <class T, uint32_t Room> __global__ __vector__ void last_elements(__gm__ T* list) {
    ListTensorDesc tensors(list);
    uint64_t shape[Room];
    TensorDesc<T> desc;
    desc.SetShapeAddr(shape);
    for (uint32_t i = 0; i < tensors.GetSize(); ++i) {
        tensors.GetDesc(desc, i);
        GlobalTensor<T> tensor = desc.GetDataObj();
        printf("%d x %d ends in %d\n", int(shape[0]), int(shape[1]), tensor.GetValue(tensor.GetSize() - 1));
        tensor.SetValue(0, 70 + i);
    }
}

int main() {
    int32_t numbers[32], *data, *list;
    for (int i = 0; i < 32; ++i) numbers[i] = i;
    aclrtSetDevice(0);
    aclrtMalloc((void**)&data, 128, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(data, 128, numbers, 128, ACL_MEMCPY_HOST_TO_DEVICE);
    uint64_t words[] = {56, 2, 2, 3, 2 | 1ull << 32, 4, 2, uint64_t(data), uint64_t(data + 16)};
    aclrtMalloc((void**)&list, sizeof words, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(list, sizeof words, words, sizeof words, ACL_MEMCPY_HOST_TO_DEVICE);
    for (int launch = 0; launch < 2; ++launch) last_elements<int32_t, 2><<<1, 0, nullptr>>>(list);
    aclrtSynchronizeDevice();
    aclrtMemcpy(numbers, 128, data, 128, ACL_MEMCPY_DEVICE_TO_HOST);
    aclrtFree(data), aclrtFree(list);
    return numbers[0] != 70 || numbers[16] != 71;
}
"""


def test_a_kernel_reaches_the_arrays_of_a_descriptor(tmp_path):
    compiler()
    (tmp_path / "lists.asc").write_text(SOURCE)
    result = wb.run_program(tmp_path / "lists.asc", quiet=True)
    assert result.output.splitlines() == ["2 x 3 ends in 5", "4 x 2 ends in 23"] * 2
    assert result.passed
    assert not any(found(run) for run in result.runs.values())
