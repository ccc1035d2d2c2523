"""A teaching workbench for Ascend C: an emulator, and live pictures of what it ran.

This project is independent of Huawei.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import asc
from .asc.kernel import launch
from .machine.chips import chip
from .machine.findings import Finding
from .machine.run import KernelError, Run
from .operators import operator
from .planner import plan_matmul
from .verification import verify

if TYPE_CHECKING:
    from . import figures
    from .figures import sweep
    from .lab import lab, show

__all__ = [
    "Finding",
    "KernelError",
    "Run",
    "asc",
    "chip",
    "figures",
    "lab",
    "launch",
    "operator",
    "plan_matmul",
    "show",
    "sweep",
    "verify",
]

# These bring in Plotly or IPython, so they load on first use: name -> (module, attribute or None).
_LAZY = {
    "figures": ("figures", None),
    "sweep": ("figures", "sweep"),
    "lab": ("lab", None),
    "show": ("lab", "show"),
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, attribute = _LAZY[name]
    loaded = import_module(f"{__name__}.{module}")
    return getattr(loaded, attribute) if attribute else loaded


def __dir__() -> list[str]:
    return __all__
