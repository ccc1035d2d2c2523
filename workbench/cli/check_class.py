"""Checking a class: each submission in a process of its own, and all by the same cases."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from ..checks.findings import causes
from ..host.report import Report
from ..host.trials import Data
from ..messages import say, say_count, widths
from ..results.errors import KernelError
from ..results.profiling import profile
from ..results.run import Run
from .check_marks import Mark, Row, Sheet, one_line, table
from .check_options import CLASS_TIMEOUT
from .check_project import Exam, Printed, cause_of
from .check_submissions import Roll, Submission
from .check_workers import Ending, core_count, run_apart


@dataclass
class _Summary:
    """A worker's last message. Each one before it is a Mark."""

    error: str = ""
    attributes: str = ""
    lacking: list[str] = field(default_factory=list)
    only_friendly: bool = False
    telling: str = ""  # the label of the failure to name


class _SentReport(Report):
    """Sends each case as it ends, so that those before a timeout are not lost."""

    def __init__(self, send: Callable[[Mark], None]) -> None:
        super().__init__()
        self._send = send

    def add(self, data: Data, run: Run) -> None:
        super().add(data, run)
        case = self.cases[-1]
        dtype, size, _, first_wrong, _ = case._cells()
        mark = Mark(dtype, size, case.passed, elements=case.elements)
        if not case.passed:
            found = [each for each in causes(case.findings) if each.severity != "advice"]
            mark.problem = f"[{found[0].rule}] {found[0].site}: {found[0].message}" if found else first_wrong
        elif not (measures := profile(run)).problem:
            mark.cycles, mark.time_us = run.cycles, round(run.time_us, 3)
            mark.times_floor = round(measures.distance, 2) if measures.floor else None
            mark.advice = measures.advice[0].rule if measures.advice else ""
        self._send(mark)


def _check(exam: Exam, submission: Submission, send: Callable[[Any], None]) -> None:
    summary = _Summary()
    report = _SentReport(send)
    try:
        with contextlib.redirect_stdout(Printed()):
            op = exam.load(submission.path)
            values = sorted(exam.attributes(op).items())
            summary.attributes = ", ".join(f"{name}={value}" for name, value in values)
            exam.put_to(op, report)
    except KernelError as error:
        summary.error = say("check/row-not-built", "cannot be built: {error}", error=error)
    except Exception as error:
        summary.error = cause_of(error, submission.path).replace(submission.path, submission.name)
    summary.lacking, summary.only_friendly = exam.lacking, report.only_friendly
    if report.telling:
        summary.telling = " ".join(report.telling.case._cells()[:2])
    send(summary)


def _marks(ending: Ending) -> dict[str, Mark]:
    return {each.label: each for each in ending.messages if isinstance(each, Mark)}


def _summary(ending: Ending) -> _Summary:
    last = ending.messages[-1] if ending.messages else None
    return last if isinstance(last, _Summary) else _Summary(error=ending.trouble)


def _common_cases(endings: list[Ending]) -> list[Mark]:
    """The OpDefs decide which types can be tried. The class is held to those that at least half of it declares."""
    whole = [ending for ending in endings if not _summary(ending).error] or endings
    voters = [ending for ending in whole if not _summary(ending).lacking] or whole
    votes = Counter(label for ending in voters for label in _marks(ending))
    marks = {label: mark for ending in voters for label, mark in _marks(ending).items()}
    return [mark for label, mark in marks.items() if 2 * votes[label] >= len(voters)]


def _row(name: str, ending: Ending, cases: list[Mark], attributes: str) -> Row:
    summary, own = _summary(ending), _marks(ending)
    absent = say("check/not-declared", "its OpDef lacks these types")
    if summary.error:
        absent = say("check/not-reached", "not reached")
    marks = [
        own.get(case.label) or Mark(case.dtype, case.size, False, absent, case.elements) for case in cases
    ]
    row = Row(name, "fail", marks=marks)
    failing = [mark for mark in marks if not mark.passed]
    if summary.error:
        row.status, row.problem = "timeout" if ending.timed_out else "error", summary.error
        if first := next((mark for mark in own.values() if not mark.passed), None):
            row.problem += f"; {first.label}: {first.problem}"
    elif summary.attributes != attributes:
        row.problem = say(
            "check/other-attributes",
            "its attributes ({own}) are not the class's ({common}); --attr sets them for all",
            own=summary.attributes,
            common=attributes,
        )
    elif summary.lacking:
        row.problem = say("check/lacks-type", "its OpDef lacks {dtype}", dtype=summary.lacking[0])
    elif failing:
        shown = next((mark for mark in failing if mark.label == summary.telling), failing[0])
        row.only_friendly_sizes = summary.only_friendly
        row.problem = f"{shown.label}: {shown.problem}"
        if summary.only_friendly:
            row.problem = say("check/row-friendly", "only at friendly sizes; {problem}", problem=row.problem)
    elif not marks:
        row.problem = say("check/nothing-shared", "the submissions share no case; give --dtype")
    else:
        row.status = "pass"
    return row


def _rows(submissions: list[Submission], endings: dict[int, Ending]) -> list[Row]:
    in_order = [endings[place] for place in sorted(endings)]
    cases = _common_cases(in_order)
    settings = Counter(summary.attributes for summary in map(_summary, in_order) if not summary.error)
    attributes = max(settings, key=settings.__getitem__, default="")
    rows = [
        _row(name, endings[place], cases, attributes) if place in endings else Row(name)
        for place, (name, _) in enumerate(submissions)
    ]
    # Times compare only in one case: the largest of those that the most submissions pass.
    checked = [row for row in rows if row.marks]
    if checked:
        passes = [sum(row.marks[place].passed for row in checked) for place in range(len(cases))]
        timed = max(range(len(cases)), key=lambda place: (passes[place], cases[place].elements))
        for row in checked:
            row.timed = row.marks[timed]
    return rows


def _sheets(args: argparse.Namespace) -> list[Sheet]:
    named = [(args.csv, True), (args.json, False)]
    sheets = [Sheet(Path(os.path.expanduser(name)), is_csv) for name, is_csv in named if name is not None]
    if len({sheet.path.resolve() for sheet in sheets}) < len(sheets):
        raise ValueError(say("check/same-file", "--csv and --json name the same file"))
    for sheet in sheets:
        sheet.require_writable()
    return sheets


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        text = say("check/progress", "checked {done} of {total}", done=done, total=total)
        print(text if done < total else " " * widths.width(text), end="\r", file=sys.stderr, flush=True)


def check_class(args: argparse.Namespace, roll: Roll) -> int:
    """Print and write a row for each submission, and return the exit status. Ctrl-C keeps the rows so far."""
    if args.html is not None:
        raise ValueError(say("check/html-for-one", "--html reports on one project, without --csv and --json"))
    sheets = _sheets(args)
    exam = Exam(args, for_class=True)
    for sheet in sheets:  # this finds a file that cannot be written before the work, and not after it
        sheet.write(_rows(roll.submissions, {}), exam.against)
    import_module("..cpp.operator", __package__)  # once, and not in each worker

    def work(submission: Submission, send: Callable[[Any], None]) -> None:
        _check(exam, submission, send)

    endings: dict[int, Ending] = {}
    stream = run_apart(work, roll.submissions, args.jobs or core_count(), args.timeout or CLASS_TIMEOUT)
    with contextlib.suppress(KeyboardInterrupt), contextlib.closing(stream):
        _show_progress(0, len(roll.submissions))
        for ending in stream:
            endings[ending.place] = ending
            _show_progress(len(endings), len(roll.submissions))
    rows = _rows(roll.submissions, endings)
    for sheet in sheets:
        sheet.write(rows, exam.against)
    _print(rows, exam.against, roll.left_out)
    for sheet in sheets:
        print(say("check/wrote-marks", "wrote {path}", path=sheet.path))
    if len(endings) < len(rows):
        return 130
    if all(row.status == "error" for row in rows):
        return 2
    return 0 if all(row.status == "pass" for row in rows) else 1


def _print(rows: list[Row], reference: str, left_out: list[str]) -> None:
    headline = say_count(
        "check/class-headline",
        "{passed} of {count} submission passes, against {reference}",
        "{passed} of {count} submissions pass, against {reference}",
        len(rows),
        passed=sum(row.status == "pass" for row in rows),
        reference=reference,
    )
    print(f"{headline}\n{table(rows)}\n")
    if timed := next((row.timed for row in rows if row.timed and row.timed.cycles), None):
        print(say("check/timed-case", "Cycles are model estimates, at {case}.", case=timed.label))
    if left_out:
        names = one_line(", ".join(left_out))
        print(say("check/left-out", "Left out, as neither folders nor archives: {names}", names=names))
