"""What a variable holds after its kernel has failed to build."""

from __future__ import annotations

from typing import Any

from ..checks.findings import Finding
from ..messages import say
from ..results.errors import BuildError, host_error
from ..results.run import Run
from .kernel import Kernel
from .setting import Setting


class Unbuilt(Kernel):
    """Every launch repeats the build's error, so that an older kernel cannot pass for the new one."""

    def __init__(self, name: str, finding: Finding) -> None:
        self.__name__ = name
        self._finding = finding

    def with_defines(self, **defines: Any) -> Unbuilt:
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise host_error(self._finding, BuildError)

    def _launch(self, args: tuple[Any, ...], kwargs: dict[str, Any], setting: Setting) -> Run:
        raise host_error(self._finding, BuildError)

    def __repr__(self) -> str:
        return say("cpp/unbuilt", "<C++ kernel {name}, which did not build>", name=self.__name__)
