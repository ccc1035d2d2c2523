"""Which tile each instruction works on, followed from queue to queue and through GM.

The engine numbers tiles as each queue does. There a tile that returns from GM has a new number, and one
that stays in L1 for many steps has a lower number than the steps that use it.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from weakref import WeakKeyDictionary

from ..machine.memory import Buffer, Memory, Region
from ..machine.trace import MTE1, BlockTrace, Instruction

_known: WeakKeyDictionary[BlockTrace, dict[Instruction, int]] = WeakKeyDictionary()


def tile_of(block: BlockTrace, instruction: Instruction) -> int:
    """The number of an instruction's tile, which is the same on every pass through GM."""
    if block not in _known:
        _known[block] = _fetches_by_first_use(block) if block.kind == "cube" else _renumbered(block)
    return _known[block].get(instruction, instruction.tile)


class _Stores:
    """The tiles that a block has left in one stretch of GM, in the order of their addresses."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._stored: list[tuple[Region, int]] = []

    def add(self, region: Region, tile: int) -> None:
        covered_until = region.start + max(region.burst, 1)
        first, last = bisect_left(self._starts, region.start), bisect_left(self._starts, covered_until)
        self._starts[first:last] = [region.start]
        self._stored[first:last] = [(region, tile)]

    def tile_at(self, region: Region) -> int | None:
        """The tile that these bytes begin in, if the block wrote it."""
        before = bisect_right(self._starts, region.start)
        if not before:
            return None
        stored, tile = self._stored[before - 1]
        return tile if stored.shared(region) else None


class _Follower:
    """Walks through a block in program order, and notes in `returned` the work on tiles that came back."""

    def __init__(self) -> None:
        self.returned: dict[Instruction, int] = {}
        self._stores: dict[Memory, _Stores] = defaultdict(_Stores)
        self._last_writer: dict[Buffer, Instruction] = {}
        self._first_reader: dict[Instruction, Instruction] = {}  # of what each instruction wrote
        self._feeders: dict[Instruction, list[Instruction]] = {}  # which wrote each instruction's sources

    def follow(self, instruction: Instruction) -> None:
        sources = [region.buffer for region in instruction.reads]
        feeders = [self._last_writer[buffer] for buffer in sources if buffer in self._last_writer]
        for feeder in feeders:
            self._first_reader.setdefault(feeder, instruction)
        # What is kept for many tiles, such as a bias, belongs only with the first of them.
        feeders = [feeder for feeder in feeders if self._first_reader[feeder].tile == instruction.tile]
        self._feeders[instruction] = feeders
        tile = self._fetched(instruction)
        if tile is None:
            tile = next((self.returned[feeder] for feeder in feeders if feeder in self.returned), None)
        if tile is not None:
            self._claim(instruction, tile)
        for region in instruction.writes:
            if region.buffer.storage.is_global:
                self._stores[region.buffer.storage].add(region, self.number(instruction))
            else:
                self._last_writer[region.buffer] = instruction

    def number(self, instruction: Instruction) -> int:
        return self.returned.get(instruction, instruction.tile)

    def _fetched(self, instruction: Instruction) -> int | None:
        """The tile that a copy brings back from GM."""
        if instruction.route is None or instruction.route[0] != "GM":
            return None
        source = instruction.reads[0]
        return self._stores[source.buffer.storage].tile_at(source)

    def _claim(self, instruction: Instruction, tile: int) -> None:
        """Give the tile an instruction, and the work that made its other operands."""
        waiting = [instruction]
        while waiting:
            claimed = waiting.pop()
            self.returned[claimed] = tile
            waiting += [feeder for feeder in self._feeders[claimed] if feeder not in self.returned]


def _fetches_by_first_use(block: BlockTrace) -> dict[Instruction, int]:
    """For each copy into L1, the tile of the first load that takes from it."""
    numbers: dict[Instruction, int] = {}
    unread: dict[Buffer, list[Instruction]] = defaultdict(list)
    for instruction in block.instructions:
        if instruction.route == ("GM", "L1"):
            unread[instruction.writes[0].buffer].append(instruction)
        elif instruction.pipe_id == MTE1 and instruction.reads:
            source = instruction.reads[0]
            fetches = unread[source.buffer]
            numbers |= {fetch: instruction.tile for fetch in fetches if fetch.writes[0].shared(source)}
            fetches[:] = [fetch for fetch in fetches if fetch not in numbers]
    return numbers


def _reads_what_it_writes(block: BlockTrace) -> bool:
    written: set[Memory] = set()
    for instruction in block.instructions:
        if instruction.bus:  # a copy to or from GM
            if instruction.reads[0].buffer.storage in written:
                return True
            if instruction.writes[0].buffer.storage.is_global:
                written.add(instruction.writes[0].buffer.storage)
    return False


def _renumbered(block: BlockTrace) -> dict[Instruction, int]:
    """Every instruction's tile, counted in order of appearance. Empty if no tile came back."""
    if not _reads_what_it_writes(block):
        return {}
    follower = _Follower()
    for instruction in block.instructions:
        follower.follow(instruction)
    if not follower.returned:
        return {}
    numbers: dict[int, int] = {}
    return {
        instruction: numbers.setdefault(follower.number(instruction), len(numbers))
        for instruction in block.instructions
    }
