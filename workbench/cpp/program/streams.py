"""What may still be under way. Every task is done at once here, so its place in its stream is kept to find races."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...machine.dtypes import Array
from ...machine.source import Site
from .memory import Allocation

Clock = dict[int, int]  # for each stream, how many of its tasks are known to have ended


class Use(NamedTuple):
    """Ranges of an allocation that are read, or written. They are sorted, and do not overlap."""

    allocation: Allocation
    starts: Array
    ends: Array
    writes: bool

    @classmethod
    def of(cls, allocation: Allocation, start: int, count: int, writes: bool) -> "Use":
        return cls(allocation, np.array([start]), np.array([start + count]), writes)

    def conflicts_with(self, other: "Use") -> bool:
        if self.allocation is not other.allocation or not (self.writes or other.writes):
            return False
        begun = np.searchsorted(other.starts, self.ends, "left")
        over = np.searchsorted(other.ends, self.starts, "right")
        return bool((begun > over).any())


@dataclass(eq=False)
class Task:
    """A launch, or an asynchronous copy."""

    name: str
    site: Site
    uses: list[Use]
    stream: int = 0
    number: int = 0


@dataclass
class Moment:
    """A point in a stream: its end so far, or where an event was recorded."""

    clock: Clock = field(default_factory=dict)
    microseconds: float = 0.0  # the estimated time of the launches that lead to it

    def join(self, other: "Moment") -> None:
        for stream, count in other.clock.items():
            self.clock[stream] = max(count, self.clock.get(stream, 0))
        self.microseconds = max(self.microseconds, other.microseconds)

    def follows(self, other: "Moment") -> bool:
        return all(self.clock.get(stream, 0) >= count for stream, count in other.clock.items())


class Streams:
    """A stream goes by its handle, and the default one is 0."""

    def __init__(self) -> None:
        self.ends = {0: Moment()}
        self.host = Moment()  # what the host has waited for
        self.pending: list[Task] = []  # and what it has not

    def end_of(self, stream: int) -> Moment:
        """What the stream's next task will follow."""
        self.ends[stream].join(self.host)
        return self.ends[stream]

    def conflict(self, uses: list[Use], stream: int | None) -> tuple[Use, Task] | None:
        """The first of these uses that races with a task, if it is made on this stream, or with None by the host."""
        clock = (self.host if stream is None else self.end_of(stream)).clock
        for task in reversed(self.pending):
            if task.number > clock.get(task.stream, 0):
                for use in uses:
                    if any(use.conflicts_with(other) for other in task.uses):
                        return use, task
        return None

    def enqueue(self, task: Task, stream: int, microseconds: float = 0.0) -> None:
        end = self.end_of(stream)
        task.stream, task.number = stream, end.clock.get(stream, 0) + 1
        end.clock[stream] = task.number
        end.microseconds += microseconds
        self.pending.append(task)

    def wait_for(self, moment: Moment) -> None:
        self.host.join(moment)
        self.pending = [task for task in self.pending if task.number > self.host.clock.get(task.stream, 0)]

    def wait_for_all(self) -> None:
        for end in self.ends.values():
            self.wait_for(end)
