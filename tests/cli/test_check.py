import zipfile
from pathlib import Path

import pytest
from kernels import compiler, gm

import workbench as wb
from workbench import asc, cli

EXAMPLES = Path(wb.__file__).parent / "examples"
SINH = ["--ref", "np.sinh(x)"]


@pytest.fixture
def check(capsys):
    def call(*words):
        try:
            status = cli.main(["check", *map(str, words)])
        except SystemExit as error:
            status = error.code
        return status, "".join(capsys.readouterr())

    return call


class Plan(asc.TilingData):
    count: asc.int32
    scale: float


@pytest.fixture
def contexts(monkeypatch):
    """Any path loads z = x * rtol + y[0], in Python. Returns what its host function is told."""
    seen = []

    def host(context):
        print("<i>host speaks</i>")
        seen.append(context)
        plan = context.get_tiling_data(Plan)
        plan.count, plan.scale = context.shapes[0][0], context.attrs.get("rtol", 1.0)
        context.set_block_dim(1)

    def kernel(x, y, z, tiling):
        plan = asc.get_tiling_data(Plan, tiling)
        for i in range(plan.count):
            gm(z).set_value(i, gm(x).get_value(i) * plan.scale + gm(y).get_value(0))

    op = wb.operator(kernel, host)
    op.attributes = {"rtol": 1.0, "axes": [0], "keep": False, "mode": "a"}
    monkeypatch.setattr("workbench.cpp.load_operator", lambda path, **_: op)
    return seen


def test_options_reach_the_operator_and_the_reference(check, contexts):
    words = "--shape 4 --shape 9 --shape y=1x1 --dtype float32 --range -1e1 1e1 --chip 310B1"
    words += " --attr rtol=-3 --attr axes=0,1 --attr keep=true --attr mode=1"
    status, text = check("op", "--ref", "-x*-rtol+y[0]", *words.split())
    assert status == 0 and "all 2 cases pass" in text and "host speaks" not in text
    assert [context.shapes[:2] for context in contexts] == [[(4,), (1, 1)], [(9,), (1, 1)]]
    assert contexts[0].attrs == {"rtol": -3, "axes": [0, 1], "keep": True, "mode": "1"}
    assert contexts[0].chip == wb.chip("310B1")


@pytest.mark.parametrize(
    ("words", "status"), [("", 1), ("--tolerance 0.2", 0), ("--tolerance 0.2 --atol 0 --rtol 0", 1)]
)
def test_tolerances(check, contexts, words, status):
    assert check("op", "--ref", "x + y[0] + 0.1", "--shape", "8", *words.split())[0] == status


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--ref np.sinh(", "not a Python expression"),
        ("--ref q", "It can use np, math, rtol"),
        ("--ref np.sinh", "must give real numbers"),
        ("--ref x,y", "each output (z), not 2"),
        ("--shape 8x", "not a shape"),
        ("--shape 0", "not a shape"),
        ("--shape 16,400", "16400 or 16x400"),
        ("--shape q=8", "inputs are x, y"),
        ("--shape x=8", "no shape for y"),
        ("--dtype int8", "float16, float32"),
        ("--range 2 1", "range of values is empty"),
        ("--range 0 inf", "finite"),
        ("--rtol -1", "negative"),
        ("--chip 911", "911"),
        ("--attr beta=1", "attributes are: rtol"),
        ("--attr beta", "NAME=VALUE"),
    ],
)
def test_a_wrong_call_is_explained(check, contexts, words, cause):
    status, text = check("op", "--ref", "x", *words.split())
    assert status == 2 and cause in text


def test_the_report_escapes_text_and_replaces_only_a_report(check, contexts, tmp_path):
    page, words = tmp_path / "r.html", ["op", "--ref", "x # <i>", "--shape", "8", "--html"]
    for _ in range(2):
        assert check(*words, page)[0] == 1
    head, body = page.read_text("utf-8").split("</head><body>")
    assert head.count("* plotly.js v") == 1 and "<script src" not in head + body
    assert body.count("Plotly.newPlot") == 4 and "FAIL" in body
    assert "<i>" not in body and "&lt;i&gt;host speaks" in body
    page.write_text("<!DOCTYPE html>\nmine")
    for taken in (page, tmp_path, tmp_path / "no" / "r.html"):
        assert check(*words, taken)[0] == 2
    assert page.read_text() == "<!DOCTYPE html>\nmine"


def copy_of_the_exam(folder, change=lambda text: text.encode()):
    for source in (EXAMPLES / "SinhCustom").glob("op_*/*"):
        target = folder / source.parent.name / source.name
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(change(source.read_text("utf-8")))
    return folder


def test_the_examples(check):
    compiler()
    assert check(EXAMPLES / "SinhCustom", *SINH, "--shape", "8x2048")[0] == 0
    status, text = check(EXAMPLES / "SinhCustom", *SINH, "--shape", "16400")
    assert status == 1 and "16 of the 16,400 elements of y: 2048..2049" in text
    status, text = check(EXAMPLES / "SinhAnySize", *SINH)
    assert status == 0 and "half" in text and "float" in text and "1,009" in text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_files_as_people_save_them_give_the_same_result(check, tmp_path, encoding):
    compiler()

    def on_windows(text):  # in GBK this comment ends in a backslash
        return text.replace(";\n", "; // 誠\n").replace("\n", "\r\n").encode(encoding)

    words = [*SINH, "--shape", "8x2048", "--shape", "16400"]
    expected = check(
        copy_of_the_exam(tmp_path / "plain", lambda text: on_windows(text).decode(encoding).encode()), *words
    )
    folder = copy_of_the_exam(tmp_path / "我的 算子 'a' $x", on_windows)
    before = sorted(folder.rglob("*"))
    with zipfile.ZipFile(tmp_path / "作业 1.zip", "w") as archive:
        for file in folder.glob("*/*"):
            for prefix in ("交/Sinh", "交/Sinh/build_out/x", "__MACOSX/交/Sinh"):
                archive.write(file, f"{prefix}/{file.parent.name}/{file.name}")
    assert expected[0] == 1 and "1 of 2 cases fail" in expected[1]
    assert check(folder, *words) == check(tmp_path / "作业 1.zip", *words) == expected
    assert sorted(folder.rglob("*")) == before


def test_what_cannot_be_read_or_built_exits_with_2(check, tmp_path):
    compiler()
    status, text = check(tmp_path, *SINH)
    assert status == 2 and "no operator project" in text
    copy_of_the_exam(tmp_path, lambda text: text.replace("DataCopy(yGm", "DataCopy(nowhere").encode())
    status, text = check(tmp_path, *SINH)
    assert status == 2 and "sinh_custom.cpp:" in text and "nowhere" in text


def test_what_cpp_prints_stays_out_of_the_table(capfd, tmp_path):
    compiler()

    def talkative(text):
        text = text.replace("DataCopy(yGm", 'printf("kernel speaks %d\\n", 1); DataCopy(yGm')
        return text.replace(
            "context->SetBlockDim", 'std::cout << "host speaks"; context->SetBlockDim'
        ).encode()

    words = [copy_of_the_exam(tmp_path, talkative), *SINH, "--shape", "8x2048", "--html", tmp_path / "r.html"]
    assert cli.main(["check", *map(str, words)]) == 0
    assert "speaks" not in "".join(capfd.readouterr())
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "host speaks" in page and "kernel speaks 1" in page


@pytest.mark.parametrize("before", ["context->SetBlockDim", "DataCopy(yGm"])
def test_a_crash_is_a_failure_with_a_report(check, tmp_path, before):
    compiler()
    copy_of_the_exam(tmp_path, lambda text: text.replace(before, f"*(volatile int*)0 = 1; {before}").encode())
    assert check(tmp_path, *SINH, "--shape", "8x2048", "--html", tmp_path / "r.html")[0] == 1
    assert "error[crash]" in (tmp_path / "r.html").read_text("utf-8")
