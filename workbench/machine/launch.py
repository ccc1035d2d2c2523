"""What the blocks of one launch share."""

from typing import Any, NamedTuple, TypeVar

from .budget import Budget
from .chips import Chip
from .memory import GlobalArray
from .observer import Observer
from .scheduler import Scheduler
from .shadow import Origins
from .source import Site, Sites
from .trace import PIPES, BlockTrace

MAX_BLOCKS = 65_535
T = TypeVar("T")


class Grouping(NamedTuple):
    """The cores of each block of a kernel that declares a type, and whether the chip synchronises them."""

    cubes: int
    vectors: int
    syncs: bool = True


class Regroup(BaseException):
    """A kernel has shown its type only by running. Its launch is to start again with the grouping in `args`."""


class Launch:
    """All the state of the emulator is here or in a Core, so a failed launch leaves nothing behind."""

    def __init__(
        self,
        entry: Site,
        chip: Chip,
        block_count: int,
        arrays: list[GlobalArray],
        limit: int,
        tiling_key: int,
        grouping: Grouping | None,
    ) -> None:
        self.entry = entry  # the kernel's first line
        self.chip, self.block_count, self.arrays, self.tiling_key = chip, block_count, arrays, tiling_key
        self.blocks: list[BlockTrace] = []  # of those that have started
        self.grouping = grouping  # without one, a block is one core, of the kind that its memories show
        self.is_mixed = bool(grouping and grouping.cubes and grouping.vectors)
        self.core_count = block_count * (grouping.cubes + grouping.vectors if grouping else 1)
        self.scheduler = Scheduler()
        self.budget = Budget(limit, self.core_count, self.scheduler)
        self.sites = Sites()
        self.origins = Origins()
        self.float_error = False  # NumPy met an overflow or an invalid value since this was last cleared
        self.printed = 0  # characters that the blocks have asked to print
        self._state: dict[type, Any] = {}
        self.observers: list[Observer] = []
        self.observers_by_pipe: list[list[Observer]] = [[] for _ in PIPES]

    def state(self, kind: type[T]) -> T:
        """This launch's one instance of a class, in which calls keep what cores share."""
        if kind not in self._state:
            self._state[kind] = kind()
        found: T = self._state[kind]
        return found

    def attach(self, observer: Observer) -> None:
        """Observers hear of each event in the order in which they were attached."""
        self.observers.append(observer)
        for pipe_id in observer.pipes:
            self.observers_by_pipe[pipe_id].append(observer)

    def release(self) -> None:
        """Drop what points back here, so that a trace goes with its Run and does not wait for the cycle collector."""
        self.observers, self.observers_by_pipe = [], []
        for array in self.arrays:
            array.regions.clear()
