"""An exercise, and the check that tells the truth about a kernel."""

from __future__ import annotations

import linecache
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import workbench

from ..checks.findings import Finding
from ..host.kernel import Kernel, launch
from ..host.operators import Operator, signature_of
from ..host.verifier import poisoned, random_array, widened
from ..machine.trace import S
from ..results.errors import KernelError
from ..results.run import Run
from . import kit

_MEASURES: dict[str, tuple[str, Callable[[Run], int]]] = {
    "transfers": ("transfers to and from GM", lambda run: run.transfers("GM") + run.transfers(dst="GM")),
    "bytes": ("bytes to and from GM", lambda run: run.bytes_moved("GM") + run.bytes_moved(dst="GM")),
    "ub": ("bytes of UB", lambda run: run.peak_bytes("UB")),
    "cycles": ("cycles (model estimate)", lambda run: run.cycles),
}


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
        return f"{'✓' if self.passed else '✗'} {self.exercise.name}: {'solved' if self.passed else 'not solved yet'}"

    def __repr__(self) -> str:
        return "\n".join([f"{self.headline}. {self.reason}", *([repr(self.finding)] if self.finding else [])])

    def lab(self) -> Any:
        """The lab on that run."""
        return workbench.lab(self.run)

    def _ipython_display_(self) -> None:
        from .panel import show  # loads ipywidgets

        show(self)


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
    inputs: int | Callable[..., Sequence[Any]] = (
        1  # how many, each as long as the first size; or sizes -> their shapes
    )
    dtypes: Sequence[Any] = ("float16",)  # each is one type for all arrays, or a tuple with one for each
    values: tuple[float, float] = (-2, 2)
    tolerance: float | None = None
    cores: int = 1
    budget: Mapping[str, float] = field(
        default_factory=dict
    )  # transfers, bytes, ub or cycles, as a multiple of the answer's

    def __post_init__(self) -> None:
        if unknown := self.budget.keys() - _MEASURES.keys():
            raise ValueError(
                f"{self.name} has a budget for {min(unknown)}; choose from {', '.join(_MEASURES)}"
            )
        self._hints_given = 0
        self._allowances: dict[object, dict[str, int]] = {}

    def __repr__(self) -> str:
        return f"<exercise {self.name} ({self.kind}): {self.task}>"

    def hint(self) -> str:
        """The next hint."""
        self._hints_given += 1
        if self._hints_given > len(self.hints):
            return "That was the last hint."
        return f"Hint {self._hints_given} of {len(self.hints)}: {self.hints[self._hints_given - 1]}"

    def check(self, kernel: Any) -> Result:
        """Try a kernel, an operator, or the source of one in Python or C++, on random data at every size."""
        try:
            kernel = self._kernel(kernel)
        except KernelError as error:
            return Result(self, False, "It cannot be built.", error.run, error.finding)
        for types in self.dtypes:
            for sizes in self.cases:
                run = self._attempt(kernel, types, sizes)
                if reason := self._objection(run, types, sizes):
                    where = f"At size {' x '.join(f'{size:,}' for size in sizes)}{f' in {types}' * (len(self.dtypes) > 1)}"
                    finding = next((found for found in run.findings if found.severity != "advice"), None)
                    return Result(self, False, f"{where}, {reason}.", run, finding)
        kept = ", and within its budget" * bool(self.budget)
        return Result(self, True, f"It is right and sound at {len(self.cases)} sizes{kept}.", run)

    def _kernel(self, given: Any) -> Any:
        if isinstance(given, Path) or (isinstance(given, str) and "__global__" in given):
            return workbench.compile_cpp(given)
        if not isinstance(given, str):
            return given
        file = f"{self.name}.py"
        linecache.cache[file] = (len(given), None, given.splitlines(keepends=True), file)
        variables: dict[str, Any] = {"np": np, "wb": workbench, "asc": workbench.asc, "kit": kit}
        exec(compile(given, file, "exec"), variables)
        kernels = [value for value in variables.values() if isinstance(value, Kernel)]
        if self.name not in variables and not kernels:
            raise ValueError(f"this text defines no kernel; call it {self.name}, or mark it with @asc.jit")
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

    def _objection(self, run: Run, types: Any, sizes: tuple[int, ...]) -> str:
        if run.stopped:
            return "the kernel stops"
        if run.verdict and not run.verdict.matches:
            return str(run.verdict)
        if not run.passed:
            return "the numbers match here, but it would go wrong on the chip"
        if (types, sizes) not in self._allowances:
            model = self._attempt(self._kernel(self.answer), types, sizes)
            allowed = {name: int(ratio * _MEASURES[name][1](model)) for name, ratio in self.budget.items()}
            self._allowances[types, sizes] = allowed | {"scalar": 4 * _scalar_accesses(model) + 64}
        allowed = self._allowances[types, sizes]
        bypassed = any(array.untraced for array in run.arrays) or any(
            f.rule == "unwritten-output" for f in run.findings
        )
        if bypassed or _scalar_accesses(run) > allowed["scalar"]:
            return "the result is put in place element by element. Let the vector or cube unit do the work"
        for name in self.budget:
            unit, measure = _MEASURES[name]
            if measure(run) > allowed[name]:
                return f"the result is right, but it takes {measure(run):,} {unit}, and the budget is {allowed[name]:,}"
        return ""
