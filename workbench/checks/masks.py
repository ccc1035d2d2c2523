"""A core that is still in counter mode when its kernel ends."""

from ..machine.faults import Fault
from ..machine.source import Site
from ..machine.trace import BlockTrace
from ..messages import Mistake
from .base import Check
from .findings import Finding

_LEFT_COUNTING = Mistake(
    "mask/left-counting",
    "counter mode starts here, and is still on when the kernel ends. On the chip it stays on, and code that "
    "runs next on this core may take its masks for counts.",
    "Call {api.set_mask_norm} and {api.reset_mask} after the last call that needs the count.",
    "warning",
)


class Counting(dict[BlockTrace, Site]):
    """The cores that are in counter mode, and since which line. Calls keep it: `launch.state(Counting)`."""


class MaskModes(Check):
    def block_ended(self, block: BlockTrace, fault: Fault | None) -> Fault | None:
        since = self.launch.state(Counting).get(block)
        if since and not fault:
            self.log.add(Finding.of(_LEFT_COUNTING(), since), block.index)
        return fault
