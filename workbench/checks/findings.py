"""What the emulator has to say about a kernel, once for each line."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from html import escape
from typing import Any

from ..machine.memory import Region
from ..machine.source import Site
from ..machine.trace import BlockTrace, Instruction
from ..messages import Statement, say, say_count

SEVERITIES = ("error", "warning", "advice")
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

    def _story(self) -> str:
        return self.message if self.count == 1 else f"{self.message} ({self._tally()})"

    def _tally(self) -> str:
        cores = len(self.blocks)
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
        return [
            (site, f"{'>' if site is self.site else ' '} {site.line:>3} | {site.text}")
            for site in sites
            if site.text
        ]

    def __repr__(self) -> str:
        quoted = [f"  {text}" for _, text in self._quoted()]
        head = f"{self.severity}[{self.rule}] {self.site}: {self._story()}"
        return "\n".join([head, *quoted, f"  {self.hint}"])

    def _repr_html_(self) -> str:
        colour = _COLOURS[self.severity]
        lines = "".join(
            f'<div style="background:{colour}{"30" if site is self.site else "14"}">{escape(text)}</div>'
            for site, text in self._quoted()
        )
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="border-left:4px solid {colour};'
            f'padding:2px 10px;margin:6px 0;line-height:1.45"><b>{self.severity}[{self.rule}]</b> '
            f"{escape(str(self.site))}: {escape(self._story())}"
            f'<div style="font-family:monospace;white-space:pre-wrap;margin:4px 0">{lines}</div>'
            f"{escape(self.hint)}</div>"
        )


class Log:
    """The findings of one launch. Repeats at a line raise its count."""

    def __init__(self) -> None:
        self._found: dict[Hashable, Finding] = {}
        self._to_mark: list[tuple[Finding, BlockTrace, int]] = []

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
        """The most severe first, then in the order they were met."""
        for finding, block, position in self._to_mark:
            if position < len(block.instructions):
                finding.marks = ((block.index, block.instructions[position]),)
        return sorted(self._found.values(), key=lambda finding: SEVERITIES.index(finding.severity))
