"""The copies and fills of wb_acl.h. Each public method answers one message."""

import mmap
from enum import IntEnum
from typing import NamedTuple

from ...checks.findings import causes_first
from ...machine.memory import DATA_BLOCK, round_up
from . import mistakes
from .device import Device, Refused, Status
from .memory import Allocation
from .shared_file import SharedFile
from .streams import Task, Use

# By their numbers, which are 1 for a destination on the device plus 2 for a source there.
_KINDS = (
    "ACL_MEMCPY_HOST_TO_HOST",
    "ACL_MEMCPY_HOST_TO_DEVICE",
    "ACL_MEMCPY_DEVICE_TO_HOST",
    "ACL_MEMCPY_DEVICE_TO_DEVICE",
    "ACL_MEMCPY_DEFAULT",
)


class Errand(IntEnum):
    """The host's own part of a copy, as in finish_copy."""

    NOTHING = 0
    MOVE = 1
    UPLOAD = 2
    DOWNLOAD = 3
    FILL = 4


class _Side(NamedTuple):
    """The source or the destination of a copy. The host's ordinary memory is in no allocation."""

    allocation: Allocation | None
    offset: int
    room: int  # of the bytes asked for, those that are there

    @property
    def on_device(self) -> bool:
        return self.allocation is not None and self.allocation.on_device


class Copies:
    """A copy is three messages: the call itself, the errand that it leaves to the host, and its end."""

    def __init__(self, device: Device, file: SharedFile) -> None:
        self._device, self._file = device, file
        self._errand, self._count, self._status = Errand.NOTHING, 0, Status.SUCCESS
        self._target = _Side(None, 0, 0)

    def copy(
        self,
        name: str,
        dst: int,
        dst_room: int,
        most: int,
        src: int,
        src_room: int,
        count: int,
        kind: int,
        stream: int,
    ) -> None:
        self._begin(name, [dst, src], most, count, stream)
        target, source = self._side(name, dst, dst_room, count), self._side(name, src, src_room, count)
        if not any(side.allocation and side.allocation.maker == "GmAlloc" for side in (target, source)):
            self._check_kind(name, kind, target.on_device + 2 * source.on_device)
        count = min(target.room, source.room)
        if not count:
            return
        self._take_turn(name, [(source, False), (target, True)], count, stream)
        self._count, self._target = count, target
        if not source.on_device:
            self._errand = Errand.UPLOAD if target.on_device else Errand.MOVE
            self._file.make_room(count if target.on_device else 0)
            return
        origin, span = source.allocation, slice(source.offset, source.offset + count)
        assert origin and origin.shadow is not None
        if target.on_device:
            self._store(origin.data[span], origin.shadow[span])
            return
        self._tell_of_unwritten(origin, span)
        self._errand = Errand.DOWNLOAD
        self._file.make_room(count)
        self._file.view(self._file.end, count)[:] = origin.data[span]

    def fill(
        self, name: str, dst: int, dst_room: int, most: int, value: int, count: int, stream: int
    ) -> None:
        self._begin(name, [dst], most, count, stream)
        self._target = self._side(name, dst, dst_room, count)
        self._count = self._target.room
        self._take_turn(name, [(self._target, True)], self._count, stream)
        if self._target.on_device:
            self._store(value, 0)
        else:
            self._errand = Errand.FILL

    def errand(self, item: int) -> int:
        return (self._errand, self._count, self._file.end)[item]

    def errand_done(self) -> Status:
        if self._errand is Errand.UPLOAD:
            self._store(self._file.view(self._file.end, self._count), 0)
        return self._status

    def refused(self, status: Status) -> None:
        """The host learns the status at the copy's end."""
        self._status = status

    def _begin(self, name: str, pointers: list[int], most: int, count: int, stream: int) -> None:
        self._errand, self._count, self._status = Errand.NOTHING, 0, Status.SUCCESS
        self._device.require_stream(name, stream)
        if not count:
            raise Refused(Status.PARAM_INVALID)
        if not all(pointers):
            raise Refused(Status.INVALID_PARAM, mistakes.NULL_POINTER(name=name))
        if count > most:
            raise Refused(Status.PARAM_INVALID, mistakes.COUNT_PAST_MOST(name=name, count=count, most=most))

    def _side(self, name: str, address: int, heap_room: int, count: int) -> _Side:
        """What lies past the end of an allocation is left out of the copy."""
        allocation, site = self._device.memory.find(address), self._device.site
        offset, room, slack, memory = 0, count if heap_room < 0 else heap_room, 0, mistakes.HEAP_MEMORY()
        if allocation:
            memory, offset = allocation.described(site), address - allocation.address
            if allocation.freed_at:
                place = allocation.freed_at.beside(site)
                raise Refused(Status.PARAM_INVALID, mistakes.USED_AFTER_FREE(memory=memory, place=place))
            room = allocation.size - offset if 0 <= offset <= allocation.size else 0
            if allocation.on_device and room:
                slack = round_up(allocation.size) + DATA_BLOCK - allocation.size
        if count > room + slack:
            self._device.report(mistakes.PAST_ALLOCATION(name=name, count=count, room=room, memory=memory))
            self._status = Status.PARAM_INVALID
        elif count > room:
            self._device.report(mistakes.INTO_SLACK(name=name, count=count, room=room, memory=memory))
        return _Side(allocation, offset, min(count, room))

    def _check_kind(self, name: str, kind: int, real: int) -> None:
        is_async = name.endswith("Async")
        if not 0 <= kind < len(_KINDS):
            raise Refused(Status.INVALID_PARAM, mistakes.NO_SUCH_KIND(name=name, given=kind))
        given = _KINDS[kind]
        if is_async and given == "ACL_MEMCPY_HOST_TO_HOST":
            raise Refused(Status.INVALID_PARAM, mistakes.NO_SUCH_KIND(name=name, given=given))
        if given not in (_KINDS[real], "ACL_MEMCPY_DEFAULT"):
            mistake = mistakes.WRONG_ASYNC_KIND if is_async else mistakes.WRONG_KIND
            self._device.report(mistake(given=given, real=_KINDS[real]))

    def _take_turn(self, name: str, sides: list[tuple[_Side, bool]], count: int, stream: int) -> None:
        """An asynchronous call joins its stream. With the host's ordinary memory, it also waits for it."""
        device = self._device
        uses = [
            Use.of(side.allocation, side.offset, count, writes) for side, writes in sides if side.allocation
        ]
        if not name.endswith("Async"):
            device.check_order(name, uses, None)
            return
        device.check_order(name, uses, stream)
        device.streams.enqueue(Task(name, device.site, uses), stream)
        if len(uses) < len(sides):
            device.streams.wait_for(device.streams.ends[stream])

    def _store(self, data: object, shadow: object) -> None:
        allocation, span = (
            self._target.allocation,
            slice(self._target.offset, self._target.offset + self._count),
        )
        assert allocation and allocation.shadow is not None
        allocation.data[span], allocation.shadow[span] = data, shadow

    def _tell_of_unwritten(self, allocation: Allocation, span: slice) -> None:
        """In the words of the launch that left the gaps, if one did."""
        assert allocation.shadow is not None
        shadow = allocation.shadow[span]
        if not shadow.any():
            return
        for run, finding in allocation.gaps:
            if finding not in run.findings:
                run.findings = causes_first([*run.findings, finding])
        if not allocation.gaps:
            sizes = {
                "count": len(shadow),
                "missing": int(shadow.sum()),
                "first": span.start + int(shadow.argmax()),
            }
            self._device.report(
                mistakes.NEVER_WRITTEN(memory=allocation.described(self._device.site), **sizes)
            )


class Guard(NamedTuple):
    """Pages of pinned memory that an asynchronous copy may be using. The host may read those that it only reads."""

    start: int
    size: int
    readable: bool
    task: Task
    use: Use


def guards(device: Device) -> list[Guard]:
    """Whole pages only, as the host may use the bytes beside a copy."""
    found = []
    for task in device.streams.pending:
        for use in task.uses:
            allocation = use.allocation
            if allocation.maker != "aclrtMallocHost" or allocation.freed_at:
                continue
            start, end = round_up(int(use.starts[0]), mmap.PAGESIZE), int(use.ends[0])
            end = round_up(end, mmap.PAGESIZE) if end == allocation.size else end - end % mmap.PAGESIZE
            if start < end:
                found.append(Guard(allocation.address + start, end - start, not use.writes, task, use))
    return sorted(found, key=lambda guard: not guard.readable)
