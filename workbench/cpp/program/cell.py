"""The kernels of a notebook's cell that has a main."""

from collections.abc import Callable
from functools import cache
from typing import Any

from ...host.kernel import Kernel
from ...host.setting import Setting
from ...messages import say
from ...results.run import Run
from ..kernel import CppKernel
from .result import ProgramResult


class CellKernel(Kernel):
    """It is built on its own only if Python launches it. `program` is what the cell's main did."""

    program: ProgramResult | None = None

    def __init__(self, name: str, build: Callable[[], CppKernel]) -> None:
        self.__name__ = name
        self._built = cache(build)

    def with_defines(self, **defines: Any) -> CppKernel:
        return self._built().with_defines(**defines)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise self._cores_missing()

    def _launch(self, args: tuple[Any, ...], kwargs: dict[str, Any], setting: Setting) -> Run:
        return self._built()._launch(args, kwargs, setting)

    def __repr__(self) -> str:
        return say("program/cell-kernel", "<C++ kernel {name}, of a cell with a main>", name=self.__name__)
