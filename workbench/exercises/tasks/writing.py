"""Writing an exercise down once: the starter, and the edits that turn it into the answer."""

from typing import Any

from ...messages import say
from ..exercise import Exercise


def edited(text: str, edits: dict[str, str]) -> str:
    for old, new in edits.items():
        if old not in text:
            raise ValueError(say("exercise/bad-edit", "{old!r} is not in the text to be edited", old=old))
        text = text.replace(old, new)
    return text


def exercise(name: str, starter: str, edits: dict[str, str], **details: Any) -> Exercise:
    starter = starter.strip("\n").replace("NAME", name)
    return Exercise(name=name, starter=starter, answer=edited(starter, edits), **details)
