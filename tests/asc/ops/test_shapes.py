import ast

import numpy as np
import pytest
from kernels import compiler

import workbench as wb
from workbench import asc


def dumped(capsys, count, shape):
    def kernel(x):
        tensor = asc.GlobalTensor()
        tensor.set_global_buffer(x)
        asc.dump_tensor(tensor, 1, count, asc.ShapeInfo(shape))

    wb.launch(kernel, np.arange(24, dtype=np.int32))
    return capsys.readouterr().out.splitlines()[1:]


@pytest.mark.parametrize("shape", [(24,), (4, 6), (2, 3, 4), (1, 24, 1)])
def test_a_dump_is_nested_as_numpy_nests_it(capsys, shape):
    lines = dumped(capsys, 24, shape)
    assert ast.literal_eval("".join(lines)) == np.arange(24).reshape(shape).tolist()
    assert len(lines) == 24 // shape[-1]


def test_a_shape_of_another_size_gets_a_notice(capsys):
    assert dumped(capsys, 5, (2, 2)) == [
        "The shape [2, 2] holds only 4 of the 5 elements.",
        "[[0, 1],",
        " [2, 3]]",
    ]
    assert dumped(capsys, 3, (2, 2))[1:] == ["[[0, 1],", " [2, -]]"]
    assert dumped(capsys, 2, (2**31, 2**31))[1:] == ["[0, 1]"]


def test_a_shape_stays_with_a_tensor_and_its_views():
    def kernel(x):
        info = asc.ShapeInfo([2, 16], [2, 13], asc.DataFormat.ND)
        local, in_gm = asc.LocalTensor(asc.half, asc.TPosition.VECIN, 0, 32), asc.GlobalTensor()
        assert local[16:].get_shape_info().shape == ()
        local.set_shape_info(info)
        in_gm.set_shape_info(info)
        in_gm.set_global_buffer(x)
        assert local[16:].get_shape_info() == in_gm.get_shape_info() == info
        assert (info.shape(1), info.original_shape(1), asc.get_shape_size(info)) == (16, 13, 32)

    assert not wb.launch(kernel, np.zeros(32, np.float16)).findings


def test_nine_dimensions_are_too_many():
    with pytest.raises(wb.KernelError, match="number of dimensions"):
        wb.launch(lambda: asc.ShapeInfo([1] * 9))


def test_a_cpp_tensor_brings_its_shape_to_the_call(capsys, monkeypatch):
    compiler()
    seen = []
    monkeypatch.setattr(asc, "printf", lambda text, tensor: seen.append(tensor.get_shape_info()))
    kernel = wb.compile_cpp("""
        #include "kernel_operator.h"
        using namespace AscendC;
        extern "C" __global__ __aicore__ void shaped(GM_ADDR x) {
            uint32_t padded[] = {2, 3}, real[] = {5};
            GlobalTensor<int32_t> g;
            g.SetGlobalBuffer((__gm__ int32_t*)x);
            g.SetShapeInfo(ShapeInfo(2, padded, 1, real, DataFormat::NZ));
            printf("", g);
            DumpTensor(g, g.GetShapeInfo().originalShape[0], GetShapeSize(g.GetShapeInfo()), g.GetShapeInfo());
        }""")
    kernel[1](np.arange(8, dtype=np.int32))
    assert seen == [asc.ShapeInfo([2, 3], [5], asc.DataFormat.NZ)]
    heading, *rows = capsys.readouterr().out.splitlines()
    assert heading.startswith("DumpTensor 5") and rows == ["[[0, 1, 2],", " [3, 4, 5]]"]
