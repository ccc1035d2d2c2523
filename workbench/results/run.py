"""The result of a launch."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from html import escape
from typing import Any

import numpy as np

from ..checks.batches import numbered_writes
from ..checks.findings import Finding, causes, causes_first
from ..checks.outputs import gaps_in
from ..checks.traffic import collect
from ..machine.chips import LOCAL_MEMORIES, MEMORIES, Chip
from ..machine.dtypes import Array
from ..machine.global_memory import address_of
from ..machine.memory import GlobalArray, Region
from ..machine.trace import MTE2, PIPES, BlockTrace, Instruction
from ..messages import in_cpp, say, say_count, speaking_cpp
from . import chrome
from .diagnosis import likely_causes
from .provenance import provenance
from .values import Kept
from .verdict import Verdict, compare


def _memories(name: str | None) -> tuple[str, ...]:
    """The memory so named, or all of them for None."""
    if name is None:
        return MEMORIES
    if name not in MEMORIES:
        raise ValueError(
            say(
                "run/unknown-memory",
                "unknown memory {name!r}; choose from {choices}",
                name=name,
                choices=", ".join(MEMORIES),
            )
        )
    return (name,)


class Run:
    """One launch: its trace, what follows from it, and how its outputs compare. Times are model estimates."""

    def __init__(
        self,
        name: str,
        chip: Chip,
        blocks: list[BlockTrace],
        arrays: list[GlobalArray],
        findings: list[Finding],
        stopped: bool,
        suspects: Sequence[Finding] = (),
    ) -> None:
        self.name = name
        self.chip = chip
        self.blocks = blocks
        self.arrays = arrays
        self.findings = findings
        self.stopped = stopped  # a KernelError cut it short
        self.tiling: Any = None  # the struct that an operator's host function filled in
        self.tiling_key = 0
        self.outputs: dict[str, Any] = {}  # the arrays of a C++ operator's outputs, by name
        self._values: dict[Instruction, Kept] = {}  # for the picture of one instruction
        self._comparisons: list[Verdict] = []  # one for each call of `expect`
        self._first_calls: int | None = (
            None  # how many it shows, if an endless loop's others were only counted
        )
        self._is_cpp = speaking_cpp()
        self._suspects = list(suspects)  # told only if the result is wrong

    @cached_property
    def cycles(self) -> int:
        """When the slowest core ends. Launch overhead is left out."""
        return max((block.end for block in self.blocks), default=0)

    @property
    def time_us(self) -> float:
        return self.cycles / self.chip.clock_mhz

    @property
    def time_is_complete(self) -> bool:
        """False if a C++ kernel reached GM through plain pointers, which the cycles leave out."""
        return not any(array.unpriced for array in self.arrays)

    @cached_property
    def cores(self) -> int:
        """How many cores took part."""
        return len({block.core for block in self.blocks})

    @cached_property
    def routes(self) -> dict[tuple[str, str], tuple[int, int]]:
        """Transfers and bytes, for each pair of memories that has any."""
        transfers: Counter[tuple[str, str]] = Counter()
        moved: Counter[tuple[str, str]] = Counter()
        for block in self.blocks:
            for instruction in block.instructions:
                if route := instruction.route:
                    transfers[route] += 1
                    moved[route] += instruction.nbytes
        return {route: (transfers[route], moved[route]) for route in transfers}

    def _total(self, src: str | None, dst: str | None, column: int) -> int:
        sources, targets = _memories(src), _memories(dst)
        return sum(row[column] for (a, b), row in self.routes.items() if a in sources and b in targets)

    def transfers(self, src: str | None = None, dst: str | None = None) -> int:
        """Copy instructions from one memory to another, over all cores. Leave one out to mean any."""
        return self._total(src, dst, 0)

    def bytes_moved(self, src: str | None = None, dst: str | None = None) -> int:
        """Bytes that those copies moved."""
        return self._total(src, dst, 1)

    @cached_property
    def l2_hits(self) -> float:
        """The share of the bytes read from GM that L2 held, from 0 to 1."""
        missed = sum(copy.missed for block in self.blocks for copy in block.by_pipe[MTE2])
        return 1 - missed / self.bytes_moved("GM") if self.bytes_moved("GM") else 0.0

    @cached_property
    def hbm_bytes(self) -> int:
        """The bytes that HBM had to move: the misses, and what L2 wrote back during the run."""
        return sum(instruction.hbm_bytes for block in self.blocks for instruction in block.instructions)

    def peak_bytes(self, memory: str) -> int:
        """The most of an on-chip memory that one core reserved."""
        if memory not in LOCAL_MEMORIES:
            raise ValueError(
                say(
                    "run/unknown-on-chip-memory",
                    "unknown on-chip memory {memory!r}; choose from {choices}",
                    memory=memory,
                    choices=", ".join(LOCAL_MEMORIES),
                )
            )
        return max((block.reserved.get(memory, 0) for block in self.blocks), default=0)

    @cached_property
    def _busy(self) -> list[int]:
        """In a mixed kernel, a pipe that both kinds of core have counts as the busier kind's."""
        kinds = [self.blocks]
        if self._is_mixed:
            kinds = [[block for block in self.blocks if block.kind == kind] for kind in ("cube", "vector")]

        def mean(blocks: list[BlockTrace], pipe_id: int) -> int:
            cores = len({block.core for block in blocks})
            return round(sum(block.busy_cycles(pipe_id) for block in blocks) / max(cores, 1))

        return [max(mean(blocks, pipe_id) for blocks in kinds) for pipe_id in range(len(PIPES))]

    @property
    def _is_mixed(self) -> bool:
        return any(block.group is not None for block in self.blocks)

    def busy_cycles(self, pipe: str) -> int:
        """Cycles in which a pipe had work under way, as a mean over the cores."""
        if pipe not in PIPES:
            raise ValueError(
                say(
                    "run/unknown-pipe",
                    "unknown pipe {pipe!r}; choose from {choices}",
                    pipe=pipe,
                    choices=", ".join(PIPES),
                )
            )
        return self._busy[PIPES.index(pipe)]

    @property
    def bound_by(self) -> str:
        """The busiest pipe."""
        return max(PIPES, key=self.busy_cycles)

    def expect(
        self, actual: Array, reference: Any, rtol: float | None = None, atol: float | None = None
    ) -> Run:
        """Record how an output compares with a reference. The tolerances default by dtype."""
        actual = np.asarray(actual)
        inside = (a for a in self.arrays if a.array is actual or np.may_share_memory(a.array, actual))
        array = next(inside, None)
        blank = self._blank(array, actual) if array else None
        verdict = compare(array.name if array else "output", actual, reference, rtol, atol, blank)
        self._comparisons.append(verdict)
        if not verdict.matches:
            with in_cpp(self._is_cpp):
                self._explain(verdict, array, actual)
        return self

    def _blank(self, array: GlobalArray, actual: Array) -> Array | None:
        """The elements that cannot count as a result: unwritten ones of a declared output, and untouched NaN."""
        declared = any(f.fails and f.region and f.region.buffer is array for f in self.findings)
        if array.untraced or array.role == "in-place":
            return None
        if not (declared or (array.dtype.is_float and np.isnan(actual).any())):
            return None
        accesses = collect(self.blocks).get(array.storage, [])
        if not declared and not all(access.writes for access in accesses):  # an input may keep its NaN
            return None
        unwritten = np.zeros(array.array.size, bool)
        for gap in gaps_in(array, [access for access in accesses if access.writes]):
            unwritten[gap.start : gap.stop] = True
        blank: Array = unwritten[_offsets(array, actual, np.arange(actual.size)) // array.dtype.itemsize]
        return blank if declared else blank & np.isnan(actual).ravel()

    def _explain(self, verdict: Verdict, array: GlobalArray | None, actual: Array) -> None:
        """Trace the first wrong element back. Speed can wait, so the advice goes, and the suspects are told."""
        findings = [finding for finding in self.findings if finding.severity != "advice"]
        suspects, self._suspects = self._suspects, []
        # A wrong type or a wrapped size comes before all that the kernel then did.
        roots = [suspect for suspect in suspects if suspect.rule in ("dtype", "field-range")]
        explained = any(finding.severity == "error" for finding in findings)
        likely = [] if explained else [suspect for suspect in suspects if suspect not in roots]
        if array and verdict.index is not None:
            address = array.start + int(_offsets(array, actual, np.array([verdict.index]))[0])
            element = Region(array, address, actual.itemsize)
            verdict.core, verdict.tile = self._writer(element)
            if verdict.core is not None:
                block = next(block for block in self.blocks if block.index == verdict.core)
                verdict.core_name = block.name
                made_by = provenance(block, element)
                verdict.lines = list(dict.fromkeys(instruction.site for instruction in made_by))
                if not (explained or roots or any(not each.matches for each in self._comparisons[:-1])):
                    likely += likely_causes(verdict, block, made_by)
        for finding in findings if roots else ():
            if finding.rule in ("overflow", "unwritten-output") and finding.cause is None:
                roots[0].explain(finding)
        if not self.stopped:
            self.findings = causes_first(roots) + causes_first(findings + likely)

    def _writer(self, element: Region) -> tuple[int | None, int | None]:
        found: tuple[int | None, int | None] = None, None
        for block in self.blocks:
            tiles: list[int] = []
            writes = numbered_writes(block.instructions, lambda r: r.buffer.storage is element.buffer.storage)
            for _, region, number in writes:
                if not isinstance(number, int):  # a batch
                    starts = region.starts()
                    tiles += number[(starts < element.end) & (starts + region.burst > element.start)].tolist()
                elif region.shared(element):
                    tiles.append(number)
            if tiles:
                found = block.index, max(tiles)
        return found

    @property
    def verdict(self) -> Verdict | None:
        """The comparison that went worst, or None if `expect` was never called."""
        return min(self._comparisons, key=lambda verdict: (verdict.matches, verdict.exact), default=None)

    @property
    def passed(self) -> bool:
        """No finding is an error, every declared output is written, and every one given to `expect` matched."""
        sound = not any(finding.severity == "error" or finding.fails for finding in self.findings)
        return sound and all(verdict.matches for verdict in self._comparisons)

    @property
    def outcome(self) -> str:
        """The verdict in words. An error finding overrides a match."""
        errors = ", ".join(dict.fromkeys(f.rule for f in self.findings if f.severity == "error" or f.fails))
        if self.stopped:
            return say("run/stopped", "✗ stopped: {rule}", rule=self.findings[0].rule)
        if self.verdict and not self.verdict.matches:
            return f"✗ {self.verdict}"
        if errors and self.verdict:
            return say(
                "run/matches-by-luck",
                "✗ the numbers match here, but it is wrong on the chip: {rules}",
                rules=errors,
            )
        if errors:
            return say("run/wrong-on-chip", "✗ wrong on the chip: {rules}", rules=errors)
        if self.verdict:
            return f"✓ {self.verdict}"
        return say("run/no-reference", "finished (no reference given)")

    @property
    def summary(self) -> str:
        """The figures of the run, in one line."""
        used = [memory for memory in LOCAL_MEMORIES if self.peak_bytes(memory)]
        if "L1" in used:  # on the cube path, an L0 is worth the room only when it overflows
            used = [m for m in used if m in ("UB", "L1") or self.peak_bytes(m) > self.chip.capacity(m)]
        shares = [
            f"{memory} {_percent(self.peak_bytes(memory), self.chip.capacity(memory))}" for memory in used
        ]
        if "L1" in used:  # the many short loads into L0 would hide the few that matter
            copies = say_count(
                "run/transfers-from-gm",
                "{count:,} transfer from GM",
                "{count:,} transfers from GM",
                self.transfers("GM"),
            )
        else:
            copies = say_count("run/transfers", "{count:,} transfer", "{count:,} transfers", self.transfers())
        if self._first_calls is not None:
            copies = say(
                "run/in-first-calls",
                "{copies} in its first {calls:,} calls",
                copies=copies,
                calls=self._first_calls,
            )
        if self.stopped:
            return " · ".join([*shares, copies])
        if not self.time_is_complete:
            duration = say(
                "run/time-incomplete",
                "time incomplete: {cycles:,} cycles (model estimate) leave out the plain pointers into {arrays}",
                cycles=self.cycles,
                arrays=", ".join(array.name for array in self.arrays if array.unpriced),
            )
            return " · ".join([duration, *shares, copies])
        bound = say("run/bound-by", "bound by {pipe}", pipe=self.bound_by)
        return " · ".join([self._duration(), bound, *shares, copies])

    def _duration(self) -> str:
        if self.chip.calibrated:
            return say(
                "run/time",
                "about {cycles:,} cycles ({time:,.2f} µs, model estimate)",
                cycles=self.cycles,
                time=self.time_us,
            )
        return say(
            "run/time-uncalibrated",
            "about {cycles:,} cycles ({time:,.2f} µs, uncalibrated estimate)",
            cycles=self.cycles,
            time=self.time_us,
        )

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the timeline of every core in Chrome's trace format. It replaces only an earlier trace."""
        chrome.save(self.chip, self.blocks, path)

    def _title(self) -> str:
        if self._is_mixed:
            cubes = sum(block.kind == "cube" for block in self.blocks)
            return say(
                "run/title-mixed",
                "{name}, {cubes} cube + {vectors} vector cores of {chip}",
                name=self.name,
                cubes=cubes,
                vectors=len(self.blocks) - cubes,
                chip=self.chip,
            )
        if len(self.blocks) > self.cores:
            return say_count(
                "run/title-in-waves",
                "{name}, {blocks} blocks on {count:,} core of {chip}",
                "{name}, {blocks} blocks on {count:,} cores of {chip}",
                self.cores,
                name=self.name,
                blocks=len(self.blocks),
                chip=self.chip,
            )
        return say_count(
            "run/title",
            "{name}, {count:,} core of {chip}",
            "{name}, {count:,} cores of {chip}",
            self.cores,
            name=self.name,
            chip=self.chip,
        )

    def __repr__(self) -> str:
        head = [f"{self._title()}: {self.outcome}", self.summary]
        story = self.verdict.story if self.verdict else []
        return "\n".join([*head, *map(repr, causes(self.findings)), *story])

    def _repr_html_(self) -> str:
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.5">{escape(self._title())}: '
            f"<b>{escape(self.outcome)}</b><br>{escape(self.summary)}"
            f"{''.join(finding._repr_html_() for finding in causes(self.findings))}{story_html(self.verdict)}</div>"
        )


def story_html(verdict: Verdict | None) -> str:
    """What more there is to say of a wrong element, for a notebook."""
    if verdict is None or not verdict.story:
        return ""
    text = escape("\n".join(verdict.story))
    style = "font-family:monospace;font-size:12px;white-space:pre-wrap;margin:4px 0"
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{text}</div>'


def _offsets(array: GlobalArray, view: Array, indices: Array) -> Array:
    """Where in an array, in bytes, these elements of a view of it lie."""
    places = np.unravel_index(indices, view.shape or (1,))
    within = sum(place * stride for place, stride in zip(places, view.strides or (0,), strict=True))
    return np.asarray(address_of(view) - address_of(array.array) + within)


def _percent(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if part * 10 >= whole else f"{part / whole:.1%}"
