"""The library's element-wise calls and their host functions give in C++ what they give in Python."""

import numpy as np
import pytest
from kernels import compiler, found, random
from maths_cases import UNARY, call_of, computed, host

import workbench as wb
from workbench import asc
from workbench.asc.lib.declare import HOST_FUNCTIONS
from workbench.messages import cpp_call

ENDINGS = ("", ", 64", ", tmp", ", tmp, 64")
COUNTED = (", 64", ", tmp, 64")
OTHER_ENDINGS = dict.fromkeys(("floor", "ceil", "round", "gelu", "faster_gelu"), COUNTED) | {
    "log10": ("", ", 64"),
    "silu": (", 64",),
}


def twins():
    """Each overload as C++ text, with the Python call on (dst, a, b) that means the same."""
    for name in UNARY:
        source = "b" if name == "acosh" else "a"

        def twin(d, a, b, name=name, source=source):
            call_of(name)(d, {"a": a, "b": b}[source], None, 64)

        for ending, template in zip(
            OTHER_ENDINGS.get(name, ENDINGS), ("", "<T>", "<T, false>", ""), strict=False
        ):
            yield f"{cpp_call(name)}{template}(d, {source}{ending})", twin
    for ending in ENDINGS:
        yield f"Power(d, a, b{ending})", lambda d, a, b: asc.power(d, a, b, 64)
        yield f"Power<T, false>(d, a, T(3){ending})", lambda d, a, b: asc.power(d, a, 3, 64)
        yield f"Power(d, T(3), b{ending})", lambda d, a, b: asc.power(d, 3, b, 64)
        yield f"Fmod(d, b, a{ending})", lambda d, a, b: asc.fmod(d, b, a, 64)
        yield f"SwiGLU(d, a, b, 0.5f{ending})", lambda d, a, b: asc.swiglu(d, a, b, 0.5, 64)
    for tmp in ("", "tmp, "):
        yield f"ClampMax(d, a, {tmp}T(0.5), 64)", lambda d, a, b: asc.clamp_max(d, a, 0.5, 64)
        yield f"ClampMin<T>(d, a, {tmp}0.5, 64)", lambda d, a, b: asc.clamp_min(d, a, 0.5, 64)
    yield "Swish(d, a, 64, T(2))", lambda d, a, b: asc.swish(d, a, 64, 2)
    yield "Gelu<T, true>(d, a, 64)", lambda d, a, b: asc.gelu(d, a, 64, high_precision=True)
    yield (
        "FasterGelu<T, false, true>(d, a, 64)",
        lambda d, a, b: asc.faster_gelu(d, a, 64, high_performance=True),
    )


TWINS = dict(twins())
KERNEL = """
#include "kernel_operator.h"
using namespace AscendC;
template <class T> __aicore__ void all(GM_ADDR out, GM_ADDR first, GM_ADDR second, int mistake) {
    TPipe pipe;
    TBuf<TPosition::VECCALC> data, work;
    pipe.InitBuffer(data, 1024);
    pipe.InitBuffer(work, 8192);
    GlobalTensor<T> y, x0, x1;
    y.SetGlobalBuffer((__gm__ T*)out), x0.SetGlobalBuffer((__gm__ T*)first), x1.SetGlobalBuffer((__gm__ T*)second);
    LocalTensor<T> d = data.Get<T>(64), a = data.GetWithOffset<T>(64, 256), b = data.GetWithOffset<T>(64, 512);
    LocalTensor<uint8_t> tmp = work.Get<uint8_t>();
    DataCopy(a, x0, 64), DataCopy(b, x1, 64);
    int row = 0;
#define keep() PipeBarrier<PIPE_ALL>(), DataCopy(y[64 * row++], d, 64), PipeBarrier<PIPE_ALL>()
    PipeBarrier<PIPE_ALL>();
    if (mistake == 1) Sin(d, a, work.Get<uint8_t>(512), 64);
    if (mistake == 2) SwiGLU(a, a, b, 1.0f);
    if (mistake == 3) ClampMax(d, a, 1, 64);
    if (mistake == 4) Sin<T, true>(d, a, work.Get<uint8_t>(512), 64);
    if (mistake) return;
CALLS
    auto bits = data.Get<int16_t>();
    Xor(bits, bits[128], bits[256], tmp, 32 * sizeof(T));
    keep();
    static_assert(Ceil(5, 2) == 3);
}
__global__ __aicore__ void k(GM_ADDR out, GM_ADDR first, GM_ADDR second, int size, int mistake) {
    size == 2 ? all<half>(out, first, second, mistake) : all<float>(out, first, second, mistake);
}
uint32_t scratch_on_the_host() {
    uint32_t most, least;
    AscendC::GetSinMaxMinTmpSize(ge::Shape({64}), 4, false, most, least);
    return most;
}
"""


@pytest.fixture(scope="module")
def launch():
    compiler()
    kernel = wb.compile_cpp(KERNEL.replace("CALLS", "\n".join(f"    {text}, keep();" for text in TWINS)))

    def run(dtype, mistake=0):
        a, b = random(64, dtype, 1, 0.1, 0.9), random(64, dtype, 2, 1, 3)
        out = np.zeros((len(TWINS) + 1, 64), dtype)
        return wb.launch(kernel, out, a, b, a.itemsize, mistake), out, a, b

    return run


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_every_overload_is_its_python_twin(launch, dtype):
    run, out, a, b = launch(dtype)
    assert found(run) == []
    for (text, twin), got in zip(TWINS.items(), out, strict=False):
        _, expected = computed(lambda d, a, b, *_, twin=twin: twin(d, a, b), a, b, tile=64)
        assert np.array_equal(got, expected), text
    assert np.array_equal(out[-1].view(np.int16), a.view(np.int16) ^ b.view(np.int16))


def test_scratch_ends_where_its_tensor_does_and_not_its_buffer(launch):
    with pytest.raises(wb.KernelError, match="Sin needs at least 768 B") as caught:
        launch(np.float32, 1)
    assert "mistake == 1" in caught.value.finding.site.text
    assert found(launch(np.float32, 4)[0]) == []


@pytest.mark.parametrize(("mistake", "rule", "call"), [(2, "overlap", "SwiGLU"), (3, "dtype", "ClampMax")])
def test_findings_name_the_call_in_cpp(launch, mistake, rule, call):
    [finding] = [each for each in launch(np.float32, mistake)[0].findings if each.rule == rule]
    assert call in finding.message


HOST = """
#include "tiling/tiling_api.h"
using namespace AscendC;
static ge::graphStatus Tiling(gert::TilingContext* context) {
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const TensorShape shape({10, 100}), one({1});
    const uint32_t size = *context->GetAttrs()->GetInt(0);
    uint32_t a = 0, b = 0;
CALLS
    context->SetBlockDim(1);
    return ge::GRAPH_SUCCESS;
}
struct Probe : ops::OpDef {
    explicit Probe(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT});
        Attr("size").Int(4);
        AICore().SetTiling(Tiling).AddConfig("ascend910b");
    }
};
OP_ADD(Probe);
"""
# The results for 1,000 elements, for half and for float, from the vendor's figures.
SIZES = {
    "GetSinMaxMinTmpSize(shape, size, false, a, b)": [(16000, 2048), (12000, 768)],
    "GetCosMaxMinTmpSize(shape, size, size == 4, a, b)": [(16000, 2048), (8000, 512)],
    "GetErfcMaxMinTmpSize(one, size, false, a, b)": [(4096, 4096), (1792, 1792)],
    "GetAcoshMaxMinTmpSize(one, size, false, a, b)": [(512, 512), (1024, 256)],
    "GetLog2MaxMinTmpSize(shape, size, false, a, b)": [(4000, 256), (0, 0)],
    "GetRoundMaxMinTmpSize(platform, shape, size, false, a, b)": [(2000, 256), (0, 0)],
    "GetClampMaxMinTmpSize(shape, size, false, a, b)": [(1000, 128), (1000, 64)],
    "GetPowerMaxMinTmpSize(shape, shape, false, size, false, a, b)": [(28256, 2048), (16256, 1280)],
    "GetPowerMaxMinTmpSize(one, shape, false, size, false, a, b)": [(28256, 2048), (20256, 1536)],
    "GetPowerMaxMinTmpSize(shape, one, true, 4, false, a, b)": [(28000, 1792), (28000, 1792)],
    "GetGeluMaxMinTmpSize(shape, size, a, b)": [(12000, 768), (12000, 768)],
    "a = GetGeluMaxTmpSize(shape, size), b = GetGeluMinTmpSize(shape, size)": [(12000, 768), (12000, 768)],
    "GetSwiGLUMaxMinTmpSize(shape, size, a, b, false)": [(12000, 1536), (0, 0)],
    "GetSiluTmpSize(shape, size, false, a, b)": [(0, 0), (0, 0)],
    "GetTanTmpBufferFactorSize(size, a, b)": [(10, 0), (4, 0)],
    "GetRoundTmpBufferFactorSize(platform, size, a, b)": [(1, 0), (0, 0)],
    "GetPowerTmpBufferFactorSize(true, true, false, size, a, b)": [(14, 256), (4, 256)],
}


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    compiler()
    folder = tmp_path_factory.mktemp("Probe")
    calls = "\n".join(f'    {text}; printf("%u %u\\n", a, b);' for text in SIZES)
    kernel = "__global__ __aicore__ void probe(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {}"
    for part, text in {"op_host": HOST.replace("CALLS", calls), "op_kernel": kernel}.items():
        (folder / part).mkdir()
        (folder / part / "probe.cpp").write_text(text)
    return wb.load_operator(folder)


@pytest.mark.parametrize(("column", "size"), [(0, 2), (1, 4)])
def test_a_cpp_host_gets_the_vendors_sizes(probe, capsys, column, size):
    probe(np.zeros(8, np.float32), size=size)
    printed = [tuple(map(int, line.split())) for line in capsys.readouterr().out.splitlines()]
    assert printed == [results[column] for results in SIZES.values()]


def test_a_bad_type_size_is_told_at_its_line_in_both_languages(probe):
    with pytest.raises(wb.KernelError, match="typeSize is 16") as caught:
        probe(np.zeros(8, np.float32), size=16)
    assert "GetSinMaxMinTmpSize" in caught.value.finding.site.text
    with pytest.raises(wb.KernelError, match="type_size is 16") as caught:
        host.get_sin_max_min_tmp_size([8], 16)
    assert caught.value.finding.site.file == __file__


def test_every_host_function_is_exported():
    assert HOST_FUNCTIONS.keys() <= set(host.__all__)
