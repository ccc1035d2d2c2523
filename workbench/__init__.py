"""A teaching workbench for Ascend C: an emulator, and live pictures of what it ran.

This project is independent of Huawei.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import _early, _old_paths, asc  # noqa: F401
from .asc.repeats.calls import CallRepeats as _CallRepeats
from .checks.findings import Finding
from .host.caching import shared_l2
from .host.chips import chip
from .host.examples import example
from .host.kernel import Kernel as _Kernel
from .host.kernel import launch
from .host.operators import operator
from .host.planner import plan_matmul
from .host.verifier import verify
from .messages import say, translate
from .results.claims import claim
from .results.errors import BuildError, KernelError
from .results.profiling import profile
from .results.run import Run
from .system import notebook, unavailable

if TYPE_CHECKING:
    from . import exercises, figures
    from .cpp import compile_cpp, load_operator, run_program
    from .exercises.going_on import keep_going
    from .figures import sweep
    from .labs import lab, predict, show

__all__ = [
    "BuildError",
    "Finding",
    "KernelError",
    "Run",
    "asc",
    "chip",
    "claim",
    "compile_cpp",
    "example",
    "exercises",
    "figures",
    "keep_going",
    "lab",
    "launch",
    "load_operator",
    "operator",
    "plan_matmul",
    "predict",
    "profile",
    "run_program",
    "shared_l2",
    "show",
    "sweep",
    "translate",
    "verify",
]

# These bring in Plotly, IPython or the C++ bridge, so they load on first use: name -> (module, attribute or None).
_LAZY = {
    "compile_cpp": ("cpp", "compile_cpp"),
    "load_operator": ("cpp", "load_operator"),
    "run_program": ("cpp", "run_program"),
    "exercises": ("exercises", None),
    "keep_going": ("exercises.going_on", "keep_going"),
    "figures": ("figures", None),
    "sweep": ("figures", "sweep"),
    "lab": ("labs", "lab"),
    "predict": ("labs", "predict"),
    "show": ("labs", "show"),
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(
            say(
                "package/no-attribute",
                "module {module!r} has no attribute {name!r}",
                module=__name__,
                name=name,
            )
        )
    module, attribute = _LAZY[name]
    loaded = import_module(f"{__name__}.{module}")
    return getattr(loaded, attribute) if attribute else loaded


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    """Register `%%ascendc`. Importing the package in a notebook does this too."""

    def ascendc(line: str, cell: str) -> Any:
        """%%ascendc [variable] [NAME=value ...]: build this cell as an Ascend C kernel."""
        return import_module(f"{__name__}.cpp.magic").ascendc(line, cell)

    shell.register_magic_function(ascendc, "cell")


_Kernel._repeats = _CallRepeats
_old_paths.register()

if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    load_ipython_extension(_shell)
    if unavailable.IN_BROWSER:
        notebook.watch(_shell)
        notebook.let_controls_wait(_shell)
