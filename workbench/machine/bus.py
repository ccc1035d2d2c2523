"""The way from the cores to GM: each core's own port, then one bus to L2 and HBM that all cores share.

The bus serves one request after another, and what L2 holds passes several times faster than what it misses. A copy
leaves its pipe when its port and the bus are done with it. docs/fidelity.md says where the figures come from.
"""

from math import ceil

from . import l2
from .chips import Chip
from .memory import Buffer, GlobalArray
from .trace import MTE2, Instruction

_BURST_OVERHEAD = 48  # bytes that each burst takes from the bus, beyond its own
_WRITE_BACK = 2  # how many times longer HBM takes for a byte that L2 writes back than for one that is read
_SAME_LINE = 1.75  # how many times longer a read takes if another core is reading the same line
_STORE = 0.3  # what a store into L2 takes from the bus, against a read from there
_STORE_WAIT = 1 / 3  # the share of the bus's queue that such a store waits for
_STORE_WAIT_IN_BYPASS = 1.3  # the same, behind reads that bypass L2


class Bus:
    """Requests must come in the order of their start times."""

    def __init__(self, chip: Chip, arrays: list[GlobalArray]) -> None:
        self._chip = chip
        self._l2 = l2.for_launch(chip.l2, arrays)
        self._places: dict[Buffer, tuple[int, int]] = {array: self._l2.place(array) for array in arrays}
        self._free = 0.0  # when the bus has served all requests so far
        self._bypass_until = 0.0  # when it has served the last read that bypasses L2
        # By first sector: the core that reads it, and when that is served.
        self._reads: dict[tuple[int, int], tuple[int, int]] = {}
        self._last_read: dict[int, tuple[int, int]] = {}  # each core's key in that table

    def serve(self, copy: Instruction, core: int) -> int:
        """Settle a copy's cost, latency and misses, and return when it leaves its pipe."""
        reads = copy.pipe_id == MTE2
        region = copy.reads[0] if reads else copy.writes[0]
        allocation, shift = self._places[region.buffer]
        start = region.start + shift
        absent, copy.written_back = self._l2.access(allocation, start, region, not reads)
        if copy.start > self._free:
            self._free = copy.start
        if copy.written_back:
            self._hold(copy, copy.written_back * _WRITE_BACK / self._chip.bus_rate)
        bursts = 1 if region.offsets is None else len(region.offsets)
        load = copy.bus + bursts * _BURST_OVERHEAD
        if not reads:
            copy.missed = copy.nbytes if region.bypasses_l2 else 0
            copy.hbm_bytes = copy.missed + copy.written_back
            return max(copy.start + copy.cost, ceil(self._write(copy, load)))
        copy.missed = absent if absent < copy.nbytes else copy.nbytes
        # L2 fetches whole sectors, however little of each is asked for.
        if unasked := 0 if region.bypasses_l2 else absent - copy.missed:
            self._hold(copy, unasked / self._chip.bus_rate)
        copy.hbm_bytes = copy.missed + unasked + copy.written_back
        return self._read(copy, core, load, (allocation, start // l2.SECTOR))

    def _hold(self, copy: Instruction, cycles: float) -> None:
        self._free += cycles
        copy.bus_cycles += cycles

    def _read(self, copy: Instruction, core: int, load: float, line: tuple[int, int]) -> int:
        chip, missed = self._chip, copy.missed / copy.nbytes
        hit_rate = chip.l2_to_ub_rate if copy.writes[0].buffer.memory == "UB" else chip.l2_to_l1_rate
        copy.cost = max(copy.cost, ceil(copy.bus * (missed / chip.read_rate + (1 - missed) / hit_rate)))
        copy.latency = round(missed * chip.read_latency + (1 - missed) * chip.l2_latency)
        other, until = self._reads.get(line, (core, 0))
        if other != core and until + copy.latency > copy.start:
            copy.contended = True
            load *= _SAME_LINE
        self._hold(copy, load * (missed / chip.bus_rate + (1 - missed) / chip.l2_rate))
        served = ceil(self._free)
        if copy.reads[0].bypasses_l2:
            self._bypass_until = served
        previous = self._last_read.get(core, line)
        if self._reads.get(previous, (None, 0))[0] == core:
            del self._reads[previous]
        leaves = max(served, copy.start + copy.cost)
        self._reads[line], self._last_read[core] = (core, leaves), line
        return leaves

    def _write(self, copy: Instruction, load: float) -> float:
        if copy.missed:
            self._hold(copy, load / self._chip.bus_rate)
            return self._free
        share = _STORE_WAIT_IN_BYPASS if self._bypass_until > copy.start else _STORE_WAIT
        wait = share * (self._free - copy.start)
        self._hold(copy, load * _STORE / self._chip.l2_rate)
        return copy.start + copy.cost + wait
