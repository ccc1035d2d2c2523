"""One nameless file that the host's process maps too. GmAlloc's memory lies in it, and copies pass through its end."""

import mmap
import os

import numpy as np

from ...machine.dtypes import Array
from ...machine.memory import round_up


class SharedFile:
    """`end` is where the bytes of the next copy go."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.end = 0

    def make_room(self, size: int) -> None:
        """Zeros, from `end` on."""
        os.ftruncate(self.descriptor, self.end)
        os.ftruncate(self.descriptor, self.end + size + 1)

    def reserve(self, size: int) -> int:
        """The offset of zeros that stay the caller's."""
        room = round_up(size + 1, mmap.ALLOCATIONGRANULARITY)
        self.make_room(room)
        self.end += room
        return self.end - room

    def view(self, offset: int, size: int) -> Array:
        return np.frombuffer(mmap.mmap(self.descriptor, size + 1, offset=offset), np.uint8, size)
