import json
import os
import subprocess
import sys

import pytest

from workbench import exercises
from workbench.exercises.record import FILE_NAME, Record

SOLVE = "exercises.check('triple', exercises.get('triple').answer + '  # mine')"


@pytest.fixture
def file(tmp_path, monkeypatch):
    """The book's progress file."""
    monkeypatch.setattr(exercises._BOOK, "record", Record(tmp_path / FILE_NAME))
    return tmp_path / FILE_NAME


def solve(name):
    return exercises.check(name, exercises.get(name).answer + "  # mine")


def text_of(card):
    return "".join(getattr(child, "value", "") for child in [*card.children, *card.children[1].children])


def python(code, folder, checkout, **variables):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTEST", "WORKBENCH"))
    }
    environment |= {"PYTHONPATH": str(checkout), **variables}
    command = [
        sys.executable,
        "-c",
        f"from workbench import exercises; {code}; print(exercises.progress().solved)",
    ]
    return int(subprocess.check_output(command, cwd=folder, env=environment))


def test_progress_outlives_the_process_but_tests_neither_read_nor_write_it(tmp_path, checkout):
    assert python(SOLVE, tmp_path, checkout, PYTEST_CURRENT_TEST="a") == 1
    assert python(SOLVE, tmp_path, checkout, WORKBENCH_PROGRESS="") == 1
    assert not list(tmp_path.iterdir())
    assert python(SOLVE, tmp_path, checkout) == 1
    assert python("pass", tmp_path, checkout) == 1
    assert python("pass", tmp_path, checkout, PYTEST_CURRENT_TEST="a") == 0
    assert json.loads((tmp_path / FILE_NAME).read_text()) == {"version": 1, "solved": ["triple"], "hints": {}}


def test_starters_and_stored_answers_count_for_nothing(file):
    exercise = exercises.get("triple")
    assert exercise.check(exercise.answer) and not exercise.check(exercise.starter)
    assert exercises.progress().solved == 0 and not file.exists()


def test_every_card_counts_the_chapter_and_the_book(file):
    starter = exercises.get("cosh").starter
    earlier = exercises.check("cosh", starter)._panel()
    stored_text = repr(earlier)
    solve("triple")
    card = solve("less_scratch")._panel()
    for each in (card, earlier):
        assert f"1 of 4 in this chapter, 2 of {len(exercises.names())} in the book" in text_of(each)
    solve("cosh")
    again = exercises.check("cosh", starter)._panel()
    assert "2 of 4" in text_of(again) and "another run solved" in text_of(again)
    assert repr(again) == stored_text
    assert (exercises.progress("02_sinh").solved, exercises.progress("02_sinh").total) == (2, 4)
    assert "✓ cosh, ✓ less_scratch, no_overflow" in repr(exercises.progress())
    with pytest.raises(KeyError, match="choose from 00_tour"):
        exercises.progress("sinh")


def test_two_chapters_share_the_file_and_keep_what_they_do_not_know(file):
    file.write_text('{"version": 1, "solved": ["retired"], "hints": {}, "note": "mine"}')
    one, two = Record(file), Record(file)
    one.note_solved("triple")
    two.note_solved("cosh")
    one.note_hints("fuse", 1)
    expected = {"version": 1, "solved": ["cosh", "retired", "triple"], "hints": {"fuse": 1}, "note": "mine"}
    assert json.loads(file.read_text()) == expected
    assert exercises.progress().solved == 2
    assert "Hint 1 of 1" in text_of(exercises.check("fuse", exercises.get("fuse").starter)._panel())


@pytest.mark.parametrize(
    ("content", "mode", "words"),
    [
        (b"", 0o644, "cannot be read"),
        (b'{"version": 1, "sol', 0o644, "cannot be read"),
        (b"\xff\xfe\x00", 0o644, "cannot be read"),
        pytest.param(b"[" * 100_000, 0o644, "cannot be read", id="deep"),
        (b"[]", 0o644, "cannot be read"),
        (b'{"version": 1, "solved": [[]], "hints": {}}', 0o644, "cannot be read"),
        (b'{"version": 1, "solved": [], "hints": {"triple": "two"}}', 0o644, "cannot be read"),
        (b'{"version": 2}', 0o644, "newer version"),
        (b'{"version": 1, "solved": [], "hints": {}}', 0o444, "cannot be written"),
    ],
)
def test_a_file_that_is_not_ours_to_change_is_left_alone(file, content, mode, words):
    file.write_bytes(content)
    file.chmod(mode)
    card = solve("triple")._panel()
    assert words in text_of(card) and "1 of 1 in this chapter" in text_of(card)
    assert file.read_bytes() == content and list(file.parent.iterdir()) == [file]
    file.unlink()
    solve("cosh")
    assert Record(file).solved() == {"triple", "cosh"} and not exercises.progress().trouble


def test_a_failed_write_leaves_the_old_file_whole(file, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    solve("triple")
    monkeypatch.setattr(os, "fsync", disk_full)
    assert solve("cosh").passed and "cannot be written" in exercises.progress().trouble
    assert Record(file).solved() == {"triple"} and list(file.parent.iterdir()) == [file]
