"""A C++ exercise's cell costs no build until it is edited, and stops no notebook for want of a compiler."""

import numpy as np
import pytest
from kernels import compiler

from workbench import exercises
from workbench.cpp import magic
from workbench.exercises.record import Record

MULTIPLY = exercises.get("cpp_multiply")


@pytest.fixture(autouse=True)
def own_progress(monkeypatch):
    monkeypatch.setattr(exercises._BOOK, "record", Record(None))


def checked(shell, name, text):
    shell.run_cell("from workbench import exercises").raise_error()
    shell.run_cell(f"%%ascendc\n{text}").raise_error()
    return exercises.check(name, shell.user_ns[name])


def test_an_untouched_starter_is_not_built(shell, monkeypatch):
    monkeypatch.setattr(magic, "from_text", lambda *arguments: pytest.fail("it was built"))
    result = checked(shell, "cpp_multiply", MULTIPLY.starter)
    assert not result.passed and "Nothing is written yet" in result.reason
    assert result._panel().buttons["Open the lab"].disabled


def test_it_is_built_once_it_is_launched_or_edited(shell):
    compiler()
    checked(shell, "cpp_multiply", MULTIPLY.starter)
    assert not shell.user_ns["cpp_multiply"][1](*np.zeros((3, 16), "float16"), 16).stopped
    assert checked(shell, "cpp_multiply", MULTIPLY.answer).passed
    assert not shell.run_cell(f"%%ascendc\n{MULTIPLY.starter} nonsense").success
    result = exercises.check("cpp_multiply", shell.user_ns["cpp_multiply"])
    assert (result.reason, result.finding.rule) == ("It cannot be built.", "compile")


@pytest.mark.parametrize(
    ("name", "text"), [("cpp_multiply", "starter"), ("cpp_multiply", "answer"), ("cpp_shares", "starter")]
)
def test_without_a_compiler_the_card_says_so_and_no_cell_raises(shell, monkeypatch, name, text):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CXX", raising=False)
    result = checked(shell, name, getattr(exercises.get(name), text))
    assert not result.passed and "there is no C++ compiler" in result._panel().children[0].value
