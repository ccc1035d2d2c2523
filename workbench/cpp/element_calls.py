"""The messages of GetValue and SetValue, and the accesses that the program has made at its desk without any."""

from pathlib import Path
from typing import Any

from ..asc.ops import int4
from ..asc.ops.missing import unsupported
from ..asc.ops.stretches import Stretch
from ..asc.tensors import Tensor
from ..machine.core import Core
from ..messages import say
from .arena import Arena
from .desk import Desk
from .diagnostics import Sources
from .forecast import Forecast
from .handles import Handles


class ElementCalls(Handles):
    """A part of the bridge."""

    def __init__(self, program: Path, sources: Sources, arena: Arena, core: Core) -> None:
        super().__init__(program, sources, arena, core)
        self._desk: Desk | None = None
        self._offered: Stretch | None = None  # the stretch whose windows the program knows of

    def _of_elements(self, item: list[Any]) -> Tensor:
        tensor = self._tensor(*item[1:])
        if tensor.dtype is int4.PAIRS:
            raise unsupported(say("unsupported/one-int4", "a single int4b_t"))
        return tensor

    def on_desk(self) -> int:
        """Where the desk starts in the arena's file."""
        self._desk = self._gm.desk(self._core.chip.ub)
        return self._desk.start

    def on_file_size(self) -> int:
        assert self._desk
        return self._desk.file_size

    def on_GetValue(self, item: list[Any], index: int) -> Any:
        tensor = self._of_elements(item)
        value = tensor.get_value(index)
        self._offer_windows(item, tensor)
        return value

    def on_SetValue(self, item: list[Any], index: int, value: float) -> None:
        tensor = self._of_elements(item)
        tensor.set_value(index, value)
        self._offer_windows(item, tensor)

    def _offer_windows(self, item: list[Any], tensor: Tensor) -> None:
        assert self._desk
        self._offered = self._core.stretch
        self._desk.offer(self._offered, tensor, item[2])

    def catch_up(self, name: str) -> None:
        stretch = self._core.stretch
        if stretch is None:
            return
        is_offered, self._offered = stretch is self._offered, None  # or else a call of `asc` began it
        goes_on = is_offered and name in ("GetValue", "SetValue")
        if is_offered and stretch.windows and self._desk and (notes := self._desk.collect(stretch)):
            self.moved_to(notes.last_site())
            goes_on = goes_on and len(notes.keys) < stretch.room
            stretch.enter(notes)
        if not goes_on:
            self._core.end_stretch()

    def forecast(self) -> Forecast | None:
        return self._desk.forecast if self._desk else None

    def has_worked(self) -> bool:
        return bool(self._desk and (self._desk.has_new_notes() or self._desk.forecast.has_moved_on()))
