"""Noticing, after each cell, that a lab or a card shows the result of code which has since been replaced."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from IPython.core.getipython import get_ipython

from ..host.unbuilt import Unbuilt
from ..messages import say
from .uses import Binding, Uses

_DEFINITION = re.compile(r"^(?:def|class) +(\w+)", re.MULTILINE)


class Notice(NamedTuple):
    """Why a lab is out of date, whether its result may stay in view, and whether running it again helps."""

    text: str = ""
    hides_result: bool = False
    offers_rerun: bool = False


class _Cells:
    """Follows a notebook's cells. `failed` has what a failed cell was to define anew, and left as it was."""

    def __init__(self, shell: Any) -> None:
        self._namespace = shell.user_ns
        self._defining: list[Binding] = []
        self.failed: dict[str, Binding] = {}
        self.listeners: list[Callable[[], None]] = []
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)

    def _before(self, cell: Any) -> None:
        names = [name for name in _DEFINITION.findall(cell.raw_cell or "") if name in self._namespace]
        self._defining = [Binding(self._namespace, name, self._namespace[name]) for name in names]

    def _after(self, result: Any) -> None:
        if result is not None and not result.success:
            self.failed |= {binding.name: binding for binding in self._defining}
        self.failed = {name: binding for name, binding in self.failed.items() if not binding.changed}
        for listener in list(self.listeners):
            listener()


_followed: WeakKeyDictionary[Any, _Cells] = WeakKeyDictionary()


def _names(bindings: Iterable[Binding]) -> str:
    return ", ".join(sorted({binding.name for binding in bindings}))


class Watch:
    """Calls `after_cell` whenever a cell has run. Outside IPython there are no cells, and it notices nothing."""

    def __init__(self, after_cell: Callable[[], None]) -> None:
        shell = get_ipython()
        self._notebook: dict[str, Any] = shell.user_ns if shell else {}
        self._after_cell = after_cell
        self._uses: Uses | None = None
        self._cells: _Cells | None = None
        if shell:
            if shell not in _followed:
                _followed[shell] = _Cells(shell)
            self._cells = _followed[shell]
            self._cells.listeners.append(after_cell)

    def remember(self, roots: Iterable[Any]) -> None:
        """Take what these depend on, as it is now, to be what is shown."""
        if self._cells:
            self._uses = Uses(roots, self._notebook, self._uses)

    def end(self) -> None:
        if self._cells:
            self._cells.listeners.remove(self._after_cell)
        self._cells = self._uses = None

    def outdated(self) -> str:
        """The names that have changed since `remember`, or whose cell has failed. Empty if there are none."""
        if not self._cells or not self._uses:
            return ""
        changed = [binding for binding in self._uses.looked_up + self._uses.held if binding.changed]
        failed = [binding for binding in self._uses.held if binding.name in self._cells.failed]
        return _names(changed + failed)

    def notice(self) -> Notice:
        """What the lab has to say. Its text is empty if the lab is up to date."""
        if not self._cells or not self._uses:
            return Notice()
        changed = [binding for binding in self._uses.looked_up if binding.changed]
        replaced = [binding for binding in self._uses.held if binding.changed]
        failed = [binding for binding in changed + replaced if isinstance(binding.current, Unbuilt)]
        failed += [binding for binding in self._uses.held if binding.name in self._cells.failed]
        if failed:
            text = say(
                "lab/definition-failed",
                "Out of date: the cell that defines {names} failed. Mend that cell and run it.",
                names=_names(failed),
            )
            return Notice(text, hides_result=True)
        if changed:
            text = say(
                "lab/changed", "Out of date: {names} changed after this lab ran.", names=_names(changed)
            )
            return Notice(text, hides_result=True, offers_rerun=True)
        if replaced:
            text = say(
                "lab/holds-earlier",
                "Out of date: this lab still uses the earlier {names}. "
                "Run the cells again, from the new definition down to this lab.",
                names=_names(replaced),
            )
            return Notice(text)
        return Notice()
