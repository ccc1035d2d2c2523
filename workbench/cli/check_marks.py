"""The rows of a class: as a table in the terminal, as CSV and as JSON."""

from __future__ import annotations

import csv
import io
import json
import os
import unicodedata
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..messages import Phrase, say, widths

COLUMNS = (
    "submission",
    "status",
    "passed",
    "cases",
    "only_friendly_sizes",
    "timed_case",
    "cycles",
    "time_us",
    "times_floor",
    "advice",
    "problem",
)
_LONGEST_PROBLEM = 100  # columns in the terminal
_LONGEST_CELL = 2000
_STATUSES = {  # for the terminal. The files keep the keys
    "pass": Phrase("check/status-pass", "pass"),
    "fail": Phrase("check/status-fail", "fail"),
    "error": Phrase("check/status-error", "error"),
    "timeout": Phrase("check/status-timeout", "timeout"),
    "unchecked": Phrase("check/status-unchecked", "unchecked"),
}
_JSON_START = '{\n "written_by": "workbench check",'
_CSV_START = ",".join(COLUMNS) + "\n"


@dataclass
class Mark:
    """One case of one submission. Only a case that passes, and whose time is complete, has times."""

    dtype: str
    size: str
    passed: bool
    problem: str = ""
    elements: int = 0
    cycles: int | None = None
    time_us: float | None = None
    times_floor: float | None = None
    advice: str = ""

    @property
    def label(self) -> str:
        return f"{self.dtype} {self.size}"


@dataclass
class Row:
    """`status` is pass, fail, error, timeout or unchecked."""

    submission: str
    status: str = "unchecked"
    problem: str = ""
    only_friendly_sizes: bool = False
    marks: list[Mark] = field(default_factory=list)
    timed: Mark | None = None

    def cells(self) -> dict[str, Any]:
        timed = self.timed or Mark("", "", False)
        values = [
            self.submission,
            self.status,
            sum(mark.passed for mark in self.marks),
            len(self.marks),
            self.only_friendly_sizes,
            timed.label.strip(),
            timed.cycles,
            timed.time_us,
            timed.times_floor,
            timed.advice,
            self.problem,
        ]
        return dict(zip(COLUMNS, values, strict=True))


def one_line(text: str) -> str:
    """Names and messages are the submission's own words. Without control characters they stay in their row."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def table(rows: list[Row]) -> str:
    lines = [
        [
            say("check/submission-column", "submission"),
            say("check/status-column", "status"),
            say("check/passed-column", "passed"),
            say("check/cycles-column", "cycles"),
            say("check/problem-column", "problem"),
        ]
    ]
    for row in rows:
        cells = row.cells()
        problem = widths.cut(one_line(row.problem), _LONGEST_PROBLEM)
        cycles = "" if cells["cycles"] is None else f"{cells['cycles']:,}"
        lines.append(
            [
                one_line(row.submission),
                _STATUSES[row.status](),
                f"{cells['passed']}/{cells['cases']}",
                cycles,
                problem,
            ]
        )
    return "\n".join(widths.table(lines))


def _as_text(value: Any) -> Any:
    """A spreadsheet takes a cell that starts with one of = + - @ for a formula, in Chinese their wide forms too."""
    if not isinstance(value, str):
        return value
    text = one_line(value)[:_LONGEST_CELL]
    return f"'{text}" if unicodedata.normalize("NFKC", text).startswith(("=", "+", "-", "@")) else text


@dataclass(frozen=True)
class Sheet:
    """A file of marks. It replaces only an earlier one, to which nobody has added a column."""

    path: Path
    is_csv: bool

    def require_writable(self) -> None:
        if not self.path.parent.is_dir():
            raise ValueError(
                say(
                    "check/no-folder",
                    "{path} cannot be written: there is no folder {folder}",
                    path=self.path,
                    folder=self.path.parent,
                )
            )
        if os.path.lexists(self.path) and not self._is_ours():
            raise ValueError(
                say(
                    "check/file-exists",
                    "{path} exists and is not an earlier table of marks, so it is kept. Choose another name",
                    path=self.path,
                )
            )

    def _is_ours(self) -> bool:
        if not self.path.is_file():
            return False
        text = self.path.read_text("utf-8-sig", "replace")
        if not self.is_csv:
            return text.startswith(_JSON_START)
        return text.startswith(_CSV_START) and all(
            len(row) <= len(COLUMNS) for row in csv.reader(io.StringIO(text))
        )

    def write(self, rows: list[Row], reference: str) -> None:
        self.require_writable()
        if self.is_csv:
            # Without the byte order mark, Excel reads the file in the system's own encoding.
            with self.path.open("w", encoding="utf-8-sig", errors="replace", newline="") as stream:
                writer = csv.writer(stream)
                writer.writerow(COLUMNS)
                writer.writerows(map(_as_text, row.cells().values()) for row in rows)
            return
        submissions = [row.cells() | {"results": [asdict(mark) for mark in row.marks]} for row in rows]
        whole = {"written_by": "workbench check", "reference": reference, "submissions": submissions}
        self.path.write_text(json.dumps(whole, indent=1, ensure_ascii=False) + "\n", "utf-8", "replace")
