"""Mistakes with the Matmul object that show only as wrong numbers, made in the exercises' own kernels."""

import pytest

from workbench import exercises
from workbench.exercises.tasks.writing import edited


def told(name, edits):
    exercise = exercises.get(name)
    result = exercise.check(edited(exercise.answer, edits))
    assert not result.passed
    return [finding for finding in result.run.findings if finding.severity != "advice"]


@pytest.mark.parametrize(
    ("name", "edits", "operand"),
    [
        ("object_tail", {"b + column": "b"}, "B"),
        ("object_tail", {"a + row * t.k_a": "a + row"}, "A"),
        ("object_transposed", {"b + column * t.k_b": "b + column"}, "B"),
    ],
)
def test_an_offset_that_does_not_go_with_that_of_c(name, edits, operand):
    (finding,) = told(name, edits)
    assert f"That needs {operand} from element" in finding.message and "iterate_all" in finding.site.text


def test_only_the_host_knows_of_a_transpose():
    findings = told("object_transposed", {", transpose=True": "", "column * t.k_b": "column"})
    assert ["the host planned for a transposed B" in finding.message for finding in findings] == [True]


def test_the_plans_reserved_fields_are_not_blamed():
    exercise = exercises.get("object_first")
    assert "share_mode" not in repr(exercise.check(exercise.starter))
