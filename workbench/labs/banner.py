"""The words above a lab's plots, as HTML. Everything that came from the learner is escaped here."""

from __future__ import annotations

import os
import traceback
from collections.abc import Mapping
from html import escape

from ..checks.findings import Finding, causes
from ..machine.source import python_site
from ..messages import say, translate
from ..results.run import Run, story_html
from ..system import unavailable
from ..system.folders import INSTALLED

_MOST_FINDINGS = 3
_LIBRARIES = (os.path.dirname(os.path.dirname(__file__)) + os.sep, *INSTALLED)


def _box(tone: str, title: str, rest: str = "") -> str:
    classes = f"wb-verdict wb-{tone} tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}"><b>{escape(title)}</b>{rest}</div>'


def _findings(findings: list[Finding]) -> str:
    shown = "".join(finding._repr_html_() for finding in findings[:_MOST_FINDINGS])
    hidden = len(findings) - _MOST_FINDINGS
    if hidden <= 0:
        return shown
    more = say("lab/more-findings", "and {hidden} more in run.findings", hidden=hidden)
    return f"{shown}<p>{escape(more)}</p>"


def banners(runs: Mapping[str, Run], remedy: str = "") -> str:
    """A banner for each variant. A rule at a line is spelt out under the first variant that draws it.

    The remedy goes under the first variant that does not fit.
    """
    told: set[tuple[str, str]] = set()
    boxes = []
    for label, run in runs.items():
        if overflowed(run):
            boxes.append(_banner(label, run, remedy, told))
            remedy = ""
        else:
            boxes.append(_banner(label, run, "", told))
    return "".join(boxes)


def overflowed(run: Run) -> bool:
    """Whether a run stopped because its buffers do not fit."""
    return run.stopped and run.findings[0].rule == "capacity"


def warning(text: str) -> str:
    """Something that the lab says of itself."""
    return _box("warn", text)


def _interrupted() -> str:
    return say("lab/interrupted", "interrupted; move a control")


def as_text(runs: Mapping[str, Run], error: BaseException | None) -> list[str]:
    """The gist of the banners, as lines of plain text."""
    if isinstance(error, KeyboardInterrupt):
        return [_interrupted()]
    if cause := unavailable.behind(error):
        return [str(cause)]
    if error is not None and not runs:
        return [f"✗ {type(error).__name__}: {error}"]
    lines = []
    for label, run in runs.items():
        rules = ", ".join(dict.fromkeys(finding.rule for finding in run.findings))
        line = " · ".join(part for part in (run.outcome, run.summary, rules) if part)
        lines.append(f"{translate(label)}: {line}" if label else line)
    return lines


def _tone(run: Run, serious: list[Finding]) -> str:
    if not run.passed:
        return "bad"
    if serious:
        return "warn"
    return "good" if run.verdict else "plain"


def _banner(label: str, run: Run, remedy: str, told: set[tuple[str, str]]) -> str:
    """A run's outcome and figures, then its errors and warnings. Advice is folded away."""
    serious = [finding for finding in causes(run.findings) if finding.severity != "advice"]
    advice = [finding for finding in run.findings if finding.severity == "advice"]
    tone = _tone(run, serious)
    rest = f" · {escape(run.summary)}" + (f"<p><b>{escape(remedy)}</b></p>" if remedy else "")
    again = [finding for finding in serious + advice if (finding.rule, str(finding.site)) in told]
    serious, advice = ([finding for finding in group if finding not in again] for group in (serious, advice))
    told.update((f.rule, str(f.site)) for f in serious[:_MOST_FINDINGS] + advice[:_MOST_FINDINGS])
    if again:
        places = [say("lab/rule-at-line", "{rule} at line {line}", rule=f.rule, line=f.line) for f in again]
        rest += " · " + escape(
            say("lab/as-above", "as above: {findings}", findings=", ".join(dict.fromkeys(places)))
        )
    if story := story_html(run.verdict):
        summary = say("lab/story", "the lines that made the first wrong element")
        rest += f"<details><summary>{escape(summary)}</summary>{story}</details>"
    if advice:
        rules = ", ".join(dict.fromkeys(finding.rule for finding in advice))
        summary = say("lab/advice", "advice: {rules}", rules=rules)
        rest += f"<details><summary>{escape(summary)}</summary>{_findings(advice)}</details>"
    return _box(tone, f"{translate(label)}: {run.outcome}" if label else run.outcome, rest) + _findings(
        serious
    )


def failure(error: BaseException) -> str:
    """An exception, at the last line of the learner's code that it passed through."""
    if isinstance(error, KeyboardInterrupt):
        return warning(_interrupted())
    if cause := unavailable.behind(error):
        return warning(str(cause))
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(_LIBRARIES)
    ]
    where = ""
    if frames:
        site = python_site(frames[-1].filename, frames[-1].lineno or 0)
        where = f"<p>{escape(str(site))}  <code>{escape(site.text)}</code></p>"
    return _box("bad", f"✗ {type(error).__name__}", f"<p>{escape(str(error))}</p>{where}")
