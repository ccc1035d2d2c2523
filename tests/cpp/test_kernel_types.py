"""C++ kernels on cube and vector cores together."""

import os
import threading

import numpy as np
import pytest
from kernels import compiler

import workbench as wb
from workbench.cpp import child


@pytest.fixture(autouse=True)
def nothing_left_behind(monkeypatch):
    compiler()
    children, serve = [], child.Child.serve
    monkeypatch.setattr(child.Child, "serve", lambda self: children.append(self) or serve(self))
    threads, files = threading.active_count(), len(os.listdir("/dev/fd"))
    yield children
    assert all(each._process.returncode is not None for each in children)
    assert threading.active_count() == threads
    children.clear()
    assert len(os.listdir("/dev/fd")) <= files + 8  # a run that is still alive keeps its arrays mapped


def kernel(body, qualifier="__aicore__", parameters="", before=""):
    return wb.compile_cpp(
        f"using namespace AscendC; {before}\n__global__ {qualifier} void k({parameters}) {{\n{body}\n}}"
    )


PLACE = """printf("%d %d %d %d %d %d\\n", g_coreType, GetBlockIdx(), block_idx,
    GetSubBlockIdx(), GetTaskRation(), GetBlockNum());"""
CUBES = ["1 0 0 0 1 2", "1 1 1 0 1 2"]
VECTORS = ["2 0 0 0 1 2", "2 1 1 0 1 2"]
PAIRS = ["2 0 0 0 2 2", "2 1 0 1 2 2", "2 2 1 0 2 2", "2 3 1 1 2 2"]


@pytest.mark.parametrize(
    ("qualifier", "line", "places"),
    [
        ("__aicore__", "", VECTORS),
        ("__vector__", "", VECTORS),
        ("__cube__", "", CUBES),
        ("__mix__(1, 1)", "", CUBES + VECTORS),
        ("__aicore__", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);", CUBES + PAIRS),
        ("__mix__(1, 2)", "KERNEL_TASK_TYPE(0, KERNEL_TYPE_AIC_ONLY);", CUBES),
        ("__mix__(0, 1)", "KERNEL_TASK_TYPE(1UL, KERNEL_TYPE_AIC_ONLY);", VECTORS),
    ],
)
def test_each_type_numbers_its_cores(capsys, qualifier, line, places):
    assert not kernel(line + PLACE, qualifier)[2]().findings
    assert sorted(capsys.readouterr().out.splitlines()) == places


def test_a_type_belongs_to_its_own_entry(capsys):
    other = "__global__ __cube__ void other() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2); }"
    wb.compile_cpp(
        f"using namespace AscendC; {other} __global__ __aicore__ void k() {{ {PLACE} }}", entry="k"
    )[2]()
    assert sorted(capsys.readouterr().out.splitlines()) == VECTORS


def test_the_310b_core_is_of_both_kinds(capsys):
    both = kernel('if ASCEND_IS_AIC { printf("c"); } if ASCEND_IS_AIV { printf("v"); }', "__mix__(1, 2)")
    wb.launch(both, chip="310B1")
    assert capsys.readouterr().out.strip() == "cv"


def test_an_unknown_type_is_named():
    [finding] = kernel("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_2_1);")[1]().findings
    assert finding.severity == "warning"
    assert "KERNEL_TYPE_MIX_AIC_2_1" in finding.message


def test_a_vector_kernel_may_still_use_sync_all():
    run = kernel("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); SyncAll(); SyncAll<false>();")[4]()
    assert not run.findings


def test_the_cube_side_is_checked_for_device_code_too():
    body = "if ASCEND_IS_AIC { delete new int; }"
    [finding] = kernel(body, "__mix__(1, 2)")[1]().findings
    assert (finding.rule, finding.line) == ("device-code", 3)


RELAY = """
GlobalTensor<half> aGm, bGm;
GlobalTensor<float> cGm, yGm;
aGm.SetGlobalBuffer((__gm__ half*)a + block_idx * 256);
bGm.SetGlobalBuffer((__gm__ half*)b);
cGm.SetGlobalBuffer((__gm__ float*)c + block_idx * 256);
yGm.SetGlobalBuffer((__gm__ float*)y + block_idx * 256);
if ASCEND_IS_AIC {
    LocalTensor<half> a1(TPosition::A1, 0, 256), b1(TPosition::B1, 512, 256);
    LocalTensor<half> a2(TPosition::A2, 0, 256), b2(TPosition::B2, 0, 256);
    LocalTensor<float> sums(TPosition::CO1, 0, 256);
    DataCopy(a1, aGm, Nd2NzParams{1, 16, 16, 0, 16, 16, 1, 0});
    DataCopy(b1, bGm, Nd2NzParams{1, 16, 16, 0, 16, 16, 1, 0});
    PipeBarrier<PIPE_ALL>();
    LoadData(a2, a1, LoadData2DParams{0, 1, 1, 0, 0, false, 0});
    LoadData(b2, b1, LoadData2DParams{0, 1, 1, 0, 0, true, 0});
    PipeBarrier<PIPE_ALL>();
    MmadParams shape;
    shape.m = shape.n = shape.k = 16;
    Mmad(sums, a2, b2, shape);
    PipeBarrier<PIPE_ALL>();
    Fixpipe(cGm, sums, FixpipeParamsV220(16, 16, 16, 16, false));
    %s
} else {
    LocalTensor<float> rows(TPosition::VECIN, 0, 128);
    %s
    DataCopy(rows, cGm[GetSubBlockIdx() * 128], 128);
    PipeBarrier<PIPE_ALL>();
    Relu(rows, rows, 128);
    PipeBarrier<PIPE_ALL>();
    DataCopy(yGm[GetSubBlockIdx() * 128], rows, 128);
}"""
SET, WAIT = "CrossCoreSetFlag<2, PIPE_FIX>(3);", "CrossCoreWaitFlag(3);"


def relay(cube, vector):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-4, 5, shape).astype(np.float16) for shape in [(48, 16), (16, 16)])
    c, y = np.zeros((2, 48, 16), np.float32)
    run = kernel(RELAY % (cube, vector), parameters="GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR y")[3](
        a, b, c, y
    )
    np.testing.assert_array_equal(y, np.maximum(a.astype(np.float32) @ b, 0))
    return [finding.rule for finding in run.findings if finding.severity != "advice"]


@pytest.mark.parametrize(("cube", "vector"), [(SET, WAIT), ("SyncAll<false>();", "SyncAll<false>();")])
def test_a_product_passes_from_the_cube_to_the_vector_cores(cube, vector):
    assert relay(cube, vector) == []


def test_without_the_flag_it_is_a_race():
    assert relay("", "") in (["race"], ["core-conflict"])


def test_a_deadlock_names_the_wait():
    with pytest.raises(wb.KernelError) as caught:
        relay("", WAIT)
    assert caught.value.finding.site.text == WAIT
    assert "CrossCoreWaitFlag" in caught.value.finding.message


def test_a_wait_holds_a_plain_pointer_back():
    """The cube core runs first, and would read a zero if its process ran on past the wait."""
    body = """if ASCEND_IS_AIC { y[2] = 1; CrossCoreWaitFlag(0); y[2] = y[0] + y[1]; }
    if ASCEND_IS_AIV { y[GetBlockIdx()] = 5; CrossCoreSetFlag<2, PIPE_MTE3>(0); }"""
    y = np.zeros(3, np.int32)
    kernel(body, "__mix__(1, 2)", "__gm__ int* y")[1](y)
    assert y.tolist() == [5, 5, 10]


def test_a_launch_starts_again_when_a_flag_shows_its_type(nothing_left_behind):
    """Three processes are waiting at SyncAll when the fourth asks for cube cores."""
    body = """if ASCEND_IS_AIC { CrossCoreWaitFlag(0); return; }
    if (GetBlockIdx() == 3) CrossCoreSetFlag<2, PIPE_MTE3>(0);
    SyncAll();
    if (GetBlockIdx() != 3) CrossCoreSetFlag<2, PIPE_MTE3>(0);"""
    assert not kernel(body)[4]().findings
    assert len(nothing_left_behind) == 4 + 12


IB = """GlobalTensor<int32_t> gm;
gm.SetGlobalBuffer(flags);
LocalTensor<int32_t> ub(TPosition::VECIN, 0, 8);
if (GetBlockIdx() == 1) { y[1] = 7; IBSet(gm, ub, 1, %d); }
if (GetBlockIdx() == 0) { IBWait(gm, ub, 1, 0); y[0] = y[1]; }"""


def test_ib_wait_waits_for_its_own_ib_set():
    flags, y = np.zeros(64, np.int32), np.zeros(2, np.int32)
    parameters = "__gm__ int* flags, __gm__ int* y"
    kernel(IB % 0, parameters=parameters)[2](flags, y)
    assert y.tolist() == [7, 7]
    with pytest.raises(wb.KernelError, match="IBWait"):
        kernel(IB % 1, parameters=parameters)[2](flags, y)
