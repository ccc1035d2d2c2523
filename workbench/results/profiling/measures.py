"""The figures of one run's profile, apart from how they are shown."""

from __future__ import annotations

import copy
import math
from collections import Counter

from ...checks.findings import Finding
from ...machine.trace import PIPES
from ...messages import say
from ..run import Run
from .floors import Demand
from .path import KINDS, critical_path
from .tallies import by_core, by_line


class Measures:
    """If `problem` is not empty, it says why the run has no profile. The lists are then empty and `floor` is 0."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.cycles = run.cycles
        self.problem = _problem(run)
        timed = Run(run.name, run.chip, [], [], [], stopped=False) if self.problem else run
        self.critical_path = critical_path(timed.blocks)
        self.lines = by_line(timed, self.critical_path)
        self.cores = by_core(timed)
        self.kind = "cube" if any(block.kind == "cube" for block in run.blocks) else "vector"
        used = {self.kind: run.cores}
        if run._is_mixed:
            used = Counter(block.kind for block in run.blocks)
        on_chip = {kind: max(run.chip.cores(kind), count) for kind, count in used.items()}
        self.chip_cores = sum(on_chip.values())
        demand = Demand(timed)
        self.amounts = demand.amounts
        self.floors = demand.floors(on_chip)
        self.floors_on_cores_used = demand.floors(used)

    def by_kind(self) -> list[Measures]:
        """For the figures of cores: itself, or a mixed run as its cube cores alone and its vector cores alone."""
        if not self.run._is_mixed:
            return [self]
        parts = []
        for kind in ("cube", "vector"):
            part = copy.copy(self)
            part.kind, part.chip_cores = kind, self.run.chip.cores(kind)
            part.cores = [core for core in self.cores if core.blocks[0].kind == kind]
            parts.append(part)
        return [part for part in parts if part.cores]

    @property
    def floor(self) -> int:
        """The fewest cycles in which the whole chip could move these bytes and do this arithmetic."""
        return max(self.floors.values(), default=0)

    @property
    def floor_on_cores_used(self) -> int:
        """The same, for as many cores as the run had."""
        return max(self.floors_on_cores_used.values(), default=0)

    @property
    def binding(self) -> str | None:
        """Which of `floors` is the highest."""
        return max(self.floors, key=self.floors.__getitem__, default=None)

    @property
    def distance(self) -> float:
        """Cycles over floor, or NaN if there is no floor."""
        return self.cycles / self.floor if self.floor else math.nan

    @property
    def path_by_kind(self) -> dict[str, int]:
        """The critical path's cycles, by what they were."""
        return {kind: sum(line.path[kind] for line in self.lines) for kind in KINDS}

    @property
    def pipes(self) -> list[str]:
        """The pipes that had work."""
        return [pipe for pipe in PIPES if any(core.busy[pipe] for core in self.cores)]

    @property
    def waves(self) -> int:
        """The most blocks that one core ran."""
        return max((len(core.blocks) for core in self.cores), default=0)

    @property
    def core_use(self) -> float:
        """The share of the whole chip's time in which a core had a block to run."""
        return sum(core.cycles for core in self.cores) / max(self.chip_cores * self.cycles, 1)

    @property
    def advice(self) -> list[Finding]:
        """The run's advice, with the largest saving first."""
        advice = [finding for finding in self.run.findings if finding.severity == "advice"]
        return sorted(advice, key=lambda finding: finding.saves, reverse=True)

    def mean_ratio(self, pipe: str) -> float:
        """The share of the used cores' cycles in which a pipe was busy."""
        cycles = sum(core.cycles for core in self.cores)
        return sum(core.busy[pipe] for core in self.cores) / max(cycles, 1)


def _problem(run: Run) -> str:
    if run.stopped:
        return say(
            "profile/stopped",
            "This run stopped at an error ({rule}), so it has no profile. Mend that first.",
            rule=run.findings[0].rule,
        )
    if not run.time_is_complete:
        return say(
            "profile/time-incomplete",
            "This run reaches GM through plain pointers, whose time is not modelled, so it has no profile.",
        )
    if not run.cycles:
        return say("profile/empty", "This run issued no instruction, so it has no profile.")
    return ""
