"""An exercise, and the check that tells the truth about a kernel."""

from __future__ import annotations

import linecache
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..checks.findings import Finding
from ..host.kernel import Kernel, launch
from ..host.operators import Operator, signature_of
from ..host.verifier import poisoned, random_array, widened
from ..machine.trace import S
from ..messages import say
from ..results.errors import KernelError
from ..results.run import Run

# What an exercise's source text may use without importing it, as in a chapter.
_PRELUDE = """
import numpy as np
import workbench as wb
from workbench import asc
from workbench.exercises import kit
"""

_MEASURES: dict[str, Callable[[Run], int]] = {
    "transfers": lambda run: run.transfers("GM") + run.transfers(dst="GM"),
    "bytes": lambda run: run.bytes_moved("GM") + run.bytes_moved(dst="GM"),
    "ub": lambda run: run.peak_bytes("UB"),
    "cycles": lambda run: run.cycles,
}


def _over_budget(measure: str, case: str, used: int, budget: int) -> str:
    if measure == "transfers":
        return say(
            "exercise/over-transfers",
            "At size {case}, the result is right, but it takes {used:,} transfers to and from GM, "
            "and the budget is {budget:,}.",
            case=case,
            used=used,
            budget=budget,
        )
    if measure == "bytes":
        return say(
            "exercise/over-bytes",
            "At size {case}, the result is right, but it takes {used:,} bytes to and from GM, "
            "and the budget is {budget:,}.",
            case=case,
            used=used,
            budget=budget,
        )
    if measure == "ub":
        return say(
            "exercise/over-ub",
            "At size {case}, the result is right, but it takes {used:,} bytes of UB, "
            "and the budget is {budget:,}.",
            case=case,
            used=used,
            budget=budget,
        )
    return say(
        "exercise/over-cycles",
        "At size {case}, the result is right, but it takes {used:,} cycles (model estimate), "
        "and the budget is {budget:,}.",
        case=case,
        used=used,
        budget=budget,
    )


def _scalar_accesses(run: Run) -> int:
    return sum(bool(i.reads or i.writes) for block in run.blocks for i in block.by_pipe[S])


@dataclass(repr=False)
class Result:
    """What a check found. `run` is the run that failed, or else the last."""

    exercise: Exercise
    passed: bool
    reason: str
    run: Run
    finding: Finding | None = None

    def __bool__(self) -> bool:
        return self.passed

    @property
    def headline(self) -> str:
        if self.passed:
            return say("exercise/solved", "✓ {name}: solved", name=self.exercise.name)
        return say("exercise/not-solved", "✗ {name}: not solved yet", name=self.exercise.name)

    def __repr__(self) -> str:
        return "\n".join([f"{self.headline}. {self.reason}", *([repr(self.finding)] if self.finding else [])])

    def lab(self) -> Any:
        """The lab on that run."""
        from ..labs import lab  # loads Plotly

        return lab(self.run)

    def _panel(self) -> Any:
        from .panel import Panel  # loads ipywidgets

        return Panel(
            headline=self.headline,
            reason=self.reason,
            passed=self.passed,
            finding=self.finding,
            hints=self.exercise.hints,
            reasoning=self.exercise.reasoning,
            answer=self.exercise.answer,
            make_lab=self.lab,
        )

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self._panel())


@dataclass(repr=False, kw_only=True)
class Exercise:
    """The kernel takes its inputs, its output, then the sizes of one case. `starter` and `answer` are source text."""

    name: str
    task: str
    starter: str
    answer: str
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

    def __post_init__(self) -> None:
        if unknown := self.budget.keys() - _MEASURES.keys():
            raise ValueError(
                say(
                    "exercise/unknown-budget",
                    "{name} has a budget for {measure}; choose from {choices}",
                    name=self.name,
                    measure=min(unknown),
                    choices=", ".join(_MEASURES),
                )
            )
        self._hints_given = 0
        self._allowances: dict[object, dict[str, int]] = {}

    def __repr__(self) -> str:
        return f"<exercise {self.name} ({self.kind}): {self.task}>"

    def hint(self) -> str:
        """The next hint."""
        self._hints_given += 1
        if self._hints_given > len(self.hints):
            return say("exercise/no-more-hints", "That was the last hint.")
        return say(
            "exercise/hint",
            "Hint {number} of {total}: {hint}",
            number=self._hints_given,
            total=len(self.hints),
            hint=self.hints[self._hints_given - 1],
        )

    def check(self, kernel: Any) -> Result:
        """Try a kernel, an operator, or the source of one in Python or C++, on random data at every size."""
        try:
            kernel = self._kernel(kernel)
        except KernelError as error:
            reason = say("exercise/not-built", "It cannot be built.")
            return Result(self, False, reason, error.run, error.finding)
        for types in self.dtypes:
            for sizes in self.cases:
                run = self._attempt(kernel, types, sizes)
                if reason := self._objection(run, types, sizes):
                    finding = next((found for found in run.findings if found.severity != "advice"), None)
                    return Result(self, False, reason, run, finding)
        if self.budget:
            reason = say(
                "exercise/right-within-budget",
                "It is right and sound at {sizes} sizes, and within its budget.",
                sizes=len(self.cases),
            )
        else:
            reason = say("exercise/right", "It is right and sound at {sizes} sizes.", sizes=len(self.cases))
        return Result(self, True, reason, run)

    def _kernel(self, given: Any) -> Any:
        if isinstance(given, Path) or (isinstance(given, str) and "__global__" in given):
            from ..cpp import compile_cpp  # loads the C++ bridge

            return compile_cpp(given)
        if not isinstance(given, str):
            return given
        file = f"{self.name}.py"
        linecache.cache[file] = (len(given), None, given.splitlines(keepends=True), file)
        variables: dict[str, Any] = {}
        exec(_PRELUDE, variables)
        exec(compile(given, file, "exec"), variables)
        kernels = [value for value in variables.values() if isinstance(value, Kernel)]
        if self.name not in variables and not kernels:
            raise ValueError(
                say(
                    "exercise/no-kernel",
                    "this text defines no kernel; call it {name}, or mark it with @asc.jit",
                    name=self.name,
                )
            )
        return variables.get(self.name) or kernels[-1]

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
        try:
            if isinstance(kernel, Operator):
                run = kernel(*inputs, output)
            else:
                run = launch(kernel, *inputs, output, *sizes, cores=self.cores, outputs=[output])
        except KernelError as error:
            return error.run
        return run.expect(output, expected, self.tolerance, self.tolerance)

    def _case(self, types: Any, sizes: tuple[int, ...]) -> str:
        size = " x ".join(f"{size:,}" for size in sizes)
        if len(self.dtypes) == 1:
            return size
        return say("exercise/size-and-type", "{size} in {types}", size=size, types=types)

    def _objection(self, run: Run, types: Any, sizes: tuple[int, ...]) -> str:
        """Why this run does not solve the exercise. Empty if it does."""
        case = self._case(types, sizes)
        if run.stopped:
            return say("exercise/stops", "At size {case}, the kernel stops.", case=case)
        if run.verdict and not run.verdict.matches:
            return say("exercise/differs", "At size {case}, {verdict}.", case=case, verdict=run.verdict)
        if not run.passed:
            return say(
                "exercise/matches-by-luck",
                "At size {case}, the numbers match here, but it would go wrong on the chip.",
                case=case,
            )
        if (types, sizes) not in self._allowances:
            model = self._attempt(self._kernel(self.answer), types, sizes)
            allowed = {name: int(ratio * _MEASURES[name](model)) for name, ratio in self.budget.items()}
            self._allowances[types, sizes] = allowed | {"scalar": 4 * _scalar_accesses(model) + 64}
        allowed = self._allowances[types, sizes]
        bypassed = any(array.untraced for array in run.arrays) or any(
            f.rule == "unwritten-output" for f in run.findings
        )
        if bypassed or _scalar_accesses(run) > allowed["scalar"]:
            return say(
                "exercise/element-by-element",
                "At size {case}, the result is put in place element by element. "
                "Let the vector or cube unit do the work.",
                case=case,
            )
        for name in self.budget:
            used = _MEASURES[name](run)
            if used > allowed[name]:
                return _over_budget(name, case, used, allowed[name])
        return ""
