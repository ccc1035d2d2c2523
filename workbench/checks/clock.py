"""Readings of the clock that the finished timeline does not bear out."""

from typing import NamedTuple

from ..machine.chips import Chip
from ..machine.trace import BlockTrace, Instruction
from ..messages import Mistake
from .base import Check
from .findings import Finding

_TICKS_PER_MICROSECOND = 50
_CLOSE_ENOUGH = 0.05

OTHER_CORES = Mistake(
    "clock/other-cores",
    "{api.get_system_cycle} gave core {core} {given:,} ticks, and in the timeline it reads the clock at {actual:,}. "
    "The emulator answers while the kernel runs, before it knows what other blocks and L2 do to this one's time.",
    "The gap is ours, not your mistake. Take times from the timeline, or launch one block.",
    "warning",
)


def ticks(chip: Chip, cycles: int) -> int:
    return cycles * _TICKS_PER_MICROSECOND // chip.clock_mhz


class Reading(NamedTuple):
    block: BlockTrace
    instruction: Instruction
    given: int  # in ticks


class Readings(list[Reading]):
    """Calls note them here: `launch.state(Readings)`."""


class ClockReadings(Check):
    """Each line tells of the reading that is furthest off."""

    def launch_ended(self) -> None:
        for reading in sorted(self.launch.state(Readings), key=self._gap, reverse=True):
            block, instruction, given = reading
            actual = self._actual(reading)
            if self._gap(reading) > max(1, _CLOSE_ENOUGH * actual):
                statement = OTHER_CORES(core=block.name, given=given, actual=actual)
                finding = Finding.of(statement, instruction.site, marks=((block.index, instruction),))
                self.log.add(finding, block.index)

    def _actual(self, reading: Reading) -> int:
        return ticks(self.launch.chip, reading.instruction.start - reading.block.start)

    def _gap(self, reading: Reading) -> int:
        return abs(self._actual(reading) - reading.given)
