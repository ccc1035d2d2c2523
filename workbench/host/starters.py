"""The C++ cells of exercises: a starter that nobody has touched is not worth a build."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from ..checks.findings import Finding
from ..messages import say
from ..results.run import Run
from .kernel import Kernel
from .setting import Setting

# The entry of each C++ exercise, and its starter if that has yet to be written, and so has nothing to show.
EXERCISE_ENTRIES: dict[str, str | None] = {}


class Untouched(Kernel):
    """A starter, which is built only if it is launched. `no_compiler` is the finding for that, if there is none."""

    def __init__(self, name: str, build: Callable[[], Any], no_compiler: Finding | None) -> None:
        self.__name__ = name
        self._built = cache(build)
        self.no_compiler = no_compiler

    def with_defines(self, **defines: Any) -> Any:
        return self._built().with_defines(**defines)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise self._cores_missing()

    def _launch(self, args: tuple[Any, ...], kwargs: dict[str, Any], setting: Setting) -> Run:
        kernel: Kernel = self._built()
        return kernel._launch(args, kwargs, setting)

    def __repr__(self) -> str:
        return say("cpp/untouched", "<C++ kernel {name}, for you to write>", name=self.__name__)
