"""How a watch gets to hear of calls, at no cost to a launch that is not being watched.

Only while some core is watched, each function of the table has a tap in place of its code, which passes each call of
that core to its listener. The function stays the same object, so it is heard under any name that a kernel has for it.
"""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from sys import _getframe
from types import CodeType, FrameType, FunctionType
from typing import Any

from ... import asc
from ...machine.core import Core, running
from .table import ACCESSES, BYSTANDERS, FUNCTIONS, METHODS, NUMBER_AT


@dataclass(frozen=True, slots=True)
class Callee:
    """A function or a method of the table."""

    name: str
    function: Callable[..., Any]  # a copy that has no tap
    is_bystander: bool
    is_access: bool
    number_at: int | None


Arguments = tuple[Any, ...]
Keywords = dict[str, Any]
Listener = Callable[[Callee, FrameType, Arguments, Keywords], Any]

_listeners: dict[Core | None, Listener] = {}
_lock = threading.Lock()  # several threads may be launching


# A function only takes code with as many free variables as its own. It keeps its globals too, so `tap` is a constant.
_STAND_IN = """
def outer({free}):
    def tapped(*args, **keywords):
        tap = "the tap"
        return tap(args, keywords)
        [{free}]
    return tapped
"""


def _entries() -> Iterator[tuple[object, str, bool]]:
    """Each name of the table, after the module or the class that has it, and whether it is a bystander."""
    for path in sorted(FUNCTIONS):
        yield asc.adv if path.startswith("adv.") else asc, path.removeprefix("adv."), False
    for owner, names in METHODS.items():
        yield from ((owner, name, False) for name in names)
    for owner, names in BYSTANDERS.items():
        yield from ((owner, name, True) for name in names)


def _copy(function: FunctionType) -> FunctionType:
    copy = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__, copy.__qualname__ = function.__kwdefaults__, function.__qualname__
    copy.__annotations__ = function.__annotations__
    return copy


@cache
def _stand_in(free: tuple[str, ...]) -> CodeType:
    names: dict[str, Any] = {}
    exec(compile(_STAND_IN.format(free=", ".join(free)), __file__, "exec"), names)
    code: CodeType = names["outer"](*free).__code__
    return code


def _tapped_code(callee: Callee) -> CodeType:
    def tap(args: Arguments, keywords: Keywords) -> Any:
        if listener := _listeners.get(running.get()):
            return listener(callee, _getframe(2), args, keywords)
        return callee.function(*args, **keywords)

    code = _stand_in(callee.function.__code__.co_freevars)
    return code.replace(co_consts=tuple(tap if each == "the tap" else each for each in code.co_consts))


@cache
def _taps() -> dict[FunctionType, tuple[FunctionType, CodeType]]:
    """For each function, a copy of it and its tapped code."""
    taps = {}
    for owner, attribute, is_bystander in _entries():
        function, name = getattr(owner, attribute), attribute.removeprefix("_")
        copy = _copy(function)
        callee = Callee(name, copy, is_bystander, name in ACCESSES, NUMBER_AT.get(name))
        taps[function] = copy, _tapped_code(callee)
    return taps


def listen(core: Core, listener: Listener) -> None:
    with _lock:
        if not _listeners:
            for function, (copy, tapped) in _taps().items():
                vars(function).setdefault("__wrapped__", copy)  # or its signature would be read from the tap
                function.__code__ = tapped
        _listeners[core] = listener


def stop_listening(core: Core) -> None:
    """After the last listener, each function is as it was. So it is after a `listen` that was interrupted."""
    with _lock:
        _listeners.pop(core, None)
        if not _listeners:
            for function, (copy, _) in _taps().items():
                function.__code__ = copy.__code__
                if vars(function).get("__wrapped__") is copy:
                    del vars(function)["__wrapped__"]
