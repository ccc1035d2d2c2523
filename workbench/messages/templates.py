"""Filling in templates.

A template is an English sentence with `str.format` fields, and its id is its gettext context. Three kinds of
field hold names of the API, and are spelled in the learner's language:

- `{api.free_tensor}` is that call, and `{field.block_len}` is that field;
- `{call}`, or any field that ends in `_call`, is the call whose Python name is given.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeVar

from .languages import look_up
from .spelling import spelled, spelled_field

T = TypeVar("T")

_CHINESE = re.compile(r"[\u3000-\u9fff\uff00-\uffef]")


class _Names:
    """Any attribute of this is that name, spelled."""

    def __init__(self, spell: Callable[[str], str]) -> None:
        self._spell = spell

    def __getattr__(self, name: str) -> str:
        return self._spell(name)


@cache
def _has_names(template: str) -> bool:
    return bool(re.search(r"\{(api\.|field\.|(\w+_)?call\b)", template))


def _fill(template: str, fields: dict[str, Any]) -> str:
    if not _has_names(template):  # a plot words thousands of these
        return template.format_map(fields)
    calls = {name: spelled(value) for name, value in fields.items() if name.rpartition("_")[2] == "call"}
    names = {"api": _Names(spelled), "field": _Names(spelled_field)}
    return template.format_map(names | fields | calls)


def _closed_up(template: str, fields: dict[str, Any]) -> str:
    """A Chinese template has a space beside each field, for names and numbers. Chinese words need none."""
    for name, value in fields.items():
        if isinstance(value, str | Phrase) and (text := str(value)):
            field = re.escape(f"{{{name}}}")
            if _CHINESE.match(text[0]):
                template = re.sub(rf"(?<={_CHINESE.pattern}) (?={field})", "", template)
            if _CHINESE.match(text[-1]):
                template = re.sub(rf"(?<={field}) (?={_CHINESE.pattern})", "", template)
    return template


def _worded(translation: str | None, english: str, fields: dict[str, Any]) -> str:
    return _fill(_closed_up(translation, fields) if translation else english, fields)


def say(message_id: str, template: str, /, **fields: Any) -> str:
    """One message. Both strings must be literals, so that `make messages` finds them."""
    return _worded(look_up(message_id, template), template, fields)


def say_count(message_id: str, one: str, many: str, count: int, /, **fields: Any) -> str:
    """One message whose form depends on a number, which is its field `count`."""
    english = one if count == 1 else many
    return _worded(look_up(message_id, one), english, fields | {"count": count})  # Chinese has one form


def translate(text: str, /, **fields: Any) -> str:
    """A text of the chapters in the learner's language, with any `str.format` fields filled in.

    Any other text stays as it is.
    """
    translation = look_up("", text) or text
    return translation.format(**fields) if fields else translation


def translate_keys(labelled: Mapping[str, T]) -> dict[str, T]:
    """The same with its labels as they are shown. If two would read alike, all stay as they are."""
    shown = {translate(label): value for label, value in labelled.items()}
    return shown if len(shown) == len(labelled) else dict(labelled)


class Statement(NamedTuple):
    """A mistake in words. It becomes a finding once it has a line."""

    id: str
    severity: str
    message: str
    hint: str

    @property
    def rule(self) -> str:
        return self.id.partition("/")[0]

    def followed_by(self, sentence: str) -> "Statement":
        """The same, with one more sentence in its message."""
        return self._replace(message=f"{self.message} {sentence}")


@dataclass(frozen=True)
class Mistake:
    """The wording of one finding: what happened, then how to mend it. The id is "rule/case"."""

    id: str
    message: str
    hint: str = ""
    severity: str = "error"

    @property
    def rule(self) -> str:
        return self.id.partition("/")[0]

    def __call__(self, *, hint: str = "", **fields: Any) -> Statement:
        """Word it. Where the best hint depends on the case, give that as `hint`."""
        if self.hint and not hint:
            hint = say(self.id, self.hint, **fields)
        return Statement(self.id, self.severity, say(self.id, self.message, **fields), hint)


@dataclass(frozen=True)
class Phrase:
    """Words that fill a field of a sentence, such as the name of a thing. They are translated when they are used."""

    id: str
    template: str

    def __call__(self, **fields: Any) -> str:
        return say(self.id, self.template, **fields)

    def __str__(self) -> str:
        return self()
