"""C++ as learners write it: whole projects, every call of the headers, and sloppy code, against NumPy."""

from pathlib import Path

import numpy as np
import pytest
from kernels import compiler

import workbench as wb
from workbench import asc

HERE = Path(__file__).with_name("surface")


@pytest.fixture(autouse=True)
def _needs_compiler():
    compiler()


def clean(run):
    assert not [str(finding) for finding in run.findings if finding.severity in ("error", "warning")]


@pytest.mark.parametrize("dtype", [np.float16, np.int32])
def test_broadcast_with_attributes_keys_and_an_optional_input(dtype, capsys):
    op = wb.load_operator(HERE / "Blend")
    a, b = np.arange(-12, 12).reshape(2, 3, 4).astype(dtype), np.arange(8).reshape(2, 1, 4).astype(dtype)
    y = np.zeros_like(a)
    clean(op(a, b, None, y))
    np.testing.assert_array_equal(y, a.clip(0) + b)
    assert f"{'DT_INT32' if dtype is np.int32 else 'DT_FLOAT16'} 2 1" in capsys.readouterr().out
    clean(op(a, b, np.array([100], np.int32), y, gamma=2, shift=-3, negate=True, more=[10, 20]))
    np.testing.assert_array_equal(y, -(a.clip(0) + 2 * b + 127))
    clean(op(a, b, None, y, mode="copy"))
    np.testing.assert_array_equal(y, a)


@pytest.mark.parametrize(("p", "atomic"), [(1, True), (2, False)])
def test_plain_struct_template_keys_workspace_and_atomics(p, atomic):
    x, y = np.arange(-128, 128, dtype=np.float32).reshape(4, 64), np.zeros(64, np.float32)
    clean(wb.load_operator(HERE / "LpSumV2")(x, y, p=p, atomic=atomic))
    np.testing.assert_array_equal(y, (abs(x) ** p).sum(0))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8])
def test_compare_select_and_casts_with_a_ragged_tail(dtype):
    rng = np.random.default_rng(0)
    a, b = rng.integers(-99, 99, 300).astype(dtype), rng.choice([0, 1, -2, 4], 300).astype(dtype)
    y = np.ones_like(a)
    clean(wb.load_operator(HERE / "Div")(a, b, y))
    np.testing.assert_array_equal(y, np.divide(a, b, np.zeros(300), where=b != 0).astype(dtype))


def test_single_file_with_main_a_struct_by_value_and_aliased_arguments(capsys):
    class Plan(asc.TilingData):
        length: asc.uint32
        factor: asc.float32

    x = np.arange(64, dtype=np.float16)
    clean(wb.compile_cpp(HERE / "scale.asc")[1](x, x, Plan(length=64, factor=3)))
    np.testing.assert_array_equal(x, 3 * np.arange(64))
    out = capsys.readouterr().out
    assert "first -1 64 ff 3.000000\nplain\n" in out
    assert "[[0.0, 3.0],\n [6.0, 9.0]]" in out
    assert "done" not in out


A, B = np.random.default_rng(1).uniform(0.5, 2, (2, 64)).astype(np.float32)
WORDS, OTHERS = A.view(np.uint16), B.view(np.uint16)
TWO, ONE = "64, 1, {1, 1, 1, 8, 8, 8}", "mask, 1, {1, 1, 8, 8}"
BINARY = {"Add": A + B, "Sub": A - B, "Mul": A * B, "Div": A / B, "Max": np.fmax(A, B), "Min": np.fmin(A, B)}
UNARY = {
    "Exp": np.exp(A),
    "Ln": np.log(A),
    "Abs": A,
    "Sqrt": A**0.5,
    "Rsqrt": A**-0.5,
    "Reciprocal": 1 / A,
    "Relu": A,
}
SCALAR = {"Adds": A + 1.5, "Muls": A * 1.5, "Maxs": A.clip(1.5), "Mins": A.clip(0, 1.5)}
COMPOSITE = {"Sigmoid": 1 / (1 + np.exp(-A)), "Sinh": np.sinh(A), "Tanh": np.tanh(A)}
REDUCTIONS = {"ReduceSum": A.sum(), "ReduceMax": A.max(), "ReduceMin": A.min()}
TENSORS, SCALARS = "SELMODE::VSEL_TENSOR_TENSOR_MODE", "SELMODE::VSEL_TENSOR_SCALAR_MODE"
# Statements over the floats a and b, and how d must then begin. Whole numbers are compared as bits.
CALLS = {
    **{f"{f}(d, a, b, 64)": v for f, v in BINARY.items()},
    **{f"{f}<float, true>(d, a, b, {TWO})": v for f, v in BINARY.items()},
    **{f"{f}<float>(d, a, 64)": v for f, v in UNARY.items()},
    **{f"{f}(d, a, {ONE})": v for f, v in UNARY.items()},
    **{f"{f}<float, true>(d, a, 1.5f, 64)": v for f, v in SCALAR.items()},
    **{f"{f}(d, a, 1.5f, {ONE})": v for f, v in SCALAR.items()},
    **{f"{f}<float, false>(d, a{rest})": v for f, v in COMPOSITE.items() for rest in ("", ", 64", ", bytes", ", bytes, 64")},
    **{f"{f}<float>(d, a, w, {rest})": [v] for f, v in REDUCTIONS.items() for rest in ("64", "64, 1, 8")},
    "Log(d, a)": np.log(A),
    "Log(d, a, 64)": np.log(A),
    "ReduceMax(d, a, w, 64, true)": np.array([A.max().view(np.int32), A.argmax()], np.int32),
    "WholeReduceSum<float>(d, a, 64, 1, 1, 1, 8)": [A.sum()],
    "And(U16(d), U16(a), U16(b), 128)": WORDS & OTHERS,
    "Or(U16(d), U16(a), U16(b), 128)": WORDS | OTHERS,
    "Not(U16(d), U16(a), 128)": ~WORDS,
    "ShiftLeft(U16(d), U16(a), uint16_t(3), 128)": WORDS << 3,
    "ShiftRight<uint16_t>(U16(d), U16(a), 3, 128)": WORDS >> 3,
    "Duplicate<float>(d, 3, 64)": np.full(64, 3.0),
    "Duplicate(d, a(1), mask, 1, 1, 8)": np.full(64, A[1]),
    "CreateVecIndex(d, 2.0f, 64)": np.arange(2.0, 66),
    "DataCopy(d, a, 64)": A,
    "DataCopy(d, a, DataCopyParams(2, 1, 1, 0))": np.r_[A[:8], A[16:24]],
    "Copy(d, a, 64, 1, {1, 1, 8, 8})": A,
    "Cast(d.ReinterpretCast<int32_t>(), a, RoundMode::CAST_CEIL, 64)": np.ceil(A).astype(np.int32),
    f"Cast<int32_t, float>(d.ReinterpretCast<int32_t>(), a, RoundMode::CAST_FLOOR, {ONE})": A.astype(np.int32),
    f"Compare(bytes, a, b, CMPMODE::LT, 64); Select(d, bytes, a, b, {TENSORS}, 64)": np.fmin(A, B),
    f"Compare<float, uint8_t>(bytes, a, b, CMPMODE::GE, {TWO}); "
    f"Select<float, uint8_t>(d, bytes, a, b, {TENSORS}, {TWO})": np.fmax(A, B),
    f"Compares(bytes, a, 1.f, CMPMODE::GT, 64); Select(d, bytes, a, 1.f, {SCALARS}, {TWO})": A.clip(1),
    f"CompareScalar(bytes, a, 1.f, CMPMODE::LE, {ONE}); "
    f"Select(d, bytes, a, b, SELMODE::VSEL_CMPMASK_SPR, 64)": np.where(A <= 1, A, B),
    "auto at = w.ReinterpretCast<uint32_t>(); for (int i = 0; i < 8; i++) at(i) = 8 * i; "
    "PipeBarrier<PIPE_ALL>(); Gather(d, a, at, 4, 8)": A[1:17:2],
    "uint64_t kept; GatherMask(d, a, 2, false, 0, {1, 1, 8, 8}, kept); "
    "PipeBarrier<PIPE_ALL>(); d(32) = kept": np.r_[A[1::2], 32],
    "uint64_t kept; Duplicate(U16(w), uint16_t(0x1111), 16); "
    "GatherMask<float, uint32_t>(d, a, w.ReinterpretCast<uint32_t>(), true, 64, {1, 1, 8, 8}, kept)": A[::4],
}  # fmt: skip


def test_every_call_in_its_count_and_repeat_forms():
    steps = "\n".join(
        f"{{ {call}; }} PipeBarrier<PIPE_ALL>(); DataCopy(out[{64 * row}], d, 64); PipeBarrier<PIPE_ALL>();"
        for row, call in enumerate(CALLS)
    )
    kernel = wb.compile_cpp(f"""
        #include "kernel_operator.h"
        using namespace tik2;
        #define U16(t) t.ReinterpretCast<uint16_t>()
        extern "C" __global__ __aicore__ void calls(__gm__ float* x, __gm__ float* y) {{
            TPipe pipe; TBuf<> buffers[5]; GlobalTensor<float> in, out;
            in.SetGlobalBuffer(x); out.SetGlobalBuffer(y);
            for (auto& buffer : buffers) pipe.InitBuffer(buffer, 256);
            auto a = buffers[0].Get<float>(), b = buffers[1].Get<float>();
            auto d = buffers[2].Get<float>(), w = buffers[3].Get<float>();
            auto bytes = buffers[4].Get<uint8_t>();
            uint64_t mask[2] = {{UINT64_MAX, 0}};
            DataCopy(a, in, 64); DataCopy(b, in[64], 64); PipeBarrier<PIPE_ALL>();
            {steps}
        }}""")
    y = np.zeros((len(CALLS), 64), np.float32)
    clean(kernel[1](np.r_[A, B], y))
    for row, (call, wanted) in zip(y, CALLS.items(), strict=True):
        wanted = np.asarray(wanted)
        if wanted.dtype.kind == "f":
            rtol = 4e-3 if call.startswith(("Rsqrt", "Reciprocal")) else 1e-5
            np.testing.assert_allclose(row[: len(wanted)], wanted, rtol, 1e-6, err_msg=call)
        else:
            np.testing.assert_array_equal(row.view(wanted.dtype)[: len(wanted)], wanted, err_msg=call)


# x holds the halves 1.5, -2, 4, and f the floats 2.5, 9; h is x(0).
SCALARS_IN_CPP = {
    "x(0)": 1.5,
    "x(0) > x(1)": 1,
    "(int)x(2)": 4,
    "x(1) * 2.0f": -4,
    "(half)f(0)": 2.5,
    "h > 0 ? h : 0": 1.5,
    "h < 0 ? 1 : h == 0 ? 2.0f : x(1)": -2,
    "h > 0 ? f(0) : 0": 2.5,
    "min(h, 1.0f) + max(x(1), x(2)) + min(f(0), 7) + max(2u, int64_t(3))": 10.5,
    "max(h, half(3))": 3,
    "sqrt(f(1)) + sqrt(4) + Std::sqrt(1.0f) + Std::min(1, 2) + max(1, 2)": 9,
    "ToFloat(ToBfloat16(1.00390625f))": 1,
    "ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(2.5f)": 3,
    "ScalarCast<float, half, RoundMode::CAST_ODD>(2048.5f)": 2050,
    "IsSameType<half, Std::conditional<true, float16_t, int>::type>::value": 1,
    "AlignUp(33, 32) + Ceil(7, 2)": 68,
    "abs(-2.5f) + round(2.6f) + exp(1.0f) + index + y1": 2.5 + 2 + 2 + 5 + 6,
    "[&]() __aicore__ { auto old = f(0); f(0) = f(1); f(1) = old; return f(0) - f(1); }()": 6.5,
    "[&]() __aicore__ { half v = x(2); x(2) = x(1); x(1) = v; x(1) += 1; float r = x(1); return r + x(2); }()": 3,
    "Kind().of<half>() + 10 * Kind().of<int>() + 100 * Kind().at<2>() + 1000 * Kind().at<3>()": 3912,
}


def test_scalar_code_and_names_that_libc_has_taken():
    stores = "\n".join(f"y[{i}] = ({text});" for i, text in enumerate(SCALARS_IN_CPP))
    kernel = wb.compile_cpp(f"""
        #include "kernel_operator.h"
        using namespace AscendC;
        constexpr int index = 5, y1 = 6;
        TPipe pipe;
        __aicore__ inline float abs(float v) {{ return v < 0 ? -v : v; }}
        __aicore__ inline int round(float v) {{ return v; }}
        __aicore__ inline float exp(float v) {{ return 1 + v; }}
        struct Kind {{
            template <class T> __aicore__ int of() {{ return 1; }}
            template <> __aicore__ int of<half>() {{ return 2; }}
            template <int N> __aicore__ int at() {{ return N; }}
            template <> __aicore__ int at<2>() {{ return 9; }}
        }};
        extern "C" __global__ __aicore__ void scalars(GM_ADDR halves, GM_ADDR gamma, __gm__ float* y) {{
            GlobalTensor<half> x; GlobalTensor<float> f;
            x.SetGlobalBuffer((__gm__ half*)halves); f.SetGlobalBuffer((__gm__ float*)gamma);
            half h = x(0);
            assert(likely(h > 0), "h is %f", h);
            {stores}
        }}""")
    y = np.zeros(len(SCALARS_IN_CPP), np.float32)
    run = kernel[1](np.float16([1.5, -2, 4]), gamma=np.float32([2.5, 9]), y=y)
    # A bool is stored as a float, and a half is added to.
    said = [(f.severity, f.site.text.partition(" ")[0]) for f in run.findings if f.severity != "advice"]
    assert said == [("warning", "y[18]")]
    assert dict(zip(SCALARS_IN_CPP, y.tolist(), strict=True)) == SCALARS_IN_CPP
