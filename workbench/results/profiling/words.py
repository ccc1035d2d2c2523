"""The sentences and names that a profile's text form and its page share."""

from __future__ import annotations

from ...checks.findings import Finding
from ...messages import Phrase, say, say_count
from .measures import Measures

KIND_NAMES = {
    "work": Phrase("profile/kind-work", "pipe work"),
    "latency": Phrase("profile/kind-latency", "latency"),
    "bus": Phrase("profile/kind-bus", "waiting for the bus"),
    "issuing": Phrase("profile/kind-issuing", "issuing"),
}
FLOOR_NAMES = {
    "HBM": Phrase("profile/floor-hbm", "the bytes that must come from HBM"),
    "MTE2": Phrase("profile/floor-mte2", "all reads from GM"),
    "MTE1": Phrase("profile/floor-mte1", "the loads into L0"),
    "V": Phrase("profile/floor-v", "the vector work"),
    "M": Phrase("profile/floor-m", "the cube work"),
    "FIX": Phrase("profile/floor-fix", "the bytes that leave L0C"),
    "MTE3": Phrase("profile/floor-mte3", "the writes to GM"),
}
_MSPROF_PIPES = {
    "S": "scalar",
    "V": "vec",
    "MTE1": "mte1",
    "MTE2": "mte2",
    "MTE3": "mte3",
    "M": "mac",
    "FIX": "fixpipe",
}


def column(measures: Measures, name: str) -> str:
    """One of msprof's columns, for the kind of core that ran."""
    return f"aic_{name}" if measures.kind == "cube" else f"aiv_{name}"


def pipe_column(measures: Measures, pipe: str) -> str:
    """msprof's name for the share of time in which a pipe is busy."""
    return column(measures, f"{_MSPROF_PIPES[pipe]}_ratio")


def ratios(measures: Measures) -> dict[str, float]:
    """The mean for each pipe that had work, by msprof's name."""
    return {
        pipe_column(part, pipe): part.mean_ratio(pipe) for part in measures.by_kind() for pipe in part.pipes
    }


def times(ratio: float) -> str:
    return f"{ratio:,.2f}×" if ratio < 10 else f"{ratio:,.1f}×"


def share(part: int, whole: int) -> str:
    return "<1%" if 0 < part * 200 <= whole else f"{part / whole:.0%}"


def headline(measures: Measures) -> str:
    return f"{measures.run._title()}: {measures.run._duration()}"


def doubt(measures: Measures) -> str:
    """What is said of a run that is fast or slow, but wrong."""
    if measures.run.passed:
        return ""
    return say("profile/wrong", "Mend this before you tune it: {outcome}", outcome=measures.run.outcome)


def floor(measures: Measures) -> str:
    if measures.binding is None:
        return say(
            "profile/no-floor", "It makes no copy and does no vector or cube work, so it has no floor."
        )
    return say_count(
        "profile/floor",
        "That is {distance} the floor on the chip's one core: {floor:,} cycles, set by {what}.",
        "That is {distance} the floor on all {count} cores: {floor:,} cycles, set by {what}.",
        measures.chip_cores,
        distance=times(measures.distance),
        floor=measures.floor,
        what=FLOOR_NAMES[measures.binding],
    )


def floor_on_cores_used(measures: Measures) -> str:
    """Nothing, if more cores would not lower the floor."""
    if measures.floor_on_cores_used == measures.floor:
        return ""
    return say_count(
        "profile/floor-on-cores-used",
        "On the one core that it uses, the floor is {floor:,} cycles ({distance}).",
        "On the {count} cores that it uses, the floor is {floor:,} cycles ({distance}).",
        len(measures.cores),
        floor=measures.floor_on_cores_used,
        distance=times(measures.cycles / measures.floor_on_cores_used),
    )


def cores(measures: Measures) -> str:
    return say_count(
        "profile/cores",
        "{used} of {cores} in one wave, running for {use:.0%} of the chip's time",
        "{used} of {cores} in {count} waves, running for {use:.0%} of the chip's time",
        measures.waves,
        used=len(measures.cores),
        cores=measures.chip_cores,
        use=measures.core_use,
    )


def advice(finding: Finding) -> str:
    """One piece of advice, in a few words."""
    if finding.saves:
        return say(
            "profile/advice-saves",
            "{rule} at line {line} (saves about {saves:,} cycles)",
            rule=finding.rule,
            line=finding.line,
            saves=finding.saves,
        )
    return say("profile/advice-at-line", "{rule} at line {line}", rule=finding.rule, line=finding.line)
