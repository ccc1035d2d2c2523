"""The engine's buffers in the cube core's memories, and the flags that pass each from one pipe to the next."""

from collections.abc import Hashable
from itertools import cycle
from typing import NamedTuple

from ....machine.core import Core
from ....machine.dtypes import DType, uint64
from ....machine.faults import Fault
from ....machine.memory import DATA_BLOCK, FRACTAL, round_up
from ....machine.trace import FIX, MTE1, MTE2, Flag, M
from ...ops.bias import BT_UNIT
from ...tensors import LocalTensor
from . import mistakes
from .plan import Plan
from .types import Declaration, MatmulType


class Slot:
    """One buffer. One pipe fills it, and another drains it, any number of times."""

    def __init__(self, core: Core, tensor: LocalTensor, filler: int, drainer: int) -> None:
        self._core, self.tensor, self._filler, self._drainer = core, tensor, filler, drainer
        self._drained: Flag | None = None
        self.holds: Hashable = None  # says what is in it

    def wait_until_free(self) -> None:
        if self._drained:
            self._core.wait_flag(self._drained)
        self._drained = None

    def hand_over(self) -> None:
        self._core.wait_flag(self._core.set_flag(self._filler, self._drainer))

    def free(self) -> None:
        self._drained = self._core.set_flag(self._drainer, self._filler)


class Room(NamedTuple):
    """So many slots of one size."""

    name: str
    position: str
    memory: str
    slots: int
    elements: int  # in each
    dtype: DType
    filler: int
    drainer: int

    @property
    def each(self) -> int:
        """The bytes of one slot."""
        alignment = {"L1": DATA_BLOCK, "BT": BT_UNIT}.get(self.memory, FRACTAL)
        return round_up(self.elements * self.dtype.itemsize, alignment)


def padded_base(kind: MatmulType, operand: str, side: int, base_k: int) -> tuple[int, int]:
    """A base block's two sides in whole fractals, or in whole squares if its loads must transpose."""
    strip = DATA_BLOCK // kind.dtype.itemsize
    k_is_down = kind.is_trans == (operand == "A")
    square = max(16, strip)
    return (
        (round_up(side, square), round_up(base_k, square)) if k_is_down else (side, round_up(base_k, strip))
    )


def rooms_for(declared: Declaration, plan: Plan) -> tuple[Room, ...]:
    """All that an engine needs."""
    rooms, dtype = [], declared.a.dtype
    for name, kind, side, depth, packet, in_l0 in (
        ("A", declared.a, plan.base_m, plan.depth_a1, plan.step_m * plan.step_k_a, plan.db_l0a),
        ("B", declared.b, plan.base_n, plan.depth_b1, plan.step_n * plan.step_k_b, plan.db_l0b),
    ):
        side, base_k = padded_base(kind, name, side, plan.base_k)
        count, blocks = (
            (min(2, depth // packet), packet) if declared.config.do_multi_data_load else (depth, 1)
        )
        rooms.append(Room(f"{name}1", f"{name}1", "L1", count, blocks * side * base_k, dtype, MTE2, MTE1))
        rooms.append(Room(f"{name}2", f"{name}2", f"L0{name}", in_l0, side * base_k, dtype, MTE1, M))
    rooms.append(Room("C", "CO1", "L0C", plan.db_l0c, plan.base_m * plan.base_n, declared.sum_type, M, FIX))
    if plan.is_bias:
        columns = round_up(plan.base_n, max(1, BT_UNIT // declared.bias.dtype.itemsize))
        rooms.append(Room("bias1", "C1", "L1", 1, columns, declared.bias.dtype, MTE2, MTE1))
        rooms.append(Room("bias2", "C2", "BT", 1, columns, declared.sum_type, MTE1, M))
    if declared.conversions[1] is not None:
        rooms.append(Room("scales", "C1", "L1", 1, plan.base_n, uint64, MTE2, FIX))
    return tuple(rooms)


class Buffers:
    """The slots of some rooms, from the addresses in `starts` on.

    A cube core that serves two vector cores gives each its own slots in L1, if both sets fit. They share all else.
    """

    def __init__(self, core: Core, rooms: tuple[Room, ...], starts: dict[str, int], clients: int) -> None:
        self._core, self._ends = core, {}
        for memory in dict.fromkeys(room.memory for room in rooms):
            self._ends[memory] = starts.setdefault(memory, core.memory(memory).top)
            self._require_fit(memory, [room for room in rooms if room.memory == memory])
        in_l1 = sum(room.slots * room.each for room in rooms if room.memory == "L1")
        is_roomy = starts["L1"] + clients * in_l1 <= core.chip.capacity("L1")
        first = {room.name: self._reserve(room) for room in rooms}
        self.of_client = [first]
        for _ in range(1, clients):
            own = {room.name: self._reserve(room) for room in rooms if is_roomy and room.memory == "L1"}
            self.of_client.append(first | own)
        self._turns = {name: cycle(first[name]) for name in ("A2", "B2", "C")}

    def next_in_l0(self, name: str) -> Slot:
        """With two buffers, they take turns."""
        return next(self._turns[name])

    def forget(self) -> None:
        """Other buffers are about to use the same bytes."""
        for slots in self.of_client:
            for alike in slots.values():
                for slot in alike:
                    slot.holds = None

    def _require_fit(self, memory: str, rooms: list[Room]) -> None:
        needed, chip = sum(room.slots * room.each for room in rooms), self._core.chip
        free = chip.capacity(memory) - self._ends[memory]
        if needed > free:
            listed = ", ".join(f"{room.name} {room.slots} x {room.each:,} B" for room in rooms)
            raise Fault(
                mistakes.PLAN_TOO_LARGE(needed=needed, memory=memory, chip=chip, free=free, listed=listed)
            )

    def _reserve(self, room: Room) -> list[Slot]:
        slots, storage = [], self._core.memory(room.memory)
        group = f"matmul.{room.name}"
        for number in range(room.slots):
            start = self._ends[room.memory]
            name = f"{group}[{number}]" if room.slots > 1 else group
            is_new = start == storage.top  # or else it lies over the buffers of another object
            buffer = self._core.reserve(name, room.memory, room.each, None if is_new else start)
            buffer.group, buffer.position = group, room.position
            self._ends[room.memory] = buffer.end
            storage.top = max(storage.top, buffer.end)
            tensor = LocalTensor._at(buffer, start, room.each // room.dtype.itemsize, room.dtype)
            slots.append(Slot(self._core, tensor, room.filler, room.drainer))
        return slots
