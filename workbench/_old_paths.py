"""Import paths of the first release, such as `from workbench.lab import predict`, which keep working."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# Old module -> its present home, and the names that it offered.
_MOVED = {
    "lab": ("labs", ("lab", "predict", "show")),
    "operators": ("host.operators", ("Operator", "TilingContext", "operator")),
    "planner": ("host.planner", ("plan_matmul",)),
    "verification": ("host.verifier", ("Case", "Report", "verify")),
}


def _stand_in(old: str, home: str, names: tuple[str, ...]) -> ModuleType:
    """A module that loads `home` only when one of the names is asked for."""

    def find(name: str) -> Any:
        if name not in names:
            raise AttributeError(name)
        return getattr(import_module(f"workbench.{home}"), name)

    module = ModuleType(f"workbench.{old}")
    vars(module).update(__all__=names, __getattr__=find)
    return module


def register() -> None:
    """A file `lab.py` would not do: importing it would replace the function `workbench.lab`."""
    for old, (home, names) in _MOVED.items():
        module = _stand_in(old, home, names)
        sys.modules[module.__name__] = module
