"""Hints are tested by following them, also by routes that the stored answers do not take."""

import re

import pytest

from workbench import asc, exercises
from workbench.exercises.tasks.writing import edited

HAND_OVER = "asc.set_flag(asc.HardEvent.{0}, 0); asc.wait_flag(asc.HardEvent.{0}, 0)"
FILL_FIRST = "asc.duplicate(values, 0, padded); asc.pipe_barrier(asc.PipeID.PIPE_ALL); "
FREE_B = "        cube.b1.free_tensor(b_tile)"
FETCH_B = "        b_tile = cube.fetch_b(b, pitch=n)\n"
SIGMOID_IN_ITS_OWN_TYPE = """stream = kit.Stream(x.dtype, tile=1024)
    ones = stream.scratch(x.dtype)
    asc.duplicate(ones, 1, 1024)
    for y_local, x_local, count in stream.tiles(size, y, x):
        asc.muls(y_local, x_local, -1, count)
        asc.exp(y_local, y_local, count)
        asc.adds(y_local, y_local, 1, count)
        asc.div(y_local, ones, y_local, count)"""


def with_line_before(text, number, code):
    lines = text.split("\n")
    indent = re.match(" *", lines[number - 1])[0]
    lines.insert(number - 1, indent + code)
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("name", "events"),
    [("by_hand", ["V_MTE3", "MTE3_MTE2"]), ("read_back", ["MTE3_MTE2"])],
)
def test_the_flags_that_findings_recommend_solve_it(name, events):
    text = exercises.get(name).starter
    for event in events:
        finding = exercises.check(name, text).finding
        assert finding.hint.endswith(f"with {event}.")
        text = with_line_before(text, finding.line, HAND_OVER.format(event))
    assert exercises.check(name, text).passed


@pytest.mark.parametrize("name", exercises.names())
def test_what_a_hint_quotes_is_in_the_answer_or_the_chapter(name, checkout):
    exercise = exercises.get(name)
    chapter = (checkout / f"notebooks/{exercise.chapter}.ipynb").read_text("utf-8")
    for quoted in re.findall(r"`([^`]+)`", " ".join([exercise.task, *exercise.hints])):
        assert all(hasattr(asc, call) for call in re.findall(r"asc\.(\w+)", quoted))
    for quoted in re.findall(r"`([^`]+)`", " ".join(exercise.hints)):
        for word in re.findall(r"[A-Za-z_]\w*", quoted):
            assert word in exercise.answer or word in chapter or hasattr(asc, word), quoted


@pytest.mark.parametrize(
    ("name", "places"),
    [
        (
            "first_copy",
            ["# 1. Put y_local into out_y.", "# 2. Take it out again.", "# 3. Give its buffer back."],
        ),
        ("first_double", ["# Compute goes here."]),
        ("first_share", ["start = 0"]),
    ],
)
def test_the_first_exercises_hints_can_be_pasted_in(name, places):
    exercise = exercises.get(name)
    lines = re.findall(r"`([^`]+)`", " ".join(exercise.hints[1:]))
    assert exercise.check(edited(exercise.starter, dict(zip(places, lines, strict=True)))).passed


@pytest.mark.parametrize(
    ("name", "edits"),
    [
        (
            "give_it_back",
            {"asc.abs(y_local, x_local, tile)": "asc.abs(y_local, x_local, tile); in_x.free_tensor(x_local)"},
        ),
        (
            "padded_sum",
            {
                "asc.data_copy_pad": FILL_FIRST + "asc.data_copy_pad",
                "size * 4))": "size * 4), asc.DataCopyPadExtParams(is_pad=True, right_padding=-size % 8))",
            },
        ),
        ("resident_b", {FETCH_B: "", "    for row": FETCH_B[4:] + "    for row", FREE_B: FREE_B[4:]}),
        ("exam_sigmoid", {"...": SIGMOID_IN_ITS_OWN_TYPE}),
    ],
)
def test_following_the_hints_to_the_letter_solves_it(name, edits):
    result = exercises.check(name, edited(exercises.get(name).starter, edits))
    assert result.passed, result


def test_an_overflow_that_ends_in_the_right_finite_result_is_no_mistake():
    exercise = exercises.get("exam_sigmoid")
    result = exercise.check(edited(exercise.starter, {"...": SIGMOID_IN_ITS_OWN_TYPE}))
    assert result.passed and result.finding is None


def test_padding_is_not_said_to_be_cured_by_filling_first():
    exercise = exercises.get("padded_sum")
    assert "Filling it first is not enough" in exercise.check(exercise.starter).finding.hint


def test_an_empty_kernel_is_not_told_that_it_drops_a_remainder():
    exercise = exercises.get("wide_matmul")
    assert "No block moved any data" in exercise.check(exercise.starter).finding.hint
