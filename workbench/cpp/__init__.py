"""Ascend C in C++: a real compiler builds it against our thin headers, and each call is forwarded to `asc`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .kernel import compile_cpp
    from .operator import load_operator
    from .program import run_program

__all__ = ["compile_cpp", "load_operator", "run_program"]

# They load on first use, so that `building` can be imported without the emulator.
_HOMES = {"compile_cpp": "kernel", "load_operator": "operator", "run_program": "program"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
