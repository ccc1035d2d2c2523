"""The keywords given to a sweep or a lab: a fixed value, or several to choose from."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..messages import say, translate


def is_choice(value: object) -> bool:
    """Whether a keyword offers several values, rather than fixing one."""
    return isinstance(value, list | tuple | range | Mapping) or (
        isinstance(value, np.ndarray) and value.ndim == 1
    )


def label(value: object) -> str:
    """A short name for a setting."""
    if type(value) is str:
        return translate(value)
    return str(getattr(value, "__name__", None) or getattr(value, "name", None) or value)


def options(name: str, choice: Any) -> list[tuple[str, Any]]:
    """The values on offer, each with its label. A dict names its values itself."""
    if not len(choice):
        raise ValueError(say("figure/no-values", "{name} has no values to choose from", name=name))
    if isinstance(choice, Mapping):
        return [(translate(str(text)), value) for text, value in choice.items()]
    return [
        (label(value), value) for value in (choice.tolist() if isinstance(choice, np.ndarray) else choice)
    ]
