"""The one interface through which anything learns what a launch does. Every check is an Observer."""

from collections.abc import Callable

from ..messages import Phrase, Statement
from .dtypes import Array
from .faults import Fault
from .memory import Region
from .ordering import Hazard
from .shadow import Origin
from .source import Site
from .trace import BlockTrace, Instruction


class Observer:
    """Override the events that matter to you. An observer reads what it is given, and changes none of it.

    The events of one block come in program order. Those of several blocks alternate if there is a sync_all.
    """

    pipes: tuple[int, ...] = ()  # the pipes whose instructions it wants to see

    def instruction(self, block: BlockTrace, instruction: Instruction, stored: Array | None) -> None:
        """An instruction is about to put the bytes `stored` into its first destination, and join the trace."""

    def hazard(self, block: BlockTrace, instruction: Instruction, hazard: Hazard) -> None:
        """Nothing orders this instruction against an earlier one that touches the same bytes."""

    def unsound(self, block: BlockTrace, site: Site, origin: Origin, values: Array, result: Phrase) -> None:
        """These unsound values decide a result at this line. Those that go to GM stay in its shadow instead."""

    def remark(
        self, block: BlockTrace, site: Site, rule: str, word: Callable[[], Statement], region: Region | None
    ) -> None:
        """The call being made has seen a mistake that the chip would let pass. `word` is slow: call it once."""

    def block_ended(self, block: BlockTrace, fault: Fault | None) -> Fault | None:
        """A block has ended, or a fault has stopped it. Return the fault that is to stop the launch, if any."""
        return fault

    def launch_ended(self) -> None:
        """Every block has ended without a fault, and the trace has its times."""
