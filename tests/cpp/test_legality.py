"""C++ that the vendor's compiler rejects is named at its line, and legal C++ draws nothing.

A line that ends in `// <- words` must have a finding with those words, and no other line may have any.
"""

import re
import shutil

import numpy as np
import pytest
from kernels import compiler

import workbench as wb
from workbench.cpp.building import surveys
from workbench.figures.captions import of_pipes
from workbench.figures.views import View

HEAD = '#include "kernel_operator.h"\nusing namespace AscendC;\n'

HOST_CODE = """
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>
int plain(int a) { return a; }
constexpr int folded(int a) { return a + 1; }
template <class T> T generic(T a) { return a; }
struct Made { Made() {} int v; };
struct Ended { ~Ended() {} };
struct Inner { Inner() {} };
struct Outer {
    Inner inner;  // <- Inner has no __aicore__
    int start = plain(2);  // <- plain has no __aicore__
};
template <class T> struct Box {
    int get() { return 1; }
    __aicore__ int deep(T v) { return std::exp(v); }  // <- std::exp belongs to the host's <cmath>
};
struct Functor { int operator()() { return 1; } };
struct Shape { __aicore__ virtual int sides() { return 0; } };  // <- sides is virtual
struct Root {};
struct Leaf : virtual Root {};  // <- Root is virtual
__aicore__ int pong(int n);
__aicore__ int ping(int n) { return n ? pong(n - 1) : 0; }
__aicore__ int pong(int n) { return ping(n); }  // <- leads back into ping
__global__ __aicore__ void k(float* y, int n) {
    n += plain(n);  // <- plain has no __aicore__
    n += folded(n);  // <- folded has no __aicore__
    n += generic(n);  // <- generic has no __aicore__
    Made made;  // <- Made has no __aicore__
    Ended ended;  // <- ~Ended has no __aicore__
    Outer outer;
    Box<float> box;
    n += box.get();  // <- get has no __aicore__
    n += box.deep(1.f);
    n += Functor()();  // <- Functor::operator() has no __aicore__
    auto twice = [](int a) { return 2 * a; };
    n += twice(n);  // <- this lambda
    int (*pointer)(int) = plain;  // <- plain has no __aicore__
    n = std::min(n, 3);  // <- std::min belongs to the host's standard library
    std::vector<int> many(3);  // <- std::vector
    std::array<int, 2> two{};
    n += two[0];  // <- std::array
    float f = expf(n);  // <- expf belongs to the host's <cmath>
    f = std::sqrt(f);  // <- std::sqrt
    memset(&f, 0, 4);  // <- memset
    int* one = new int;  // <- new needs a heap
    delete one;  // <- delete needs a heap
    void* raw = malloc(4);  // <- malloc needs a heap
    Shape shape;
    Leaf leaf;
    n += ping(2);
    if (n < 0) throw 1;  // <- needs exceptions
}
"""

NUMBERS = """
template <class T> __aicore__ T square(T a) { return a * a; }  // <- scalar arithmetic on half
__global__ __aicore__ void k(float* y, int n) {
    uint32_t u = n; float f = n; half h = f; bfloat16_t b = f; bool yes = n;
    LocalTensor<half> s(TPosition::VECCALC, 256, 128);
    Duplicate(s, h, 128);
    f = static_cast<float>(u);  // <- converts uint32_t to float
    f = 1.0f / u, f += u, u = f, u *= 0.5f, u = h, f = static_cast<float>(1.0f / u);
    f = f / float(u + 1);  // <- converts uint32_t to float
    u = (uint32_t)(f * 2);  // <- converts float to uint32_t
    u = static_cast<uint16_t>(s(0));  // <- converts half to uint16_t
    h = static_cast<half>(u);  // <- converts uint32_t to half
    h = (half)u;  // <- converts uint32_t to half
    u = uint32_t(h);  // <- converts half to uint32_t
    f = (float)yes;  // <- converts bool to float
    yes = static_cast<bool>(f);  // <- converts float to bool
    double d = f;  // <- double
    d = d * d;  // <- double
    f = f * 0.1;  // <- double
    f = 1.0 / n;  // <- double
    h = h + h;  // <- scalar arithmetic on half
    h *= h;  // <- scalar arithmetic on half
    h = h * 2;  // <- scalar arithmetic on half
    b = b - b;  // <- scalar arithmetic on half
    f = s(0) * s(1);  // <- scalar arithmetic on half
    h = square(h);
    f = square(f);
}
"""

LEGAL = """
#include <cmath>
#include <limits>
#include <vector>
constexpr int folded(int a) { return a ? 1 + folded(a - 1) : 0; }
template <int N> __aicore__ int count() { if constexpr (N > 0) return 1 + count<N - 1>(); else return 0; }
struct Pair { int a = 1; float b = 0.5; };
struct Defaulted { Defaulted() = default; int a; };
template <class T> class Kernel {
public:
    __aicore__ inline Kernel() {}
    __aicore__ inline ~Kernel() {}
    __aicore__ inline T Work(T v);
    int room[folded(2)];
    static constexpr int size = folded(3);
};
template <class T> inline T Kernel<T>::Work(T v) {
    if constexpr (std::is_same_v<T, half>) return v; else return v * v;
}
template <class T> __aicore__ T scaled(T v) { if (std::is_same<T, float>::value) return v * v; return v; }
__aicore__ inline int index(int v) { return v; }
double only_for_the_host(unsigned n) { std::vector<double> v(n); half h = 1; h = h * h; return std::pow(v[0], n); }
__global__ __aicore__ void k(float* y, int n) {
    constexpr int a = folded(2);
    const int b = folded(3);
    int array[folded(2)], copy = count<folded(2)>() + sizeof(only_for_the_host(1));
    static_assert(folded(1) == 1);
    switch (n) { case folded(1): break; }
    Pair pair, other = pair;
    other = std::move(pair);
    Defaulted defaulted;
    uint32_t u = n;
    constexpr uint32_t fixed = 8;
    float f = 0.5, g = fixed, big = std::numeric_limits<float>::max(), inf = INFINITY;
    half h = 0.25, minus = -h;
    f = Kernel<float>().Work(f) + Kernel<half>().Work(h) + scaled(f) + scaled(h);
    f = static_cast<float>(static_cast<int32_t>(u)) * (float)(1.0 / 3) + (float)h * (float)h;
    f = sqrt(f) + 1 / sqrt(n + 1) + min(f, g) + abs(n) + index(n);
    f = n ? h : 0.f;
    if (f && h < minus) u = static_cast<int32_t>(f);
    auto marked = [&](int v) __aicore__ { return v + n; };
    n = marked(n);
    ASSERT(only_for_the_host(1) >= 0);
    LocalTensor<half> t(TPosition::VECCALC, 0, 128);
    Duplicate(t, h, 128);
    Duplicate<half>(t, 0.5, 128);
    Adds(t, t, -h, 128);
    Muls(t, t, t.GetValue(0), 128);
    Muls(t, t, t(0), 128);
    Maxs(t, t, (half)0, 128);
}
int main() { return only_for_the_host(2); }
"""


@pytest.fixture(autouse=True)
def cxx():
    compiler()


@pytest.mark.parametrize("cxx_name", ["g++", "clang++"])
@pytest.mark.parametrize("source", [HOST_CODE, NUMBERS, LEGAL], ids=["host code", "numbers", "legal"])
def test_the_marked_lines_and_no_others_have_findings(source, cxx_name, monkeypatch):
    if not shutil.which(cxx_name):
        pytest.skip(f"no {cxx_name}")
    monkeypatch.setenv("CXX", cxx_name)
    source = HEAD + source
    run = wb.compile_cpp(source)[1](np.zeros(1, np.float32), 1)
    said = {f.line: f.message for f in run.findings if f.rule in ("device-code", "dtype", "unsupported")}
    lines = enumerate(source.split("\n"), 1)
    wanted = {number: found[1] for number, line in lines if (found := re.search("// <- (.*)", line))}
    assert {n: wanted[n] if n in wanted and wanted[n] in text else text for n, text in said.items()} == wanted


def test_a_learners_function_with_a_name_of_libm_is_not_taken_for_it():
    kernel = wb.compile_cpp("""__aicore__ float exp(float v) { return v; }
        __global__ void k(float v) { exp(v); }""")
    assert kernel[1](1.0).findings == []


def test_the_run_finishes_and_only_errors_fail_it():
    def run_of(body):
        y = np.zeros(1, np.float32)
        kernel = wb.compile_cpp(f"{HEAD}__global__ void k(float* y, uint32_t n) {{ {body} }}")
        return kernel[1](y, 4).expect(y, [2])

    wrong, doubtful = run_of("*y = std::log2(float(int(n)));"), run_of("*y = float(n / 2);")
    assert (wrong.verdict.matches, wrong.passed) == (True, False)
    assert (doubtful.passed, [f.severity for f in doubtful.findings]) == (True, ["warning"])


def test_a_survey_is_kept_and_a_damaged_or_failed_one_stops_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path))

    def rules():
        return [f.rule for f in wb.compile_cpp("__global__ void k() { delete new int; }")[1]().findings]

    assert rules() == ["device-code"]
    with monkeypatch.context() as patch:
        patch.setattr(surveys, "_START", "raise ImportError('no clang')")
        assert rules() == ["device-code"]
        next(tmp_path.rglob("*.survey")).write_text("{}")
        assert rules() == ["unsupported"]
    assert rules() == ["device-code"]


WRAPS = """
__aicore__ inline int passed(uint16_t size) { return size; }
template <class T> __aicore__ inline int through(int size) { T kept = size; return kept; }
struct Sizes { uint16_t bytes; __aicore__ Sizes(int n) : bytes(n * 300) {} };  // 4
__global__ __aicore__ void k(int32_t* y, int way, int n) {
    uint16_t size = n;
    uint8_t small = 255;
    if (way == 0) *y = size = size * size;  // 0
    if (way == 1) *y = static_cast<uint16_t>(n * 300);  // 1
    if (way == 2) *y = passed(passed(n) * 300);  // 2
    if (way == 3) *y = size *= 300;  // 3
    if (way == 4) *y = Sizes(n).bytes;
    if (way == 5) small++, *y = small;  // 5
    if (way == 6) *y = uint8_t(n & 0x1ff) + uint8_t(n >> 0) + through<int32_t>(n) + through<int8_t>(1) + ++size;
}
"""


def test_a_wrapped_size_is_named_with_its_values_only_when_the_result_is_wrong():
    kernel, y = wb.compile_cpp(HEAD + WRAPS), np.zeros(1, np.int32)
    for way, (whole, kept) in enumerate([(90_000, 90_000 % 2**16)] * 5 + [(256, 0)]):
        assert kernel[1](y, way, 300).expect(y, [kept]).findings == []
        [finding] = kernel[1](y, way, 300).expect(y, [whole]).findings
        assert finding.site.text.endswith(f"// {way}")
        assert re.fullmatch(f"{whole:,} does not fit .* wraps to {kept:,}.", finding.message)
    assert kernel[1](y, 6, 300).expect(y, [-1]).findings == []
    assert y[0] == 44 + 44 + 300 + 1 + 301


def test_a_wrapped_size_is_named_when_it_stops_the_run():
    kernel = wb.compile_cpp(f"""{HEAD}__global__ void k(int n) {{
        uint16_t bytes = n * 4;  // <-
        TPipe pipe; TBuf<> buffer; pipe.InitBuffer(buffer, bytes);
        Duplicate(buffer.Get<float>(), 0.f, n); }}""")
    with pytest.raises(wb.KernelError) as caught:
        kernel[2](16_400)
    stop, wrap = caught.value.run.findings
    assert (stop.rule, wrap.site.text[-5:]) == ("out-of-bounds", "// <-")
    assert "65,600 does not fit the uint16_t" in str(caught.value)


def test_work_through_plain_pointers_makes_the_time_incomplete():
    kernel = wb.compile_cpp(f"""{HEAD}struct Plan {{ int32_t n; }};
        __global__ void k(GM_ADDR plan, float* x, float* y, int way) {{
        GET_TILING_DATA_WITH_STRUCT(Plan, given, plan);
        GlobalTensor<float> in, out; in.SetGlobalBuffer(x); out.SetGlobalBuffer(y);
        float value = way == 1 ? *x : in.GetValue(0);
        if (way == 2) *y = value; else out.SetValue(0, value); }}""")

    def experiment(way):
        y = np.zeros(1, np.float32)
        return kernel[1](np.zeros(1, np.int32), np.ones(1, np.float32), y, way).expect(y, [1])

    honest, loads, stores = map(experiment, range(3))
    assert [run.verdict.matches for run in (honest, loads, stores)] == [True] * 3
    assert [run.time_is_complete for run in (honest, loads, stores)] == [True, False, False]
    assert honest.summary.startswith("about")
    assert re.match("time incomplete: .* pointers into x ·", loads.summary)
    assert re.match("time incomplete: .* pointers into y ·", stores.summary)
    captions = [of_pipes([View("", run, run.blocks[0])]) for run in (honest, loads)]
    assert ["incomplete" in lines[-1] for lines in captions] == [False, True]
    [marks] = [trace for trace in wb.sweep(experiment, way=[0, 1, 2]).data if trace.name == "time incomplete"]
    assert list(marks.x) == [1, 2]


def test_a_value_that_wraps_in_the_tiling_function_is_named(tmp_path):
    project = shutil.copytree(wb.example("SinhCustom"), tmp_path / "project")
    host, x = next(project.glob("op_host/*.cpp")), np.ones(2048, np.float16)
    narrow = "int wide = 70000;\nuint16_t narrow = wide;\nreturn ge::GRAPH_SUCCESS"
    host.write_text(host.read_text().replace("return ge::GRAPH_SUCCESS", narrow, 1))
    y = np.zeros_like(x)
    wrap = wb.load_operator(project)(x, y).expect(y, x).findings[0]
    assert (wrap.site.text, wrap.message[-15:]) == ("uint16_t narrow = wide;", "wraps to 4,464.")
