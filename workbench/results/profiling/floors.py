"""The least time in which a chip could move a run's bytes and do its arithmetic.

Each floor takes one resource alone, at its full rate, shared evenly by the cores, with no latency.
"""

from __future__ import annotations

from math import ceil

from ...checks.traffic import collect, spans, union
from ...machine.costs import _VECTOR_MINIMUM
from ...machine.forms import LaneWise
from ...machine.trace import FIX, MTE2, Instruction, M, V
from ..run import Run


def compulsory_bytes(run: Run) -> int:
    """Each byte that the run copies from GM, once, unless L2 had it already: from a store, or an earlier launch."""
    total = 0
    for accesses in collect(run.blocks).values():
        if reads := [access for access in accesses if access.instruction.pipe_id == MTE2]:
            starts, ends = union(*spans(reads)[:2])
            missed = sum(access.instruction.missed for access in reads)
            total += min(int((ends - starts).sum()), missed)
    return total


def _vector_work(instruction: Instruction) -> float:
    """The cycles that its elements would take in long instructions, with every lane in use and no bank conflict."""
    assert isinstance(instruction.form, LaneWise)
    grid, cycles = instruction.form.grid, instruction.cost - instruction.conflict
    if cycles == _VECTOR_MINIMUM:  # this hides its rate, so take the fastest
        cycles = min(cycles, grid.repeats)
    return cycles * min(1, grid.count / max(grid.repeats * grid.width, 1))


class Demand:
    """What a run asks of each resource, over all its cores. `amounts` are bytes, or cycles for "V" and "M"."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._drained = 0  # Fixpipe's rate counts the bytes that leave L0C
        vector, cube = 0.0, 0
        for block in run.blocks:
            self._drained += sum(
                each.reads[0].nbytes for each in block.by_pipe[FIX] if each.route and each.route[0] == "L0C"
            )
            vector += sum(_vector_work(each) for each in block.by_pipe[V] if each.writes)
            cube += sum(each.cost for each in block.by_pipe[M])
        amounts = {
            "HBM": compulsory_bytes(run),
            "MTE2": run.bytes_moved("GM"),
            "MTE1": sum(run.bytes_moved("L1", memory) for memory in ("L0A", "L0B", "BT")),
            "V": ceil(vector),
            "M": cube,
            "FIX": self._drained,
            "MTE3": run.bytes_moved("UB", "GM") + run.bytes_moved("L1", "GM"),
        }
        self.amounts = {name: amount for name, amount in amounts.items() if amount}

    def floors(self, by_kind: dict[str, int]) -> dict[str, int]:
        """The cycles that each resource needs on this many cube and vector cores."""
        cores = max(sum(by_kind.values()), 1)
        cubes, vectors = by_kind.get("cube") or cores, by_kind.get("vector") or cores
        run, chip = self._run, self._run.chip
        cold = self.amounts.get("HBM", 0)
        warm = run.bytes_moved("GM") - cold
        hit_rates = [
            chip.l2_to_ub_rate if dst == "UB" else chip.l2_to_l1_rate
            for src, dst in run.routes
            if src == "GM"
        ]
        ports = (cold / chip.read_rate + warm / max([chip.read_rate, *hit_rates])) / cores
        bus = cold / chip.bus_rate + warm / max(chip.bus_rate, chip.l2_rate)
        loads = run.bytes_moved("L1", "L0A") / chip.l0a_rate + run.bytes_moved("L1", "L0B") / chip.l0b_rate
        loads += run.bytes_moved("L1", "BT") / chip.bt_rate
        cycles = {
            "HBM": max(cold / chip.read_rate / cores, cold / chip.bus_rate),
            "MTE2": max(ports, bus),
            "MTE1": loads / cubes,
            "V": self.amounts.get("V", 0) / vectors,
            "M": self.amounts.get("M", 0) / cubes,
            "FIX": self._drained / chip.fixpipe_rate / cubes,
            "MTE3": self.amounts.get("MTE3", 0) / chip.write_rate / vectors,
        }
        return {name: ceil(cycles[name]) for name in self.amounts}
