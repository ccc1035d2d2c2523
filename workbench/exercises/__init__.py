"""Exercises that check themselves. See docs/teaching.md."""

from typing import Any

from ..messages import say
from . import kit
from .exercise import Exercise, Result
from .tasks import EXERCISES

__all__ = ["Exercise", "check", "get", "kit", "names"]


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
