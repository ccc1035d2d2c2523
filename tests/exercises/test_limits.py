"""Exercises for marks: no answer, and budgets in absolute numbers."""

import pytest

from workbench import exercises

SQUARE = """
@asc.jit
def square(x, y, size):
    for y_local, x_local, count in kit.Stream(x.dtype, 1024).tiles(size, y, x):
        asc.mul(y_local, x_local, x_local, count)
"""
PEEKING = SQUARE + "    for i in range(100):\n        kit.in_gm(x).get_value(i)\n"


def square_it(**fields):
    return exercises.Exercise(
        name="square", task="", reference=lambda x: x * x, cases=[(1024,), (4096,)], **fields
    )


def test_the_limits_of_a_kernel_are_what_it_uses():
    limits = square_it().limits_from(SQUARE)
    assert limits.pop("cycles")[-1] == square_it().check(SQUARE).run.cycles
    assert limits == {"transfers": [2, 8], "bytes": [4096, 16384], "ub": [8192, 8192]}
    assert square_it(limits={"ub": 1}).limits_from(SQUARE, transfers=1.5) == {"transfers": [3, 12]}


@pytest.mark.parametrize("measure", ["transfers", "bytes", "ub", "cycles"])
def test_a_limit_is_met_exactly_and_missed_by_one(measure):
    first, last = square_it().limits_from(SQUARE)[measure]
    for limit in ([first, last], last):
        assert "within its budget" in square_it(limits={measure: limit}).check(SQUARE).reason
    result = square_it(limits={measure: [first, last - 1]}).check(SQUARE)
    assert not result.passed
    assert result.reason.startswith("At size 4,096") and result.reason.endswith(f"is {last - 1:,}.")


def test_a_list_may_have_a_number_for_each_dtype_too():
    dtypes = ["float16", "float32"]
    limits = square_it(dtypes=dtypes).limits_from(SQUARE, bytes=1)
    assert limits == {"bytes": [4096, 16384, 8192, 32768]}
    assert square_it(dtypes=dtypes, limits=limits).check(SQUARE).passed
    assert (
        "1,024 in float32" in square_it(dtypes=dtypes, limits={"bytes": [4096, 16384]}).check(SQUARE).reason
    )


@pytest.mark.parametrize(("multiple", "limit"), [(1, 100), (100, 8)])
def test_the_tighter_of_budget_and_limit_holds(multiple, limit):
    exercise = square_it(answer=SQUARE, budget={"transfers": multiple}, limits={"transfers": limit})
    assert exercise.check(SQUARE).passed and not exercise.check(SQUARE.replace("1024", "512")).passed


def test_scalar_accesses_are_few_unless_the_teachers_kernel_needs_more():
    assert "element by element" in square_it().check(PEEKING).reason
    limits = square_it().limits_from(PEEKING, ub=1)
    assert limits["scalar"] == [464, 464] and square_it(limits=limits).check(PEEKING).passed


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"budget": {"ub": 1}}, "has no answer"),
        ({"limits": {"time": 1}}, "choose from"),
        ({"limits": {"ub": [1, 2, 3]}}, "has length 3"),
        ({"limits": {"ub": []}}, "has length 0"),
        *[({"limits": {"ub": bad}}, "whole number") for bad in (1.2, -1, True, "12", None, [1, 2.5])],
    ],
)
def test_bad_limits_are_refused(fields, words):
    with pytest.raises(ValueError, match=words):
        square_it(**fields)


def test_limits_come_only_from_a_right_kernel():
    with pytest.raises(ValueError, match="differ from NumPy"):
        square_it().limits_from(SQUARE.replace("mul", "add"))
    with pytest.raises(ValueError, match="choose from"):
        square_it().limits_from(SQUARE, time=1)


def test_the_card_offers_only_what_there_is():
    exercise = square_it(limits={"transfers": [2, 7], "ub": 8192}, reasoning="secret")
    card = exercise.check(SQUARE)._panel()
    assert list(card.buttons) == ["Open the lab"] and exercise.hint() == "This exercise has no hints."
    assert "transfers 2 / 7; ub 8,192" in card.children[0].value
    card.buttons["Open the lab"].click()
    assert card.children[-1].runs[""].transfers() == 8
    assert list(square_it(hints=["Multiply."]).check(SQUARE)._panel().buttons) == ["Hint", "Open the lab"]


def test_the_missing_answer_does_not_pass():
    exercise = square_it()
    result = exercise.check(exercise.answer)
    assert not result.passed and result._panel().buttons["Open the lab"].disabled


def test_the_teachers_steps_work(checkout):
    text = (checkout / "docs/teaching.md").read_text("utf-8").partition("### Setting your own")[2]
    variables = {"exercises": exercises, "square": SQUARE}
    exec(text.partition("```python")[2].partition("```")[0], variables)
    assert variables["result"].passed and not variables["square_it"].check(SQUARE.replace("1024", "128"))
