"""How a watch gets to hear of calls, at no cost to a launch that is not being watched.

Only while some core is watched, `asc.add` and the other names of the table stand for taps, which pass each call of
that core to its listener. A call made under another name, as after `from workbench.asc import add`, just ends the watch.
"""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from sys import _getframe
from types import FrameType
from typing import Any

from ... import asc
from ...machine.core import Core, running
from .table import BYSTANDERS, FUNCTIONS, METHODS


@dataclass(frozen=True, slots=True)
class Callee:
    """A function or a method of the table."""

    name: str
    function: Callable[..., Any]
    is_bystander: bool


Arguments = tuple[Any, ...]
Keywords = dict[str, Any]
Listener = Callable[[Callee, FrameType, Arguments, Keywords], Any]

_listeners: dict[Core | None, Listener] = {}
_replaced: list[tuple[object, Callee]] = []
_lock = threading.Lock()  # several threads may be launching


def _callees() -> Iterator[tuple[object, Callee]]:
    """Each with the module or the class that has it."""
    for path in FUNCTIONS:
        module, name = asc.adv if path.startswith("adv.") else asc, path.removeprefix("adv.")
        yield module, Callee(name, getattr(module, name), False)
    for owner, names in METHODS.items():
        yield from ((owner, Callee(name, getattr(owner, name), False)) for name in names)
    for owner, names in BYSTANDERS.items():
        yield from ((owner, Callee(name, getattr(owner, name), True)) for name in names)


def _tap(callee: Callee) -> Callable[..., Any]:
    @wraps(callee.function)
    def tap(*args: Any, **keywords: Any) -> Any:
        if listener := _listeners.get(running.get()):
            return listener(callee, _getframe(1), args, keywords)
        return callee.function(*args, **keywords)

    return tap


def listen(core: Core, listener: Listener) -> None:
    with _lock:
        if not _replaced:
            _replaced.extend(list(_callees()))
            for owner, callee in _replaced:
                setattr(owner, callee.name, _tap(callee))
        _listeners[core] = listener


def stop_listening(core: Core) -> None:
    with _lock:
        _listeners.pop(core, None)
        if not _listeners:
            for owner, callee in _replaced:
                setattr(owner, callee.name, callee.function)
            _replaced.clear()
