"""The calls of wb_acl.h on devices, contexts, streams, events and allocations. Each public method answers one."""

import itertools
import mmap

import numpy as np

from ...checks.findings import Finding
from ...machine.faults import Fault
from ...machine.memory import round_up
from ...machine.source import Site
from . import mistakes
from .device import Device, Refused, Status
from .memory import MOST_BYTES, Allocation
from .shared_file import SharedFile
from .streams import Moment, Use

# These answer with a handle, an address or a size, so a failure is the negative of its status.
ANSWER_WITH_VALUES = {
    "create_context",
    "current_context",
    "create_stream",
    "create_event",
    "malloc",
    "malloc_host",
    "free",
}
_MAKERS = {"aclrtFree": "aclrtMalloc", "aclrtFreeHost": "aclrtMallocHost", "GmFree": "GmAlloc"}


class Runtime:
    """A method that returns None has succeeded, and one that fails raises Refused."""

    def __init__(self, device: Device, file: SharedFile) -> None:
        self._device, self._file = device, file
        self._streams, self._memory = device.streams, device.memory
        self._handles = itertools.count(1 << 40, 16)  # above any byte count
        self._initialised_at: Site | None = None
        self._holds = 0  # calls of aclrtSetDevice that no reset has matched
        self._default_context = self._context = next(self._handles)
        self._contexts: set[int] = set()
        self._events: dict[int, Moment | None] = {}

    # The device and its contexts

    def init(self) -> None:
        if self._initialised_at:
            place = self._initialised_at.beside(self._device.site)
            raise Refused(Status.REPEAT_INITIALIZE, mistakes.INITIALISED_TWICE(place=place))
        self._initialised_at = self._device.site

    def finalize(self) -> None:
        self._initialised_at = None

    def _require_device(self, number: int) -> None:
        if number != 0:
            raise Refused(Status.INVALID_DEVICEID, mistakes.NO_SUCH_DEVICE(number=number))

    def set_device(self, number: int) -> None:
        self._require_device(number)
        self._holds += 1
        self._device.is_set, self._context = True, self._default_context

    def reset_device(self, number: int) -> None:
        self._require_device(number)
        self._streams.wait_for_all()
        self._holds = max(0, self._holds - 1)
        self._device.is_set = bool(self._holds or self._contexts)

    def device_status(self) -> Status:
        return Status.SUCCESS if self._device.is_set else Status.CONTEXT_NULL

    def synchronize_device(self) -> None:
        self._device.require_set("aclrtSynchronizeDevice")
        self._streams.wait_for_all()

    def create_context(self, number: int) -> int:
        self._require_device(number)
        self._device.is_set, self._context = True, next(self._handles)
        self._contexts.add(self._context)
        return self._context

    def current_context(self) -> int:
        if not self._device.is_set:  # programs ask this to find out
            raise Refused(Status.CONTEXT_NULL)
        return self._context

    def set_context(self, context: int) -> None:
        if context != self._default_context and context not in self._contexts:
            raise _bad_handle("aclrtSetCurrentContext", "aclrtCreateContext")
        self._context = context

    def destroy(self, name: str, handle: int) -> None:
        if not handle:
            raise Refused(Status.INVALID_PARAM)
        if name == "aclrtDestroyStream" and handle in self._streams.ends:
            self._streams.wait_for(self._streams.ends.pop(handle))
        elif name == "aclrtDestroyEvent" and handle in self._events:
            del self._events[handle]
        elif name == "aclrtDestroyContext" and handle in self._contexts:
            self._contexts.remove(handle)
            self._device.is_set = bool(self._holds or self._contexts)
        else:
            raise _bad_handle(name, name.replace("Destroy", "Create"))

    # Streams and events

    def create_stream(self) -> int:
        self._device.require_set("aclrtCreateStream")
        stream = next(self._handles)
        self._streams.ends[stream] = Moment()
        return stream

    def synchronize_stream(self, stream: int) -> None:
        self._device.require_stream("aclrtSynchronizeStream", stream)
        self._streams.wait_for(self._streams.ends[stream])

    def create_event(self) -> int:
        self._device.require_set("aclrtCreateEvent")
        event = next(self._handles)
        self._events[event] = None
        return event

    def _recorded(self, name: str, event: int) -> Moment | None:
        if event not in self._events:
            raise _bad_handle(name, "aclrtCreateEvent")
        return self._events[event]

    def record_event(self, event: int, stream: int) -> None:
        self._device.require_stream("aclrtRecordEvent", stream)
        self._recorded("aclrtRecordEvent", event)
        moment = self._events[event] = Moment()
        moment.join(self._streams.end_of(stream))

    def reset_event(self, event: int) -> None:
        self._recorded("aclrtResetEvent", event)
        self._events[event] = None

    def wait_event(self, stream: int, event: int) -> None:
        self._device.require_stream("aclrtStreamWaitEvent", stream)
        self._streams.ends[stream].join(self._recorded("aclrtStreamWaitEvent", event) or Moment())

    def synchronize_event(self, event: int) -> None:
        self._streams.wait_for(self._recorded("aclrtSynchronizeEvent", event) or Moment())

    def elapsed_status(self, start: int, end: int) -> None:
        moments = [self._recorded("aclrtEventElapsedTime", event) for event in (start, end)]
        if not all(moment and self._streams.host.follows(moment) for moment in moments):
            raise Refused(Status.PARAM_INVALID, mistakes.EVENT_NOT_REACHED())

    def elapsed_picoseconds(self, start: int, end: int) -> int:
        first, last = self._events[start], self._events[end]
        assert first and last
        return round((last.microseconds - first.microseconds) * 1e6)

    # Allocations

    def _require_size(self, name: str, size: int) -> None:
        if not size:  # harmless for a workspace that nothing uses
            self._device.suspects.append(Finding.of(mistakes.EMPTY_ALLOCATION(name=name), self._device.site))
            raise Refused(Status.INVALID_PARAM)

    def malloc(self, size: int) -> int:
        self._device.require_set("aclrtMalloc")
        self._require_size("aclrtMalloc", size)
        if self._memory.held + size > MOST_BYTES:
            raise Refused(
                Status.MEMORY_ALLOCATION, mistakes.TOO_LARGE(name="aclrtMalloc", size=size, most=MOST_BYTES)
            )
        return self._memory.allocate(size, self._device.site).address

    def malloc_host(self, address: int, size: int) -> int:
        self._require_size("aclrtMallocHost", size)
        self._memory.add(
            Allocation("aclrtMallocHost", address, size, self._device.site, np.empty(0, np.uint8))
        )
        return address

    def reserve_shared(self, size: int) -> int:
        if self._memory.held + size > MOST_BYTES:
            raise Fault(
                mistakes.TOO_LARGE(name="GmAlloc", size=size, most=MOST_BYTES), site=self._device.site
            )
        return self._file.reserve(size)

    def gm_alloc(self, address: int, offset: int, size: int) -> int:
        self._memory.add(
            Allocation("GmAlloc", address, size, self._device.site, self._file.view(offset, size))
        )
        return address

    def free(self, name: str, address: int) -> int:
        """How many bytes of its own the host is to close."""
        if not address:
            raise Refused(Status.INVALID_PARAM)
        allocation, site = self._memory.find(address), self._device.site
        if allocation is None or (allocation.maker, allocation.address) != (_MAKERS[name], address):
            raise Refused(Status.DRV_INTERNAL_ERROR, mistakes.NOT_ALLOCATED(name=name, maker=_MAKERS[name]))
        if allocation.freed_at:
            memory, place = allocation.described(site), allocation.freed_at.beside(site)
            raise Refused(
                Status.DRV_INTERNAL_ERROR, mistakes.FREED_TWICE(name=name, memory=memory, place=place)
            )
        self._device.check_order(name, [Use.of(allocation, 0, allocation.size, True)], None, frees=True)
        self._memory.free(allocation, site)
        return 0 if allocation.on_device else round_up(allocation.size + 1, mmap.PAGESIZE)


def _bad_handle(name: str, maker: str) -> Refused:
    return Refused(Status.PARAM_INVALID, mistakes.BAD_HANDLE(name=name, maker=maker))
