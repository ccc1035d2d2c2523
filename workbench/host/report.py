"""What `verify` found, as a table."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple

import numpy as np

from ..checks.findings import Finding, causes
from ..machine.memory import DATA_BLOCK
from ..messages import say, say_count, widths
from ..results.run import Run, story_html
from ..results.verdict import Verdict
from .cases import JUST_OVER
from .lists import each_array
from .trials import Data

_SHOWN_FINDINGS = 6


@dataclass
class Case:
    """One row of the table."""

    dtype: str
    size: Any
    passed: bool
    verdict: Verdict | None
    findings: list[Finding]
    elements: int = 0  # of the largest input
    is_aligned: bool = False  # that input is a whole number of data blocks
    rank: int = 1  # the highest among the inputs
    setting: str = ""  # the attributes that this case alone has

    def _cells(self) -> list[str]:
        size = f"{self.size:,}" if isinstance(self.size, int) else str(self.size)
        size = f"{size} {self.setting}".strip()
        rules = ", ".join(dict.fromkeys(f.rule for f in self.findings if f.severity != "advice"))
        result = say("verify/pass", "pass") if self.passed else say("verify/fail", "FAIL")
        return [self.dtype, size, result, self._first_wrong(), rules]

    def _first_wrong(self) -> str:
        verdict = self.verdict
        if verdict is None or verdict.matches:
            return ""
        element = f"{verdict.name}[{verdict.index}]"
        if verdict.core is None:
            return say(
                "verify/never-written",
                "{element} (never written): {got:.5g}, not {expected:.5g}",
                element=element,
                got=verdict.got,
                expected=verdict.expected,
            )
        return say(
            "verify/wrong",
            "{element} (core {core}, tile {tile}): {got:.5g}, not {expected:.5g}",
            element=element,
            core=verdict.core_name or verdict.core,
            tile=verdict.tile,
            got=verdict.got,
            expected=verdict.expected,
        )


class Shown(NamedTuple):
    """A case whose run is kept."""

    case: Case
    run: Run


def _how_telling(shown: Shown) -> tuple[bool, bool, bool, float, int, int]:
    """A picture says most of a run that did work, ended, and is nearly right: there the mistake stands out."""
    case, run = shown
    did_work = any(block.instructions for block in run.blocks)
    wrong = case.verdict.wrong if case.verdict else 0
    right_share = 1 - wrong / case.verdict.size if case.verdict and wrong else 0
    errors = {finding.rule for finding in case.findings if finding.severity == "error"}
    return did_work, not run.stopped, wrong > 0, round(right_share, 1), -len(errors), case.elements


@dataclass(repr=False)
class Report:
    """The table of `verify`. `run` is the first failing run, or else the last: give it to `wb.lab`."""

    cases: list[Case] = field(default_factory=list)
    run: Run | None = None
    telling: Shown | None = None  # the failure that is most worth drawing
    largest: Shown | None = None  # of the cases that pass
    notes: list[str] = field(default_factory=list)  # on what was left out
    setting: str = ""  # for the cases that are added next

    def add(self, data: Data, run: Run) -> None:
        """Take in one more case."""
        arrays = [array for array in each_array(data.inputs) if array is not None]
        largest = max(arrays, key=lambda array: array.size, default=np.empty(0))
        case = Case(
            "/".join(dict.fromkeys(str(dtype) for dtype in data.types)),
            data.size,
            run.passed,
            run.verdict,
            run.findings,
            elements=largest.size,
            is_aligned=largest.nbytes % DATA_BLOCK == 0,
            rank=max((array.ndim for array in arrays), default=1),
            setting=self.setting,
        )
        shown = Shown(case, run)
        if self.passed:
            self.run = run
        if case.passed:
            if not self.largest or case.elements > self.largest.case.elements:
                self.largest = shown
        elif not self.telling or _how_telling(shown) > _how_telling(self.telling):
            self.telling = shown
        self.cases.append(case)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    @property
    def only_friendly(self) -> bool:
        """Whether all sizes that pass are multiples of one round number, and some other size fails."""
        passing = [case for case in self.cases if case.passed]
        if not passing or not all(case.is_aligned for case in passing):
            return False
        unit = math.gcd(*(case.elements for case in passing)) or 1
        alike = {(case.dtype, case.setting) for case in passing}
        return any(case.elements % unit for case in self.cases if (case.dtype, case.setting) in alike)

    @property
    def passed(self) -> bool:
        return all(case.passed for case in self.cases)

    def __bool__(self) -> bool:
        return self.passed

    def __iter__(self) -> Iterator[Case]:
        return iter(self.cases)

    def _rows(self) -> list[list[str]]:
        titles = [
            say("verify/dtype-column", "dtype"),
            say("verify/size-column", "size"),
            say("verify/result-column", "result"),
            say("verify/element-column", "first wrong element"),
            say("verify/findings-column", "findings"),
        ]
        rows = [titles, *(case._cells() for case in self.cases)]
        used = [column for column in range(5) if any(row[column] for row in rows[1:])]
        return [[row[column] for column in used] for row in rows]

    def _headline(self) -> str:
        total = len(self.cases)
        failed = sum(not case.passed for case in self.cases)
        if self.only_friendly:
            return say(
                "verify/only-friendly",
                "✗ {failed} of {count} cases fail: it passes only at friendly sizes",
                failed=failed,
                count=total,
            )
        if failed:
            return say_count(
                "verify/failed", "✗ the case fails", "✗ {failed} of {count} cases fail", total, failed=failed
            )
        return say_count("verify/passed", "✓ the case passes", "✓ all {count} cases pass", total)

    def _findings(self) -> list[tuple[str, Finding]]:
        """Each error or warning once, with the first case that drew it. Missed outputs differ by size."""
        first: dict[tuple[object, ...], tuple[str, Finding]] = {}
        for case in self.cases:
            dtype, size, *_ = case._cells()
            heading = say("verify/at-case", "At {dtype} {size}:", dtype=dtype, size=size)
            for finding in causes(case.findings):
                if finding.severity != "advice":
                    key = (
                        finding.rule,
                        str(finding.site),
                        finding.rule == "unwritten-output" and case.size == JUST_OVER,
                    )
                    first.setdefault(key, (heading, finding))
        return sorted(first.values(), key=lambda pair: pair[1].rule != "unwritten-output")[:_SHOWN_FINDINGS]

    def _first_wrong(self) -> tuple[str, Verdict | None]:
        """The first case with wrong numbers whose lines are known."""
        for case in self.cases:
            if case.verdict and case.verdict.story:
                dtype, size, *_ = case._cells()
                return say("verify/story-case", "At {dtype} {size}:", dtype=dtype, size=size), case.verdict
        return "", None

    def __repr__(self) -> str:
        lines = widths.table(self._rows())
        lines += self.notes
        lines += [f"\n{where} {found!r}" for where, found in self._findings()]
        where, verdict = self._first_wrong()
        if verdict:
            lines += [f"\n{where}", *verdict.story]
        return "\n".join([self._headline(), *lines])

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str, passed: bool = True) -> str:
            tint = "" if passed else ' style="background:#d55e0022"'
            return (
                f"<tr{tint}>"
                + "".join(f"<{tag} align=left>{escape(cell)}</{tag}>" for cell in cells)
                + "</tr>"
            )

        head, *rows = self._rows()
        body = "".join(row(cells, "td", case.passed) for cells, case in zip(rows, self.cases, strict=True))
        table = f"<table>{row(head, 'th')}{body}</table>"
        if self.passed:
            summary = say("verify/cases", "the cases")
            table = f"<details><summary>{summary}</summary>{table}</details>"
        found = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        found += "".join(escape(where) + finding._repr_html_() for where, finding in self._findings())
        where, verdict = self._first_wrong()
        found += escape(where) + story_html(verdict)
        return f"<div><b>{self._headline()}</b>{table}{found}</div>"
