import json
import shlex
import shutil

import numpy as np
import pytest

import workbench as wb
from workbench.cli import main

needs_compiler = pytest.mark.skipif(
    not (shutil.which("g++") or shutil.which("clang++")), reason="no compiler"
)


def tensor(name, types="half", param_type="required"):
    return {"name": name, "param_type": param_type, "format": ["ND"], "type": types.split()}


def operator(**fields):
    return {"op": "MyOp", "input_desc": [tensor("x")], "output_desc": [tensor("y")]} | fields


def new(folder, *operators):
    (folder / "op.json").write_text(json.dumps(operators))
    return main(["new", str(folder / "op.json"), str(folder / "out/Op")])


@needs_compiler
def test_a_named_project_passes_at_every_size_and_takes_a_computation(tmp_path):
    folder = tmp_path / "Op"
    words = "--input x:float32 --input y --output z --attr gain:float=0.5"
    assert main(["new", "ScaledSum", str(folder), *words.split()]) == 0
    report = wb.verify(wb.load_operator(folder), lambda x, y: x, [1, 255, 257, 1009, (3, 7), 250_001])
    assert report.passed
    assert not [each for case in report for each in case.findings if each.severity != "advice"]

    kernel = folder / "op_kernel/scaled_sum.cpp"
    work = "Add(zLocal, xLocal, yLocal, count); Muls(zLocal, zLocal, plan.gainAttr, count);"
    kernel.write_text(kernel.read_text().replace("PassOn(zLocal, xLocal, count);", work))
    x = np.arange(600, dtype=np.float32).reshape(2, 300)
    np.testing.assert_array_equal(wb.load_operator(folder)(x, 3 * x).outputs["z"], 2 * x)


@needs_compiler
def test_lists_optional_tensors_and_attributes_of_every_kind(tmp_path, capsys):
    defaults = {
        "int": -3,
        "float": 0.25,
        "bool": True,
        "string": '"); OP_ADD(Evil); /* é ??/',
        "list_int": [0],
        "list_float": [1.5],
        "list_bool": [True, False],
        "list_list_int": [[1], [2, 3]],
    }
    busy = operator(
        op="Busy",
        input_desc=[
            tensor("NULL", "int32", "optional"),
            tensor("x", "fp16", "dynamic"),
            tensor("class", "bool"),
        ],
        output_desc=[tensor("y", "float", "dynamic"), tensor("z", "bool", "optional")],
        attr=[{"name": kind, "type": kind, "default_value": value} for kind, value in defaults.items()],
    )
    assert new(tmp_path, operator(), busy) == 0
    command = shlex.split(capsys.readouterr().out.splitlines()[-1])
    assert main([*command[1:], "--shape", "300"]) == 0
    assert "host" not in capsys.readouterr().out.split()

    op = wb.load_operator(tmp_path / "out/Op", op="busy")
    assert op.attributes == defaults
    x = [np.arange(size, dtype=np.float16) for size in (5, 700)]
    outputs = op(None, x, np.ones(1, bool)).outputs
    assert [each.tolist() for each in outputs["y"]] == [each.tolist() for each in x]
    assert outputs["z"].tolist() == [False, True, True, True, True]


def test_groups_and_single_types_are_stretched(tmp_path):
    assert new(tmp_path, operator(input_desc=[tensor("x", "IndexNumberType")])) == 0
    host = (tmp_path / "out/Op/op_host/my_op.cpp").read_text()
    assert "{ge::DT_INT32, ge::DT_INT64}" in host
    assert "{ge::DT_FLOAT16, ge::DT_FLOAT16}" in host


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"op": "../Out"}, "UpperCamelCase"),
        ({"op": "Ok\n"}, "UpperCamelCase"),
        ({"op": None}, "op is missing"),
        ({"op": "Not"}, "NotCustom"),
        ({"op": "FIRST"}, "clash"),
        ({"output_desc": []}, "0 outputs"),
        ({"input_desc": "x"}, "a list of objects"),
        ({"input_desc": [tensor('x"); system("')]}, "ASCII letters"),
        ({"input_desc": [tensor("x"), tensor("X")]}, "clash"),
        ({"input_desc": [tensor("tiling")]}, "clash"),
        ({"input_desc": [tensor("x", "flaot")]}, "x.type"),
        ({"input_desc": [tensor("x", "half", "maybe")]}, "required, optional, dynamic"),
        ({"input_desc": [tensor("x", "half float"), tensor("w", "half float int8")]}, "1 or 3"),
        ({"attr": [{"name": "n", "type": "int", "default_value": "1); abort(); ("}]}, "n.default_value"),
        ({"attr": [{"name": "n", "type": "float", "default_value": float("nan")}]}, "n.default_value"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, capsys, fields, words):
    assert new(tmp_path, operator(op="First"), operator(**fields)) == 2
    assert words in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["op.json"]


@pytest.mark.parametrize("obstacle", ["op_kernel/my_op.cpp", "op_kernel"])
def test_nothing_is_overwritten_or_left_behind(tmp_path, obstacle):
    mine = tmp_path / "out/Op" / obstacle
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    before = set(tmp_path.rglob("*"))
    assert new(tmp_path, operator()) == 2
    assert set(tmp_path.rglob("*")) == before | {tmp_path / "op.json"}
    assert mine.read_text() == "mine"
