"""A tensor that C++ placed at an address of its own choosing. The chip ignores the size that it was given."""

from ..asc.tensors import LocalTensor
from ..machine.core import Core
from ..machine.memory import Region, round_up
from ..messages import Mistake

_TOO_SMALL = Mistake(
    "out-of-bounds/declared-size",
    "{call} uses {needed:,} B of {name}, which is declared with {nbytes:,} B. The chip ignores that size, and no "
    "other tensor starts in the rest, so the run goes on.",
    "Declare what it uses, so that the next tensor is not placed on top of it.",
    "warning",
)


class PlacedTensor(LocalTensor):
    """Its buffer grows into free memory. To reach another tensor, or the memory's end, still stops the run."""

    __slots__ = ()

    def _overrun(self, core: Core, op: str, region: Region) -> None:
        buffer, storage = self._buffer, self._buffer.storage
        neighbours = [other.start for other in storage.buffers if other.start > buffer.start]
        limit = min([len(storage.data), *neighbours])
        if region.start < self._start or not buffer.end < region.end <= limit:
            return super()._overrun(core, op, region)
        needed = round_up(region.end - buffer.start)
        statement = _TOO_SMALL(call=op, needed=needed, name=buffer.name, nbytes=buffer.nbytes)
        core.remark(_TOO_SMALL.rule, lambda: statement, region)
        buffer.end = buffer.start + needed
        if buffer.memory in core.trace.reserved:
            core.trace.reserved[buffer.memory] = max(core.trace.reserved[buffer.memory], buffer.end)
