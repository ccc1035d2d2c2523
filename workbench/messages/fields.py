"""How a message speaks of an argument or of a field."""

from . import nouns
from .spelling import spelled_field
from .templates import Phrase


def worded(name: str | Phrase) -> str:
    """A string is the name of a field or an argument, and a Phrase describes one."""
    return spelled_field(name) if isinstance(name, str) else str(name)


def is_amount(name: str | Phrase) -> bool:
    """Whether a field says how much work there is, so that several calls could share it."""
    if isinstance(name, Phrase):
        return name is nouns.COUNT
    return name.endswith(
        ("repeat_times", "block_count", "block_len", "nd_num", "n_value", "_size", ".m", ".n", ".k")
    )
