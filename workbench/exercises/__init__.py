"""Exercises that check themselves. See docs/teaching.md."""

import sys
from typing import Any

from ..host.starters import EXERCISE_ENTRIES
from ..messages import say
from . import cells, kit
from .book import Book, Progress
from .exercise import Exercise, Result
from .record import Record, default_path
from .tasks import EXERCISES

__all__ = ["Exercise", "check", "get", "kit", "names", "progress"]

_BOOK = Book({name: exercise.chapter for name, exercise in EXERCISES.items()}, Record(default_path()))
for _exercise in EXERCISES.values():
    _exercise._book = _BOOK
    if _exercise._is_cpp:
        EXERCISE_ENTRIES[_exercise.name] = _exercise.starter if _exercise.kind == "write it" else None

if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    cells.watch(_shell, EXERCISES)


def names() -> list[str]:
    """The exercises, in the order of the book."""
    return list(EXERCISES)


def get(name: str) -> Exercise:
    if name not in EXERCISES:
        raise KeyError(
            say(
                "exercise/unknown",
                "there is no exercise {name!r}; choose from {choices}",
                name=name,
                choices=", ".join(EXERCISES),
            )
        )
    return EXERCISES[name]


def check(name: str, kernel: Any) -> Result:
    """Check a kernel against the exercise of that name."""
    return get(name).check(kernel)


def progress(chapter: str | None = None) -> Progress:
    """How many exercises are solved: in the book, or in one chapter, such as "01_add"."""
    return _BOOK.progress(chapter)
