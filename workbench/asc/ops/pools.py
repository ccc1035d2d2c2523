"""TBufPool: a part of UB or L1 that hands out buffers of its own. Pools that overlay each other take turns at one memory."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from ...machine import shadow
from ...machine.arguments import ArgumentError, member, ranged
from ...machine.core import Core
from ...machine.dtypes import Array
from ...machine.faults import Fault
from ...machine.memory import NEVER_WRITTEN, Buffer, Region, round_up
from ...machine.observer import Observer
from ...machine.source import Site
from ...machine.trace import PIPES, BlockTrace, Instruction
from ...messages import Mistake, nouns, say
from ..call import enter
from ..enums import TPosition
from ..positions import memory_of
from ..queues import BufferOwner, TBuf, TQueBind, buffers_asked_for
from .declare import exported

_MOST_IDS = 16

_WRONG_MEMORY = Mistake(
    "position/pool", "a TBufPool lies in UB or L1, and {position} is in {memory}.", "Use VECCALC or A1."
)
_OTHER_MEMORY = Mistake(
    "position/pool-memory",
    "{name} belongs in {wanted}, and the pool {pool} is in {memory}.",
    "Give each memory its own pool.",
)
_NO_MEMORY = Mistake(
    "position/pool-without-memory",
    "the pool {pool} has no memory.",
    "Give it some with {api.init_buf_pool} first.",
)
_FULL = Mistake(
    "capacity/pool",
    "{name} needs {wanted:,} B of the pool {pool}, which has {left:,} of its {nbytes:,} B left.",
    "Make the pool larger or the buffers smaller. Every size rounds up to 32 B.",
)
_TOO_MANY = Mistake(
    "capacity/pool-ids",
    "the pool {pool} would hold {total} buffers, and is declared for {most}.",
    "Raise its {field.buf_id_size}, which may be up to 16.",
)
_LARGER_OVERLAY = Mistake(
    "capacity/pool-overlay",
    "{pool} is to have {wanted:,} B on top of {other}, which has only {nbytes:,} B.",
    "Carve the larger pool first, and lay the smaller one over it.",
)
_OUTSIDE = Mistake(
    "out-of-bounds/pool",
    "{name} is placed at bytes {start:,}..{end:,}, and the pool {pool} has {first:,}..{last:,}.",
    "Start from {api.get_cur_addr}, and keep within the size that {api.init_buf_pool} was given.",
)
_MIXED = Mistake(
    "overlap/pools-mixed",
    "{call} uses buffers of both {pool} and {other}, which are the same memory.",
    "Data that must outlive a switch of pools belongs in a buffer outside both.",
)
_NO_RESET = Mistake(
    "overlap/pool-not-reset",
    "{call} uses {buffer} of the pool {pool}, and that memory is still {other}'s, which has used it since {place}. "
    "Each may overwrite the other's data.",
    "Call {api.reset} on {other} before you switch.",
)


class PoolBuffer(Buffer):
    """A buffer or a pool whose bytes another pool has reserved already."""

    role = "pooled"

    def __init__(
        self, core: Core, name: str, over: Buffer, start: int, nbytes: int, within: Buffer | None
    ) -> None:
        super().__init__(name, over.storage, start, nbytes, core.site)
        self.within = within  # the pool that handed it out, unless the TPipe did
        self.placed, self.aliases = True, over.aliases
        if over in core.trace.buffers:  # or else this kind of core lacks the memory
            core.trace.buffers.append(self)


class CarvesPools:
    """What a TPipe and a pool have in common."""

    _owners: list[BufferOwner]

    def _carve(self, core: Core, pool: TBufPool, nbytes: int) -> Buffer:
        return core.reserve(pool._label, pool._memory, nbytes)

    def _own_span(self) -> Buffer | None:
        return None

    def init_buf_pool(self, buf_pool: TBufPool, len: int, share_buf: TBufPool | None = None) -> None:
        """Give a pool the next `len` bytes, or with `share_buf` the first `len` bytes of that other pool."""
        core = enter()
        if not (isinstance(buf_pool, TBufPool) and isinstance(share_buf, TBufPool | None)):
            raise ArgumentError(
                say(
                    "argument/pool",
                    "{api.init_buf_pool} takes a TBufPool, its bytes, and perhaps another TBufPool",
                )
            )
        nbytes = round_up(ranged(len, nouns.BUFFER_SIZE, 2**32 - 1, low=1))
        buf_pool._take_name()
        if share_buf is None:
            span = self._carve(core, buf_pool, nbytes)
        else:
            span = share_buf._overlay(core, buf_pool, nbytes, self._own_span())
        span.position = buf_pool._position.name
        buf_pool._receive([span], Counter())
        buf_pool._parent = self if isinstance(self, TBufPool) else None
        if buf_pool not in self._owners:
            self._owners.append(buf_pool)


@exported
class TBufPool(BufferOwner, CarvesPools):
    """Holds at most `buf_id_size` buffers. It gets its memory from `init_buf_pool`, of the TPipe or of another pool."""

    def __init__(self, pos: TPosition, buf_id_size: int = 4) -> None:
        core = enter()
        super().__init__(member(TPosition, pos))
        self._memory = memory_of(core, self._position)
        if self._memory not in ("UB", "L1"):
            raise Fault(_WRONG_MEMORY(position=self._position, memory=self._memory))
        self._most = ranged(buf_id_size, "buf_id_size", _MOST_IDS, low=1)
        self._parent: TBufPool | None = None
        self._owners = []
        self._made: dict[tuple[object, ...], Buffer] = {}  # a loop gets the same buffers again
        self._taken = self._ids = 0  # bytes and buffers handed out since the last reset

    def _receive(self, buffers: list[Buffer], events: Counter[BufferOwner]) -> None:
        """With new memory, or with none, all that it had handed out is gone."""
        for owner in self._current_owners():
            owner._receive([], Counter())
        self._owners, self._taken, self._ids = [], 0, 0
        super()._receive(buffers, events)

    def _current_owners(self) -> list[BufferOwner]:
        """Those that have not since been given memory elsewhere."""
        return [
            owner
            for owner in self._owners
            if any(isinstance(each, PoolBuffer) and each.within in self._buffers for each in owner._buffers)
        ]

    def _own_span(self) -> Buffer:
        if not self._buffers:
            self._take_name()
            raise Fault(_NO_MEMORY(pool=self._label))
        return self._buffers[0]

    def _buffer_at(
        self, core: Core, owner: BufferOwner, start: int, nbytes: int, within: Buffer | None
    ) -> Buffer:
        span = self._own_span()
        key = owner._label, id(owner), span, start, nbytes
        if key not in self._made:
            self._made[key] = PoolBuffer(core, owner._label, span, start, nbytes, within)
            self._made[key].position = owner._position.name
        return self._made[key]

    def _require_same_memory(self, core: Core, owner: BufferOwner) -> None:
        wanted = memory_of(core, owner._position)
        if wanted != self._memory:
            raise Fault(
                _OTHER_MEMORY(name=owner._label, wanted=wanted, pool=self._label, memory=self._memory)
            )

    def _hand_out(self, core: Core, owner: BufferOwner, count: int, nbytes: int) -> list[Buffer]:
        span = self._own_span()
        self._require_same_memory(core, owner)
        start, left, wanted = span.start + self._taken, span.nbytes - self._taken, count * nbytes
        if wanted > left:
            raise Fault(
                _FULL(name=owner._label, wanted=wanted, pool=self._label, left=left, nbytes=span.nbytes)
            )
        self._taken += wanted
        return [self._buffer_at(core, owner, start + slot * nbytes, nbytes, span) for slot in range(count)]

    def _carve(self, core: Core, pool: TBufPool, nbytes: int) -> Buffer:
        return self._hand_out(core, pool, 1, nbytes)[0]

    def _overlay(self, core: Core, pool: TBufPool, nbytes: int, within: Buffer | None) -> Buffer:
        span = self._own_span()
        self._require_same_memory(core, pool)
        if nbytes > span.nbytes:
            raise Fault(
                _LARGER_OVERLAY(pool=pool._label, wanted=nbytes, other=self._label, nbytes=span.nbytes)
            )
        return self._buffer_at(core, pool, span.start, nbytes, within)

    def init_buffer(
        self,
        que: TQueBind | TBuf | None = None,
        num: int | None = None,
        len: int | None = None,
        *,
        buf: TBuf | None = None,
    ) -> None:
        """`init_buffer(queue, number, bytes)` or `init_buffer(tbuf, bytes)`, as on a TPipe."""
        core = enter()
        owner, count, nbytes = buffers_asked_for(que or buf, num, len)
        owner._take_name()
        if self._ids + count > self._most:
            raise Fault(_TOO_MANY(pool=self._label, total=self._ids + count, most=self._most))
        buffers = self._hand_out(core, owner, count, nbytes)
        self._ids += count
        self._give(core, owner, buffers)

    def _place(self, owner: BufferOwner, places: list[tuple[int, int]]) -> None:
        """A pool class of a C++ kernel's own chooses the address and the bytes of each buffer."""
        core, span = enter(), self._own_span()
        self._require_same_memory(core, owner)
        for start, nbytes in places:
            if not span.start <= start <= span.end - nbytes:
                ends: dict[str, Any] = {
                    "start": start,
                    "end": start + nbytes,
                    "first": span.start,
                    "last": span.end,
                }
                raise Fault(_OUTSIDE(name=owner._label, pool=self._label, **ends))
        self._give(core, owner, [self._buffer_at(core, owner, *place, span) for place in places])

    def _give(self, core: Core, owner: BufferOwner, buffers: list[Buffer]) -> None:
        events = core.tpipe._queue_events
        events[owner] = 0
        owner._receive(buffers, events)
        if owner not in self._owners:
            self._owners.append(owner)
        core.state(_Turns).watch(core, self, buffers)

    def reset(self) -> None:
        """End this pool's turn: wait out the flags of its freed buffers, and drop its data.

        Its queues and TBufs keep their buffers, and `init_buffer` starts again at its first byte.
        """
        core = enter()
        had_turn = core.state(_Turns).end(self)
        for owner in self._current_owners():
            if isinstance(owner, TBufPool):
                owner.reset()
                continue
            if isinstance(owner, TQueBind):
                owner.free_all_event()
            for buffer in owner._buffers:
                if buffer.holder:
                    buffer.holder.freed_at, buffer.holder = core.site, None
                if had_turn and not core.trace.overflowed:
                    whole = Region(buffer, buffer.start, buffer.nbytes)
                    shadow.write(whole, np.full(buffer.nbytes, NEVER_WRITTEN, np.uint8))
            owner._events[owner] = 0
            owner._receive(owner._buffers, owner._events)
        self._taken = self._ids = 0

    def _lies_in(self, other: TBufPool) -> bool:
        return self is other or (self._parent is not None and self._parent._lies_in(other))

    def _overlays(self, other: TBufPool) -> bool:
        if self._lies_in(other) or other._lies_in(self) or not (self._buffers and other._buffers):
            return False
        mine, theirs = self._buffers[0], other._buffers[0]
        return mine.storage is theirs.storage and mine.start < theirs.end and theirs.start < mine.end


class _Turns:
    """One core's pools. A pool's turn lasts from the first instruction on one of its buffers until its reset."""

    def __init__(self) -> None:
        self.pool_of: dict[Buffer, TBufPool] = {}
        self._since: dict[TBufPool, Site] = {}

    def watch(self, core: Core, pool: TBufPool, buffers: list[Buffer]) -> None:
        self.pool_of.update(dict.fromkeys(buffers, pool))
        watcher = core.launch.state(_Watcher)
        if not watcher.cores:  # launches without pools do not pay for it
            core.launch.attach(watcher)
        watcher.cores[core.trace] = core

    def end(self, pool: TBufPool) -> bool:
        """Whether it had a turn."""
        return self._since.pop(pool, None) is not None

    def use(self, core: Core, instruction: Instruction) -> None:
        regions = [each for each in (*instruction.reads, *instruction.writes) if each.buffer in self.pool_of]
        pools = [self.pool_of[region.buffer] for region in regions]
        for region, pool in zip(regions, pools, strict=True):
            for other in (*pools, *self._since):
                if pool._overlays(other):
                    self._tell(core, instruction, region, other, _MIXED if other in pools else _NO_RESET)
                    self.end(other)  # one switch is one finding
                    core.end_stretch()  # so that a scalar loop's switch back is seen too
                    break
            self._since.setdefault(pool, core.site)

    def _tell(self, core: Core, at: Instruction, region: Region, other: TBufPool, mistake: Mistake) -> None:
        statement = mistake(
            call=at.parent[0] if at.parent else at.op,
            buffer=region.buffer.name,
            pool=self.pool_of[region.buffer]._label,
            other=other._label,
            place=core.site_of(self._since.get(other, core.site)),
        )
        core.remark(mistake.rule, lambda: statement, region)


class _Watcher(Observer):
    """Shows each core's instructions to its `_Turns`."""

    pipes = tuple(range(len(PIPES)))

    def __init__(self) -> None:
        self.cores: dict[BlockTrace, Core] = {}

    def instruction(self, block: BlockTrace, instruction: Instruction, stored: Array | None) -> None:
        if core := self.cores.get(block):
            core.state(_Turns).use(core, instruction)
