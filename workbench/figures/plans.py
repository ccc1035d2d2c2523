"""The host's plan: the values in the tiling struct that a run was given, as a line of HTML."""

from __future__ import annotations

from collections.abc import Mapping
from html import escape
from itertools import islice

import numpy as np

from ..machine.memory import GlobalArray
from ..messages import say, say_count, translate
from ..results.run import Run
from .structs import scalars

_MOST_FIELDS = 16


def tiling_arrays(run: Run) -> list[GlobalArray]:
    """The arguments that hold a tiling struct. A run that stopped has them too."""
    return [array for array in run.arrays if array.role == "tiling" and array.nbytes]


def _words(array: GlobalArray) -> list[str]:
    """A C++ host function hands over bytes, without the names of their fields."""
    raw = array.array.tobytes()
    words = [str(int.from_bytes(raw[at : at + 4], "little")) for at in range(0, len(raw), 4)]
    if len(words) > _MOST_FIELDS:
        words[_MOST_FIELDS:] = ["…"]
    words[0] = say("lab/plan-words", "{nbytes:,} B, as uint32: {first}", nbytes=len(raw), first=words[0])
    return words


def _values(array: GlobalArray) -> list[str]:
    if array.struct is None:
        return _words(array)
    raw = array.array.tobytes()
    fields = list(islice(scalars(array.struct.dtype), _MOST_FIELDS + 1))
    values = []
    for name, offset, scalar in fields[:_MOST_FIELDS]:
        value = np.frombuffer(raw, scalar, 1, offset)[0]
        text = f"{value:,}" if scalar.kind in "iu" else str(value)
        values.append(f"{name} = {text}")
    if len(fields) > _MOST_FIELDS:
        values.append("…")
    return values


def plans(runs: Mapping[str, Run]) -> str:
    """A line for each run that has tiling data."""
    lines = []
    for label, run in runs.items():
        for array in tiling_arrays(run):
            title = say("lab/plan", "Host's plan")
            if label:
                title = say("lab/plan-of-variant", "Host's plan for {label}", label=translate(label))
            parts = [f"<code>{escape(value)}</code>" for value in _values(array)]
            if run.tiling_key:
                parts.insert(0, escape(say("lab/plan-key", "tiling key {number}", number=run.tiling_key)))
            if not run.stopped:  # or some blocks may not have begun
                count = len({block.index if block.group is None else block.group for block in run.blocks})
                blocks = say_count("lab/plan-blocks", "{count:,} block", "{count:,} blocks", count)
                parts.insert(0, escape(blocks))
            body = " · ".join([f"<b>{escape(title)}</b>", *parts])
            lines.append(f'<div class="wb-plan tex2jax_ignore mathjax_ignore">{body}</div>')
    return "".join(lines)
