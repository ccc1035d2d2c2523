"""The watch over a C++ kernel. It looks for a round in the process's lines, and credit.py then puts them off.

See host/repeats.py.
"""

import json
import re
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from ..asc.repeats.frozen import Unfit, freeze
from ..asc.repeats.rehearsal import Rehearsal
from ..asc.repeats.table import ACCESSES, FUNCTIONS, NUMBER_AT, may_follow_an_address, queue_state
from ..asc.tensors import Tensor
from ..host.repeats import Repeats
from ..machine.core import Core
from .credit import Credit, Line, form_of_printf, number_of
from .element_calls import ElementCalls

_TAKEN = re.compile(rb'(?<=\],)\d+(?=,"\w+"[\d,]*\]$)')  # the new handle, in a line of AllocTensor or DeQue
_USED = re.compile(rb'(?<=\["tensor",)\d+')
_OWN_MESSAGES = ("raw_flag", "scalar_type")
# By message, the methods whose answer no data decides.
_QUESTIONS = {
    "pipe": ("FetchEventID", "AllocEventID"),
    "method": ("HasTensorInQue", "GetTensorCountInQue", "VacantInQue", "HasIdleBuffer"),
}
_ACCESSES = dict(zip(("GetValue", "SetValue"), ACCESSES, strict=True))


def _around_number(line: bytes, function: str, items: list[Any]) -> tuple[bytes, Any, bytes]:
    """The line up to its free number, that number, and the rest."""
    if function not in NUMBER_AT:
        return line, None, b""
    later = items[NUMBER_AT[function] + 1 :]
    tail = "".join("," + json.dumps(item, separators=(",", ":")) for item in later).encode() + b"]"
    if not line.endswith(tail):
        raise Unfit
    head, comma, number = line.removesuffix(tail).rpartition(b",")
    return head + comma, number_of(number), tail


class LineRepeats(Repeats[Line]):
    """`tensors` and `queues` are the bridge's, and `python_name` gives the function of `asc` that a message means."""

    def __init__(
        self,
        core: Core,
        child: ElementCalls,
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
            credit = Credit(self, self._child, rehearsal, self._newest)
        except Unfit:
            return
        yield from credit.lines(lines)

    def _find_round(self) -> None:
        if any(array.unpriced for array in self.core.launch.arrays):
            raise Unfit  # through a plain pointer the kernel could see that GM is behind
        self.find_round()
        furthest_back = max((-handle for step in self.round for handle in step.handles), default=0)
        if furthest_back > sum(step.advance for step in self.round):
            raise Unfit  # a tensor that may not go round

    def _step(self, line: bytes, calls: int, rehearsal: Rehearsal) -> Line:
        """How the line just carried out went."""
        if form := form_of_printf(line):
            rehearsal.after_call("printf", None)
            return Line(self.core.site, calls, None, form, prints=True)
        asks, name, _, _, *items = json.loads(line)
        function = _ACCESSES.get(name) or self._python_name(name)
        answer = None
        if name in _QUESTIONS and items[0] in _QUESTIONS[name]:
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
        if name == "pipe" and items[0] == "ReleaseEventID":
            return None
        is_listed = name in _OWN_MESSAGES or name in _ACCESSES or function in FUNCTIONS
        if not is_listed or may_follow_an_address(self.core, function):
            raise Unfit
        return None
