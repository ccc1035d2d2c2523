"""What `workbench check` says of one project."""

from __future__ import annotations

import argparse
import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from ..host.operators import Operator
from ..host.report import Report
from ..messages import say
from ..results.profiling import profile, words
from .check_project import Exam, Printed, cause_of
from .check_workers import run_apart


class _Outcome(NamedTuple):
    status: int
    text: str  # for status 2, the cause


def check_one(args: argparse.Namespace) -> int:
    """Print the result, and return the exit status. What keeps the project from being checked is raised."""
    path = args.paths[0]
    page = None if args.html is None else Path(os.path.expanduser(args.html))
    if page:
        from ..figures import report as html  # loads Plotly

        html.require_writable(page)
        if page.exists():
            html.write_unchecked(page, path, say("check/unfinished", "The check did not finish."))
    if args.timeout is None:
        outcome = _outcome(args, path, page)
    else:
        (ending,) = run_apart(lambda _, send: send(_outcome(args, path, page)), [path], 1, args.timeout)
        outcome = ending.messages[0] if ending.messages else _Outcome(2, ending.trouble)
    if outcome.status == 2:
        if page:
            html.write_unchecked(page, path, outcome.text)
        raise ValueError(outcome.text)
    print(outcome.text, flush=True)
    return outcome.status


def _outcome(args: argparse.Namespace, path: str, page: Path | None) -> _Outcome:
    report = Report()
    try:
        with contextlib.redirect_stdout(Printed()) as printed:
            exam = Exam(args)
            op = exam.load(path)
            exam.put_to(op, report)
        title = _title(op, exam.against, report)
        parts = [f"{title}\n{report!r}", _hint(args, report), _speed(report)]
        if page:
            from ..figures import report as html

            html.write(page, title, report, printed.getvalue())
            parts.append(say("check/wrote", "wrote {page}", page=page))
        elif printed.getvalue():
            parts.append(
                say(
                    "check/output-left-out",
                    "What the operator printed is left out here; --html FILE shows it.",
                )
            )
    except Exception as error:
        return _Outcome(2, cause_of(error, path))
    return _Outcome(0 if report.passed else 1, "\n\n".join(part for part in parts if part))


def _title(op: Operator, reference: str, report: Report) -> str:
    operator = f"{op.__name__}({', '.join(op.inputs)})"
    if not report.run:
        return say("check/title", "{operator} against {reference}", operator=operator, reference=reference)
    chip = (report.largest.run if report.largest else report.run).chip
    fields = {"operator": operator, "reference": reference, "chip": chip}
    if report.only_friendly:
        return say(
            "check/title-only-friendly",
            "{operator} against {reference}, on {chip}: it passes only at friendly sizes",
            **fields,
        )
    return say("check/title-with-chip", "{operator} against {reference}, on {chip}", **fields)


def _hint(args: argparse.Namespace, report: Report) -> str:
    """Where the choice of cases may be what decided the result."""
    failing = [case for case in report if not case.passed]
    if args.shape or args.case:
        if not failing and not args.golden and all(case.is_aligned for case in report):
            return say(
                "check/hint-friendly",
                "Every size here is a whole number of 32 B data blocks. The default cases try awkward ones too.",
            )
        return ""
    if not failing or len(failing) == len(report.cases):
        return ""
    if args.broadcast is None and all(isinstance(case.size, list) for case in failing):
        return say(
            "check/hint-broadcast",
            "It broadcasts some shapes and not others. If it need not broadcast, give --no-broadcast.",
        )
    if not args.rank and all(case.rank > 1 for case in failing):
        return say(
            "check/hint-rank", "It fails only above rank 1. To try the ranks that it is for, give --rank."
        )
    return ""


def _speed(report: Report) -> str:
    """The time, the floor and the first advice, for the largest case that passes."""
    if not report.largest:
        return ""
    case, run = report.largest
    dtype, size, *_ = case._cells()
    measures = profile(run)
    lines = [
        say("check/time", "Time at {dtype} {size}: {summary}", dtype=dtype, size=size, summary=run.summary)
    ]
    if not measures.problem:
        lines += [words.floor(measures), *map(repr, measures.advice[:1])]
    return "\n".join(lines)
