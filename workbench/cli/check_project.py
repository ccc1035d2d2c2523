"""The test that the options describe, put to one project."""

from __future__ import annotations

import argparse
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..host import chips
from ..host.operators import Operator
from ..host.report import Report
from ..host.trials import Trials
from ..host.verifier import Defaults, try_cases
from ..messages import say
from ..results.errors import KernelError
from .check_cases import Batch, attributes_of, batches_of, require_known_dtypes
from .check_golden import file_case, golden_files
from .check_reference import Reference, input_rule

_KEPT_OUTPUT = 20_000  # characters of what the learner's code prints
_RANKS = (1, 2, 3, 4)


class Printed(io.StringIO):
    """Keeps the start of what is printed, and says if there was more."""

    def write(self, text: str) -> int:
        room = _KEPT_OUTPUT - self.tell()
        if room >= 0:
            super().write(text[:room])
            if len(text) > room:
                note = say("check/output-cut", "[output cut after {most:,} characters]", most=_KEPT_OUTPUT)
                super().write(f"\n{note}\n")
        return len(text)


def cause_of(error: Exception, path: str) -> str:
    """Why a project could not be checked."""
    if isinstance(error, KernelError):
        return say("check/not-built", "{path} cannot be built\n{error}", path=path, error=error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if isinstance(error, ValueError | TypeError):
        return str(error)
    return f"{type(error).__name__}: {error}"


class Exam:
    """Making one finds the mistakes in the options that need no project to be seen.

    For a class, no case depends on what the operator does.
    """

    def __init__(self, args: argparse.Namespace, for_class: bool = False) -> None:
        self.args = args
        self.against = args.ref or ", ".join(args.golden or [])
        self._chip = {} if args.chip is None else {"chip": chips.chip(args.chip)}
        self._reference = None if args.ref is None else Reference(args.ref)
        self._rules = {name: input_rule(name, text) for name, text in args.input or []}
        self._files = [rule for rule in self._rules.values() if isinstance(rule, Path)]
        self._files += [path for _, path in golden_files(args.golden or [])]
        for path in self._files:
            path.open("rb").close()
        broadcasts = bool(args.broadcast) if for_class else args.broadcast
        self._defaults = Defaults(args.rank or _RANKS, broadcasts, fitted=not for_class)
        self._for_class = for_class
        self.lacking: list[str] = []  # in a class, the types that were asked for and that the OpDef lacks

    def load(self, path: str) -> Operator:
        from ..cpp import load_operator  # the other commands need no C++ bridge

        if not path:
            raise ValueError(say("check/empty-path", "PATH is empty"))
        return load_operator(path, op=self.args.op)

    def attributes(self, op: Operator) -> dict[str, Any]:
        """The values that hold, but for those of a --case."""
        return {**op.attributes, **attributes_of(self.args.attr or [], dict(op.attributes))}

    def put_to(self, op: Operator, report: Report) -> None:
        args = self.args
        changed = self._join_in_place(op)
        outputs = op.outputs + changed
        if unknown := [name for name in self._rules if name not in op.inputs]:
            raise ValueError(
                say(
                    "check/input-unknown",
                    "--input names {name}, but the inputs are {inputs}",
                    name=unknown[0],
                    inputs=", ".join(op.inputs),
                )
            )
        rules = self._rules
        golden: tuple[Any, ...] = ()
        if self._files:
            require_known_dtypes(args.dtype or [], op)
            batch, rules, golden = file_case(args, op, rules, outputs)
            batches = [batch]
        else:
            described = [name for name, rule in rules.items() if not isinstance(rule, tuple)]
            batches = self._declared(batches_of(args, op, described), op)
        if (args.broadcast or args.rank) and all(batch.sizes for batch in batches):
            raise ValueError(
                say("check/no-defaults", "--rank and --broadcast choose default cases, which shapes replace")
            )
        for batch in batches:
            attributes = attributes_of((args.attr or []) + batch.attributes, dict(op.attributes))
            reference = _giving(golden)
            if self._reference:
                reference = self._reference.of(op, {**op.attributes, **attributes}, outputs)
            trials = Trials(
                op,
                reference,
                low=args.range[0],
                high=args.range[1],
                rtol=args.tolerance if args.rtol is None else args.rtol,
                atol=args.tolerance if args.atol is None else args.atol,
                seed=args.seed,
                list_length=args.list_length,
                options=attributes | self._chip,
                inputs=rules,
                in_place=changed,
            )
            report.setting = " ".join(f"{name}={value}" for name, value in batch.attributes)
            try_cases(report, trials, batch.dtypes, batch.sizes, self._defaults)

    def _declared(self, batches: list[Batch], op: Operator) -> list[Batch]:
        """In a class, a submission that lacks a type is still tried with the others."""
        kept = []
        errors = []
        for batch in batches:
            known = []
            for name in batch.dtypes or []:
                try:
                    require_known_dtypes([name], op)
                    known.append(name)
                except ValueError as error:
                    errors.append(error)
                    self.lacking.append(name)
            if known or not batch.dtypes:
                kept.append(batch._replace(dtypes=known or None))
        if errors and not (self._for_class and kept):
            raise errors[0]
        return kept

    def _join_in_place(self, op: Any) -> list[str]:
        """Put each OUTPUT=INPUT in one memory. Returns the inputs that are changed, and have no output."""
        changed = []
        for text in self.args.in_place or []:
            output, _, source = text.rpartition("=")
            if source not in op.inputs or (output and output not in op.outputs):
                raise ValueError(
                    say(
                        "check/bad-in-place",
                        "--in-place {text} must be INPUT or OUTPUT=INPUT; the inputs are {inputs}, "
                        "and the outputs {outputs}",
                        text=text,
                        inputs=", ".join(op.inputs),
                        outputs=", ".join(op.outputs) or "-",
                    )
                )
            if output:
                op._in_place[output] = source
            elif source not in op._in_place.values():  # or the OpDef has an output for it already
                changed.append(source)
        return changed


def _giving(results: tuple[Any, ...]) -> Callable[..., Any]:
    return lambda *inputs: results
