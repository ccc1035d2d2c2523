"""When each on-chip buffer held live data."""

from bisect import bisect_right
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ..checks.batches import last_end
from ..machine.memory import Buffer
from ..machine.trace import BlockTrace


@dataclass
class Occupancy:
    """A buffer holding one tile: filling from `start` to `filled`, then in use until `end`."""

    buffer: Buffer
    tile: int
    start: int
    filled: int
    end: int


_known: WeakKeyDictionary[BlockTrace, list[Occupancy]] = WeakKeyDictionary()


def occupancies(block: BlockTrace) -> list[Occupancy]:
    """One for each tile in each buffer, from its first write to its last use. A buffer's never overlap.

    A tile that is never freed stays in use.
    """
    if block not in _known:
        _known[block] = _without_overlaps(_follow_tiles(block))
    return _known[block]


def _follow_tiles(block: BlockTrace) -> list[Occupancy]:
    found: list[Occupancy] = []
    current: dict[Buffer, tuple[int, bool, Occupancy]] = {}  # allocation number, whether read yet, occupancy
    for index, instruction in enumerate(block.instructions):
        read, end = {region.buffer for region in instruction.reads}, last_end(instruction)
        for region in (*instruction.reads, *instruction.writes):
            buffer = region.buffer
            if buffer.storage.is_global:
                continue
            allocation = bisect_right(buffer.allocations, index)
            known_allocation, was_read, held = current.get(buffer, (-1, False, None))
            refilled = was_read and buffer not in read and not buffer.allocations
            if held is None or allocation != known_allocation or refilled:
                was_read = False
                start = instruction.start
                held = Occupancy(buffer, instruction.tile, start, start, start)
                found.append(held)
            was_read = was_read or buffer in read
            if not was_read:
                held.filled = max(held.filled, end)
            held.start = min(held.start, instruction.start)
            held.end = max(held.end, end)
            current[buffer] = allocation, was_read, held
    for buffer, (allocation, _, held) in current.items():
        if buffer.holder and allocation == len(buffer.allocations):  # never freed, so in use past the end
            held.end = block.end + 1
    return found


def _without_overlaps(found: list[Occupancy]) -> list[Occupancy]:
    """In a race two tiles may share a buffer, which still counts once."""
    reached: dict[Buffer, int] = {}
    for held in found:
        held.start = max(held.start, reached.get(held.buffer, 0))
        held.filled = max(held.filled, held.start)
        held.end = max(held.end, held.start)
        reached[held.buffer] = held.end
    return found
