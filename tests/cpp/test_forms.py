"""Where C++ takes a call's arguments otherwise than Python does, and the workspace's system part."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from kernels import compiler, found

import workbench as wb

X = np.arange(128, dtype=np.float32)
BLOCKS, PAIRS = X.reshape(16, 8), X.reshape(64, 2)
# A statement, how d must then begin, and what is found.
CASES = [
    ("BlockReduceSum<float>(d, a, 2, 64, 1, 1, 8)", [*BLOCKS.sum(1), -1], []),
    ("BlockReduceMax(d, a, 1, bits, 1, 1, 8)", [7, 15, -1], []),
    ("BlockReduceMin<float, true>(d, a, 1, 64, 1, 1, 8)", [*BLOCKS.min(1)[:8], -1], []),
    ("PairReduceSum<float>(d, a, 1, 64, 1, 1, 8)", [*PAIRS.sum(1)[:32], -1], []),
    ("WholeReduceSum(d, a, 64, 2, 1, 1, 8)", [2016, 6112, -1], []),
    ("ReduceRepeat<ReduceType::SUM, float>(d, a, 64, 2, 1, 1, 8)", [2016, 6112, -1], []),
    ("ReduceRepeat<ReduceType::MAX>(d, a, bits, 2, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE)", [15, 79, -1], []),
    ("ReduceDataBlock<ReduceType::MIN, float, float, true>(d, a, 16, 1, 1, 1, 8)", [0, 8, -1], []),
    ("ReducePairElem<ReduceType::SUM>(d, a, 4, 1, 1, 1, 8)", [1, 5, -1], []),
    ("DataCopyPad(d, in, DataCopyParams{1, 8, 0, 0}, DataCopyPadParams{true, 0, 1, 0x40400000})", [0, 1, 3], []),
    ("DataCopyPad(d, in, DataCopyExtParams{1, 8, 0, 0, 0}, DataCopyPadExtParams<float>{true, 0, 1, 3})", [0, 1, 3], []),
    ("DataCopyPad(d, in, DataCopyExtParams{1, 32, 0, 0, 0})", [0, 1], ["error position"]),
    ("DataCopyPad(out, a, DataCopyExtParams{1, 32, 0, 0, 0}, {false, 0, 0, 0})", [-1], ["error position"]),
    ("TPipe p; decltype(d) t; PopStackBuffer<float, TPosition::LCM>(t); d(0) = int(t.GetSize())", [196_480 / 4], []),
    ("Duplicate(d, 0.5, 64)", [0.5], ["error dtype"]),
    ("Muls(d, a, 2, 64)", [0, 2], ["error dtype"]),
    ("Muls<float>(d, a, 2, 64)", [0, 2], []),
    ("Muls(d, a, a(2), 64)", [0, 2], []),
    ("Duplicate(d.ReinterpretCast<half>(), 0.0f, 2)", [0, -1], ["error dtype"]),
    ("half h = 0; Duplicate(d.ReinterpretCast<half>(), h > 0 ? h : 0, 2)", [0, -1], []),
    ("SyncAll(words, d.ReinterpretCast<int32_t>())", [-1], ["error flag"]),
    ("in.SetGlobalBuffer((__gm__ float*)GetUserWorkspace(x))", [-1], ["error out-of-bounds"]),
]  # fmt: skip


@pytest.fixture(scope="module")
def kernel():
    compiler()
    statements = [case[0] for case in CASES]
    statements += ["in.SetGlobalBuffer((__gm__ float*)GetUserWorkspace(x)); DataCopy(d, in, 8)"]
    statements += ["BlockReduceSum(d, a, 64, 2, 1, 1, 8)"]
    branches = "\n".join(f"if (which == {i}) {{ {text}; }}" for i, text in enumerate(statements))
    return wb.compile_cpp(f"""
        #include "kernel_operator.h"
        using namespace AscendC;
        extern "C" __global__ __aicore__ void k(GM_ADDR x, GM_ADDR y, int which) {{
            GlobalTensor<float> in, out; GlobalTensor<int32_t> words;
            in.SetGlobalBuffer((__gm__ float*)x); out.SetGlobalBuffer((__gm__ float*)y);
            words.SetGlobalBuffer((__gm__ int32_t*)x);
            LocalTensor<float> a(TPosition::VECCALC, 0, 128), d(TPosition::VECCALC, 512, 64);
            uint64_t bits[2] = {{0xFFFF, 0}};
            DataCopy(a, in, 128); Duplicate(d, -1.f, 64); PipeBarrier<PIPE_ALL>();
            {branches}
            PipeBarrier<PIPE_ALL>(); DataCopy(out, d, 64);
        }}""")


@pytest.mark.parametrize("which", range(len(CASES)))
def test_a_form(kernel, which):
    text, wanted, findings = CASES[which]
    y = np.zeros(64, np.float32)
    assert found(kernel[1](X.copy(), y, which)) == findings, text
    assert y[: len(wanted)].tolist() == wanted, text


def test_the_users_workspace_starts_16_mib_in(kernel):
    x, y = np.zeros((16 << 18) + 8, np.float32), np.zeros(64, np.float32)
    x[-8:] = 7
    assert found(kernel[1](x, y, len(CASES))) == []
    assert y[0] == 7


def test_the_mask_before_the_repeats_gets_a_hint(kernel):
    with pytest.raises(wb.KernelError, match="BlockReduceSum takes the repeats first"):
        kernel[1](X.copy(), np.zeros(64, np.float32), len(CASES) + 1)


@pytest.mark.parametrize(
    ("edits", "findings"),
    [
        ({}, []),
        ({"GetUserWorkspace": ""}, []),
        ({"platform.GetLibApiWorkSpaceSize() +": ""}, ["error out-of-bounds"]),
        ({"platform.GetLibApiWorkSpaceSize() +": "", "GetUserWorkspace": ""}, ["warning out-of-bounds"]),
    ],
)
def test_an_operators_host_asks_for_the_system_part_too(edits, findings, tmp_path):
    compiler()
    project = shutil.copytree(Path(__file__).with_name("surface") / "LpSumV2", tmp_path / "LpSumV2")
    for path in project.rglob("*.cpp"):
        for old, new in edits.items():
            path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    x, y = np.ones((4, 64), np.float32), np.zeros(64, np.float32)
    run = wb.load_operator(project)(x, y, p=2, atomic=False)
    assert (found(run), y[0]) == (findings, 4)
    assert [array.nbytes for array in run.arrays if array.role == "workspace"] == [x.nbytes]
