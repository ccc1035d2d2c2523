"""What a block leaves behind: a flag that is still set, or a buffer that is still held."""

from ..machine.faults import Fault
from ..machine.memory import Allocation, Buffer, Region
from ..machine.trace import BlockTrace
from ..messages import Mistake
from .base import Check
from .findings import Finding

FLAG_LEFT = Mistake(
    "flag/left-set",
    "flag {event} (id {id}) is still set when the kernel ends. On the chip it stays set, and can hang the next kernel.",
    "Give every {api.set_flag} its {api.wait_flag}, also after a loop's last pass.",
)
LEAKS = {
    "allocated": Mistake(
        "leak/allocated",
        "{buffer} is allocated here and never freed. With more tiles, the queue runs dry.",
        "Call {api.free_tensor} after its last use.",
        "warning",
    ),
    "enqueued": Mistake(
        "leak/enqueued",
        "{buffer} is allocated here, last enqueued at {place}, and never freed. With more tiles, the queue runs dry.",
        "Call {api.free_tensor} after its last use.",
        "warning",
    ),
    "dequeued": Mistake(
        "leak/dequeued",
        "{buffer} is allocated here, last dequeued at {place}, and never freed. With more tiles, the queue runs dry.",
        "Call {api.free_tensor} after its last use.",
        "warning",
    ),
}


class Leftovers(Check):
    def block_ended(self, block: BlockTrace, fault: Fault | None) -> Fault | None:
        if fault:
            return fault
        for (_, _, event_id), flag in block.open_flags.items():
            return Fault(FLAG_LEFT(event=flag.event, id=event_id), flag.set_at)
        for buffer in block.buffers:
            if buffer.holder:
                self.log.add(_leak(buffer, buffer.holder), block.index)
        return None


def _leak(buffer: Buffer, holder: Allocation) -> Finding:
    statement = LEAKS[holder.state](buffer=buffer.name, place=holder.since.beside(holder.allocated_at))
    region = Region(buffer, buffer.start, buffer.nbytes)
    return Finding.of(statement, holder.allocated_at, other=holder.since, region=region)
