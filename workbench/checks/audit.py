"""For a kernel that is being judged: its inputs stay as they are, and only instructions change a memory."""

from collections.abc import Sequence

import numpy as np

from ..machine.dtypes import Array
from ..machine.launch import Launch
from ..machine.memory import Buffer, GlobalArray, Region
from ..machine.observer import Observer
from ..machine.trace import PIPES, BlockTrace, Instruction
from ..messages import Mistake
from .batches import Batch
from .findings import Finding, Log

CHANGED = Mistake(
    "input-changed/unseen",
    "the input {array} does not hold what it held before the launch.",
    "An input belongs to the caller. Put results in the output, and intermediates in UB or a workspace.",
)
_OVERWRITTEN = Mistake(
    "input-changed/written",
    "this line changes the input {array}.",
    "An input belongs to the caller. Put results in the output, and intermediates in UB or a workspace.",
)
_POINTED_AT = Mistake(
    "input-changed/pointer",
    "the kernel stores into the input {array} through a plain pointer.",
    "An input belongs to the caller. Put results in the output, and intermediates in UB or a workspace.",
)
_READS_PLANTED = Mistake(
    "bypass/read",
    "this line reads bytes of {buffer} that no instruction put there.",
    "The chip has no way round its instructions. Leave the emulator's own arrays alone.",
)
_LEFT_PLANTED = Mistake(
    "bypass/left",
    "{array} ends with bytes that no instruction put there.",
    "The chip has no way round its instructions. Leave the emulator's own arrays alone.",
)
RULES = (CHANGED.rule, _LEFT_PLANTED.rule)


class Audit(Observer):
    """Gives each memory a witness: a second copy, which only the engine's stores reach. The two must agree."""

    pipes = tuple(range(len(PIPES)))

    def __init__(self, launch: Launch, log: Log, inputs: Sequence[Array]) -> None:
        self._launch, self._log = launch, log
        self._inputs = {
            array for array in launch.arrays if any(np.may_share_memory(array.array, each) for each in inputs)
        }
        for array in launch.arrays:
            array.storage.witness = array.storage.data.copy()

    def guards(self, buffer: Buffer) -> bool:
        """Whether it must see each store to this buffer."""
        return buffer in self._inputs

    def instruction(self, block: BlockTrace, instruction: Instruction, stored: Array | None) -> None:
        if type(instruction) is Batch:  # each of its reads was compared as it was made
            return
        for region in instruction.reads + instruction.writes:
            storage = region.buffer.storage
            if storage.witness is None:
                storage.witness = storage.data.copy()
        for region in instruction.reads:
            if _is_planted(region):
                statement = _READS_PLANTED(buffer=region.buffer.name)
                self._report(Finding.of(statement, instruction.site), block, instruction, region)
        if stored is not None and (target := instruction.writes[0]).buffer in self._inputs:
            held = target.take(target.buffer.storage.data)
            if held.tobytes() != stored.tobytes():
                statement = _OVERWRITTEN(array=target.buffer.name)
                self._report(Finding.of(statement, instruction.site), block, instruction, target)

    def _report(self, finding: Finding, block: BlockTrace, instruction: Instruction, region: Region) -> None:
        finding.marks, finding.region = ((block.index, instruction),), region
        self._log.add(finding, block.index)

    def launch_ended(self) -> None:
        for array in self._launch.arrays:
            whole = Region(array, array.start, array.nbytes)
            if array in self._inputs and array.untraced:
                statement = _POINTED_AT(array=array.name)
                self._log.add(Finding.of(statement, self._launch.entry, region=whole), 0, array)
            if array not in self._inputs and _is_planted(whole):
                statement = _LEFT_PLANTED(array=array.name)
                self._log.add(Finding.of(statement, self._launch.entry, region=whole), 0, array)
        for array in self._launch.arrays:
            array.storage.witness = None  # a Run keeps its arrays


def _is_planted(region: Region) -> bool:
    storage = region.buffer.storage
    if storage.witness is None or _takes_plain_stores(region.buffer):
        return False
    return region.take(storage.data).tobytes() != region.take(storage.witness).tobytes()


def _takes_plain_stores(buffer: Buffer) -> bool:
    """C++ may store through a plain pointer, and the bridge fills in the addresses of a list."""
    return isinstance(buffer, GlobalArray) and (buffer.untraced or buffer.role == "list")
