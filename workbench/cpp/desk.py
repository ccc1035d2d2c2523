"""Where a C++ kernel makes its scalar accesses without asking: see asc/ops/stretches.py and include/wb_desk.h.

The desk lies behind the arrays in the arena's file. It has the open windows, the program's notes of its accesses,
and copies of what is not in that file: UB and the shadows. Only one of the two processes uses it at a time.
"""

import mmap
import os
import struct

import numpy as np

from ..asc.ops.stretches import MOST_NOTES, MOST_WINDOWS, Notes, Stretch, Window
from ..asc.tensors import Tensor
from ..checks.batches import Addresses, spelled_out
from ..machine.dtypes import Array
from ..machine.memory import Memory, round_up
from . import forecast

# As in wb_desk.cpp.
_WINDOWS, _ROOM, _NOTED = range(3)  # the counts with which it starts
_WINDOW = struct.Struct("7q")
_TALLY = struct.Struct("5q")
_LAYOUT = np.dtype(
    [
        ("counts", np.int64, 3),
        ("windows", np.uint8, MOST_WINDOWS * _WINDOW.size),
        ("tallies", np.uint8, MOST_WINDOWS * _TALLY.size),
        ("keys", np.uint8, MOST_NOTES),
        ("addresses", np.int64, MOST_NOTES),
        ("changes", np.uint64, (MOST_NOTES, 2)),
        ("forecast", forecast.LAYOUT),
    ]
)
_NO_SHADOW = -1


class Desk:
    """Places are counted in bytes from the start of the file."""

    def __init__(self, descriptor: int, sizes: dict[Memory, int], ub_size: int) -> None:
        self.start = sum(sizes.values())
        ub = self.start + round_up(_LAYOUT.itemsize)
        self._shadows = ub + round_up(ub_size)  # each byte's shadow is so far behind it
        self.file_size = 2 * self._shadows
        self._places: dict[Memory | None, int] = {None: ub}  # None stands for the UB of whichever core it is
        place = 0
        for storage, size in sizes.items():
            self._places[storage], place = place, place + size
        os.ftruncate(descriptor, self.file_size)  # what is never touched takes no room
        self._file = np.frombuffer(mmap.mmap(descriptor, self.file_size), np.uint8)
        desk = self._file[self.start : self.start + _LAYOUT.itemsize].view(_LAYOUT)
        self._counts, self._windows = desk["counts"][0].data, desk["windows"][0].data
        self._tallies, self._keys = desk["tallies"][0].data, desk["keys"][0]
        self._addresses, self._changes = desk["addresses"][0], desk["changes"][0]
        self._bytes = self._file.data
        self.forecast = forecast.Forecast(desk["forecast"])
        self._seen = 0  # notes, when has_new_notes last looked

    def _place(self, storage: Memory) -> int:
        return self._places[storage if storage.is_global else None]

    def offer(self, stretch: Stretch | None, tensor: Tensor, offset: int) -> None:
        """Tell the program of the open windows. The last is for the access just made, to a tensor at this offset."""
        self._counts[_WINDOWS] = len(stretch.windows) if stretch else 0
        if not (stretch and stretch.windows):
            return
        window, buffer = stretch.windows[-1], tensor._buffer
        storage, shift = buffer.storage, tensor._start - offset
        self._copy_out(window)
        # Which views may use it. Among arrays that overlap, another offset may mean another array.
        offsets = (max(buffer.start - shift, 0), buffer.end - 1 - shift)
        if storage.is_global and len(storage.buffers) > 1:
            offsets = (offset, offset)
        data = self._place(storage)
        shadow = _NO_SHADOW if storage.shadow is None else data + self._shadows
        fields = (*offsets, shift, window.low, window.high, data, shadow)
        _WINDOW.pack_into(self._windows, window.number * _WINDOW.size, *fields)
        self._counts[_ROOM] = stretch.room

    def _copy_out(self, window: Window) -> None:
        """The window has the access just made inside it, so all earlier windows stay true as well."""
        storage, start, end = window.region.buffer.storage, window.low, window.high + window.size
        place = self._place(storage)
        if not storage.is_global:
            self._bytes[place + start : place + end] = storage.data.data[start:end]
        if storage.shadow is not None:
            place += self._shadows
            self._bytes[place + start : place + end] = storage.shadow[start:end]

    def collect(self, stretch: Stretch) -> Notes | None:
        """Take the program's notes, if it has made any, and hand its stores to the memories."""
        count = self._counts[_NOTED]
        if not count:
            return None
        self._counts[_NOTED] = self._seen = 0
        notes = self._notes(stretch.windows, self._keys[:count].copy())
        for window, addresses in notes.by_window.items():
            if window.model.writes:
                self._copy_in(window, addresses)
            if window.changes is not None:
                rows = np.flatnonzero(notes.keys == window.number)
                window.changes.frombytes(self._changes.take(rows, axis=0).tobytes())
        return notes

    def _notes(self, windows: list[Window], keys: Array) -> Notes:
        """The program keeps a tally for each window, which spares a look at each note of an even loop."""
        by_last_note: dict[int, tuple[Window, Addresses]] = {}
        for window in windows:
            count, last_note, first, last, step = _TALLY.unpack_from(
                self._tallies, window.number * _TALLY.size
            )
            if count and step:
                by_last_note[last_note] = window, range(first, last + step, step)
            elif count:
                by_last_note[last_note] = window, self._addresses[: len(keys)][keys == window.number]
        used = len(windows) * _TALLY.size
        self._tallies[:used] = bytes(used)
        return Notes(keys, dict([by_last_note[note] for note in sorted(by_last_note)]))

    def _copy_in(self, window: Window, addresses: Addresses) -> None:
        storage = window.region.buffer.storage
        place = self._place(storage)
        stored: slice | Array
        if isinstance(addresses, range) and addresses.step == window.size:
            start, end = addresses.start, addresses.stop
            stored = slice(start, end)
            if not storage.is_global:
                storage.data.data[stored] = self._bytes[place + start : place + end]
            if storage.shadow is not None:
                storage.shadow[stored] = bytes(end - start)
        else:
            stored = (spelled_out(addresses)[:, None] + np.arange(window.size)).ravel()
            if not storage.is_global:
                storage.data[stored] = self._file[place + stored]
            if storage.shadow is not None:
                np.frombuffer(storage.shadow, np.uint8)[stored] = 0
        if storage.witness is not None:
            storage.witness[stored] = storage.data[stored]

    def has_new_notes(self) -> bool:
        seen, self._seen = self._seen, self._counts[_NOTED]
        return self._seen != seen
