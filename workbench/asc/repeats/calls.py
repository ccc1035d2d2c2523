"""The watch over a Python kernel."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle, islice, starmap
from types import FrameType
from typing import Any

from ...host.repeats import Repeats, Step
from ...machine.core import Core, running
from ...machine.execution import EndOfKernel, acting_as
from ...machine.faults import Fault
from ...machine.source import LIBRARY
from ..ops.polling import may_give_way
from ..tensors import GlobalTensor
from . import taps
from .frozen import Unfit, freeze, thaw
from .loans import Loans
from .patterns import Pattern, freeze_call
from .rehearsal import Effect, Rehearsal
from .table import may_follow_an_address, queue_state
from .taps import Arguments, Callee, Keywords

_AT_ONCE = -1  # as the budget's `next_review`, it makes any call that goes past the taps known
_NEVER = 2**63


@dataclass(frozen=True, slots=True)
class Call(Step):
    """Its `outcome` is the state of its queue, if it is a call of one."""

    callee: Callee
    given: tuple[Any, ...]  # its frozen values: those by position, then those by name
    names: tuple[str, ...]
    number_at: int | None  # never 0, since a tensor comes first
    answer: tuple[type, Any] | None  # frozen too, if it has one that is not data


def _number_at(callee: Callee, args: Arguments, keywords: Keywords) -> int | None:
    """Where a call's free number is among its values, if it has one."""
    if callee.number_at is None or callee.number_at < len(args):
        return callee.number_at
    if not args or "scalar" not in keywords:
        raise Unfit
    return len(args) + list(keywords).index("scalar")


class _Watches(dict[Core | None, "CallRepeats"]):
    """Those of a launch's unfinished cores."""

    def on_review(self) -> None:
        """One core at most is watched."""
        if watched := next((watch for watch in self.values() if watch.is_on), None):
            watched.interrupt()
        elif running.get() in self:
            self[running.get()].begin_if_due()


class CallRepeats(Repeats[Call]):
    """It hears of the table's calls through taps, and of any other call through the budget's review."""

    def __init__(self, core: Core) -> None:
        super().__init__(core)
        self.is_on = False
        self._is_calling = False  # a call is being carried out, and those that it makes are its own affair
        self._loans, self._sites = Loans(), core.launch.sites.known
        self._rehearsal = Rehearsal(core)
        self._to_come: Iterator[tuple[Call, Pattern, Effect | None]] = iter(())

    @contextmanager
    def watching(self) -> Iterator[None]:
        watches = self.core.launch.state(_Watches)
        watches[self.core], self.budget.on_review = self, watches.on_review
        try:
            yield
        except (Exception, Fault, EndOfKernel):  # but after Ctrl-C nobody wants to wait for what is owed
            self._catch_up()
            raise
        else:
            self._catch_up()
        finally:
            del watches[self.core]
            if self.is_on:
                taps.stop_listening(self.core)
                self._rehearsal.rewind()

    def begin_if_due(self) -> None:
        if self.budget.calls >= self.next_watch:
            self.is_on, self._rehearsal = True, Rehearsal(self.core)
            taps.listen(self.core, self._hear)

    def interrupt(self) -> None:
        """Called at a review. Outside a tapped call, that means a call of another kind, which ends the watch."""
        if not self._is_calling:
            self._catch_up()
            self.core.end_stretch()
            self.budget.review()  # the owed calls may have brought this one past the limit

    def _hear(self, callee: Callee, frame: FrameType, args: Arguments, keywords: Keywords) -> Any:
        if self._is_calling or self.core.site_is_given:
            return callee.function(*args, **keywords)
        if callee.is_access:
            frame = args[-1]
        site = self._sites.get((id(frame.f_code), frame.f_lasti))
        if site is None and frame.f_code.co_filename.startswith(LIBRARY):
            return callee.function(*args, **keywords)
        if not self.round:
            return self._note(callee, args, keywords)
        step, pattern, effect = next(self._to_come)
        if step.site is not site or step.callee is not callee:
            return self._break_off(callee, args, keywords)
        if callee.is_bystander:
            return self._stand_by(step, args, keywords)
        values, names = ((*args, *keywords.values()), tuple(keywords)) if keywords else (args, ())
        try:
            fits = names == step.names and pattern.fits(values)
            number = values[step.number_at] if fits and step.number_at else None
            answer = effect(number) if fits and effect else None
        except Unfit:
            fits = False
        if not fits:
            return self._break_off(callee, args, keywords)
        self.put_off(step, number)
        if step.answer:
            answer = thaw(*step.answer)
        if step.outcome:
            self._loans.follow(callee.name, answer, args, keywords, step.site)
        return answer

    def _break_off(self, callee: Callee, args: Arguments, keywords: Keywords) -> Any:
        self._catch_up()
        return callee.function(*args, **keywords)

    def _stand_by(self, step: Call, args: Arguments, keywords: Keywords) -> Any:
        self.put_off(step)
        try:
            return self._carry_out(step.callee, args, keywords, _NEVER)
        finally:
            self.budget.calls = self.paid  # it is counted with what is owed

    def _carry_out(self, callee: Callee, args: Arguments, keywords: Keywords, next_review: int) -> Any:
        self._is_calling, self.budget.next_review = True, next_review
        try:
            return callee.function(*args, **keywords)
        finally:
            self._is_calling, self.budget.next_review = False, _AT_ONCE

    def _note(self, callee: Callee, args: Arguments, keywords: Keywords) -> Any:
        """Carry out a call, and see how it goes."""
        values, names = ((), ()) if callee.is_bystander else ((*args, *keywords.values()), tuple(keywords))
        given = None
        with suppress(Unfit):
            number_at = _number_at(callee, args, keywords)
            given = freeze_call(values, number_at)
        reads_gm = callee.name == "get_value" and type(args[0]) is GlobalTensor
        if given is None or (reads_gm and may_give_way(self.core)):  # no other core may run within a watch
            return self._break_off(callee, args, keywords)
        before = self.budget.calls
        self._rehearsal.before_call()
        answer = self._carry_out(callee, args, keywords, self.budget.limit)
        try:
            if may_follow_an_address(self.core, callee.name):
                raise Unfit
            self._rehearsal.after_call(callee.name, values[number_at] if number_at else None)
            is_kept = answer is not None and not (callee.is_bystander or callee.is_access)
            frozen = freeze([answer])[0] if is_kept else None
            calls, outcome = self.budget.calls - before, queue_state(args[0]) if args else None
            step = Call(self.core.site, calls, outcome, callee, given, names, number_at, frozen)
            if self.see(step) or self._rehearsal.is_full():
                self._begin_credit()
        except Unfit:
            self._catch_up()
        return answer

    def _begin_credit(self) -> None:
        self.find_round()
        effects = self._rehearsal.begin(len(self.round))
        patterns = [Pattern(step.given, step.number_at) for step in self.round]
        self._to_come = cycle(zip(self.round, patterns, effects, strict=True))

    def _catch_up(self) -> None:
        """End the watch, and carry out all that is owed, each call at its own line."""
        if not self.is_on:
            return
        core, budget = self.core, self.budget
        taps.stop_listening(core)
        self.is_on, self.next_watch, budget.next_review = False, _NEVER, _AT_ONCE
        later = budget.calls - self.paid if self.owed else 0  # the call that ends the watch comes last
        budget.calls -= later
        site, site_is_given = core.site, core.site_is_given
        core.site_is_given = True
        self._loans.rewind()
        self._rehearsal.rewind()
        numbers = iter(self.numbers)
        with acting_as(core):
            for step in islice(cycle(self.round), self.owed):
                if step.callee.is_bystander:
                    budget.calls += step.calls
                    core.end_stretch()
                    continue
                core.site, values = step.site, list(starmap(thaw, step.given))
                if step.number_at:
                    values[step.number_at] = next(numbers)
                named = len(values) - len(step.names)
                step.callee.function(*values[:named], **dict(zip(step.names, values[named:], strict=True)))
        self._loans.settle()
        budget.calls += later
        core.site, core.site_is_given, self._loans = site, site_is_given, Loans()
        self.end_watch()
