"""A failed build names the true cause, and says whether it is the learner's or ours. Under both compilers."""

import shutil

import pytest

import workbench as wb

FRAME = """#include "kernel_operator.h"
%s
__global__ __aicore__ void k(GM_ADDR x) {
    using namespace AscendC;
    LocalTensor<float> a(TPosition::VECCALC, 0, 64); TPipe pipe; TQue<TPosition::VECIN, 1> queue;
    %s
}"""


@pytest.fixture(autouse=True, params=["g++", "clang++"])
def cxx(request, monkeypatch):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    monkeypatch.setenv("CXX", request.param)


def refusal(body, before=""):
    with pytest.raises(wb.BuildError) as caught:
        wb.compile_cpp(FRAME % (before, body))
    return caught.value.finding


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("a = a + a;", "an operator between two LocalTensors"),
        ("Gather(a, a, a, 0u, 64, 1, 8);", "Gather with 7 arguments"),
        ("MmadParams p; p.disableGemv = false;", "MmadParams::disableGemv"),
        ("a.SetUserTag(1);", "LocalTensor::SetUserTag"),
        ("auto at = TPosition::TSCM;", "TPosition::TSCM"),
        ("AscendC::GetArchVersion();", "GetArchVersion is real"),
        ("UnPadParams pads[2];", "UnPadParams is real"),
        ("GetLgammaMaxMinTmpSize();", "GetLgammaMaxMinTmpSize is real"),
    ],
)
def test_real_ascend_c_is_our_gap(body, words):
    finding = refusal(body)
    assert (finding.rule, finding.line) == ("unsupported", 6)
    assert words in finding.message


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("struct Mine {};", "Mine().Sort();"),
        ("void Early() { Normalize(); } void Normalize() {}", ""),
        ("void Early() { GetBlockIdx(); }", ""),  # the namespace is missing
        ("", "a = a * 2.0f;"),
    ],
)
def test_a_vendors_name_does_not_excuse_the_learner(before, body):
    assert refusal(body, before).rule == "compile"


def test_the_vendors_headers_may_be_included_and_no_others():
    assert wb.compile_cpp(FRAME % ('#include "utils/debug/asc_printf.h"', ""))[1](None).passed
    assert "utils/mine.h" in refusal("", '#include "utils/mine.h"').message


@pytest.mark.parametrize(
    ("body", "form"),
    [
        ("Adds(a, a, 64);", "Adds(dst, src, scalar, count); Adds(dst, src, scalar, mask, repeatTimes, Unary"),
        ("DataCopy(a, a, 0, 64);", "DataCopy(dst, src, DataCopyParams)"),
        ("pipe.InitBuffer(queue, 64);", "InitBuffer(queue, count, bytes); InitBuffer(TBuf, bytes)"),
        ("DataCopyPad(a, a, 64);", "DataCopyExtParams, DataCopyPadExtParams<T>)"),
        ("queue.AllocTensor();", "AllocTensor<T>()"),
        ("DataCopyParams p(1, 2);", "DataCopyParams(blockCount, blockLen, "),
    ],
)
def test_a_call_that_fits_no_form_is_shown_them(body, form):
    finding = refusal(body)
    assert finding.rule == "compile" and form in finding.hint
    assert "wb::" not in finding.message + finding.hint


@pytest.mark.parametrize(
    ("body", "mark"),
    [
        ("int i\uff1b\n\n    int j;", "\uff1b"),
        ("Abs(a\uff0c a, 64);", "\uff0c"),
        ("printf(\u201chello\u201d);", "\u201c"),
    ],
)
def test_full_width_punctuation_is_named(body, mark):
    finding = refusal(body)
    assert finding.line == 6 and f"U+{ord(mark):04X}" in finding.message


def test_full_width_punctuation_in_comments_and_strings_is_not_blamed():
    assert "nothing" in refusal('printf("\uff0c", nothing);  // \uff1b').message


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("sinh_custom_tiling.h", "namespace optiling {", "Missing first; namespace optiling {", "Missing"),
        ("sinh_custom.cpp", "DataType({ge::DT_FLOAT16})", "DataType(ge::DT_FLOAT16)", "a list in braces"),
    ],
)
def test_an_error_within_an_included_file_is_told_at_the_learners_line(tmp_path, file, old, new, words):
    project = shutil.copytree(wb.example("SinhCustom"), tmp_path / "project")
    edited = project / "op_host" / file
    edited.write_text(edited.read_text().replace(old, new))
    with pytest.raises(wb.BuildError) as caught:
        wb.load_operator(project)
    finding = caught.value.finding
    assert words in finding.message and new in finding.site.text


def test_an_error_with_no_line_of_cpp_is_told_at_the_line_that_asked_for_the_build():
    finding = refusal("undefined();", before="__aicore__ void undefined();")
    assert "never defined" in finding.message and "wb.compile_cpp(FRAME" in finding.site.text
