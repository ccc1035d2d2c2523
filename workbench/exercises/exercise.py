"""An exercise, and the check that tells the truth about a kernel."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from ..checks.findings import Finding
from ..host.auditing import audited
from ..host.kernel import launch
from ..host.operators import Operator, signature_of
from ..host.starters import Untouched
from ..host.unbuilt import Unbuilt
from ..host.verifier import poisoned, random_array, widened
from ..machine.source import Site
from ..messages import Mistake, Phrase, say, translate
from ..results.errors import KernelError, host_error
from ..results.run import Run, story_html
from .bans import Ban
from .book import Book
from .budgets import MEASURES, scalar_accesses
from .handed_in import kernel_from
from .limits import FREE_SCALAR_ACCESSES, SCALAR, Limits, require_known
from .objections import first_finding, to_method, to_result
from .record import Record
from .slips import SlipError

_KINDS = {
    "write it": Phrase("exercise/kind-write", "write it"),
    "mend it": Phrase("exercise/kind-mend", "mend it"),
    "make it faster": Phrase("exercise/kind-faster", "make it faster"),
}

_NOT_BEGUN = Mistake(
    "compile/not-begun", "Nothing is written yet. Edit the cell above, run it, and run this one."
)

_NO_TEXT = Mistake(
    "compile/no-text", "The text that was handed in is empty.", "Hand in a kernel, or its source."
)


def _allowance(model: Run, multiples: Mapping[str, float]) -> dict[str, int]:
    """What a kernel may use, given the run of a right one."""
    allowed = {measure: int(ratio * MEASURES[measure](model)) for measure, ratio in multiples.items()}
    return allowed | {SCALAR: 4 * scalar_accesses(model) + FREE_SCALAR_ACCESSES}


@dataclass(repr=False)
class Result:
    """What a check found. `run` is the run that failed, or else the last. `error` is what Python raised, if it did."""

    exercise: Exercise
    passed: bool
    reason: str
    run: Run
    finding: Finding | None = None
    error: Exception | None = None
    _checked: Any = field(default=None, init=False, compare=False)  # what the learner handed in

    def __bool__(self) -> bool:
        return self.passed

    @property
    def headline(self) -> str:
        if self.passed:
            return say("exercise/solved", "✓ {name}: solved", name=self.exercise.name)
        return say("exercise/not-solved", "✗ {name}: not solved yet", name=self.exercise.name)

    def _sentence(self) -> str:
        return say("exercise/headline", "{headline}.", headline=self.headline)

    def __repr__(self) -> str:
        return "\n".join(
            [f"{self._sentence()} {self.reason}", *([repr(self.finding)] if self.finding else [])]
        )

    def lab(self) -> Any:
        """The lab on that run."""
        from ..labs import lab  # loads Plotly

        return lab(self.run)

    def _panel(self) -> Any:
        from .panel import Panel  # loads ipywidgets

        return Panel(
            name=self.exercise.name,
            headline=self._sentence(),
            reason=self.reason,
            passed=self.passed,
            finding=self.finding,
            story="" if self.finding else story_html(self.run.verdict),
            rules=self._rules(),
            hints=[translate(hint) for hint in self.exercise.hints],
            reasoning=translate(self.exercise.reasoning),
            answer=self.exercise.answer,
            make_lab=self.lab if self._has_run else None,
            record=self.exercise._record,
            standing=self._standing,
            kernel=self._checked,
        )

    @property
    def _has_run(self) -> bool:
        is_empty = isinstance(self._checked, str) and not self._checked.strip()
        return not (self.error or is_empty or isinstance(self._checked, Untouched | Unbuilt))

    def _rules(self) -> str:
        exercise = self.exercise
        is_cpp = exercise._is_cpp if exercise.starter else self.run._is_cpp
        return f"{exercise._ban.in_words(is_cpp)} {exercise._limits().in_words()}".strip()

    def _standing(self) -> str:
        book = self.exercise._book
        return book.standing(self.exercise.name, self.passed) if book else ""

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self._panel())


@dataclass(repr=False, kw_only=True)
class Exercise:
    """The kernel takes its inputs, its output, then the sizes of one case. `starter` and `answer` are source text."""

    name: str
    task: str
    starter: str = ""
    answer: str = ""  # leave it out of an exercise for marks
    reference: Callable[..., Any]
    hints: Sequence[str] = ()
    reasoning: str = ""
    chapter: str = ""
    kind: str = "write it"  # or "mend it", or "make it faster"
    cases: Sequence[tuple[int, ...]] = ((2048,), (8192,), (24_576,))
    # How many inputs, each as long as the first size; or a function from the sizes to their shapes.
    inputs: int | Callable[..., Sequence[Any]] = 1
    dtypes: Sequence[Any] = ("float16",)  # each is one type for all arrays, or a tuple with one for each
    values: tuple[float, float] = (-2, 2)
    tolerance: float | None = None
    cores: int = 1
    # Limits on transfers, bytes, ub or cycles, each as a multiple of the answer's.
    budget: Mapping[str, float] = field(default_factory=dict)
    # From the sizes to what the kernel gets in their place, such as a workspace and a plan.
    host: Callable[..., Sequence[Any]] | None = None
    # Calls that the kernel may not make, and exceptions to those. "library" and "Matmul" each stand for many.
    forbid: Sequence[str] = ()
    allow: Sequence[str] = ()
    # Like `budget`, in absolute numbers: one for all cases, or a list with one for each. See `limits_from`.
    limits: Mapping[str, int | Sequence[int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for measure in self.budget:
            require_known(self.name, measure, list(MEASURES))
        if self.budget and not self.answer:
            raise ValueError(
                say(
                    "exercise/budget-without-answer",
                    "{name} has no answer for its budget to be a multiple of; give limits, which limits_from can measure",
                    name=self.name,
                )
            )
        self._limits()  # a bad one is refused at once
        self._ban = Ban(self.name, self.forbid, self.allow)
        self._hints_given = 0
        self._checks_begun = 0
        self._book: Book | None = None  # a teacher's own exercise belongs to none
        self._own_record = Record(None)
        self._allowances: dict[object, dict[str, int]] = {}  # those that follow from the answer

    def __repr__(self) -> str:
        kind, task = _KINDS.get(self.kind, self.kind), translate(self.task)
        return say(
            "exercise/repr", "<exercise {name} ({kind}): {task}>", name=self.name, kind=kind, task=task
        )

    @property
    def _is_cpp(self) -> bool:
        return "__global__" in self.starter

    @property
    def _record(self) -> Record:
        return self._book.record if self._book else self._own_record

    @property
    def _turns(self) -> list[tuple[Any, tuple[int, ...]]]:
        """The types and sizes of each run of a check."""
        return list(product(self.dtypes, self.cases))

    @property
    def _has_budget(self) -> bool:
        return bool(self.budget or self.limits.keys() - {SCALAR})

    def _limits(self) -> Limits:
        return Limits(self.name, self.limits, len(self.cases), len(self._turns))

    def limits_from(self, kernel: Any, **multiples: float) -> dict[str, list[int]]:
        """What a right kernel uses in each case, to be given as `limits`: `limits_from(mine, cycles=1.1, ub=1)`.

        Without multiples, it gives every measure as it is.
        """
        for measure in multiples:
            require_known(self.name, measure, list(MEASURES))
        unlimited = replace(self, answer="", budget={}, limits={SCALAR: sys.maxsize})
        if not (result := unlimited.check(kernel)):
            raise ValueError(
                say(
                    "exercise/limits-from-wrong",
                    "limits can be taken only from a kernel that passes. {result!r}",
                    result=result,
                )
            )
        built = kernel_from(kernel, self.name, f"{self.name}.py")
        runs = [self._attempt(built, types, sizes) for types, sizes in self._turns]
        allowances = [_allowance(run, multiples or dict.fromkeys(MEASURES, 1)) for run in runs]
        limits = {measure: [each[measure] for each in allowances] for measure in allowances[0]}
        if max(limits[SCALAR]) == FREE_SCALAR_ACCESSES:
            del limits[SCALAR]
        return limits

    def hint(self) -> str:
        """The next hint."""
        if not self.hints:
            return say("exercise/no-hints", "This exercise has no hints.")
        self._hints_given += 1
        if self._hints_given > len(self.hints):
            return say("exercise/no-more-hints", "That was the last hint.")
        return say(
            "exercise/hint",
            "Hint {number} of {total}: {hint}",
            number=self._hints_given,
            total=len(self.hints),
            hint=translate(self.hints[self._hints_given - 1]),
        )

    def check(self, kernel: Any) -> Result:
        """Try a kernel, an operator, or the source of one in Python or C++, on random data at every size."""
        self._checks_begun += 1
        result = self._judge(kernel)
        result._checked = kernel
        is_stored_answer = isinstance(kernel, str) and kernel == self.answer
        if result.passed and not is_stored_answer:
            self._record.note_solved(self.name)
        return result

    def _judge(self, given: Any) -> Result:
        if isinstance(given, Untouched):
            finding = Finding.of(_NOT_BEGUN(), Site(given.__name__, 0))
            return Result(self, False, finding.message, host_error(finding).run, given.no_compiler)
        if isinstance(given, str) and not given.strip():  # as is the answer of an exercise that has none
            finding = Finding.of(_NO_TEXT(), Site(self.name, 0))
            return Result(self, False, finding.message, host_error(finding).run)
        try:
            kernel = kernel_from(given, self.name, f"{self.name}.py")
        except KernelError as error:
            reason = say("exercise/not-built", "It cannot be built.")
            return Result(self, False, reason, error.run, error.finding)
        except SlipError as slip:
            return self._slipped(slip)
        warning = None
        for turn, (types, sizes) in enumerate(self._turns):
            try:
                run = self._attempt(kernel, types, sizes)
            except SlipError as slip:
                return self._slipped(slip)
            if broken := self._ban.broken_in(run):
                return self._refused(run, *broken)
            if reason := self._objection(run, turn):
                return Result(self, False, reason, run, first_finding(run))
            warning = warning or first_finding(run)
        return Result(self, True, self._praise(warning), run, warning)

    def _slipped(self, slip: SlipError) -> Result:
        reason = say("exercise/slip", "It cannot run as it is written.")
        return Result(self, False, reason, host_error(slip.finding).run, slip.finding, slip.error)

    def _refused(self, run: Run, name: str, finding: Finding) -> Result:
        reason = say(
            "exercise/forbidden",
            "Line {line} calls {name}, which is forbidden here.",
            line=finding.line,
            name=name,
        )
        return Result(self, False, reason, run, finding)

    def _praise(self, warning: Finding | None) -> str:
        sizes = len(self.cases)
        if warning:
            return say(
                "exercise/right-with-warning",
                "It is right at {sizes} sizes, but see the warning: other data may not be so kind.",
                sizes=sizes,
            )
        if self._has_budget:
            return say(
                "exercise/right-within-budget",
                "It is right and sound at {sizes} sizes, and within its budget.",
                sizes=sizes,
            )
        return say("exercise/right", "It is right and sound at {sizes} sizes.", sizes=sizes)

    def _attempt(self, kernel: Any, types: Any, sizes: tuple[int, ...]) -> Run:
        shapes = self.inputs(*sizes) if callable(self.inputs) else [sizes[0]] * self.inputs
        *input_types, output_type = signature_of(types, len(shapes) + 1)
        rng = np.random.default_rng(sizes)
        inputs = [
            random_array(rng, shape, dtype, *self.values)
            for shape, dtype in zip(shapes, input_types, strict=True)
        ]
        expected = self.reference(*map(widened, inputs))
        output = poisoned(np.shape(expected) or 1, output_type)
        last = self.host(*sizes) if self.host else sizes
        if isinstance(kernel, Operator):
            call = partial(kernel, *inputs, output)
        else:
            call = partial(launch, kernel, *inputs, output, *last, cores=self.cores, outputs=[output])
        try:
            run = audited(call, inputs, [output])
        except KernelError as error:
            return error.run
        except Exception as error:
            raise SlipError(error, kernel) from error
        return run.expect(output, expected, self.tolerance, self.tolerance)

    def _case(self, types: Any, sizes: tuple[int, ...]) -> str:
        size = " x ".join(f"{size:,}" for size in sizes)
        if len(self.dtypes) == 1:
            return size
        return say("exercise/size-and-type", "{size} in {types}", size=size, types=types)

    def _allowed(self, turn: int) -> dict[str, int]:
        """The most that one run may use. Where there is both a budget and a limit, the tighter holds."""
        types, sizes = self._turns[turn]
        if self.answer and (types, sizes) not in self._allowances:
            model = self._attempt(kernel_from(self.answer, self.name, f"{self.name}_answer.py"), types, sizes)
            self._allowances[types, sizes] = _allowance(model, self.budget)
        allowed = dict(self._allowances.get((types, sizes), {SCALAR: FREE_SCALAR_ACCESSES}))
        for measure, limit in self._limits().at(turn).items():
            allowed[measure] = min(limit, allowed[measure]) if measure in self.budget else limit
        return allowed

    def _objection(self, run: Run, turn: int) -> str:
        """Why this run does not solve the exercise. Empty if it does."""
        case = self._case(*self._turns[turn])
        return to_result(run, case) or to_method(run, case, self._allowed(turn), self._has_budget)
