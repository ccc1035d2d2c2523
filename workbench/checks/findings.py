"""What the emulator has to say about a kernel, once for each line."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import Any

from ..machine.memory import Region
from ..machine.source import Site
from ..machine.trace import BlockTrace, Instruction
from ..messages import Phrase, Statement, say, say_count

SEVERITIES = ("error", "warning", "advice")
_SEVERITY_NAMES = {
    "error": Phrase("severity/error", "error"),
    "warning": Phrase("severity/warning", "warning"),
    "advice": Phrase("severity/advice", "advice"),
}
_COLOURS = {"error": "#d55e00", "warning": "#e69f00", "advice": "#0072b2"}


@dataclass(eq=False, repr=False)
class Finding:
    """One mistake, or one piece of advice, at one line."""

    rule: str
    severity: str
    site: Site
    message: str
    hint: str
    other: Site | None = None  # the second line of a race
    marks: tuple[tuple[int, Instruction], ...] = ()  # (block, instruction) of its first occurrence
    region: Region | None = None  # the bytes concerned, there
    count: int = 1
    blocks: set[int] = field(default_factory=set)
    fails: bool = False  # it fails the run, although it is only a warning
    cause: Finding | None = None  # the finding that this one follows from, and is shown under
    consequences: list[Finding] = field(default_factory=list)
    saves: int = 0  # the cycles that taking this advice would save, as an estimate
    _is_partial = False  # its count leaves out calls that were never carried out

    @classmethod
    def of(cls, statement: Statement, site: Site, **details: Any) -> Finding:
        """The finding for a mistake at a line."""
        return cls(statement.rule, statement.severity, site, statement.message, statement.hint, **details)

    @property
    def file(self) -> str:
        return self.site.file

    @property
    def line(self) -> int:
        return self.site.line

    def explain(self, consequence: Finding) -> None:
        """Take another finding as a consequence of this one."""
        consequence.cause = self
        self.consequences.append(consequence)

    def _title(self) -> str:
        return f"{_SEVERITY_NAMES[self.severity]()}[{self.rule}]"

    def _results(self) -> list[str]:
        return [
            say(
                "finding/as-a-result", "As a result, [{rule}] {message}", rule=each.rule, message=each.message
            )
            for each in self.consequences
        ]

    def _story(self) -> str:
        return self.message if self.count == 1 else f"{self.message} ({self._tally()})"

    def _tally(self) -> str:
        cores = len(self.blocks)
        if self._is_partial:
            return say("tally/at-least", "at least {count:,} times", count=self.count)
        if cores <= 1:
            return say("tally/one-core", "{count:,} times", count=self.count)
        if self.count % cores:
            return say("tally/uneven", "{count:,} times on {cores} cores", count=self.count, cores=cores)
        return say_count(
            "tally/even",
            "once on each of {cores} cores",
            "{count:,} times on each of {cores} cores",
            self.count // cores,
            cores=cores,
        )

    def _quoted(self) -> list[tuple[Site, str]]:
        sites = [self.site]
        if self.other and str(self.other) != str(self.site):
            sites = sorted([self.other, self.site], key=lambda site: site.line)
        return [(site, self._quote(site)) for site in sites if site.text]

    def _quote(self, site: Site) -> str:
        marker = ">" if site is self.site else " "
        elsewhere = "" if site.file == self.site.file else f"   ({site})"
        return f"{marker} {site.line:>3} | {site.text}{elsewhere}"

    def __repr__(self) -> str:
        quoted = [f"  {text}" for _, text in self._quoted()]
        head = f"{self._title()} {self.site}: {self._story()}"
        return "\n".join([head, *quoted, *(f"  {text}" for text in (self.hint, *self._results()))])

    def _repr_html_(self) -> str:
        colour = _COLOURS[self.severity]
        lines = "".join(
            f'<div style="background:{colour}{"30" if site is self.site else "14"}">{escape(text)}</div>'
            for site, text in self._quoted()
        )
        results = "".join(f'<div style="opacity:.75">{escape(text)}</div>' for text in self._results())
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="border-left:4px solid {colour};'
            f'padding:2px 10px;margin:6px 0;line-height:1.45"><b>{self._title()}</b> '
            f"{escape(str(self.site))}: {escape(self._story())}"
            f'<div style="font-family:monospace;white-space:pre-wrap;margin:4px 0">{lines}</div>'
            f"{escape(self.hint)}{results}</div>"
        )


def causes_first(findings: list[Finding]) -> list[Finding]:
    """The most severe first, then in the order given. A consequence comes straight after its cause."""

    def severity(cause: Finding) -> int:
        return min(SEVERITIES.index(finding.severity) for finding in (cause, *cause.consequences))

    return [each for cause in sorted(causes(findings), key=severity) for each in (cause, *cause.consequences)]


def causes(findings: list[Finding]) -> list[Finding]:
    """The findings to show. Each shows its own consequences."""
    return [finding for finding in findings if finding.cause is None]


class Log:
    """The findings of one launch. Repeats at a line raise its count."""

    def __init__(self) -> None:
        self._found: dict[Hashable, Finding] = {}
        self._to_mark: list[tuple[Finding, BlockTrace, int]] = []

    @cached_property
    def suspects(self) -> Log:
        """What is harmless in many kernels, and so is told only if this one's result is wrong."""
        return Log()

    def knows(self, rule: str, site: Site, subject: Hashable = None) -> bool:
        return (rule, site, subject) in self._found

    def again(self, rule: str, site: Site, block: int, subject: Hashable = None) -> Finding | None:
        """Count one more occurrence if this is known already, which saves wording it again."""
        if finding := self._found.get((rule, site, subject)):
            finding.count += 1
            finding.blocks.add(block)
        return finding

    def add(self, finding: Finding, block: int, subject: Hashable = None) -> None:
        if not self.again(finding.rule, finding.site, block, subject):
            finding.blocks.add(block)
            self._found[finding.rule, finding.site, subject] = finding

    def mark(self, finding: Finding, block: BlockTrace, position: int) -> None:
        """Mark a finding at an instruction of a block, which may not have been issued yet."""
        self._to_mark.append((finding, block, position))

    def listed(self) -> list[Finding]:
        for finding, block, position in self._to_mark:
            if position < len(block.instructions):
                finding.marks = ((block.index, block.instructions[position]),)
        return causes_first(list(self._found.values()))
