"""How a Matmul object reaches its cube core.

In cube-only mode it is there already. In mixed mode a vector core sends a request and may wait for a reply. No path
joins UB to the cube core, so whatever lies in UB passes through the system workspace in GM.

The cube core needs no thread: a request runs the engine at once, as that core, behind a wait for the request's signal.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from ....machine import shadow
from ....machine.core import Core
from ....machine.execution import acting_as
from ....machine.faults import Fault
from ....machine.global_memory import GlobalAddress
from ....machine.memory import NEVER_WRITTEN, Region, round_up
from ....machine.scheduler import Wait
from ....machine.source import Site
from ....machine.trace import FIX, MTE2, MTE3, Instruction, V
from ....messages import spelled
from ...ops.copies import data_copy
from ...ops.cross_core import take_flag_ids
from ...ops.links import signal, wait_for
from ...tensors import GlobalTensor, LocalTensor, Tensor
from ..system_workspace import SYSTEM_BYTES, get_sys_workspace, set_sys_workspace
from . import mistakes
from .engine import Engine
from .plan import Plan
from .product import Product
from .slots import Buffers, Room, rooms_for
from .types import Declaration

T = TypeVar("T")
_LABEL = "matmul"
_READY_FLAG = 15
_LINE = 512


class _Station:
    """What the objects that use one cube core have in common."""

    def __init__(self) -> None:
        self.starts: dict[str, int] = {}  # every object's buffers start at the same addresses
        self.buffers: dict[tuple[Room, ...], Buffers] = {}
        self.in_use: Buffers | None = None
        self.working: dict[Core, tuple[object, Site]] = {}  # the object that each core has begun, and where
        self.opened: Instruction | None = None  # the cube core's signal that it is serving
        self.served_last: Core | None = None
        self.kept_by: Core | None = None  # the core whose block is waiting in L0C


class _Stations(dict[int, _Station]):
    """By the number of the cube core."""


def _station(cube: Core) -> _Station:
    return cube.launch.state(_Stations).setdefault(cube.block, _Station())


class Channel:
    """Cube-only mode: the kernel runs on the cube core, and there is nothing to send or to wait for."""

    def __init__(self, core: Core) -> None:
        self._core, self._cube = core, core.peers[0]
        self._station, self._clients = _station(self._cube), 1

    def engine_for(self, declared: Declaration, plan: Plan) -> Engine:
        """Reserve what the plan needs on the cube core, unless another engine has the very same."""
        station, rooms = self._station, rooms_for(declared, plan)
        if rooms not in station.buffers:
            self._cube.site = self._core.site
            station.buffers[rooms] = Buffers(self._cube, rooms, station.starts, self._clients)
        return Engine(self._cube, Product(declared, plan), station.buffers[rooms], self._core.trace.sub_block)

    def occupy(self, matmul: object, op: str) -> None:
        core, working = self._core, self._station.working
        if core in working and working[core][0] is not matmul:
            place = core.site_of(working[core][1])
            core.remark("matmul", lambda: mistakes.NOT_ENDED(call=op, place=place))
        working[core] = matmul, core.site

    def leave(self, matmul: object) -> None:
        core, station = self._core, self._station
        if core in station.working and station.working[core][0] is matmul:
            del station.working[core]
            if station.kept_by is core:
                station.kept_by = None

    @contextmanager
    def request(self, engine: Engine, keeps_cube: bool = False, refills: bool = False) -> Iterator[None]:
        """The engine may work within this."""
        station = self._station
        if station.in_use and station.in_use is not engine.buffers:
            self._cube.barrier_all()
            station.in_use.forget()
        station.in_use = engine.buffers
        yield

    def finish(self) -> None:
        """Wait until the engine has written all that it was asked for."""

    def in_gm(self, tensor: Tensor, purpose: Hashable) -> Tensor:
        """The tensor, where the cube core can read it."""
        if isinstance(tensor, LocalTensor) and self._core.parent:
            raise Fault(mistakes.NO_UB(call=self._core.parent[0]))
        return tensor


def open_service(cube: Core, workspace: GlobalAddress | None, objects: int) -> None:
    """The cube core's part of register_matmul."""
    _system_workspace(workspace)
    take_flag_ids(cube, [*range(2 * objects), _READY_FLAG], spelled("register_matmul"))
    _station(cube).opened = signal(cube, "matmul_ready", MTE3, _LABEL)


def _system_workspace(given: GlobalAddress | None) -> GlobalAddress:
    set_sys_workspace(given)
    workspace = get_sys_workspace()
    if workspace is None:
        raise Fault(mistakes.NO_WORKSPACE())
    array = workspace._array
    if array.end - workspace._start < SYSTEM_BYTES:
        raise Fault(mistakes.SMALL_WORKSPACE(array=array.name, nbytes=max(0, array.end - workspace._start)))
    array.role = "workspace"
    return workspace


class Remote(Channel):
    """Mixed mode: the kernel runs on a vector core."""

    def __init__(self, core: Core, workspace: GlobalAddress | None) -> None:
        super().__init__(core)
        launch, station = core.launch, self._station
        self._clients = len(core.peers) - 1
        share = SYSTEM_BYTES // (launch.block_count * self._clients) // _LINE * _LINE
        self._free, self._left = _system_workspace(workspace) + core.block * share, share
        self._rooms: dict[Hashable, tuple[GlobalAddress, int]] = {}
        self._is_awaited = True  # nothing that was asked for can still be under way
        self._hold("register_matmul", lambda: station.opened is not None)
        assert station.opened is not None
        self.wait(station.opened)

    @contextmanager
    def request(self, engine: Engine, keeps_cube: bool = False, refills: bool = False) -> Iterator[None]:
        """Send a request, and act as the cube core that has got it.

        It leaves on MTE3, behind this core's copies to GM. If it `refills` a place that this core has been reading,
        it waits for those reads too. With `keeps_cube`, the other vector core is not served until the next request.
        """
        core, cube, station = self._core, self._cube, self._station
        sent = [
            signal(core, "matmul_request", pipe, _LABEL) for pipe in ((MTE3, MTE2) if refills else (MTE3,))
        ]
        if station.kept_by is not core:
            self._wait_for_turn()
        station.served_last, station.kept_by = core, core if keeps_cube else None
        cube.site, cube.site_is_given, cube.parent = core.site, True, core.parent
        self._is_awaited = False
        with acting_as(cube):
            wait_for(cube, "matmul_serve", sent, _LABEL)
            with super().request(engine):
                yield

    def reply(self) -> Instruction:
        """The cube core's signal that all results so far are in GM."""
        return signal(self._cube, "matmul_reply", FIX, _LABEL)

    def wait(self, reply: Instruction) -> None:
        wait_for(self._core, "matmul_wait", [reply], _LABEL)

    def finish(self) -> None:
        self.wait(self.reply())
        self._is_awaited = True

    def _wait_for_turn(self) -> None:
        """The cube's pipes work in order, so the vector cores must alternate, as far as the other one can move."""
        station, scheduler = self._station, self._core.launch.scheduler
        others = [peer for peer in self._core.peers[1:] if peer is not self._core]

        def is_my_turn() -> bool:
            for other in others:
                if other.block in scheduler.ended:
                    return True
                if station.kept_by is other:
                    return False
                if station.served_last is self._core:
                    waiting = scheduler.waits.get(other.block)
                    return waiting is not None and not waiting.ready()
            return True

        assert self._core.parent is not None
        self._hold(self._core.parent[0], is_my_turn)

    def _hold(self, op: str, ready: Callable[[], bool]) -> None:
        core = self._core
        if not ready():
            core.launch.scheduler.wait(core.block, Wait(core.trace.name, core.site, op, ready))

    # The way through the system workspace

    def room_for(self, tensor: Tensor, purpose: Hashable) -> GlobalTensor:
        """A place of the tensor's size in this core's part of the workspace. Each purpose has its own."""
        nbytes = round_up(tensor.get_size() * tensor.dtype.itemsize, _LINE)
        if purpose not in self._rooms or self._rooms[purpose][1] < nbytes:
            if nbytes > self._left:
                raise Fault(mistakes.WORKSPACE_FULL(tensor=tensor._name()))
            self._rooms[purpose] = self._free, nbytes
            self._free, self._left = self._free + nbytes, self._left - nbytes
        room = GlobalTensor()
        room.set_global_buffer(self._rooms[purpose][0].reinterpret_cast(tensor.dtype), tensor.get_size())
        return room

    def in_gm(self, tensor: Tensor, purpose: Hashable) -> Tensor:
        if not isinstance(tensor, LocalTensor):
            return tensor
        if not self._is_awaited:  # the cube core may still be reading what was there
            self.wait(signal(self._cube, "matmul_reply", MTE2, _LABEL))
        room = self.room_for(tensor, purpose)
        data_copy(room, _in_whole_blocks(tensor), _whole_blocks(tensor, tensor.get_size()))
        self._core.barrier(MTE3)
        return room

    def fetch(self, local: Tensor, room: Tensor, count: int) -> None:
        """Copy a result into UB, where vector work may use it at once. The rest of the tensor is left undefined."""
        core, size = self._core, local.dtype.itemsize
        # A queue has had V wait for this buffer's last copy out. Any other tensor waits for all of them.
        for pipe in (V,) if local._buffer.allocations else (V, MTE3):
            core.wait_flag(core.set_flag(pipe, MTE2))
        data_copy(_in_whole_blocks(local), room, _whole_blocks(local, count))
        for pipe in (V, MTE3):
            core.wait_flag(core.set_flag(MTE2, pipe))
        if rest := (local.get_size() - count) * size:
            undefined = Region(local._buffer, local._start + count * size, rest)
            shadow.write(undefined, np.full(rest, NEVER_WRITTEN, np.uint8))


def _whole_blocks(tensor: Tensor, count: int) -> int:
    """A count of elements, rounded up to whole data blocks."""
    return round_up(count * tensor.dtype.itemsize) // tensor.dtype.itemsize


def _in_whole_blocks(tensor: Tensor) -> Tensor:
    return tensor._view(tensor._start, _whole_blocks(tensor, tensor.get_size()), tensor.dtype)
