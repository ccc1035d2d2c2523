"""The trace, summed by source line and by core."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from ...checks.batches import Batch
from ...machine.source import Site
from ...machine.trace import PIPES, BlockTrace, Instruction, S
from ..run import Run
from .path import Step


@dataclass
class Line:
    """The instructions of one source line. Counts and bytes are over all cores."""

    site: Site
    instructions: int = 0
    nbytes: int = 0
    hbm_bytes: int = 0
    busy: dict[str, float] = field(default_factory=dict)  # cycles by pipe, as a mean over the cores
    path: Counter[str] = field(default_factory=Counter)  # cycles on the critical path, by kind

    @property
    def cycles(self) -> int:
        """Cycles for which it kept pipes busy, as a mean over the cores."""
        return round(sum(self.busy.values()))

    @property
    def critical(self) -> int:
        """Its cycles on the critical path."""
        return self.path.total()


@dataclass
class CoreUse:
    """One core, and the blocks that it ran one after another."""

    index: int
    blocks: list[BlockTrace] = field(default_factory=list, repr=False)
    cycles: int = 0  # when its last block ends
    busy: Counter[str] = field(default_factory=Counter)  # cycles by pipe

    @property
    def name(self) -> str:
        """Its number, as a mixed kernel sees it."""
        return self.blocks[0].name if self.blocks and self.blocks[0].group is not None else str(self.index)

    def ratio(self, pipe: str) -> float:
        """The share of this core's cycles in which a pipe was busy."""
        return self.busy[pipe] / self.cycles if self.cycles else 0.0


def _shares(instructions: list[Instruction]) -> list[float]:
    """The busy cycles of one pipe, by instruction. Those that are under way together share a cycle equally."""
    starts = np.array([each.start for each in instructions], np.int64)
    ends = np.array([each.end for each in instructions], np.int64)
    moments = np.union1d(starts, ends)
    under_way = np.searchsorted(starts, moments, "right") - np.searchsorted(ends, moments, "right")
    stretches = np.diff(moments) / np.maximum(under_way[:-1], 1)
    so_far = np.append(0, np.cumsum(stretches))
    return list((so_far[np.searchsorted(moments, ends)] - so_far[np.searchsorted(moments, starts)]).tolist())


def by_line(run: Run, path: list[Step]) -> list[Line]:
    """Files in the order in which the run met them, and the lines of each from the top."""
    lines: dict[tuple[str, int], Line] = {}
    of_kind = Counter(block.kind for block in run.blocks)
    for block in run.blocks:
        busy = {each: float(each.cost) for each in block.by_pipe[S]}
        for pipe_id, instructions in enumerate(block.by_pipe):
            work = [each for each in instructions if each.cost]  # a flag for other cores holds no pipe
            if pipe_id != S and work:
                busy.update(zip(work, _shares(work), strict=True))
        cores = of_kind[block.kind] if block.group is not None else run.cores
        for each in block.instructions:
            key = each.site.file, each.site.line
            if key not in lines:
                lines[key] = Line(each.site)
            line = lines[key]
            line.instructions += each.count if type(each) is Batch else 1
            line.nbytes += each.nbytes
            line.hbm_bytes += each.hbm_bytes
            line.busy[each.pipe] = line.busy.get(each.pipe, 0) + busy.get(each, 0) / cores
    for step in path:
        site = step.instruction.site
        lines[site.file, site.line].path[step.kind] += step.cycles
    files = list(dict.fromkeys(file for file, _ in lines))
    return sorted(lines.values(), key=lambda line: (files.index(line.site.file), line.site.line))


def by_core(run: Run) -> list[CoreUse]:
    """The cores that were given a block."""
    cores: dict[int, CoreUse] = {}
    for block in run.blocks:
        core = cores.setdefault(block.core, CoreUse(block.core))
        core.blocks.append(block)
        core.cycles = max(core.cycles, block.end)
        for pipe_id, pipe in enumerate(PIPES):
            core.busy[pipe] += block.busy_cycles(pipe_id)
    return list(cores.values())
