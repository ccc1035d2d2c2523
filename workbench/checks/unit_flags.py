"""The flag bit beside each 512 B of L0C, with which Mmad and Fixpipe can pass a result on by themselves.

With a unit_flag of 2 or 3, an Mmad waits for the bit to be 0 and a Fixpipe for it to be 1. Only 3 flips it afterwards.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from ..machine.dtypes import Array
from ..machine.faults import Fault
from ..machine.forms import FLIPS, Drain, Product
from ..machine.memory import Region, ceil_div
from ..machine.trace import FIX, BlockTrace, Instruction, M, S
from ..messages import Mistake
from .base import Check

_UNIT = 512  # a result fractal is two of these

NEVER_READY = Mistake(
    "flag/unit-never-ready",
    "{api.fixpipe} with {field.unit_flag} waits for an {api.mmad} with {field.unit_flag} 3 to hand over {buffer}, "
    "and none has. The chip would hang, or take a later result.",
    "Use 3 on the last {api.mmad} into a result, and 2 on earlier ones. To read it twice, use 2 on the first {api.fixpipe}.",
)
STILL_HELD = Mistake(
    "flag/unit-still-held",
    "{api.mmad} with {field.unit_flag} waits for {buffer}, which the {api.mmad} at {place} handed over and no "
    "{api.fixpipe} has handed back. The chip would hang, or {api.fixpipe} would take an unfinished result.",
    "Use 3 only on the last {api.mmad} into a result, and on the last {api.fixpipe} that reads it.",
)
LEFT_SET = Mistake(
    "flag/unit-left-set",
    "{api.mmad} hands {buffer} over with {field.unit_flag} 3, and no {api.fixpipe} hands all of it back. "
    "On the chip the flag stays set, and can hang the next kernel.",
    "Use 3 on the last {api.fixpipe} too, and let it read all that was computed. Or clear the flags with "
    "{api.set_fix_pipe_config}.",
    severity="warning",
)


@dataclass
class _Bits:
    """One core's flags. A Fixpipe that stops short of a fractal's last rows still hands that fractal back."""

    ready: set[int] = field(default_factory=set)  # the units that a Fixpipe may read
    held: dict[int, Instruction] = field(default_factory=dict)  # by fractal, the Mmad that handed it over
    hang: Fault | None = None
    seen: int = 0  # how many of the scalar pipe's instructions have been looked at


def _units(region: Region) -> set[int]:
    starts = region.starts().tolist()
    return {unit for start in starts for unit in range(start // _UNIT, ceil_div(start + region.burst, _UNIT))}


class UnitFlags(Check):
    pipes = (M, FIX)

    def launch_started(self) -> None:
        self._bits: dict[int, _Bits] = defaultdict(_Bits)

    def instruction(self, block: BlockTrace, instruction: Instruction, stored: Array | None) -> None:
        form = instruction.form
        if isinstance(form, Product) and form.unit_flag:
            self._mmad(block, instruction, form.unit_flag == FLIPS)
        elif isinstance(form, Drain) and form.unit_flag:
            self._fixpipe(block, instruction, form.unit_flag == FLIPS)

    def _mmad(self, block: BlockTrace, mmad: Instruction, flips: bool) -> None:
        bits, result = self._bits_of(block), mmad.writes[0]
        units = _units(result)
        fractals = {unit // 2 for unit in units}
        if held := fractals & bits.held.keys():
            place = bits.held[min(held)].site.beside(mmad.site)
            self.report(STILL_HELD(buffer=result.buffer.group, place=place), block, mmad, result)
        if flips:
            bits.ready |= units
            bits.held |= dict.fromkeys(fractals, mmad)
        else:
            bits.ready -= units

    def _fixpipe(self, block: BlockTrace, fixpipe: Instruction, flips: bool) -> None:
        bits, result = self._bits_of(block), fixpipe.reads[0]
        units = _units(result)
        if not units <= bits.ready and not bits.hang:
            bits.hang = Fault(NEVER_READY(buffer=result.buffer.group), fixpipe.site)
        if flips:
            bits.ready -= units
            for unit in units:
                bits.held.pop(unit // 2, None)

    def _bits_of(self, block: BlockTrace) -> _Bits:
        """The block's flags, cleared if it has asked for that since they were last looked at."""
        bits, scalar = self._bits[block.index], block.by_pipe[S]
        if any(instruction.op == "set_fix_pipe_config" for instruction in scalar[bits.seen :]):
            bits.ready.clear()
            bits.held.clear()
        bits.seen = len(scalar)
        return bits

    def block_ended(self, block: BlockTrace, fault: Fault | None) -> Fault | None:
        if block.index not in self._bits:
            return fault
        bits = self._bits_of(block)
        del self._bits[block.index]
        if fault or bits.hang:
            return fault or bits.hang
        for mmad in dict.fromkeys(bits.held.values()):
            self.report(LEFT_SET(buffer=mmad.writes[0].buffer.group), block, mmad, mmad.writes[0])
        return None
