from pathlib import Path

import numpy as np
import pytest
from kernels import ALL, VECCALC, compiler, found, gm, random

import workbench as wb
from workbench import asc
from workbench.cli import main

PROJECT = Path(__file__).parents[2] / "cpp" / "surface" / "ScaleEach"
JOIN = """
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void join(GM_ADDR parts, GM_ADDR y, int slip) {
    ListTensorDesc list(slip == 1 ? y : parts);
    LocalTensor<float> tile(TPosition::VECCALC, 0, 1024);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float*)y);
    uint64_t room[2], done = 0;
    TensorDesc<float> desc;
    if (slip != 2) desc.SetShapeAddr(room);
    for (uint32_t i = 0; i < list.GetSize() + (slip == 3); ++i) {
        list.GetDesc(desc, i);
        uint32_t count = desc.GetShape(0) * desc.GetShape(slip == 4 ? 2 : desc.GetDim() - 1);
        DataCopy(tile, desc.GetDataObj(), count);
        PipeBarrier<PIPE_ALL>();
        DataCopy(yGm[done], tile, count);
        PipeBarrier<PIPE_ALL>();
        done += count;
    }
}
"""


def join(parts, y, slip=0):
    tensors, desc, done = asc.ListTensorDesc(y if slip == 1 else parts), asc.TensorDesc(y.dtype), 0
    tile, out = asc.LocalTensor(y.dtype, VECCALC, 0, 1024), gm(y)
    for i in range(tensors.get_size() + (slip == 3)):
        tensors.get_desc(desc, i)
        count = desc.get_shape(0) * desc.get_shape(2 if slip == 4 else desc.get_dim() - 1)
        asc.data_copy(tile, desc.get_data_obj(), count)
        asc.pipe_barrier(ALL)
        asc.data_copy(out[done:], tile, count)
        asc.pipe_barrier(ALL)
        done += count


@pytest.fixture(scope="module")
def cpp_join():
    compiler()
    return wb.compile_cpp(JOIN)


def stops(rule, kernel, *args):
    with pytest.raises(wb.KernelError) as error:
        wb.launch(kernel, *args)
    assert error.value.finding.rule == rule


def parts():
    return [random((rows, 8), np.float32, seed=rows) for rows in (2, 5, 1)]


def test_both_languages_join_a_list_alike(cpp_join):
    cycles = set()
    for kernel in (join, cpp_join):
        y = np.zeros((8, 8), np.float32)
        run = wb.launch(kernel, parts(), y, 0)
        assert not found(run) and np.array_equal(y, np.concatenate(parts()))
        cycles.add(run.cycles)
    assert len(cycles) == 1


@pytest.mark.parametrize(("slip", "rule"), [(1, "dtype"), (3, "out-of-bounds"), (4, "out-of-bounds")])
def test_slips_stop_both_languages(cpp_join, slip, rule):
    for kernel in (join, cpp_join):
        stops(rule, kernel, parts(), np.zeros(64, np.float32), slip)


def test_shapes_need_room_and_one_rank(cpp_join):
    y = np.zeros(64, np.float32)
    stops("crash", cpp_join, parts(), y, 2)
    stops("layout", join, [*parts(), y.copy()], y)


def test_the_descriptor_has_the_documented_layout():
    words, arrays = [], parts()[:2]
    wb.launch(lambda x: words.extend(gm(x).get_value(i) for i in range(9)), arrays)
    assert words == [56, 2, 2, 8, 2 + 2**32, 5, 8, *(array.ctypes.data for array in arrays)]


def test_a_list_of_tables_can_still_be_indexed():
    seen = []
    wb.launch(lambda tables: seen.extend(table[1] for table in tables), [np.arange(2), np.arange(5, 7)])
    assert seen == [1, 6]


def test_a_python_operator_with_a_dynamic_input():
    class Plan(asc.TilingData):
        count: asc.uint32

    def host(context):
        context.get_tiling_data(Plan).count = len(context.shapes[0])
        context.set_block_dim(1)

    op = wb.operator(lambda x, y, tiling: join(x, y), host, dynamic=["x"])
    report = wb.verify(op, lambda x: np.concatenate(x), [(2, 16), [[(1, 16), (4, 16)]]], list_length=4)
    assert report.passed and report.run.tiling.count == 2
    assert not wb.verify(op, lambda x: np.concatenate(x[::-1]), [(2, 16)]).passed
    y = np.zeros(64, np.float32)
    with pytest.raises(TypeError, match="x is dynamic"):
        op(y, y)
    with pytest.raises(TypeError, match="must have one type"):
        op([y, y.astype(np.float16)], y)
    with pytest.raises(TypeError, match=r"x\[1\]"):
        op([y, 3], y)


def test_a_project_with_dynamic_inputs_and_outputs(capsys):
    compiler()
    op, x = wb.load_operator(PROJECT), [random(shape, np.float32) for shape in (5, (3, 7), 100)]
    y = [np.zeros_like(each) for each in x]
    run = op(x, np.array([3], np.int32), y)
    assert not found(run) and "incomplete" not in repr(run)
    assert all(np.array_equal(result, 3 * each) for result, each in zip(y, x, strict=True))
    assert not found(op([], np.array([3], np.int32), []))

    check = ["check", str(PROJECT), "--dtype", "float32", "--range", "2", "3"]
    right, shapes = "[each * factor.flat[0] for each in x]", ["--shape", "x=5+3x7", "--shape", "factor=1"]
    assert main([*check, "--ref", right, *shapes]) == 0
    assert main([*check, "--ref", right, "--shape", "40", "--list-length", "5"]) == 0
    assert main([*check, "--ref", "[x[0] * factor[0], x[1]]", *shapes]) == 1
    assert "y[1][0]" in capsys.readouterr().out
    assert main([*check, "--ref", right, "--shape", "x=5", "--shape", "factor=1+1"]) == 2
