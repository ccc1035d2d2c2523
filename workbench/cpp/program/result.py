"""The result of a whole program."""

from collections import Counter
from collections.abc import Iterator
from html import escape
from itertools import groupby

from ...checks.findings import Finding, causes
from ...messages import say, say_count
from ...results.run import Run


class ProgramResult:
    """What a program did. `wb.lab(result.runs)` shows its launches."""

    def __init__(
        self, name: str, exit_status: int | None, output: str, runs: list[Run], findings: list[Finding]
    ) -> None:
        self.name = name
        self.exit_status = exit_status  # what main returned, or None if the program was stopped
        self.output = output  # all that the host and the kernels printed
        self.runs = _labelled(runs)  # in order, by the kernel's name, and then "name #2" and so on
        self.findings = findings  # about the host's code. Each Run has its own

    @property
    def passed(self) -> bool:
        """Whether main returned 0, and no finding about the host or a launch is an error."""
        return self.exit_status == 0 and not self._errors()

    def _errors(self) -> str:
        findings = [*self.findings, *(each for run in self.runs.values() for each in run.findings)]
        return ", ".join(
            dict.fromkeys(each.rule for each in findings if each.severity == "error" or each.fails)
        )

    @property
    def outcome(self) -> str:
        """The verdict in words."""
        rules, status = self._errors(), self.exit_status
        if status is None:
            return say("program/stopped", "✗ stopped: {rules}", rules=rules)
        if rules:
            return say(
                "program/wrong-on-chip",
                "✗ main returned {status}, and it is wrong on the chip: {rules}",
                status=status,
                rules=rules,
            )
        if status:
            return say("program/failed", "✗ main returned {status}", status=status)
        return say("program/passed", "✓ main returned 0, and no finding is an error")

    def _title(self) -> str:
        return say_count(
            "program/title",
            "{name}, {count:,} launch",
            "{name}, {count:,} launches",
            len(self.runs),
            name=self.name,
        )

    def _launches(self) -> Iterator[tuple[str, Run]]:
        """Each with its heading. Launches in a row that read the same are shown once."""
        numbered = enumerate(self.runs.values(), 1)
        for _, group in groupby(numbered, key=lambda pair: repr(pair[1])):
            (first, run), *rest = group
            if rest:
                yield (
                    say(
                        "program/launches", "Launches {first} to {last}, each:", first=first, last=rest[-1][0]
                    ),
                    run,
                )
            else:
                yield say("program/launch", "Launch {number}:", number=first), run

    def __repr__(self) -> str:
        parts = [f"{heading} {run!r}" for heading, run in self._launches()]
        if self.findings:
            parts.append("\n".join(map(repr, causes(self.findings))))
        return "\n\n".join([*parts, f"{self._title()}: {self.outcome}"])

    def _repr_html_(self) -> str:
        launches = "".join(
            f'<div style="opacity:.75;margin-top:6px">{escape(heading)}</div>{run._repr_html_()}'
            for heading, run in self._launches()
        )
        findings = "".join(finding._repr_html_() for finding in causes(self.findings))
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.5">{launches}{findings}'
            f'<div style="margin-top:6px">{escape(self._title())}: <b>{escape(self.outcome)}</b></div></div>'
        )


def _labelled(runs: list[Run]) -> dict[str, Run]:
    seen: Counter[str] = Counter()
    labelled = {}
    for run in runs:
        seen[run.name] += 1
        labelled[run.name if seen[run.name] == 1 else f"{run.name} #{seen[run.name]}"] = run
    return labelled
