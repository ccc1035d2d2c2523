"""What the blocks of one launch share."""

from .budget import Budget
from .chips import Chip
from .memory import GlobalArray
from .observer import Observer
from .scheduler import Scheduler
from .shadow import Origins
from .source import Site, Sites
from .trace import PIPES, BlockTrace

MAX_BLOCKS = 65_535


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
    ) -> None:
        self.entry = entry  # the kernel's first line
        self.chip, self.block_count, self.arrays, self.tiling_key = chip, block_count, arrays, tiling_key
        self.blocks: list[BlockTrace] = []  # of those that have started
        self.scheduler = Scheduler(block_count)
        self.budget = Budget(limit, block_count, self.scheduler)
        self.sites = Sites()
        self.origins = Origins()
        self.float_error = False  # NumPy met an overflow or an invalid value since this was last cleared
        self.printed = 0  # characters that the blocks have asked to print
        self.observers: list[Observer] = []
        self.observers_by_pipe: list[list[Observer]] = [[] for _ in PIPES]

    def attach(self, observer: Observer) -> None:
        """Observers hear of each event in the order in which they were attached."""
        self.observers.append(observer)
        for pipe_id in observer.pipes:
            self.observers_by_pipe[pipe_id].append(observer)
