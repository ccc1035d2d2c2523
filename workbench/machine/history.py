"""What one pipe has read, or written, of some bytes, searchable at a cost that does not grow with the trace."""

from bisect import bisect_left, bisect_right

from .memory import Region
from .trace import Instruction

Access = tuple[Instruction, Region]
_SCAN = 16  # a longer list of unfinished accesses is folded into the map instead of being scanned


class History:
    """Accesses in program order. Only the latest to each byte matters, as a pipe's work is awaited in order."""

    __slots__ = ("_crowded", "_ends", "_folded", "_latest", "_starts", "last", "pipe_id", "recent", "writes")

    def __init__(self, lane: int, writes: bool = True) -> None:
        self.pipe_id, self.writes = lane, writes
        self.last = 0  # the number of the latest instruction here
        self.recent: list[Access] = []
        self._crowded = 256
        self._folded = 0  # the number of the latest instruction in the map
        self._starts: list[int] = []  # the map: disjoint ranges in address order, and who touched each last
        self._ends: list[int] = []
        self._latest: list[Access] = []

    def add(self, instruction: Instruction, region: Region) -> None:
        self.recent.append((instruction, region))
        self.last = instruction.seq
        if len(self.recent) > self._crowded:  # a loop comes back to the same regions
            latest = {id(access[1]): access for access in self.recent}
            self.recent = sorted(latest.values(), key=lambda access: access[0].seq)
            self._crowded = 2 * len(self.recent) + 256

    def unfinished(self, region: Region, complete: int) -> Access | None:
        """An access to any byte of the region by an instruction past the first `complete` of this pipe."""
        recent = self.recent
        if len(recent) > _SCAN and recent[-_SCAN][0].seq > complete:
            self._fold()
        for access in reversed(recent):
            if access[0].seq <= complete:
                return None
            other = access[1]
            if other.start < region.end and region.start < other.end and region.shared(other):
                return access
        if self._folded > complete:
            for start in region.starts().tolist():
                low, high = bisect_right(self._ends, start), bisect_left(self._starts, start + region.burst)
                for access in self._latest[low:high]:
                    if access[0].seq > complete:
                        return access
        return None

    def _fold(self) -> None:
        for access in self.recent:
            for start in access[1].starts().tolist():
                self._paint(start, start + access[1].burst, access)
        self._folded = self.last
        self.recent.clear()

    def _paint(self, start: int, end: int, access: Access) -> None:
        starts, ends, latest = self._starts, self._ends, self._latest
        low, high = bisect_right(ends, start), bisect_left(starts, end)
        pieces = [(start, end, access)]
        if low < high and starts[low] < start:
            pieces.insert(0, (starts[low], start, latest[low]))
        if low < high and ends[high - 1] > end:
            pieces.append((end, ends[high - 1], latest[high - 1]))
        starts[low:high], ends[low:high], latest[low:high] = zip(*pieces, strict=True)
