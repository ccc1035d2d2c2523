"""Budgets as absolute numbers, which need no answer to be measured against."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from ..messages import Phrase, say
from .budgets import MEASURES

SCALAR = "scalar"  # accesses to single elements: a limit that every exercise has, and no budget
FREE_SCALAR_ACCESSES = 64
_NAMES = {
    "transfers": Phrase("exercise/measure-transfers", "transfers"),
    "bytes": Phrase("exercise/measure-bytes", "bytes"),
    "ub": Phrase("exercise/measure-ub", "ub"),
    "cycles": Phrase("exercise/measure-cycles", "cycles"),
}


class Limits:
    """`turns` is how many runs a check makes: every case with the first dtype, then with the next."""

    def __init__(self, exercise: str, given: Mapping[str, Any], cases: int, turns: int) -> None:
        self._numbers: dict[str, list[int]] = {}
        for measure, limit in given.items():
            require_known(exercise, measure, [*MEASURES, SCALAR])
            is_list = isinstance(limit, Sequence) and not isinstance(limit, str)
            numbers = list(limit) if is_list else [limit]
            if not all(map(_is_count, numbers)):
                raise ValueError(
                    say(
                        "exercise/limit-not-whole",
                        "{name} has {limit!r} as its limit for {measure}; give a whole number from 0, or a list of them",
                        name=exercise,
                        limit=limit,
                        measure=measure,
                    )
                )
            if is_list and len(numbers) not in (cases, turns):
                raise ValueError(
                    say(
                        "exercise/limit-count",
                        "the list of limits for {measure} has length {given}, and the cases of {name} number {cases}",
                        name=exercise,
                        given=len(numbers),
                        measure=measure,
                        cases=cases,
                    )
                )
            self._numbers[measure] = [int(number) for number in numbers]

    def at(self, turn: int) -> dict[str, int]:
        """The limits for one run of a check."""
        return {measure: numbers[turn % len(numbers)] for measure, numbers in self._numbers.items()}

    def in_words(self) -> str:
        """For the card. Empty if there are none."""
        listed = [
            f"{_NAMES[measure]()} {' / '.join(f'{number:,}' for number in numbers)}"
            for measure, numbers in self._numbers.items()
            if measure != SCALAR
        ]
        if not listed:
            return ""
        return say("exercise/limits", "The budget, case by case: {limits}.", limits="; ".join(listed))


def require_known(exercise: str, measure: str, choices: Sequence[str]) -> None:
    if measure not in choices:
        raise ValueError(
            say(
                "exercise/unknown-budget",
                "{name} has a budget for {measure}; choose from {choices}",
                name=exercise,
                measure=measure,
                choices=", ".join(choices),
            )
        )


def _is_count(number: Any) -> bool:
    return isinstance(number, Integral) and not isinstance(number, bool) and int(number) >= 0
