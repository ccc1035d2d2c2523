"""Forbidden calls are found in the trace, named at their line, and told on the card."""

import dataclasses

import pytest
from kernels import compiler

from workbench import exercises
from workbench.exercises.tasks.writing import edited


def changed(name, **fields):
    return dataclasses.replace(exercises.get(name), **fields)


@pytest.mark.parametrize("forbid", [["muls"], ["exp", "Muls"], "muls"])
def test_the_verdict_names_the_call_and_its_line(forbid):
    exercise = changed("triple", forbid=forbid)
    result = exercise.check(exercise.answer.replace("asc.muls", "times = asc.muls; times"))
    assert not result.passed and result.reason == "Line 4 calls muls, which is forbidden here."
    assert result.finding.rule == "forbidden" and "times(y_local" in result.finding.site.text
    assert "<code>muls</code>" in result._panel().children[0].value


def test_another_way_passes_and_a_line_that_never_runs_does_not_count():
    exercise = changed("triple", forbid=["muls"])
    sums = "asc.add(y_local, x_local, x_local, count); asc.add(y_local, y_local, x_local, count)"
    assert exercise.check(edited(exercise.answer, {"asc.muls": f"{sums}\n        if size < 0: asc.muls"}))


def test_cpp_is_judged_and_told_in_its_own_spelling():
    compiler()
    exercise = changed("cpp_clamp", forbid=["mins"])
    result = exercise.check(exercise.answer)
    assert f"Line {result.finding.line} calls Mins," in result.reason
    assert result.finding.site.text.startswith("Mins(")
    assert "You may not call <code>Mins</code>." in result._panel().children[0].value


@pytest.mark.parametrize(
    ("fields", "passes"),
    [
        ({"forbid": ["library"]}, False),
        ({"forbid": ["Matmul"]}, False),
        ({"forbid": ["library"], "allow": ["Matmul"]}, True),
        ({"forbid": ["mmad", "fixpipe"]}, True),
    ],
)
def test_what_a_library_call_does_inside_is_its_own(fields, passes):
    exercise = changed("object_first", **fields)
    result = exercise.check(exercise.answer)
    assert result.passed is passes
    assert passes or result.finding.rule == "forbidden"


ONE_CALL = """@asc.jit
def kernel(x, y, size):
    for y_local, x_local, count in kit.Stream(x.dtype, 1024).tiles(size, y, x):
        asc.sigmoid(y_local, x_local, count=count)
"""


def test_the_exam_is_not_solved_by_the_library():
    result = exercises.check("exam_sigmoid", ONE_CALL)
    assert result.run.passed and result.reason == "Line 4 calls sigmoid, which is forbidden here."
    assert "ready-made functions are forbidden" in result._panel().children[0].value
    assert changed("exam_sigmoid", forbid=["exp", "tanh"]).check(ONE_CALL)
    assert changed("exam_sigmoid", allow=["sigmoid"]).check(ONE_CALL)


def test_nor_is_it_in_cpp():
    compiler()
    text = edited(exercises.get("cpp_any_size").answer, {"Abs(": "Sigmoid("})
    result = exercises.check("exam_sigmoid", text)
    assert "calls Sigmoid," in result.reason and result.finding.site.text.startswith("Sigmoid(")


@pytest.mark.parametrize(
    "name",
    ["cosh", "swish", "padded_sum", "row_softmax", "tune_banks", "cpp_clamp", "cpp_narrow", "cpp_gelu"],
)
def test_no_formula_that_the_library_has_can_be_borrowed(name):
    lends = ONE_CALL.replace("size):", "size, *more):").replace(
        "x.dtype, 1024).tiles(size, y,", "x.dtype, 16).tiles(1, x,"
    )
    assert exercises.check(name, lends).finding.rule == "forbidden"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"forbid": ["sigmiod"]}, "'sigmiod', which is not a call.*Did you mean sigmoid"),
        ({"forbid": ["libary"]}, "Did you mean library"),
        ({"forbid": ["library"], "allow": ["tahn"]}, "'tahn', which is not a call"),
        ({"forbid": ["half"]}, "not a call"),
        ({"forbid": [None]}, "not a call"),
        ({"forbid": ["set_flag"]}, "only calls that compute or move data"),
    ],
)
def test_a_name_that_could_never_match_is_refused(fields, words):
    with pytest.raises(ValueError, match=words):
        changed("triple", **fields)
