"""The arguments are a scratch folder, and then the compiler's include folders.

It reads the preprocessed `text` and its `base` there, and writes `answer`, which is JSON. It loads the base from
`kept.pch` if it can, and otherwise leaves a `new.pch`.
"""

import json
import sys
from pathlib import Path
from typing import Any

from .device import DeviceCode
from .tree import Unit
from .wraps import watches

_DEEPEST = 20_000  # a long sum is as deep a tree as it has terms


def main() -> None:
    sys.setrecursionlimit(_DEEPEST)
    scratch = Path(sys.argv[1])
    unit = Unit(scratch, sys.argv[2:])
    kernels: dict[str, list[Any]] = {}
    facts: list[Any] = []
    functions: list[Any] = []
    if unit.is_program:
        for entry in unit.launched_entries():
            device = DeviceCode(unit)
            device.enter(entry)
            kernels.setdefault(entry.spelling.removeprefix("wb_entry_"), []).extend(device.facts)
            functions += device.functions
    elif unit.is_kernel:
        device = DeviceCode(unit)
        device.enter(unit.entry())
        facts, functions = device.facts, device.functions
    else:
        functions = list(unit.plain_functions())
    answer = {
        "facts": facts,
        "kernels": kernels,
        "watches": watches(unit, functions),
        "errors": unit.errors(),
    }
    (scratch / "answer").write_text(json.dumps(answer))


main()
