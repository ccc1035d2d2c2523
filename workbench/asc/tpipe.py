"""TPipe, which hands out a core's memories and event ids."""

from collections import Counter

from ..machine.arguments import member
from ..machine.faults import Fault
from ..messages import queues as mistakes
from ..messages.sync import NO_IDS
from .call import enter
from .enums import HardEvent, TPosition
from .ops.pools import CarvesPools
from .positions import memory_of
from .queues import MAX_BUFFERS, BufferOwner, TBuf, TQueBind, buffers_asked_for
from .sync import EVENT_IDS


class TPipe(CarvesPools):
    """Hands out a core's memories, back to back in call order. Its buffers last until the block ends."""

    def __init__(self) -> None:
        core = enter()
        if core.tpipe is not None:
            raise Fault(mistakes.SECOND_TPIPE(place=core.site_of(core.tpipe._site)))
        core.tpipe, self._site = self, core.site
        self._owners: list[BufferOwner] = []
        self._queue_events: Counter[BufferOwner] = Counter()  # how many event ids each queue holds
        self._taken_events: set[tuple[HardEvent, int]] = set()  # the ids that the kernel took by hand

    def init_buffer(
        self,
        que: TQueBind | TBuf | None = None,
        num: int | None = None,
        len: int | None = None,
        *,
        buf: TBuf | None = None,
    ) -> None:
        """`init_buffer(queue, number, bytes)` or `init_buffer(tbuf, bytes)`. Sizes round up to 32 B."""
        core = enter()
        owner, num, nbytes = buffers_asked_for(que or buf, num, len)
        total = num + self._buffer_count()
        if total > MAX_BUFFERS:
            raise Fault(mistakes.TOO_MANY_BUFFERS(total=total, most=MAX_BUFFERS))
        if owner._position is TPosition.CO2:
            return
        memory = memory_of(core, owner._position)
        buffers = [core.reserve(owner._label, memory, nbytes) for _ in range(num)]
        for buffer in buffers:
            buffer.position = owner._position.name
        owner._receive(buffers, self._queue_events)
        self._owners.append(owner)

    def _buffer_count(self) -> int:
        return sum(len(owner._buffers) for owner in self._owners)

    def reset(self) -> None:
        """Wait for all pipes, then drop every buffer and event id."""
        core = enter()
        core.barrier_all()
        for buffer in core.trace.buffers:
            if buffer.holder:
                buffer.holder.freed_at, buffer.holder = core.site, None
        for owner in self._owners:
            owner._receive([], Counter())
        for memory in core.memories.values():
            memory.top = 0
            if not core.trace.overflowed:  # or else the finding is still to list them
                memory.buffers = []
        self._owners, self._queue_events, self._taken_events = [], Counter(), set()

    def destroy(self) -> None:
        """End this TPipe's life, so that another may be made."""
        self.reset()
        enter(0).tpipe = None

    def fetch_event_id(self, event: HardEvent) -> int:
        """The lowest free id for this kind of flag, without taking it."""
        enter()
        event = member(HardEvent, event)
        for event_id in range(EVENT_IDS):
            if (event, event_id) not in self._taken_events:
                return event_id
        raise Fault(NO_IDS(count=EVENT_IDS, event=event))

    def alloc_event_id(self, event: HardEvent) -> int:
        """Take the lowest free id for this kind of flag."""
        event_id = self.fetch_event_id(event)
        self._taken_events.add((member(HardEvent, event), event_id))
        return event_id

    def release_event_id(self, id: int, event: HardEvent) -> None:
        """Give an id back. The two arguments may come in either order."""
        enter()
        if isinstance(id, HardEvent):
            id, event = event, id
        self._taken_events.discard((member(HardEvent, event), id))
