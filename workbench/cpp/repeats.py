"""The watch over a C++ kernel. It matches the process's lines as they come, without parsing them.

The kernel runs ahead as always, and is answered from here where it asks. See host/repeats.py.
"""

import json
import re
from collections.abc import Callable, Generator, Hashable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, cycle, islice
from typing import Any

from ..asc.repeats.frozen import Unfit, freeze
from ..asc.repeats.rehearsal import Effect, Rehearsal
from ..asc.repeats.table import ACCESSES, FUNCTIONS, NUMBER_AT, may_follow_an_address, queue_state
from ..asc.tensors import Tensor
from ..host.repeats import Repeats, Step
from ..machine.core import Core
from ..machine.faults import Fault
from .child import Child

_TAKEN = re.compile(rb'(?<=\],)\d+(?=,"\w+"[\d,]*\]$)')  # the new handle, in a line of AllocTensor or DeQue
_USED = re.compile(rb'(?<=\["tensor",)\d+')
_OWN_MESSAGES = ("raw_flag", "scalar_type")
_ACCESSES = dict(zip(("GetValue", "SetValue"), ACCESSES, strict=True))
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


def _form_of_printf(line: bytes) -> bytes | None:
    """The line without the values of its numbers, if it is a printf."""
    match = _PRINTF.fullmatch(line)
    return match[1] + b"," * match[2].count(b",") if match else None


@lru_cache(maxsize=256)  # which also makes one object of a number that stays the same
def _number(text: bytes) -> int | float:
    try:
        return int(text) if text.lstrip(b"-").isdigit() else float(text)
    except ValueError:
        raise Unfit from None


def _around_number(line: bytes, function: str, items: list[Any]) -> tuple[bytes, Any, bytes]:
    """The line up to its free number, that number, and the rest."""
    if function not in NUMBER_AT:
        return line, None, b""
    later = items[NUMBER_AT[function] + 1 :]
    tail = "".join("," + json.dumps(item, separators=(",", ":")) for item in later).encode() + b"]"
    if not line.endswith(tail):
        raise Unfit
    head, comma, number = line.removesuffix(tail).rpartition(b",")
    return head + comma, _number(number), tail


class LineRepeats(Repeats[Line]):
    """`tensors` and `queues` are the bridge's, and `python_name` gives the function of `asc` that a message means."""

    def __init__(
        self,
        core: Core,
        child: Child,
        tensors: dict[int, Tensor],
        queues: dict[int, Any],
        python_name: Callable[[str], str],
    ) -> None:
        super().__init__(core)
        self._child, self._tensors, self._queues, self._python_name = child, tensors, queues, python_name
        self._oldest = self._newest = 0  # handles: the last one before the watch, and the last one so far

    def to_carry_out(self, lines: Iterator[bytes]) -> Iterator[bytes]:
        """The same lines in the same order, but some of them later. The bridge carries out each before the next."""
        budget = self.budget
        for line in lines:
            yield line
            if budget.calls >= self.next_watch:
                yield from self._watch(lines)
                self.end_watch()

    def _watch(self, lines: Iterator[bytes]) -> Iterator[bytes]:
        self._oldest = self._newest = max(self._tensors, default=0)
        rehearsal = Rehearsal(self.core)
        try:
            for line in lines:
                before = self.budget.calls
                rehearsal.before_call()
                yield line
                if self.see(self._step(line, self.budget.calls - before, rehearsal)) or rehearsal.is_full():
                    break
            self._find_round()
            effects = rehearsal.begin(len(self.round))
        except Unfit:
            return
        try:
            other = yield from self._put_off_repeats(lines, effects)
        except Fault:  # the process has hung, or else the limit is reached and nothing is owed
            rehearsal.rewind()
            yield from self._owed_lines()
            raise
        rehearsal.rewind()
        yield from chain(self._owed_lines(), other)

    def _find_round(self) -> None:
        if any(array.unpriced for array in self.core.launch.arrays):
            raise Unfit  # through a plain pointer the kernel could see that GM is behind
        self.find_round()
        furthest_back = max((-handle for step in self.round for handle in step.handles), default=0)
        if furthest_back > sum(step.advance for step in self.round):
            raise Unfit  # a tensor that may not go round

    def _step(self, line: bytes, calls: int, rehearsal: Rehearsal) -> Line:
        """How the line just carried out went."""
        if form := _form_of_printf(line):
            rehearsal.after_call("printf", None)
            return Line(self.core.site, calls, None, form, prints=True)
        asks, name, _, _, *items = json.loads(line)
        function = _ACCESSES.get(name) or self._python_name(name)
        answer = None
        if name == "pipe" and items[0] == "FetchEventID":
            outcome, answer = None, self._child.last_answer
        elif asks and name not in _ACCESSES:
            raise Unfit
        else:
            outcome = self._outcome(name, function, items)
        text, number, tail = _around_number(line, function, items)
        rehearsal.after_call(function, number)
        text, handles = self._with_counted_handles(text, _TAKEN if name == "take" else _USED)
        if name == "take" and len(handles) != 1:
            raise Unfit
        advance = handles[0] if name == "take" else 0
        self._newest += advance
        return Line(self.core.site, calls, outcome, text, tail, handles, advance, bool(asks), answer)

    def _with_counted_handles(self, text: bytes, pattern: re.Pattern[bytes]) -> tuple[bytes, tuple[int, ...]]:
        handles: list[int] = []

        def counted(match: re.Match[bytes]) -> bytes:
            if int(match[0]) <= self._oldest:
                return match[0]
            handles.append(int(match[0]) - self._newest)
            return b"%d"

        form = pattern.sub(counted, text.replace(b"%", b"%%"))
        return form if handles else text, tuple(handles)

    def _outcome(self, name: str, function: str, items: list[Any]) -> Hashable:
        if name == "take":
            return freeze([self._tensors[items[2]]]), queue_state(self._queues[items[1][1]])
        if name == "method" and items[0] in ("EnQue", "FreeTensor"):
            return queue_state(self._queues[items[1][1]])
        is_listed = name in _OWN_MESSAGES or name in _ACCESSES or function in FUNCTIONS
        if not is_listed or may_follow_an_address(self.core, function):
            raise Unfit
        return None

    def _expected(self) -> Iterator[tuple[Line, bytes]]:
        """Round after round, from the first line that was put off."""
        newest = self._newest
        for step in cycle(self.round):
            if step.handles:
                yield step, step.text % tuple([newest + handle for handle in step.handles])
                newest += step.advance
            else:
                yield step, step.text

    def _owed_lines(self) -> Iterator[bytes]:
        numbers = iter(self.numbers)
        for step, line in islice(self._expected(), self.owed):
            if step.prints:
                self.budget.calls += step.calls
                self.core.end_stretch()
                continue
            if step.tail:
                line += json.dumps(next(numbers)).encode() + step.tail
            yield b"[0" + line[2:]  # if it asked, it has been answered

    def _put_off_repeats(
        self, lines: Iterator[bytes], effects: list[Effect | None]
    ) -> Generator[bytes, None, list[bytes]]:
        """Yields only what prints. Returns the first line that is no repeat, if there is one."""
        for (step, expected), effect, line in zip(self._expected(), cycle(effects), lines, strict=False):
            number = None
            try:
                if step.tail:
                    if not (line.startswith(expected) and line.endswith(step.tail)):
                        return [line]
                    number = _number(line[len(expected) : -len(step.tail)])
                elif (_form_of_printf(line) if step.prints else line) != expected:
                    return [line]
                answer = effect(number) if effect else step.answer
            except Unfit:
                return [line]
            self.put_off(step, number)
            if step.asks:
                self._child.reply(answer)
            elif step.prints:
                yield line
                self.budget.calls = self.paid  # it is counted with what is owed
        return []
