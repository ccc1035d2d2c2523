"""Conflicts between cores, against a search of every pair of accesses."""

import random
from itertools import combinations
from typing import NamedTuple

import numpy as np
from kernels import ALL, gm, scratch

import workbench as wb
from workbench import asc

SIZE = 192  # floats in the one array


class Step(NamedTuple):
    block: int
    phase: int
    kind: str  # "read", "store" or "add"
    first: int
    bursts: int
    gap: int

    @property
    def elements(self):
        return {self.first + burst * (1 + self.gap) * 8 + i for burst in range(self.bursts) for i in range(8)}


def generate(seed):
    rng = random.Random(seed)
    blocks, phases = rng.randint(2, 5), rng.randint(1, 2)
    kinds = rng.choice(
        [["read", "store", "add"], ["add", "add", "add", "store"], ["add", "add", "read"], ["store"]]
    )
    steps = []
    for _ in range(rng.randint(2, 9)):
        bursts, gap = rng.randint(1, 3), rng.randint(0, 2)
        first = rng.randrange(SIZE - bursts * (1 + gap) * 8)
        steps.append(
            Step(rng.randrange(blocks), rng.randrange(phases), rng.choice(kinds), first, bursts, gap)
        )
    return blocks, phases, steps


def conflicts(steps):
    return {
        frozenset((a.block, b.block))
        for a, b in combinations(steps, 2)
        if a.block != b.block and a.phase == b.phase and a.elements & b.elements
        if {a.kind, b.kind} not in ({"read"}, {"add"})
    }


def kernel(y, phases, steps):
    tile = scratch(asc.TPipe(), np.float32, 24)
    for phase in range(phases):
        for number, step in enumerate(steps):
            if (step.block, step.phase) != (asc.get_block_idx(), phase):
                continue
            asc.duplicate(tile, 1000.0**0.5 * (number + 1), 24)  # no two stores agree
            asc.pipe_barrier(ALL)
            if step.kind == "add":
                asc.set_atomic_add(asc.float32)
            if step.kind == "read":
                asc.data_copy(tile, gm(y + step.first), asc.DataCopyParams(step.bursts, 1, step.gap, 0))
            else:
                asc.data_copy(gm(y + step.first), tile, asc.DataCopyParams(step.bursts, 1, 0, step.gap))
            asc.set_atomic_none()
            asc.pipe_barrier(ALL)
        if phase < phases - 1:
            asc.sync_all()


def test_conflicts_agree_with_a_search_of_all_pairs():
    racy = 0
    for seed in range(600):
        blocks, phases, steps = generate(seed)
        run = wb.launch(kernel, np.zeros(SIZE, np.float32), phases, tuple(steps), cores=blocks)
        found = [finding for finding in run.findings if finding.rule == "core-conflict"]
        pairs = {frozenset(block for block, _ in finding.marks) for finding in found}
        assert pairs <= conflicts(steps), f"seed {seed}: a reported pair does not conflict"
        assert any(f.severity == "error" for f in found) == bool(conflicts(steps)), f"seed {seed}"
        racy += bool(pairs)
    assert 150 < racy < 450


def test_clearing_needs_a_barrier_before_the_atomic_adds():
    for phase, rules in ((0, ["core-conflict"]), (1, [])):
        steps = (Step(0, 0, "store", 0, 1, 0), *(Step(block, phase, "add", 0, 1, 0) for block in range(4)))
        run = wb.launch(kernel, np.ones(8, np.float32), 2, steps, cores=4)
        assert [finding.rule for finding in run.findings if finding.severity != "advice"] == rules
