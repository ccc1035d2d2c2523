"""Queues, which pass buffers from one pipe to another, and TBufs, which do not.

No queue call holds up the program. Each is bookkeeping, plus a flag set on one pipe or awaited on another.
"""

from __future__ import annotations

from collections import Counter, deque
from typing import Any

from ..host.names import learner_frames, variable_name
from ..machine.arguments import ArgumentError, element_type, member, ranged
from ..machine.core import Core
from ..machine.faults import Fault
from ..machine.memory import DATA_BLOCK, Allocation, Buffer, round_up
from ..machine.trace import Flag
from ..messages import nouns
from ..messages import queues as mistakes
from .call import enter
from .enums import TPosition
from .positions import ENDS, hop, memory_of
from .sync import EVENT_IDS
from .tensors import LocalTensor, require_tensor

MAX_BUFFERS = 64


class BufferOwner:
    """Something that init_buffer gives buffers to. They go by the name that the learner gave to it."""

    def __init__(self, position: TPosition) -> None:
        self._position = position
        self._label = str(position)
        self._buffers: list[Buffer] = []
        self._used = False

    def _receive(self, buffers: list[Buffer], events: Counter[BufferOwner]) -> None:
        """Start afresh with these buffers. `events` counts, for each queue of the TPipe, the event ids it holds."""
        self._buffers, self._events, self._used = buffers, events, False
        self._take_name()

    def _take_name(self) -> None:
        """The outermost frame has the best name: a helper's is just `queue`."""
        self._label = variable_name(lambda value: value is self, learner_frames()[::-1]) or self._label
        for number, buffer in enumerate(self._buffers):
            buffer.group = self._label
            buffer.name = f"{self._label}[{number}]" if len(self._buffers) > 1 else self._label

    def _first_use(self) -> None:
        self._take_name()
        if not self._buffers:
            memory_of(enter(0), self._position)  # a position without memory is the deeper cause
            raise Fault(mistakes.NO_BUFFERS(queue=self._label))
        self._used = True


class TBuf(BufferOwner):
    """One scratch buffer. It sets no flags, and there is nothing to free."""

    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        super().__init__(member(TPosition, pos))

    def get(self, dtype: Any, len: int | None = None) -> LocalTensor:
        """The buffer as a tensor, or its first `len` elements."""
        return self.get_with_offset(len, 0, dtype)

    def get_with_offset(self, size: int | None, buf_offset: int, dtype: Any) -> LocalTensor:
        """`size` elements, starting `buf_offset` bytes in."""
        enter()
        if not self._used:
            self._first_use()
        buffer, dtype, offset = self._buffers[0], element_type(dtype), ranged(buf_offset, nouns.BYTE_OFFSET)
        room = (buffer.nbytes - offset) // dtype.itemsize
        size = max(room, 0) if size is None else ranged(size, nouns.SIZE)
        if offset % DATA_BLOCK:
            raise Fault(mistakes.ODD_OFFSET(buffer=self._label, offset=offset))
        if size > room:
            raise Fault(
                mistakes.PAST_TBUF(
                    size=size, dtype=dtype, offset=offset, nbytes=buffer.nbytes, buffer=self._label
                )
            )
        return LocalTensor._at(buffer, buffer.start + offset, size, dtype)

    # A TBuf accepts the queue calls, as it does on the chip. They synchronise nothing.
    alloc_tensor = deque = get

    def enque(self, tensor: LocalTensor) -> bool:
        return True

    def free_tensor(self, tensor: LocalTensor) -> None:
        pass


class TQueBind(BufferOwner):
    """A queue from one position to another. `depth` is how many tensors may wait in it at once.

    Each buffer goes round: alloc_tensor, enque, deque, free_tensor. The producer pipe fills it, and the consumer
    pipe drains it. enque and deque make the consumer wait for the producer; free_tensor and alloc_tensor, the
    producer for the consumer.
    """

    def __init__(self, src: TPosition, dst: TPosition, depth: int = 1) -> None:
        enter(0)
        position, self._producer, self._consumer = hop(member(TPosition, src), member(TPosition, dst))
        super().__init__(position)
        self._depth = ranged(depth, nouns.DEPTH, MAX_BUFFERS, low=1)
        self._waiting: deque[tuple[LocalTensor, Flag]] = deque()

    def _receive(self, buffers: list[Buffer], events: Counter[BufferOwner]) -> None:
        super()._receive(buffers, events)
        self._waiting.clear()
        self._freed: list[Flag | None] = [None] * len(buffers)  # what the next use of each buffer waits for
        self._next_slot, self._following = 0, [*range(1, len(buffers)), 0]
        self._tiles = 0

    def alloc_tensor(self, dtype: Any) -> LocalTensor:
        """Take the next free buffer. The filling pipe will wait until its last contents have been used."""
        core = enter()
        if not self._used:
            self._first_use()
        dtype, slot = element_type(dtype), self._next_slot
        while (buffer := self._buffers[slot]).holder is not None:
            slot = self._following[slot]
            if slot == self._next_slot:
                raise self._all_held(core)
        self._next_slot = self._following[slot]
        if flag := self._freed[slot]:
            self._freed[slot] = None
            core.wait_flag(flag)
        elif self._producer != self._consumer:
            self._claim_event()
        buffer.allocations.append(len(core.trace.instructions))
        buffer.tile, self._tiles = self._tiles, self._tiles + 1
        buffer.holder = Allocation(self, slot, core.site)
        size = (buffer.end - buffer.start) // dtype.itemsize
        return LocalTensor._at(buffer, buffer.start, size, dtype, buffer.holder)

    def enque(self, tensor: LocalTensor, src: TPosition | None = None, dst: TPosition | None = None) -> bool:
        """Hand a filled tensor on: sets a flag on the filling pipe. `src` and `dst` name another hop."""
        core = enter()
        allocation = self._own(core, "enque", tensor)
        if allocation.state == "enqueued":
            place = core.site_of(allocation.since)
            raise Fault(mistakes.ALREADY_WAITING(tensor=tensor._name(), queue=self._label, place=place))
        if len(self._waiting) >= self._depth:
            raise Fault(mistakes.FULL(queue=self._label, depth=self._depth))
        pipes = (self._producer, self._consumer) if src is None else _named_hop(src, dst)
        allocation.state, allocation.since = "enqueued", core.site
        self._waiting.append((tensor, core.set_flag(*pipes)))
        return True

    def deque(self, dtype: Any, src: TPosition | None = None, dst: TPosition | None = None) -> LocalTensor:
        """Take the oldest tensor. This holds the draining pipe until the data is there, not the program."""
        core = enter()
        if not self._used:
            self._first_use()
        if not self._waiting:
            raise Fault(mistakes.EMPTY(queue=self._label))
        tensor, flag = self._waiting.popleft()
        if src is not None and _named_hop(src, dst) != (flag.source, flag.target):
            raise Fault(mistakes.OTHER_HOP(src=src, dst=dst, event=flag.event))
        core.wait_flag(flag)
        allocation = tensor._allocation
        assert allocation is not None
        allocation.state, allocation.since = "dequeued", core.site
        buffer, dtype = tensor._buffer, element_type(dtype)
        size = (buffer.end - buffer.start) // dtype.itemsize
        return LocalTensor._at(buffer, buffer.start, size, dtype, allocation)

    def free_tensor(self, tensor: LocalTensor) -> None:
        """Give the buffer back: sets a flag on the draining pipe, which the buffer's next use waits for."""
        core = enter()
        allocation = self._own(core, "free_tensor", tensor)
        allocation.freed_at = core.site
        tensor._buffer.holder = None
        self._freed[allocation.slot] = core.set_flag(self._consumer, self._producer)

    def free_all_event(self) -> None:
        """Wait out the flags of the freed buffers, so that other queues can use their ids."""
        core = enter()
        for slot in range(len(self._buffers)):
            if flag := self._freed[slot]:
                self._freed[slot] = None
                core.wait_flag(flag)
                self._events[self] -= 1

    def has_tensor_in_que(self) -> bool:
        enter()
        return bool(self._waiting)

    def get_tensor_count_in_que(self) -> int:
        enter()
        return len(self._waiting)

    def vacant_in_que(self) -> bool:
        enter()
        return len(self._waiting) < self._depth

    def has_idle_buffer(self) -> bool:
        enter()
        return any(buffer.holder is None for buffer in self._buffers)

    def _own(self, core: Core, op: str, tensor: LocalTensor) -> Allocation:
        """The allocation of a tensor, which must be from this queue and not yet freed."""
        if type(tensor) is not LocalTensor:
            require_tensor(tensor, op)
        allocation = tensor._allocation
        if allocation is None or allocation.queue is not self:
            self._first_use()
            owner = tensor._buffer.group
            raise Fault(mistakes.OTHER_QUEUE(call=op, tensor=tensor._name(), queue=self._label, owner=owner))
        if allocation.freed_at is not None:
            raise tensor._freed(core, op)
        return allocation

    def _all_held(self, core: Core) -> Fault:
        held = [
            mistakes.HELD[buffer.holder.state](buffer=buffer.name, place=core.site_of(buffer.holder.since))
            for buffer in self._buffers
            if buffer.holder
        ]
        return Fault(mistakes.ALL_HELD(queue=self._label, held="; ".join(held)))

    def _claim_event(self) -> None:
        """A buffer in use needs an event id, and the queues at one position share theirs."""
        self._events[self] += 1
        peers = {
            queue: ids for queue, ids in self._events.items() if ids and queue._position is self._position
        }
        if sum(peers.values()) > EVENT_IDS:
            listed = ", ".join(f"{queue._label} {ids}" for queue, ids in peers.items())
            raise Fault(mistakes.NINTH_BUFFER(position=self._position, listed=listed, ids=EVENT_IDS))


class TQue(TQueBind):
    """A queue at one position. Its depth and its number of buffers are independent."""

    def __init__(self, pos: TPosition, depth: int = 1) -> None:
        position = member(TPosition, pos)
        super().__init__(*ENDS.get(position, (position, position)), depth)


def buffers_asked_for(owner: object, num: int | None, len: int | None) -> tuple[BufferOwner, int, int]:
    """The arguments of an init_buffer: who gets buffers, how many, and the bytes of each."""
    if isinstance(owner, TBuf) and (num is None or len is None):
        num, len = 1, num if len is None else len
    if not isinstance(owner, TBuf | TQueBind) or num is None or len is None:
        raise ArgumentError(mistakes.INIT_ARGUMENTS())
    num = ranged(num, nouns.BUFFER_COUNT, 255, low=1)
    return owner, num, round_up(ranged(len, nouns.BUFFER_SIZE, 2**32 - 1, low=1))


def _named_hop(src: Any, dst: Any) -> tuple[int, int]:
    """The producer and the consumer pipe between two positions."""
    return hop(member(TPosition, src), member(TPosition, dst))[1:]
