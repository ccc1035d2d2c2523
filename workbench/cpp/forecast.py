"""The lines that a C++ kernel is expected to write next, with their answers: see include/wb_forecast.cpp.

A line that asks is a round trip between two processes, which takes far longer than putting it off. A kernel that keeps
to a forecast makes none.
"""

import numpy as np

from ..machine.dtypes import Array

ROOM = 1 << 18
LAYOUT = np.dtype([("counts", np.int64, 3), ("text", np.uint8, ROOM)])  # as in wb_forecast.cpp
_OWNER, _SIZE, _FOLLOWED = range(3)


class Forecast:
    """A part of the desk. It is written only while its program waits for an answer."""

    def __init__(self, shared: Array) -> None:
        self._counts, self._text = shared["counts"][0].data, shared["text"][0].data
        self._seen = 0  # bytes followed, when `has_moved_on` last looked

    def give(self, process: int, text: bytearray) -> None:
        self._text[: len(text)] = text
        self._counts[_SIZE], self._counts[_FOLLOWED], self._counts[_OWNER] = len(text), 0, process

    def has_moved_on(self) -> bool:
        """Whether the program has followed it further since this was last asked."""
        seen, self._seen = self._seen, self._counts[_FOLLOWED]
        return self._seen != seen

    def withdraw(self) -> int:
        """Returns how many of its bytes the program has followed."""
        followed = self._counts[_FOLLOWED]
        self._counts[_OWNER] = self._counts[_FOLLOWED] = self._seen = 0
        return followed
