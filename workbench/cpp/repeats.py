"""The watch over a C++ kernel. It matches the process's lines as they come, without parsing them.

The kernel needs no answer to the calls that are put off, and runs ahead as always. See host/repeats.py.
"""

import json
import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import chain, cycle, islice
from typing import Any

from ..asc.repeats.frozen import Unfit, freeze
from ..asc.repeats.table import FUNCTIONS, may_follow_an_address, queue_state
from ..asc.tensors import Tensor
from ..host.repeats import Repeats, Step
from ..machine.core import Core
from ..machine.faults import Fault

_TAKEN = re.compile(rb'(?<=\],)\d+(?=,"\w+"[\d,]*\]$)')  # the new handle, in a line of AllocTensor or DeQue
_USED = re.compile(rb'(?<=\["tensor",)\d+')
_OWN_MESSAGES = ("raw_flag", "scalar_type")
_PRINTF = re.compile(rb'(\[0,"printf",.*")((?:,[-+.\w]+)*)\]')  # up to its last string, then its numbers


@dataclass(frozen=True, slots=True)
class Line(Step):
    """Each tensor that the kernel takes gets a new handle, so a line's handles are counted from the newest."""

    text: bytes  # with %d for each handle that is counted so
    handles: tuple[int, ...]
    advance: int  # of the newest handle, if this line takes a tensor
    prints: bool = False  # it is carried out at once, and its numbers may be any


def _form_of_printf(line: bytes) -> bytes | None:
    """The line without the values of its numbers, if it is a printf."""
    match = _PRINTF.fullmatch(line)
    return match[1] + b"," * match[2].count(b",") if match else None


class LineRepeats(Repeats[Line]):
    """`tensors` and `queues` are the bridge's, and `python_name` gives the function of `asc` that a message means."""

    def __init__(
        self,
        core: Core,
        tensors: dict[int, Tensor],
        queues: dict[int, Any],
        python_name: Callable[[str], str],
    ) -> None:
        super().__init__(core)
        self._tensors, self._queues, self._python_name = tensors, queues, python_name
        self._oldest = self._newest = 0  # handles: the last one before the watch, and the last one so far

    def to_carry_out(self, lines: Iterator[bytes]) -> Iterator[bytes]:
        """The same lines in the same order, but some of them later. The bridge carries out each before the next."""
        budget = self.budget
        for line in lines:
            yield line
            if budget.calls >= self.next_watch:
                yield from self._watch(lines)
                if self.round:
                    yield from self._put_off_repeats(lines)
                self.end_watch()

    def _watch(self, lines: Iterator[bytes]) -> Iterator[bytes]:
        self._oldest = self._newest = max(self._tensors, default=0)
        for line in lines:
            before = self.budget.calls
            yield line
            try:
                if self.see(self._step(line, self.budget.calls - before)):
                    break
            except Unfit:
                return
        # Through a plain pointer the kernel could see that GM is behind.
        if not any(array.unpriced for array in self.core.launch.arrays):
            self.find_round()
        furthest_back = max((-handle for step in self.round for handle in step.handles), default=0)
        if furthest_back > sum(step.advance for step in self.round):  # a tensor that may not go round
            self.round = []

    def _step(self, line: bytes, calls: int) -> Line:
        if form := _form_of_printf(line):
            return Line(self.core.site, calls, None, form.replace(b"%", b"%%"), (), 0, prints=True)
        handles: list[int] = []

        def counted(match: re.Match[bytes]) -> bytes:
            if int(match[0]) <= self._oldest:
                return match[0]
            handles.append(int(match[0]) - self._newest)
            return b"%d"

        outcome, takes = self._outcome(line)
        text = (_TAKEN if takes else _USED).sub(counted, line.replace(b"%", b"%%"))
        if takes and len(handles) != 1:
            raise Unfit
        advance = handles[0] if takes else 0
        self._newest += advance
        return Line(self.core.site, calls, outcome, text, tuple(handles), advance)

    def _outcome(self, line: bytes) -> tuple[Hashable, bool]:
        """How the line just carried out went, and whether it took a tensor."""
        wants_answer, name, _, _, *items = json.loads(line)
        if wants_answer:
            raise Unfit
        if name == "take":
            return (freeze([self._tensors[items[2]]]), queue_state(self._queues[items[1][1]])), True
        if name == "method" and items[0] in ("EnQue", "FreeTensor"):
            return queue_state(self._queues[items[1][1]]), False
        function = self._python_name(name)
        if (name in _OWN_MESSAGES or function in FUNCTIONS) and not may_follow_an_address(
            self.core, function
        ):
            return None, False
        raise Unfit

    def _expected(self) -> Iterator[tuple[Line, bytes]]:
        """Round after round, from the first line that was put off."""
        newest = self._newest
        for step in cycle(self.round):
            if step.handles:
                yield step, step.text % tuple([newest + handle for handle in step.handles])
                newest += step.advance
            else:
                yield step, step.text % ()

    def _owed_lines(self) -> Iterator[bytes]:
        for step, line in islice(self._expected(), self.owed):
            if step.prints:
                self.budget.calls += step.calls
            else:
                yield line

    def _put_off_repeats(self, lines: Iterator[bytes]) -> Iterator[bytes]:
        other = []
        try:
            for (step, expected), line in zip(self._expected(), lines, strict=False):
                if (_form_of_printf(line) if step.prints else line) != expected:
                    other.append(line)
                    break
                self.put_off(step)
                if step.prints:
                    yield line
                    self.budget.calls = self.paid  # it is counted with what is owed
        except Fault:  # the process has hung, or else the limit is reached and nothing is owed
            yield from self._owed_lines()
            raise
        yield from chain(self._owed_lines(), other)
