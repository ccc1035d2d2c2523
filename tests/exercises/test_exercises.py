import ast
import dataclasses
import json
import re

import pytest
from kernels import compiler

import workbench as wb
from workbench import exercises
from workbench.exercises.tasks.writing import edited


@pytest.fixture(params=exercises.names())
def exercise(request):
    found = exercises.get(request.param)
    if "__global__" in found.starter:
        compiler()
    return found


def test_there_are_enough_of_each_kind_in_every_chapter(checkout):
    every = [exercises.get(name) for name in exercises.names()]
    assert len(every) >= 24
    assert {each.kind for each in every} == {"write it", "mend it", "make it faster"}
    assert {each.chapter for each in every} == {path.stem for path in checkout.glob("notebooks/[01]*.ipynb")}
    assert all(each.hints and each.reasoning for each in every)


def is_blank(starter):
    """Whether its one function holds nothing but `...` or a comment."""
    return bool(re.search(r"\A@asc\.jit.*\ndef .*:\s*\.\.\.\Z|__global__[^{]*\{\s*//.*\s*\}\Z", starter))


def test_the_book_has_fifty_exercises_with_ten_from_a_blank_kernel_and_eight_in_cpp():
    every = [exercises.get(name) for name in exercises.names()]
    in_cpp = [each for each in every if "__global__" in each.starter]
    assert len(every) >= 50
    assert len([each for each in every if is_blank(each.starter)]) >= 10
    assert len(in_cpp) >= 8
    assert min(each.chapter for each in in_cpp) == "08_cpp"
    assert not any(is_blank(exercises.get(name).starter) for name in ("subtract", "swish", "cpp_clamp"))


def test_the_answer_passes_and_the_starter_does_not(exercise):
    solved, unsolved = exercise.check(exercise.answer), exercise.check(exercise.starter)
    assert solved.passed, solved
    assert not [finding for finding in solved.run.findings if finding.severity != "advice"]
    assert not unsolved.passed and "not solved yet" in repr(unsolved)


def test_the_chapter_holds_the_task_and_the_starter(exercise, checkout):
    cells = json.loads((checkout / f"notebooks/{exercise.chapter}.ipynb").read_text("utf-8"))["cells"]
    sources = ["".join(cell["source"]) for cell in cells]
    call = f'exercises.check("{exercise.name}", {exercise.name})'
    at = next(index for index, source in enumerate(sources) if source.endswith(call))
    if "__global__" in exercise.starter:
        assert sources[at - 1] == f"%%ascendc\n{exercise.starter}"
    else:
        assert ast.dump(ast.parse(sources[at])) == ast.dump(ast.parse(f"{exercise.starter}\n{call}"))
    assert any(exercise.task in source for source in sources[at - 2 : at])


POKE = """
@asc.jit
def kernel(x, y, size):
    values = 3 * np.array([kit.in_gm(x).get_value(i) for i in range(size)])
    for i, value in enumerate(values):
        kit.in_gm(y).set_value(i, value)
"""
IN_HALF = {
    "asc.float32": "asc.half",
    "asc.cast(": "asc.adds(",
    "asc.RoundMode.CAST_NONE": "0",
    "asc.RoundMode.CAST_RINT": "0",
}
GELU_IN_HALF = {
    "Cast(": "// Cast(",
    "Get<float>": "Get<half>",
    "below, wide, -1.702f": "below, xLocal, half(-1.702)",
    "1.0f": "half(1)",
    "Div(wide, wide": "Div(yLocal, xLocal",
}
FETCH_BIAS = """    auto biasLocal = inBias.AllocTensor<float>();
    DataCopyPad(biasLocal, biasGm, oneRow, DataCopyPadExtParams<float>{});
    inBias.EnQue(biasLocal);
    biasLocal = inBias.DeQue<float>();
"""
BIAS_FOR_EACH_ROW = {
    FETCH_BIAS: "",
    "        auto xLocal": FETCH_BIAS + "auto xLocal",
    "}\n    inBias.FreeTensor(biasLocal);": "inBias.FreeTensor(biasLocal); }",
}
BEHIND_THE_SCENES = "@asc.jit\ndef kernel(x, y, size):\n    y._array.array[:] = 3 * x._array.array"


@pytest.mark.parametrize(
    ("name", "wrong", "words"),
    [
        ("read_back", {"asc.pipe_barrier(asc.PipeID.PIPE_ALL)": "pass"}, "race"),
        ("exam_sigmoid", {"tiles(size,": "tiles(max(size // 16 * 16, 1),"}, "y[16] (which no core wrote)"),
        ("subtract", {"sub(z_local, x_local, y_local,": "duplicate(z_local, 0,"}, "core 0, tile 0"),
        ("exam_sigmoid", {"asc.div(": "asc.reciprocal(", "ones, wide, count": "wide, count"}, "differ"),
        ("row_softmax", {"-largest": "0"}, "overflow"),
        ("wide_matmul", {"128": "64"}, "the budget is"),
        ("swish", {"tile=1024": "tile=2048"}, "bytes of UB"),
        ("distance", IN_HALF, "overflow"),
        ("blend", {"    for": "    stream.scratch(a.dtype)\n    for"}, "bytes of UB"),
        ("neighbours", {"size - 1": "size"}, "out-of-bounds"),
        ("neighbours", {"x + 1, x": "x, x", "sub(y_local, later,": "sub(y_local, later[1:],"}, "align"),
        ("dot_product", {"work, count": "work, tile"}, "uninitialized"),
        ("dot_product", {"total +=": "total ="}, "At size 1,025"),
        ("cpp_multiply", {"TILE = 512": "TILE = 1024"}, "At size 2,048"),
        ("cpp_shares", {"if (start >= size) return;": ""}, "At size 17"),
        ("cpp_narrow", {"CAST_RINT": "CAST_TRUNC"}, "differ"),
        ("cpp_add_bias", BIAS_FOR_EACH_ROW, "bytes to and from GM"),
        ("cpp_gelu", GELU_IN_HALF, "differ"),
        ("cpp_tuned", {", 2, TILE": ", 1, TILE"}, "cycles"),
        ("triple", POKE, "element by element"),
        ("triple", BEHIND_THE_SCENES, "which no core wrote"),
    ],
)
def test_known_wrong_answers_fail(name, wrong, words):
    if name.startswith("cpp_"):
        compiler()
    result = exercises.check(
        name, wrong if isinstance(wrong, str) else edited(exercises.get(name).answer, wrong)
    )
    assert not result.passed
    assert words in repr(result)


def test_any_exercise_may_be_handed_in_as_cpp():
    compiler()
    assert exercises.check("last_tile", wb.compile_cpp(exercises.get("cpp_any_size").answer)).passed
    loop = "__global__ void k(half* x, half* y, int n) { for (int i = 0; i < n; i++) y[i] = 3.f * x[i]; }"
    assert "element by element" in exercises.check("triple", loop).reason
    assert exercises.check("triple", "__global__ void k() { nonsense }").finding.rule == "compile"


@pytest.mark.parametrize(
    ("name", "wrong", "rule"),
    [
        ("resident_b", {"    cube.b1.free_tensor(b_tile)": ""}, "leak"),
        ("first_copy", {"out_y.free_tensor(y_local)": ""}, "leak"),
        ("first_share", {" // asc.get_block_num()": "", "asc.get_block_idx() * share": "0"}, "core-conflict"),
        (
            "last_tile",
            {
                "_pad(x_local, kit.in_gm(x + offset), exactly": (
                    "(x_local, kit.in_gm(x + offset), (min(tile, size - offset) + 15) // 16 * 16"
                )
            },
            "out-of-bounds",
        ),
    ],
)
def test_right_numbers_with_a_warning_are_not_solved(name, wrong, rule):
    result = exercises.check(name, edited(exercises.get(name).answer, wrong))
    assert result.run.verdict.matches and not result.passed
    assert (result.finding.rule, result.finding.severity) == (rule, "warning")


def test_a_finding_quotes_the_text_handed_in_and_not_the_answer():
    assert "work, padded)" in repr(exercises.check("padded_sum", exercises.get("padded_sum").starter))


def test_hints_come_one_at_a_time_and_the_answer_on_request():
    exercise = dataclasses.replace(exercises.get("own_share"))  # a copy, with no hints given
    panel = exercise.check(exercise.starter)._panel()

    def text():
        return "".join(getattr(child, "value", "") for child in panel.children)

    for words in ("What is different", "must depend on"):
        assert words not in text()
        panel.buttons["Hint"].click()
        assert words in text()
    assert panel.buttons["Hint"].disabled and exercise.reasoning not in text()
    panel.buttons["Show the answer"].click()
    assert exercise.reasoning in text()
    panel.buttons["Open the lab"].click()
    assert not panel.children[-1].runs[""].passed
    assert [exercise.hint()[:11] for _ in range(3)] == ["Hint 1 of 2", "Hint 2 of 2", "That was th"]


@pytest.mark.parametrize(
    ("answer", "guess", "words"),
    [
        (True, "yes", "✓ You said <b>yes</b>"),
        (("V", ["V", "M"]), "M", "✗ You said <b>M</b>, and the run gave <b>V</b>"),
        (16384, "16,384", "✓"),
        (2.0, "2.1", "✓"),
        (7, "<b>", "&lt;b&gt; is not a number"),
        (7, "", "Make a guess first."),
    ],
)
def test_a_prediction_shows_the_value_only_beside_a_guess(answer, guess, words):
    (question,) = wb.predict({"How many?": answer}).children
    question.guess.value = guess
    assert not question.outcome.value
    question.reveal.click()
    assert words in question.outcome.value


def test_only_a_wrong_guess_is_told_why():
    questions = wb.predict({"How many?": 4}, why=["Two <and> two."])
    (question,) = questions.children
    for guess, told in (("4", False), ("5", True)):
        question.guess.value = guess
        question.reveal.click()
        assert ("Two &lt;and&gt; two." in question.outcome.value) is told
    assert repr(questions).endswith("How many? 4")


def test_the_teachers_example_works(checkout):
    text = (checkout / "docs/teaching.md").read_text("utf-8").partition("## Adding an exercise")[2]
    variables = {"exercises": exercises}
    exec(text.partition("```python")[2].partition("```")[0], variables)
    assert not variables["square_it"].check(variables["starter"]).passed
