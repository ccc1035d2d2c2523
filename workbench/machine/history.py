"""What one pipe has read, or written, of some bytes, searchable at a cost that does not grow with the trace."""

from bisect import bisect_left, bisect_right

from .memory import Region
from .trace import Instruction

Access = tuple[Instruction, Region]
_SCAN = 16  # the most unfinished accesses that a search looks at one by one
_SPARE = 256  # how many accesses may pile up before repeats among them are dropped


class History:
    """Answers one question: may this pipe still be busy with any byte of a region?

    A pipe's work is awaited in order, so only the latest access to each byte matters. New accesses go into a
    list, which is searched from its end. If much of that list is unfinished, it is moved into a map from address
    ranges to the latest access, where a search is a bisection.
    """

    __slots__ = ("_ends", "_latest", "_mapped", "_starts", "_tidy_at", "last", "pipe_id", "recent", "writes")

    def __init__(self, pipe_id: int, writes: bool = True) -> None:
        self.pipe_id, self.writes = pipe_id, writes
        self.last = 0  # the number of the latest instruction here
        self.recent: list[Access] = []
        self._tidy_at = _SPARE
        self._mapped = 0  # the number of the latest instruction in the map
        self._starts: list[int] = []  # the map: disjoint ranges in address order, and who touched each last
        self._ends: list[int] = []
        self._latest: list[Access] = []

    def add(self, instruction: Instruction, region: Region) -> None:
        self.recent.append((instruction, region))
        self.last = instruction.seq
        if len(self.recent) > self._tidy_at:
            # A loop uses the same Region objects again and again. Keep the latest access to each.
            latest = {id(access[1]): access for access in self.recent}
            self.recent = sorted(latest.values(), key=lambda access: access[0].seq)
            self._tidy_at = 2 * len(self.recent) + _SPARE

    def unfinished(self, region: Region, complete: int) -> Access | None:
        """An access to any byte of the region by an instruction past the first `complete` of this pipe."""
        recent = self.recent
        if len(recent) > _SCAN and recent[-_SCAN][0].seq > complete:
            self._move_to_map()
        for access in reversed(recent):
            if access[0].seq <= complete:
                return None
            other = access[1]
            if other.start < region.end and region.start < other.end and region.shared(other):
                return access
        if self._mapped > complete:
            for start in region.starts().tolist():
                low, high = bisect_right(self._ends, start), bisect_left(self._starts, start + region.burst)
                for access in self._latest[low:high]:
                    if access[0].seq > complete:
                        return access
        return None

    def _move_to_map(self) -> None:
        for access in self.recent:
            for start in access[1].starts().tolist():
                self._assign(start, start + access[1].burst, access)
        self._mapped = self.last
        self.recent.clear()

    def _assign(self, start: int, end: int, access: Access) -> None:
        """Give a range of the map to this access. What sticks out at either side stays with its old one."""
        starts, ends, latest = self._starts, self._ends, self._latest
        low, high = bisect_right(ends, start), bisect_left(starts, end)  # the ranges that it touches
        pieces = [(start, end, access)]
        if low < high and starts[low] < start:
            pieces.insert(0, (starts[low], start, latest[low]))
        if low < high and ends[high - 1] > end:
            pieces.append((end, ends[high - 1], latest[high - 1]))
        starts[low:high], ends[low:high], latest[low:high] = zip(*pieces, strict=True)
