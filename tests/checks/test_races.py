"""The race check against a brute-force search of an ordering graph that shares no code with it."""

import random
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pytest
from kernels import ALL, gm, scratch

import workbench as wb
from workbench import asc

PIPES = ("V", "MTE2", "MTE3")
PER_BLOCK = 8  # floats in 32 B


class Work(NamedTuple):
    pipe: str
    reads: frozenset
    writes: frozenset
    call: object  # takes the tensors by the name of their memory

    def conflicts(self, other):
        return not (
            self.writes.isdisjoint(other.writes)
            and self.writes.isdisjoint(other.reads)
            and self.reads.isdisjoint(other.writes)
        )


class Program:
    """Calls, and their graph: a node is a moment, and `before` lists the moments that must come first."""

    def __init__(self, blocks):
        self.blocks, self.calls, self.before = blocks, [], []
        self.scalar = self.node()  # where the scalar pipe has got to; it issues everything
        self.gate = dict.fromkeys(PIPES, self.scalar)  # the last start, wait or barrier on each pipe
        self.work = {pipe: [] for pipe in PIPES}  # (work, the node of its end)
        self.flags = {}
        self.races = set()  # pairs of (pipe, number on that pipe)

    def node(self, *before):
        self.before.append(before)
        return len(self.before) - 1

    def past(self, *nodes):
        seen, pending = set(), list(nodes)
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                pending += self.before[node]
        return seen

    def drained(self, pipe):
        if pipe == "S":
            return self.scalar
        return self.node(self.scalar, self.gate[pipe], *(end for _, end in self.work[pipe]))

    def hold(self, pipe, *nodes):
        if pipe == "S":
            self.scalar = self.node(self.scalar, *nodes)
        else:
            self.gate[pipe] = self.node(self.scalar, self.gate[pipe], *nodes)

    def unordered(self, work, *after):
        done = self.past(self.scalar, self.gate.get(work.pipe, self.scalar), *after)
        return [
            (pipe, number)
            for pipe in PIPES
            for number, (earlier, end) in enumerate(self.work[pipe])
            if end not in done and not pipe == work.pipe == "V" and work.conflicts(earlier)
        ]

    def add(self, work, may_race):
        rivals = self.unordered(work)
        if work.pipe == "S":
            waits = {pipe: self.drained(pipe) for pipe, _ in rivals}
            for pipe in waits:
                others = [node for other, node in waits.items() if other != pipe]
                if all(other != pipe for other, _ in self.unordered(work, *others)):
                    return  # one wait makes another needless, and no rule says whether the compiler keeps it
            self.hold("S", *waits.values())
        elif rivals and not may_race:
            return
        else:
            self.races |= {(rival, (work.pipe, len(self.work[work.pipe]))) for rival in rivals}
            self.hold(work.pipe)
            self.work[work.pipe].append((work, self.node(self.gate[work.pipe])))
        self.calls.append(work.call)

    def toggle(self, source, target, event_id):
        """Set a flag, or wait for it if it is set."""
        key = source, target, event_id
        if key in self.flags:
            self.hold(target, self.flags.pop(key))
        else:
            self.flags[key] = self.drained(source)
        call = asc.set_flag if key in self.flags else asc.wait_flag
        self.calls.append(lambda _: call(asc.HardEvent[f"{source}_{target}"], event_id))

    def barrier(self, pipe):
        if pipe == "ALL":
            self.hold("S", *map(self.drained, PIPES))
        else:
            self.hold(pipe, self.drained(pipe))
        self.calls.append(lambda _: asc.pipe_barrier(asc.PipeID[f"PIPE_{pipe}"]))

    def reported(self):
        """The pairs that the emulator marks as races."""

        def kernel(address):
            size = self.blocks * PER_BLOCK
            tensors = {"GM": gm(address, size), "UB": scratch(asc.TPipe(), np.float32, size)}
            asc.duplicate(tensors["UB"], 1.0, size)
            asc.pipe_barrier(ALL)
            for call in self.calls:
                call(tensors)

        run = wb.launch(kernel, np.ones(self.blocks * PER_BLOCK, np.float32))
        names = {}
        for pipe in PIPES:
            issued = [i for i in run.blocks[0].instructions[1:] if i.pipe == pipe]
            assert len(issued) == len(self.work[pipe])
            names |= {instruction: (pipe, number) for number, instruction in enumerate(issued)}
        between_pipes = [f for f in run.findings if f.rule == "race" and "data cache" not in f.message]
        return {tuple(names[i] for _, i in f.marks) for f in between_pipes}


def bursts(rng, memory, blocks, count, length, gap=0):
    """A random place for these bursts: its first element, and its bytes. GM needs no alignment."""
    first = rng.randint(0, blocks - count * (length + gap) + gap) * PER_BLOCK
    if memory == "GM" and first and rng.random() < 0.3:
        first -= rng.choice([1, 7])
    starts = (first * 4 + burst * (length + gap) * 32 for burst in range(count))
    return first, frozenset((memory, start + byte) for start in starts for byte in range(length * 32))


def copy(rng, blocks):
    pipe, src, dst = rng.choice([("MTE2", "GM", "UB"), ("MTE3", "UB", "GM")])
    count, length, gaps = rng.choice([1, 1, 2, 3]), rng.randint(1, 2), (rng.randint(0, 3), rng.randint(0, 3))
    source, reads = bursts(rng, src, blocks, count, length, gaps[0])
    target, writes = bursts(rng, dst, blocks, count, length, gaps[1])
    how = length * PER_BLOCK if count == 1 else asc.DataCopyParams(count, length, *gaps)
    return Work(pipe, reads, writes, lambda t: asc.data_copy(t[dst][target:], t[src][source:], how))


def vector(rng, blocks):
    count = rng.randint(1, 2 * PER_BLOCK)
    source, target = (2 * PER_BLOCK * rng.randrange(blocks // 2) for _ in range(2))
    reads, writes = (frozenset(("UB", at * 4 + b) for b in range(count * 4)) for at in (source, target))
    if rng.random() < 0.3:
        return Work("V", frozenset(), writes, lambda t: asc.duplicate(t["UB"][target:], 2.0, count))
    return Work("V", reads, writes, lambda t: asc.abs(t["UB"][target:], t["UB"][source:], count))


def scalar(rng, blocks):
    memory, index = rng.choice(["UB", "UB", "GM"]), rng.randrange(blocks * PER_BLOCK)
    touched = frozenset((memory, index * 4 + byte) for byte in range(4))
    if rng.random() < 0.5:
        return Work("S", touched, frozenset(), lambda t: t[memory].get_value(index))
    return Work("S", frozenset(), touched, lambda t: t[memory].set_value(index, 3.0))


# The size of each memory in blocks, the number of steps, and the weights of the kinds of step.
SHAPES = {
    "small": (12, (4, 40), {copy: 6, vector: 3, scalar: 3, "flag": 3, "wait": 4, "barrier": 1}),
    "long": (900, (320, 400), {copy: 200, vector: 10, scalar: 6, "flag": 3, "wait": 2, "barrier": 0.5}),
}


def generate(shape, seed):
    """Work that would race is left out until a random step, so that a lone race is common and cannot hide."""
    rng = random.Random(seed)
    blocks, lengths, weights = SHAPES[shape]
    program, steps = Program(blocks), rng.randint(*lengths)
    careless_from, enough = rng.choice([steps, rng.randrange(steps), steps // 2]), rng.choice([1, 1, 1000])
    for step, kind in enumerate(rng.choices(list(weights), list(weights.values()), k=steps)):
        if kind == "flag":
            program.toggle(*rng.choice(list(permutations(("S", *PIPES), 2))), rng.randrange(2))
        elif kind == "wait":
            if program.flags:
                program.toggle(*rng.choice(list(program.flags)))
        elif kind == "barrier":
            program.barrier(rng.choice([*PIPES, *PIPES, "ALL"]))
        else:
            program.add(kind(rng, blocks), may_race=step >= careless_from and len(program.races) < enough)
    for key in list(program.flags):
        program.toggle(*key)
    return program


@pytest.mark.parametrize(("shape", "programs"), [("small", 1500), ("long", 30)])
def test_races_agree_with_a_search_of_the_ordering_graph(shape, programs):
    racy = lone = 0
    for seed in range(programs):
        program = generate(shape, seed)
        reported = program.reported()
        assert reported <= program.races, f"seed {seed}: a reported pair is ordered, or shares no byte"
        assert bool(reported) == bool(program.races), f"seed {seed}: missed {program.races}"
        assert shape == "small" or len(program.work["MTE2"]) + len(program.work["MTE3"]) >= 100
        racy += bool(program.races)
        lone += len(program.races) == 1
    assert programs / 4 < racy < programs * 3 / 4
    assert lone > programs / 8
