"""A Python slip keeps the card, quotes its line, and says what to write."""

import dataclasses

import pytest

from workbench import asc, exercises

SUBTRACT = exercises.get("subtract")


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("z_local = x_local - y_local", "asc.sub(dst, x_local, y_local, count)"),
        ("z_local[:] = x_local", "z_local.set_value(index, number)"),
        ("asc.subs(z_local, x_local, 1, count)", "asc.adds(dst, src, -number, count)"),
        ("asc.sub(z_local, x_local, y_local)", "asc.sub(dst, src0, src1, count)"),
        ("z_local = asc.sub(x_local, y_local)", "asc.sub(dst, src0, src1, count), where dst takes"),
        ("asc.add(z_local, x_local, 1, count)", "asc.adds(dst, src, scalar, count)"),
        ("asc.muls(z_local, x_local, y_local, count)", "asc.mul(dst, src0, src1, count)"),
        (
            "asc.muls(z_local, x_local, 2, 5, 8)",
            "or as asc.muls(dst, src, scalar, mask, repeat_times, repeat_params).",
        ),
        ("asc.sub(z_local, x_local, ylocal, count)", "Did you mean y_local?"),
        ("asc.sub(z_local, x_local, y_local, n)", "z_local, x_local, y_local, count."),
        ("sub(z_local, x_local, y_local, count)", "Did you mean asc.sub?"),
        ("z[0] = 3 * x", "only an address in GM"),
        ("stream.output.enqueue(z_local)", "Did you mean enque?"),
        ("stream.output.deque()", "stream.output.deque(dtype)"),
        ("asc.set_flag(asc.HardEvent.MTE2V)", "Did you mean MTE2_V?"),
        ("asc.DataCopyPadExtParams(False, 0, 0, 0)", "takes the element type first"),
        ("later += 1", "Give the variable a value"),
        ("count // 0", "ZeroDivisionError"),
        ("np.linspace(0, 1, -1)", "ValueError"),
        ("asc.sub(z_local", "SyntaxError"),
    ],
)
def test_a_slip_is_a_finding_at_its_line(line, advice):
    result = SUBTRACT.check(SUBTRACT.starter.replace("...", line))
    assert not result.passed and isinstance(result.error, Exception)
    assert (result.finding.rule, result.finding.line, result.finding.site.text) == ("python", 5, line)
    assert advice in repr(result)


def test_a_kernel_with_the_wrong_arguments_is_quoted_at_its_def():
    result = SUBTRACT.check(SUBTRACT.starter.replace(", size):", "):"))
    assert result.finding.site.text == "def subtract(x, y, z):"
    assert "the inputs, the output, then the sizes" in result.finding.hint


def test_a_slip_in_a_host_function_is_quoted():
    exercise = exercises.get("host_plan")
    result = exercise.check(exercise.answer.replace("context.shapes", "context.shape"))
    assert "context.shape[0]" in result.finding.site.text and "shapes" in result.finding.hint


def test_the_card_keeps_its_hints_and_shows_the_line_as_text():
    exercise = dataclasses.replace(SUBTRACT)
    exercise.check(exercise.starter)._panel().buttons["Hint"].click()
    card = exercise.check(exercise.starter.replace("...", "x_local - y_local  # <b>"))._panel()
    assert "# &lt;b&gt;" in card.children[0].value
    assert "Hint 1 of 2" in card.children[-1].value and "Hint 2" not in card.children[-1].value
    assert card.buttons["Open the lab"].disabled and not card.buttons["Hint"].disabled
    card.buttons["Hint"].click()
    assert "Hint 2 of 2" in card.children[-1].value


def test_an_interrupt_and_a_teachers_own_error_are_not_slips():
    @asc.jit
    def interrupted(x, y, z, size):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        SUBTRACT.check(interrupted)
    with pytest.raises(ZeroDivisionError):
        dataclasses.replace(SUBTRACT, reference=lambda x, y: 1 // 0).check(SUBTRACT.answer)
    with pytest.raises(Exception, match="ZeroDivisionError"):
        dataclasses.replace(SUBTRACT, answer=SUBTRACT.starter.replace("...", "1 // 0")).check(SUBTRACT.answer)
