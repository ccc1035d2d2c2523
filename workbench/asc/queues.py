"""TPipe, which hands out memory, and the queues that pass it between pipes.

No queue call holds up the program. Each is bookkeeping, plus a flag set on one pipe or awaited on another.
"""

from __future__ import annotations

from collections import Counter, deque
from typing import Any

from ..checks.findings import Finding
from ..machine.arguments import ArgumentError, element_type, member, ranged
from ..machine.core import Core
from ..machine.faults import Fault
from ..machine.memory import DATA_BLOCK, Buffer, Region, round_up
from ..machine.source import learner_frames, variable_name
from ..machine.trace import Flag
from .call import enter
from .enums import HardEvent, TPosition
from .positions import ENDS, hop, memory_of
from .sync import EVENT_IDS
from .tensors import Allocation, LocalTensor, expect_tensor

_MAX_BUFFERS = 64


class _Owner:
    """Something that init_buffer gives buffers to."""

    def __init__(self, position: TPosition) -> None:
        self._position = position
        self._label = str(position)
        self._buffers: list[Buffer] = []
        self._used = False

    def _receive(self, pipe: TPipe, buffers: list[Buffer]) -> None:
        self._pipe, self._buffers, self._used = pipe, buffers, False
        self._take_name()

    def _take_name(self) -> None:
        """Go by the learner's own name. The outermost frame has the best one: a helper's is just `queue`."""
        self._label = variable_name(lambda value: value is self, learner_frames()[::-1]) or self._label
        for number, buffer in enumerate(self._buffers):
            buffer.group = self._label
            buffer.name = f"{self._label}[{number}]" if len(self._buffers) > 1 else self._label

    def _first_use(self) -> None:
        self._take_name()
        if not self._buffers:
            message = f"{self._label} has no buffers, so the chip would hand out a meaningless address."
            raise Fault("position", message, "Give it some with the TPipe's init_buffer first.")
        self._used = True


class TBuf(_Owner):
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
        buffer, dtype, offset = self._buffers[0], element_type(dtype), ranged(buf_offset, "the offset")
        room = (buffer.nbytes - offset) // dtype.itemsize
        size = max(room, 0) if size is None else ranged(size, "the size")
        if offset % DATA_BLOCK:
            message = f"the offset into {self._label} is {offset:,} B, which is not a multiple of 32 B."
            raise Fault("alignment", message, "This offset counts bytes. Round it up to a multiple of 32.")
        if size > room:
            message = (
                f"{size:,} {dtype} at byte {offset:,} do not fit the {buffer.nbytes:,} B of {self._label}."
            )
            raise Fault("out-of-bounds", message, "init_buffer takes bytes, not elements.")
        return LocalTensor._at(buffer, buffer.start + offset, size, dtype)

    # A TBuf accepts the queue calls, as it does on the chip. They synchronise nothing.
    alloc_tensor = deque = get

    def enque(self, tensor: LocalTensor) -> bool:
        return True

    def free_tensor(self, tensor: LocalTensor) -> None:
        pass


class TQueBind(_Owner):
    """A queue from one position to another. `depth` is how many tensors may wait in it at once."""

    def __init__(self, src: TPosition, dst: TPosition, depth: int = 1) -> None:
        enter(0)
        position, self._producer, self._consumer = hop(member(TPosition, src), member(TPosition, dst))
        super().__init__(position)
        self._depth = ranged(depth, "the depth", _MAX_BUFFERS, low=1)
        self._waiting: deque[tuple[LocalTensor, Flag]] = deque()
        self._leases: list[Allocation | None] = []

    def _receive(self, pipe: TPipe, buffers: list[Buffer]) -> None:
        super()._receive(pipe, buffers)
        self._waiting.clear()
        self._leases = [None] * len(buffers)
        self._freed: list[Flag | None] = [None] * len(buffers)  # what each buffer's next tenant waits for
        self._cursor = self._tiles = 0

    def alloc_tensor(self, dtype: Any) -> LocalTensor:
        """Take the next free buffer. The filling pipe will wait until its last tenant is done with it."""
        core = enter()
        if not self._used:
            self._first_use()
        dtype, leases, slot = element_type(dtype), self._leases, self._cursor
        while leases[slot] is not None:
            slot = (slot + 1) % len(leases)
            if slot == self._cursor:
                raise self._exhausted(core)
        self._cursor = (slot + 1) % len(leases)
        if flag := self._freed[slot]:
            self._freed[slot] = None
            core.wait_flag(flag)
        elif self._producer != self._consumer:
            self._pipe._claim_event(self)
        buffer = self._buffers[slot]
        buffer.allocations.append(len(core.trace.instructions))
        buffer.tile, self._tiles = self._tiles, self._tiles + 1
        lease = leases[slot] = Allocation(self, slot, core.site)
        return LocalTensor._at(
            buffer, buffer.start, (buffer.end - buffer.start) // dtype.itemsize, dtype, lease
        )

    def enque(self, tensor: LocalTensor, src: TPosition | None = None, dst: TPosition | None = None) -> bool:
        """Hand a filled tensor on: sets a flag on the filling pipe. `src` and `dst` name another hop."""
        core = enter()
        lease = self._own(core, "enque", tensor)
        if lease.state == "enqueued":
            message = (
                f"{tensor._name()} is already waiting in {self._label}, since {core.site_of(lease.since)}."
            )
            raise Fault("queue-full", message, "Give every enque its deque.")
        if len(self._waiting) >= self._depth:
            raise Fault(
                "queue-full",
                f"{self._label} has depth {self._depth}, and already holds that many tensors. "
                "The chip would lose track of one.",
                "deque before the next enque, or declare the queue with a greater depth.",
            )
        pipes = (self._producer, self._consumer) if src is None else _named_hop(src, dst)
        lease.state, lease.since = "enqueued", core.site
        self._waiting.append((tensor, core.set_flag(*pipes)))
        return True

    def deque(self, dtype: Any, src: TPosition | None = None, dst: TPosition | None = None) -> LocalTensor:
        """Take the oldest tensor. This holds the draining pipe until the data is there, not the program."""
        core = enter()
        if not self._used:
            self._first_use()
        if not self._waiting:
            raise Fault(
                "queue-empty",
                f"deque finds nothing in {self._label}. It never waits for a later enque, so the chip would "
                "hang or use a stale buffer.",
                "enque a tensor first. One that is needed several times is dequeued once, and kept.",
            )
        tensor, flag = self._waiting.popleft()
        if src is not None and _named_hop(src, dst) != (flag.source, flag.target):
            message = f"deque from {src} to {dst} waits for a flag that nothing sets: enque set {flag.event}."
            raise Fault("flag", message, "Name the same two positions in enque and deque.")
        core.wait_flag(flag)
        dtype, buffer, lease = element_type(dtype), tensor._buffer, tensor._lease
        assert lease is not None
        lease.state, lease.since = "dequeued", core.site
        return LocalTensor._at(
            buffer, buffer.start, (buffer.end - buffer.start) // dtype.itemsize, dtype, lease
        )

    def free_tensor(self, tensor: LocalTensor) -> None:
        """Give the buffer back: sets a flag on the draining pipe, which its next tenant waits for."""
        core = enter()
        lease = self._own(core, "free_tensor", tensor)
        lease.freed_at = core.site
        self._leases[lease.slot] = None
        self._freed[lease.slot] = core.set_flag(self._consumer, self._producer)

    def free_all_event(self) -> None:
        """Wait out the flags of the freed buffers, so that other queues can use their ids."""
        core = enter()
        for slot in range(len(self._buffers)):
            if flag := self._freed[slot]:
                self._freed[slot] = None
                core.wait_flag(flag)
                self._pipe._live[self] -= 1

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
        return None in self._leases

    def _own(self, core: Core, op: str, tensor: LocalTensor) -> Allocation:
        if type(tensor) is not LocalTensor:
            expect_tensor(tensor, op)
        lease = tensor._lease
        if lease is None or lease.queue is not self:
            self._first_use()
            raise Fault(
                "use-after-free",
                f"{op} hands {tensor._name()} to {self._label}, but it belongs to {tensor._buffer.group}. "
                "The chip would set the wrong flag.",
                "A tensor goes back to the queue that it came from.",
            )
        if lease.freed_at is not None:
            raise tensor._freed(core, op)
        return lease

    def _exhausted(self, core: Core) -> Fault:
        held = "; ".join(
            f"{buffer.name} was {lease.state} at {core.site_of(lease.since)}"
            for buffer, lease in zip(self._buffers, self._leases, strict=True)
            if lease
        )
        return Fault(
            "no-free-buffer",
            f"every buffer of {self._label} is held: {held}. The chip would search for a free one for ever.",
            "Call free_tensor on every path once a tensor has been used, or give the queue more buffers.",
        )


def _named_hop(src: Any, dst: Any) -> tuple[int, int]:
    return hop(member(TPosition, src), member(TPosition, dst))[1:]


class TQue(TQueBind):
    """A queue at one position. Its depth and its number of buffers are independent."""

    def __init__(self, pos: TPosition, depth: int = 1) -> None:
        position = member(TPosition, pos)
        super().__init__(*ENDS.get(position, (position, position)), depth)


class TPipe:
    """Hands out a core's memories, back to back in call order. Its buffers last until the block ends."""

    def __init__(self) -> None:
        core = enter()
        if core.pipe is not None:
            raise Fault(
                "position",
                f"a TPipe is already live, from {core.site_of(core.pipe._site)}. "
                "On the chip the two would hand out the same addresses.",
                "Make one TPipe and pass it around, or call destroy() on the first.",
            )
        core.pipe, self._site = self, core.site
        self._owners: list[_Owner] = []
        self._live: Counter[TQueBind] = Counter()  # buffers that hold an event id
        self._event_ids: set[tuple[HardEvent, int]] = set()

    def init_buffer(
        self,
        que: TQueBind | TBuf | None = None,
        num: int | None = None,
        len: int | None = None,
        *,
        buf: TBuf | None = None,
    ) -> None:
        """`init_buffer(queue, number, bytes)` or `init_buffer(tbuf, bytes)`. Sizes round up to 32 B."""
        core, owner = enter(), que or buf
        if isinstance(owner, TBuf) and (num is None or len is None):
            num, len = 1, num if len is None else len
        if not isinstance(owner, _Owner) or num is None or len is None:
            raise ArgumentError("init_buffer takes (queue, number of buffers, bytes each) or (tbuf, bytes)")
        num = ranged(num, "the number of buffers", 255, low=1)
        nbytes = round_up(ranged(len, "the size of a buffer in bytes", 2**32 - 1, low=1))
        total = num + sum(other._buffers.__len__() for other in self._owners)
        if total > _MAX_BUFFERS:
            message = f"this makes {total} buffers, and a kernel may have {_MAX_BUFFERS}, queues and TBufs together."
            raise Fault("capacity", message, "Use fewer buffers: cut one TBuf up with get_with_offset.")
        memory = memory_of(core, owner._position)
        buffers = [core.reserve(owner._label, memory, nbytes) for _ in range(num)]
        for buffer in buffers:
            buffer.position = owner._position.name
        owner._receive(self, buffers)
        self._owners.append(owner)

    def reset(self) -> None:
        """Wait for all pipes, then drop every buffer and event id."""
        core = enter()
        core.barrier_all()
        for owner in self._owners:
            for lease in getattr(owner, "_leases", ()):
                if lease:
                    lease.freed_at = core.site
            owner._receive(self, [])
        for memory in core.memories.values():
            memory.top, memory.buffers = 0, memory.buffers if core.overflowed else []
        self._owners, self._live, self._event_ids = [], Counter(), set()

    def destroy(self) -> None:
        """End this TPipe's life, so that another may be made."""
        self.reset()
        enter(0).pipe = None

    def fetch_event_id(self, event: HardEvent) -> int:
        """The lowest free id for this kind of flag, without taking it."""
        enter()
        event = member(HardEvent, event)
        for event_id in range(EVENT_IDS):
            if (event, event_id) not in self._event_ids:
                return event_id
        raise Fault(
            "flag", f"all {EVENT_IDS} ids of {event} are taken.", "Give ids back with release_event_id."
        )

    def alloc_event_id(self, event: HardEvent) -> int:
        """Take the lowest free id for this kind of flag."""
        event_id = self.fetch_event_id(event)
        self._event_ids.add((member(HardEvent, event), event_id))
        return event_id

    def release_event_id(self, id: int, event: HardEvent) -> None:
        """Give an id back."""
        enter()
        if isinstance(id, HardEvent):
            id, event = event, id
        self._event_ids.discard((member(HardEvent, event), id))

    def _report_leaks(self, core: Core) -> None:
        for owner in self._owners:
            for buffer, lease in zip(owner._buffers, getattr(owner, "_leases", ()), strict=False):
                if lease:
                    last = f", last {lease.state} at {lease.since.beside(lease.allocated_at)}," * (
                        lease.state != "allocated"
                    )
                    message = f"{buffer.name} is allocated here{last} and never freed. With more tiles, the queue runs dry."
                    region, hint = (
                        Region(buffer, buffer.start, buffer.nbytes),
                        "Call free_tensor after its last use.",
                    )
                    finding = Finding(
                        "leak", "warning", lease.allocated_at, message, hint, lease.since, region=region
                    )
                    core.launch.log.add(finding, core.block)

    def _claim_event(self, queue: TQueBind) -> None:
        self._live[queue] += 1
        peers = {other: n for other, n in self._live.items() if n and other._position is queue._position}
        if sum(peers.values()) > EVENT_IDS:
            listed = ", ".join(f"{other._label} {n}" for other, n in peers.items())
            raise Fault(
                "capacity",
                f"this is the ninth live buffer at {queue._position} ({listed}). Each needs an event id, "
                f"and the chip has {EVENT_IDS}.",
                "Use fewer buffers, let inputs share a queue, or call free_all_event on a queue that is done.",
            )
