"""Which of the learner's names an experiment depends on, and whether they still mean the same."""

from __future__ import annotations

import dis
import functools
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from ..host.kernel import Kernel
from ..machine.source import LIBRARY
from ..system.folders import INSTALLED

_NOT_THE_LEARNERS = (LIBRARY, "<frozen", *INSTALLED)
_MOST_ITEMS = 64  # a longer list is data, and holds no kernels
_OUTPUT_NAME = re.compile(r"_+\d*")  # where IPython keeps what cells returned
_UNDEFINED = object()


@dataclass(eq=False)
class Binding:
    """A name, and what it meant when the experiment ran."""

    namespace: Mapping[str, Any]
    name: str
    value: Any

    @property
    def current(self) -> Any:
        return self.namespace.get(self.name, _UNDEFINED)

    @property
    def changed(self) -> bool:
        if self.current is self.value:  # even a NaN, which equals nothing
            return False
        if type(self.current) is type(self.value) and isinstance(self.value, int | float | str):
            return bool(self.current != self.value)
        return True


@functools.lru_cache(maxsize=1024)
def _global_names(code: CodeType) -> tuple[str, ...]:
    names = [
        each.argval for each in dis.get_instructions(code) if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    ]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += _global_names(constant)
    return tuple(dict.fromkeys(names))


def _is_learners(module: object) -> bool:
    if not isinstance(module, ModuleType):
        return False
    file = vars(module).get("__file__")
    return module.__name__ == "__main__" or (isinstance(file, str) and not file.startswith(_NOT_THE_LEARNERS))


def _looked_up_by(thing: object) -> Iterator[tuple[Mapping[str, Any], str]]:
    """The names that a function or a class finds afresh at each use."""
    if isinstance(thing, type) and _is_learners(sys.modules.get(thing.__module__)):
        yield from ((vars(thing), name) for name in vars(thing) if name == "__init__" or name[:2] != "__")
    if isinstance(thing, FunctionType) and not thing.__code__.co_filename.startswith(_NOT_THE_LEARNERS):
        for name in _global_names(thing.__code__):
            yield thing.__globals__, name
            if _is_learners(module := thing.__globals__.get(name)):
                yield from ((vars(module), used) for used in thing.__code__.co_names if used in vars(module))


def _held_by(thing: object) -> Iterable[Any]:
    """The objects that a thing keeps, whatever becomes of their names."""
    if isinstance(thing, FunctionType):
        held = [thing.__defaults__, thing.__kwdefaults__]
        for cell in thing.__closure__ or ():
            with suppress(ValueError):  # a cell that is still empty
                held.append(cell.cell_contents)
        return held
    if isinstance(thing, type):
        return thing.__bases__
    if isinstance(thing, MethodType):
        return thing.__func__, thing.__self__
    if isinstance(thing, staticmethod | classmethod):
        return [thing.__func__]
    if isinstance(thing, property):
        return [thing.fget]
    if isinstance(thing, functools.partial):
        return thing.func, thing.args, thing.keywords
    if isinstance(thing, dict | list | tuple):
        items = thing.values() if isinstance(thing, dict) else thing
        return items if len(items) <= _MOST_ITEMS else ()
    # A kernel, an operator, a wrapper such as a cache, or an object of the learner's own.
    if callable(thing) or _is_learners(sys.modules.get(type(thing).__module__)):
        return type(thing), getattr(thing, "__dict__", None)
    return ()


def _definitions(notebook: Mapping[str, Any]) -> Iterator[Binding]:
    """The notebook's kernels, functions and classes. A second name, such as a loop's variable, is left out."""
    for name, value in notebook.items():
        if not isinstance(value, Kernel | FunctionType | type) or _OUTPUT_NAME.fullmatch(name):
            continue
        if value.__name__ == name or notebook.get(value.__name__) is not value:
            yield Binding(notebook, name, value)


class Uses:
    """All that can be reached from some roots, such as an experiment and the choices of its controls.

    `looked_up` has the names that the next call reads again. `held` has the names of functions, classes and
    kernels that are kept as objects: a new definition of one of those never reaches the experiment.
    """

    def __init__(self, roots: Iterable[Any], notebook: Mapping[str, Any], before: Uses | None = None) -> None:
        self.looked_up: list[Binding] = []
        reached: dict[int, Any] = {}
        waiting = list(roots)
        while waiting:
            thing = waiting.pop()
            if id(thing) in reached:
                continue
            reached[id(thing)] = thing
            waiting += _held_by(thing)
            for namespace, name in _looked_up_by(thing):
                self.looked_up.append(Binding(namespace, name, namespace.get(name, _UNDEFINED)))
                waiting.append(self.looked_up[-1].value)
        replaced = [binding for binding in before.held if binding.changed] if before else []
        self.held: list[Binding] = [b for b in [*_definitions(notebook), *replaced] if id(b.value) in reached]
