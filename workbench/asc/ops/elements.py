"""get_value and set_value. Each first tries a window of its core's stretch: see stretches.py."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from sys import _getframe
from types import FrameType
from typing import Any, Literal

import numpy as np

from ...machine import dtypes, shadow
from ...machine.arguments import scalar_of, whole
from ...machine.core import Core, running
from ...machine.dtypes import DType
from ...machine.faults import Fault
from ...machine.memory import Allocation, Buffer, Region, ceil_div
from ...messages import nouns
from ...messages import tensors as mistakes
from ..call import enter
from .polling import load, store
from .stretches import MOST_WINDOWS, Stretch, Window

_UNSIGNED: dict[int, Literal["B", "H", "I", "Q"]] = {1: "B", 2: "H", 4: "I", 8: "Q"}
_NUMBERS = (int, float, np.number, *(each.dtype.type for each in dtypes.ALL))
_MOST_CURSORS = 1024  # a loop may make a new view in each turn


class WithElements:
    """The part of a tensor that the scalar unit uses. The quick ways are written out, since each call would show."""

    __slots__ = ()
    _buffer: Buffer
    _allocation: Allocation | None
    _size: int
    _start: int
    dtype: DType
    _name: Callable[[], str]
    _region: Callable[..., Region]

    def _element(self, core: Core, op: str, index: int) -> Region:
        if self._buffer.memory not in ("GM", "UB"):
            raise Fault(
                mistakes.OUT_OF_SCALAR_REACH(call=op, tensor=self._name(), memory=self._buffer.memory)
            )
        size = self.dtype.itemsize
        return self._region(core, op, size, skip=whole(index, nouns.INDEX) * size, align=1)

    def get_value(self, index: int) -> Any:
        """One element as a Python number, read by the scalar unit."""
        core, caller = running.get(), _getframe(1)
        if core and (stretch := core.stretch):
            cursor = stretch.readers.get((caller.f_lasti, self))
            if cursor is None or cursor.code is not caller.f_code:
                cursor = self._cursor(stretch, stretch.readers, caller, "get_value")
            if type(index) is not int:
                if not isinstance(index, np.integer):
                    return self._get_value(index, caller)
                index = int(index)
            if (
                cursor
                and cursor.first <= index < cursor.stop
                and len(stretch.notes) < stretch.room
                and (cursor.taints is None or not cursor.taints[index])
                and (cursor.witness is None or cursor.witness[index] == cursor.bits[index])
            ):
                stretch.notes.append(cursor.note + index * cursor.step)
                return cursor.values.item(index)
        return self._get_value(index, caller)

    def set_value(self, index: int, value: Any) -> None:
        """Store one element, by the scalar unit."""
        core, caller = running.get(), _getframe(1)
        if core and (stretch := core.stretch):
            cursor = stretch.writers.get((caller.f_lasti, self))
            if cursor is None or cursor.code is not caller.f_code:
                cursor = self._cursor(stretch, stretch.writers, caller, "set_value")
            if type(index) is not int:
                if not isinstance(index, np.integer):
                    return self._set_value(index, value, caller)
                index = int(index)
            if cursor and cursor.first <= index < cursor.stop and len(stretch.notes) < stretch.room:
                if type(value) not in cursor.kinds:
                    if not isinstance(value, _NUMBERS):
                        return self._set_value(index, value, caller)
                    value = scalar_of(value, self.dtype)[0]
                before = None if cursor.changes is None else cursor.bits[index]
                try:
                    cursor.values[index] = value
                except OverflowError:  # an int that must wrap
                    cursor.values[index] = scalar_of(value, self.dtype)[0]
                if cursor.taints is not None:
                    cursor.taints[index] = 0
                if cursor.witness is not None:
                    cursor.witness[index] = cursor.bits[index]
                if cursor.changes is not None:
                    cursor.changes.append(before)
                    cursor.changes.append(cursor.bits[index])
                stretch.notes.append(cursor.note + index * cursor.step)
                return
        self._set_value(index, value, caller)

    # The exact way. The watch for endless loops hears of these two: see asc/repeats/table.py

    def _get_value(self, index: int, caller: FrameType) -> Any:
        core, region = self._begin("get_value", index)
        value = load(core, "get_value", region, self.dtype)
        if not shadow.is_sound(region):
            core.end_stretch()
        self._finish(core, caller, "get_value", region)
        return value

    def _set_value(self, index: int, value: Any, caller: FrameType) -> None:
        core, region = self._begin("set_value", index)
        store(core, "set_value", region, scalar_of(value, self.dtype))
        self._finish(core, caller, "set_value", region)

    def _begin(self, op: str, index: int) -> tuple[Core, Region]:
        core = running.get()
        stretch = core.stretch if core and core.stretch and not core.stretch.is_full() else None
        core = enter()  # which brings the trace up to date
        region = self._element(core, op, index)
        if not core.parent:  # a library call's accesses are few
            core.stretch = stretch or Stretch(core)
        return core, region

    def _finish(self, core: Core, caller: FrameType, op: str, region: Region) -> None:
        stretch = core.stretch
        window = stretch.open_window(region) if stretch else None
        if (
            window
            and not core.site_is_given
            and (id(caller.f_code), caller.f_lasti) in core.launch.sites.known
        ):
            stretch.by_caller[self._key(caller, op)] = window
            (stretch.writers if op == "set_value" else stretch.readers).pop((caller.f_lasti, self), None)

    def _key(self, caller: FrameType, op: str) -> Hashable:
        """What the accesses through one window have in common. A tensor's views share it."""
        return id(caller.f_code), caller.f_lasti, op, self._buffer, self._allocation, self.dtype.name

    def _cursor(
        self, stretch: Stretch, known: dict[Hashable, Any], caller: FrameType, op: str
    ) -> _Cursor | None:
        window = stretch.by_caller.get(self._key(caller, op)) if stretch.by_caller else None
        if window is None or self._start > window.high:
            return None
        if len(known) > _MOST_CURSORS:
            known.clear()
        cursor = known[caller.f_lasti, self] = _Cursor(self, window, caller)
        return cursor


class _Cursor:
    """A window as one tensor sees it from one place in the code. All its arrays go by that tensor's indices."""

    __slots__ = (
        "bits",
        "changes",
        "code",
        "first",
        "kinds",
        "note",
        "step",
        "stop",
        "taints",
        "values",
        "witness",
    )

    def __init__(self, tensor: WithElements, window: Window, caller: FrameType) -> None:
        self.code = caller.f_code
        storage, start, dtype, size = tensor._buffer.storage, tensor._start, tensor.dtype, window.size
        self.first = max(0, ceil_div(window.low - start, size))
        self.stop = min(tensor._size, (window.high - start) // size + 1)
        self.note, self.step = start * MOST_WINDOWS + window.number, size * MOST_WINDOWS
        self.changes = window.changes
        span = slice(start, start + self.stop * size)

        def by_element(memory: Any) -> Any:
            return None if memory is None else memoryview(memory)[span].cast(_UNSIGNED[size])

        self.values = storage.data[span].view(dtype.dtype)
        self.bits, self.taints = by_element(storage.data), by_element(storage.shadow)
        self.witness = by_element(storage.witness)
        self.kinds = plain_kinds(dtype)


def plain_kinds(dtype: DType) -> tuple[type, ...]:
    """The types of number that NumPy either stores just as `scalar_of` would, or refuses with an OverflowError."""
    if dtype is dtypes.bfloat16:
        return ()
    if dtype is dtypes.bool_:
        return (bool,)
    return (float, int) if dtype.is_float else (int,)
