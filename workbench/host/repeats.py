"""Loops that make the same calls round after round, as an endless one does.

Now and then a long block is watched. If its calls go round, later ones are only matched against that round, and
counted. They are owed. As soon as the kernel does anything else, they are all carried out, so the run is what it would
have been. Only if `limit` comes first are they dropped, and the run then says so.

A number that is only data, such as the scalar of `adds`, is free: it may differ from round to round, and is kept.

Here is what both languages share. asc/repeats matches the calls of Python, and cpp/repeats.py the lines of C++.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ..machine.core import Core
from ..machine.faults import Fault
from ..machine.source import Site
from ..messages import Phrase
from ..messages import engine as words
from ..results.run import Run

FIRST_WATCH = 8_192  # calls of a block before it is watched
WATCHED_SHARE = 16  # a watch takes one call for so many before it, and the next waits twice as long
_LONGEST_WATCH = 16_384
_ROUNDS = 3  # that must be seen. The first may still meet what came before the loop

_ONLY_COUNTED = Phrase(
    "limit/only-counted",
    "After its first {done:,} calls it only repeated itself, so the rest were counted and not carried out. "
    "The arrays, counts and pictures of this run show only those first calls.",
)


@dataclass(frozen=True, slots=True)
class Step:
    """One call, as it was seen to go. Equal steps do the same to all of a core but its data and its times."""

    site: Site
    calls: int  # what it adds to the count
    outcome: Hashable  # what else must be alike, such as how it left its queue


S = TypeVar("S", bound=Step)


class LeftOut:
    """In a launch's state: after how many calls the rest were dropped, if any were."""

    after: int | None = None

    def tell(self, run: Run) -> None:
        """Have a stopped run say so, wherever it gives a count."""
        if self.after is None:
            return
        run._first_calls = self.after
        stop, *others = run.findings
        stop.message = f"{stop.message} {_ONLY_COUNTED(done=self.after)}"
        for finding in others:
            finding._is_partial = True


def last_round(steps: list[S]) -> list[S]:
    """The shortest stretch that these steps are several rounds of, or nothing."""
    letters: dict[S, str] = {}
    text = "".join(letters.setdefault(step, chr(len(letters))) for step in steps)
    period = text.find(text[: len(text) // 2], 1)
    if 0 < period <= len(text) // _ROUNDS and text[period:] == text[:-period]:
        return steps[-period:]
    return []


class Repeats(Generic[S]):
    """The loops of one core: when to watch, the round that was found, and what is owed."""

    def __init__(self, core: Core) -> None:
        self.core, self.budget = core, core.launch.budget
        self.seen: list[S] = []
        self._calls_seen = 0
        self.round: list[S] = []  # while calls are being put off
        self.owed = 0  # steps, from the start of the round
        self.numbers: list[Any] = []  # the free numbers of those steps
        self.paid = 0  # the launch's calls before those
        self.calls_left = 0  # until the limit, after those
        self._pause = FIRST_WATCH
        self.next_watch = self.budget.calls + self._pause

    @contextmanager
    def watching(self) -> Iterator[None]:
        """The core's kernel runs within this."""
        yield

    def see(self, step: S) -> bool:
        """Note a call that was carried out. Returns whether the watch has seen enough."""
        self.seen.append(step)
        self._calls_seen += max(step.calls, 1)
        return self._calls_seen >= min(self._pause // WATCHED_SHARE, _LONGEST_WATCH)

    def find_round(self) -> None:
        """The start of a watch is passed over, since the loop may still have been settling in."""
        self.round = last_round(self.seen[len(self.seen) // 4 :])
        self.paid, self.calls_left = self.budget.calls, self.budget.limit - self.budget.calls

    def put_off(self, step: S, number: Any = None) -> None:
        """Count the round's next step in place of carrying it out."""
        self.owed += 1
        if number is not None:
            self.numbers.append(number)
        self.calls_left -= step.calls
        if self.calls_left < 0:
            raise self._past_limit(step)

    def _past_limit(self, step: S) -> Fault:
        self.owed, self.round = 0, []
        self.core.launch.state(LeftOut).after = self.budget.calls
        self.budget.calls = self.budget.limit + 1  # so that no `finally` of the kernel's gets a call through
        return Fault(words.LIMIT(limit=self.budget.limit), step.site)

    def end_watch(self) -> None:
        """Call this once nothing is owed."""
        self._pause = FIRST_WATCH if self.owed > 2 * len(self.round) else 2 * self._pause
        self.seen, self._calls_seen, self.round, self.owed, self.numbers = [], 0, [], 0, []
        self.next_watch = self.budget.calls + self._pause
