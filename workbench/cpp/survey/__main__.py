"""The arguments are the compiler's include folders. Each line of input names a scratch folder, in JSON.

It reads the preprocessed `text` and its `base` there, writes `answer`, which is JSON, and then outputs one byte. It
loads the base from `kept.pch` if it can, and otherwise leaves a `new.pch`.
"""

import gc
import json
import os
import select
import sys
from pathlib import Path
from typing import Any

from .device import DeviceCode
from .tree import Unit
from .wraps import watches

_DEEPEST = 20_000  # a long sum is as deep a tree as it has terms
_LONGEST_IDLE = 60  # seconds, after which it gives its memory back


def survey(scratch: Path, folders: list[str]) -> None:
    unit = Unit(scratch, folders)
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


def main() -> None:
    sys.setrecursionlimit(_DEEPEST)
    while select.select([sys.stdin], [], [], _LONGEST_IDLE)[0] and (line := sys.stdin.readline()):
        survey(Path(json.loads(line)), sys.argv[1:])
        os.write(sys.stdout.fileno(), b".")
        gc.collect()  # the tree is in cycles, and its size is hidden from Python


main()
