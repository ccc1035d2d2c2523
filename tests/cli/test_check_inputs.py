import numpy as np
import pytest
from kernels import gm

import workbench as wb
from workbench import asc, cli


class Plan(asc.TilingData):
    count: asc.int32


def operator(body, dtypes=("float32",), outputs=1):
    def host(context):
        context.get_tiling_data(Plan).count = int(np.prod(context.shapes[0]))
        context.set_block_dim(1)

    return wb.operator(body, host, outputs=outputs, dtypes=dtypes)


def pick(index, x, y, tiling):
    for i in range(asc.get_tiling_data(Plan, tiling).count):
        gm(y).set_value(i, gm(x).get_value(gm(index).get_value(i)))


PICK = operator(pick, [("int32", "float32", "float32"), ("int16", "float16", "float16")])
INDICES = ["--input", "index=rng.integers(0, len(x), shape)"]


@pytest.fixture
def check(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("workbench.cpp.load_operator", lambda path, op: PICK)
    return lambda *words: (cli.main(["check", "op", *words]), "".join(capsys.readouterr()))


def test_an_input_may_be_an_expression_a_range_or_a_value(check):
    words = ["--ref", "x[index]", "--case", "int32 index=5 x=9", "--case", "int16 index=3 x=4"]
    for rule in (INDICES, ["--input", "index=0..3"]):
        status, text = check(*words, *rule)
        assert status == 0 and "all 2 cases pass" in text and "int16/half" in text
    assert check("--ref", "x[2]", "--shape", "x=4", "--input", "index=2")[0] == 0
    assert check("--ref", "x[1]", "--shape", "x=4", "--input", "index=2")[0] == 1
    assert "cannot hold 1.5" in check(*words, "--input", "index=1.5")[1]


def test_a_reference_may_be_a_file(check, tmp_path):
    (tmp_path / "right.py").write_text("def take(index, x):\n    return x[index]\n")
    assert check("--ref", "right.py", "--shape", "6", *INDICES)[0] == 0
    assert "no function other" in check("--ref", "right.py:other")[1]


def test_golden_files(check):
    np.save("index.npy", np.int32([2, 0]))
    np.float32([1, 2, 3]).tofile("x.bin")
    np.float32([3, 1]).tofile("y.bin")
    np.save("wrong.npy", [3, 2])
    words = ["--input", "index=index.npy", "--input", "x=x.bin", "--golden"]
    assert check(*words, "y.bin")[0] == 0
    assert check(*words, "y=wrong.npy")[0] == 1
    assert "holds 3 elements" in check(*words, "y.bin", "--shape", "x=4")[1]
    assert "--input index=FILE" in check(*words[2:], "y.bin")[1]


def test_an_error_replaces_an_earlier_report(check, tmp_path):
    words = ["--shape", "6", *INDICES, "--html", "r.html", "--ref"]
    assert check(*words, "x[index]")[0] == 0
    assert check(*words, "q")[0] == 2
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "was not checked" in page and "passes" not in page


def test_verify_compares_an_input_that_is_changed():
    @asc.jit
    def mark(x):
        gm(x).set_value(0, 7.0)

    for first, passes in ((7, True), (8, False)):
        report = wb.verify(
            lambda x: mark[1](x), lambda x, first=first: np.r_[first, x[1:]], {"float32": [8]}, in_place=["x"]
        )
        assert report.passed == passes
