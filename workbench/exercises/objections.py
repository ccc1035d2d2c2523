"""Why a run does not solve an exercise. Each objection is a sentence about one case, or empty if there is none."""

from collections.abc import Mapping

from ..checks import audit
from ..checks.findings import Finding
from ..messages import say
from ..results.run import Run
from .budgets import MEASURES, over_budget, scalar_accesses
from .limits import SCALAR

# Where the numbers match, these warnings did no harm, as when 1 / inf is the right 0. Any other is a mistake.
_HARMLESS = ("overflow",)


def _is_mistake(finding: Finding) -> bool:
    return finding.severity != "advice" and finding.rule not in _HARMLESS


def first_finding(run: Run) -> Finding | None:
    """The finding that best explains a run. Advice explains no failure."""
    findings = [finding for finding in run.findings if finding.severity != "advice"]
    if run.passed:
        findings = [finding for finding in findings if _is_mistake(finding)] or findings
    return findings[0] if findings else None


def to_result(run: Run, case: str) -> str:
    """The numbers are wrong, or right only by luck."""
    if run.stopped:
        return say("exercise/stops", "At size {case}, the kernel stops.", case=case)
    if run.verdict and not run.verdict.matches:
        return say("exercise/differs", "At size {case}: {verdict}.", case=case, verdict=run.verdict)
    if any(finding.rule in audit.RULES for finding in run.findings):
        return say(
            "exercise/not-earned",
            "At size {case}, the numbers match, but the kernel changes memory in a way that it may not.",
            case=case,
        )
    if not run.passed:
        return say(
            "exercise/matches-by-luck",
            "At size {case}, the numbers match here, but it would go wrong on the chip.",
            case=case,
        )
    return ""


def to_method(run: Run, case: str, allowed: Mapping[str, int], has_budget: bool) -> str:
    """The numbers are right, but the way to them is unsound or uses more than is allowed."""
    bypassed = any(array.untraced for array in run.arrays) or any(
        f.rule == "unwritten-output" for f in run.findings
    )
    if bypassed or scalar_accesses(run) > allowed[SCALAR]:
        return say(
            "exercise/element-by-element",
            "At size {case}, the result is put in place element by element. "
            "Let the vector or cube unit do the work.",
            case=case,
        )
    if any(map(_is_mistake, run.findings)):
        return say(
            "exercise/unsound",
            "At size {case}, the result is right, but the kernel is not sound.",
            case=case,
        )
    if has_budget and not run.time_is_complete:
        return say(
            "exercise/plain-pointers",
            "At size {case}, the kernel reads GM through a plain pointer, which no budget can count. "
            "Use a GlobalTensor.",
            case=case,
        )
    for measure, most in allowed.items():
        if measure != SCALAR and (used := MEASURES[measure](run)) > most:
            return over_budget(measure, case, used, most)
    return ""
