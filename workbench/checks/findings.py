"""What the emulator has to say about a kernel, once for each line."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

from ..machine.source import Site
from ..messages import Statement

if TYPE_CHECKING:
    from ..machine.memory import Region
    from ..machine.trace import Instruction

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
        cores = len(self.blocks)
        if self.count == 1:
            return self.message
        if cores <= 1:
            return f"{self.message} ({self.count:,} times)"
        each, uneven = divmod(self.count, cores)
        times = "once" if each == 1 else f"{each:,} times"
        tally = f"{self.count:,} times on {cores}" if uneven else f"{times} on each of {cores}"
        return f"{self.message} ({tally} cores)"

    def _quoted(self) -> list[tuple[Site, str]]:
        sites = (
            sorted([self.other, self.site], key=lambda site: site.line)
            if self.other and str(self.other) != str(self.site)
            else [self.site]
        )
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

    def listed(self) -> list[Finding]:
        """Gravest first, then in the order they were met."""
        return sorted(self._found.values(), key=lambda finding: SEVERITIES.index(finding.severity))
