"""Putting off the lines of a C++ kernel whose round is known: see repeats.py. They are matched, and never parsed."""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, cycle, islice
from operator import itemgetter
from typing import Any

from ..asc.repeats.frozen import Unfit
from ..asc.repeats.rehearsal import Effect, Rehearsal
from ..host.repeats import Repeats, Step
from ..machine.faults import Fault
from .child import packed
from .element_calls import ElementCalls
from .forecast import ROOM, Forecast

_AFTER_LINE = 9  # bytes in a forecast: its end, and its answer
_PAUSE = 32_768  # lines without a forecast, after one that has failed
_PRINTF = re.compile(rb'(\[0,"printf",.*")((?:,[-+.\w]+)*)\]')  # up to its last string, then its numbers


@dataclass(frozen=True, slots=True)
class Line(Step):
    """Each tensor that the kernel takes gets a new handle, so a line's handles are counted from the newest."""

    text: bytes  # up to its free number, if it has one. If it has `handles`, with %d for each
    tail: bytes = b""  # what follows that number
    handles: tuple[int, ...] = ()
    advance: int = 0  # of the newest handle, if this line takes a tensor
    asks: bool = False
    answer: int | None = None  # where it is not data
    prints: bool = False  # it is carried out at once, and its numbers may be any


_Planned = tuple[
    int, Line, Effect | None, Any
]  # where a line ends in a forecast, its step, effect and free number


def form_of_printf(line: bytes) -> bytes | None:
    """The line without the values of its numbers, if it is a printf."""
    match = _PRINTF.fullmatch(line)
    return match[1] + b"," * match[2].count(b",") if match else None


@lru_cache(maxsize=256)  # which also makes one object of a number that stays the same
def number_of(text: bytes) -> int | float:
    try:
        return int(text) if text.lstrip(b"-").isdigit() else float(text)
    except ValueError:
        raise Unfit from None


def _spelled(number: int | float) -> bytes:
    """As the program writes it."""
    is_plain_float = isinstance(number, float) and math.isfinite(number)
    return b"%.17e" % number if is_plain_float else json.dumps(number).encode()


class Credit:
    """The time in which lines are put off."""

    def __init__(
        self, repeats: Repeats[Line], child: ElementCalls, rehearsal: Rehearsal, newest: int
    ) -> None:
        self._repeats, self._child, self._rehearsal, self._newest = repeats, child, rehearsal, newest
        self._round = list(zip(repeats.round, rehearsal.begin(len(repeats.round)), strict=True))
        self._forecast = None if any(step.prints for step in repeats.round) else child.forecast()
        self._next_forecast = len(self._round)  # once so many steps are owed
        self._planned: list[_Planned] = []
        self._undo_plan: Callable[[], None] = lambda: None

    def lines(self, lines: Iterator[bytes]) -> Iterator[bytes]:
        """What prints comes at once. Then, from the first line that is no repeat, all that is owed and that line."""
        try:
            other = yield from self._put_off_repeats(lines)
        except Fault:  # the process has hung, or else the limit is reached and nothing is owed
            yield from self._owed_lines()
            raise
        yield from chain(self._owed_lines(), other)

    def _expected(self, first: int) -> Iterator[tuple[Line, Effect | None, bytes]]:
        """Round after round, from the line that has so many owed before it."""
        rounds, place = divmod(first, len(self._round))
        advances = [step.advance for step, _ in self._round]
        newest = self._newest + rounds * sum(advances) + sum(advances[:place])
        for step, effect in chain(self._round[place:], cycle(self._round)):
            if step.handles:
                yield step, effect, step.text % tuple([newest + handle for handle in step.handles])
                newest += step.advance
            else:
                yield step, effect, step.text

    def _owed_lines(self) -> Iterator[bytes]:
        repeats = self._repeats
        if self._planned:
            self._end_forecast()
        self._rehearsal.rewind()
        numbers = iter(repeats.numbers)
        for step, _, line in islice(self._expected(0), repeats.owed):
            if step.prints:
                repeats.budget.calls += step.calls
                repeats.core.end_stretch()
                continue
            if step.tail:
                line += _spelled(next(numbers)) + step.tail
            yield b"[0" + line[2:]  # if it asked, it has been answered

    def _put_off_repeats(self, lines: Iterator[bytes]) -> Generator[bytes, None, list[bytes]]:
        """Returns the first line that is no repeat, if there is one."""
        repeats, to_come = self._repeats, self._expected(0)
        for line in lines:
            if self._planned:
                self._end_forecast()
                to_come = self._expected(repeats.owed)
            step, effect, expected = next(to_come)
            number = None
            try:
                if step.tail:
                    if not (line.startswith(expected) and line.endswith(step.tail)):
                        return [line]
                    number = number_of(line[len(expected) : -len(step.tail)])
                elif (form_of_printf(line) if step.prints else line) != expected:
                    return [line]
                answer = effect(number) if effect else step.answer
            except Unfit:
                return [line]
            repeats.put_off(step, number)
            if step.asks:
                if self._forecast and repeats.owed >= self._next_forecast:
                    self._give_forecast(self._forecast)
                self._child.reply(answer)
            elif step.prints:
                yield line
                repeats.budget.calls = repeats.paid  # it is counted with what is owed
        return []

    def _give_forecast(self, forecast: Forecast) -> None:
        """Rehearse ahead of the kernel, as if each free number stayed what it was in the last round."""
        repeats, text = self._repeats, bytearray()
        free = sum(bool(step.tail) for step, _ in self._round)
        numbers = cycle([(each, _spelled(each)) for each in repeats.numbers[len(repeats.numbers) - free :]])
        self._undo_plan, calls_left = self._rehearsal.save(), repeats.calls_left
        for step, effect, line in self._expected(repeats.owed):
            number = None
            if step.tail:
                number, digits = next(numbers)
                line += digits + step.tail
            calls_left -= step.calls
            if calls_left < 0 or len(text) + len(line) + _AFTER_LINE > ROOM:
                break
            try:
                answer = effect(number) if effect else step.answer
            except Unfit:
                break
            text += b"%b\n%b" % (line, packed(answer))
            self._planned.append((len(text), step, effect, number))
        if self._planned:
            forecast.give(self._child.process_id, text)

    def _end_forecast(self) -> None:
        """Put off the lines that the kernel has followed, and take back the effects of any others."""
        assert self._forecast
        planned, self._planned, followed = self._planned, [], self._forecast.withdraw()
        if followed < planned[-1][0]:
            del planned[bisect_right(planned, followed, key=itemgetter(0)) :]
            self._undo_plan()
            for _, _, effect, number in planned:
                if effect:
                    effect(number)
            self._next_forecast = self._repeats.owed + _PAUSE
        for _, step, _, number in planned:
            self._repeats.put_off(step, number)
