"""argparse in the learner's language: its own words, and help that is wrapped by columns."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..messages import say, widths


def _own_words() -> dict[str, str]:
    """Each text that argparse looks up, by its English. A field is filled with argparse's own placeholder."""
    return {
        "positional arguments": say("argparse/positional", "positional arguments"),
        "options": say("argparse/options", "options"),
        "show this help message and exit": say("argparse/help", "show this help message and exit"),
        "%(prog)s: error: %(message)s\n": say(
            "argparse/error", "{program}: error: {cause}", program="%(prog)s", cause="%(message)s"
        )
        + "\n",
        "argument %(argument_name)s: %(message)s": say(
            "argparse/argument", "argument {name}: {cause}", name="%(argument_name)s", cause="%(message)s"
        ),
        "unrecognized arguments: %s": say(
            "argparse/unrecognized", "unrecognized arguments: {words}", words="%s"
        ),
        "the following arguments are required: %s": say(
            "argparse/required", "the following arguments are required: {names}", names="%s"
        ),
        "not allowed with argument %s": say(
            "argparse/not-allowed", "not allowed with argument {name}", name="%s"
        ),
        "ignored explicit argument %r": say(
            "argparse/ignored", "ignored explicit argument {value}", value="%r"
        ),
        "expected one argument": say("argparse/one", "expected one argument"),
        "expected at most one argument": say("argparse/at-most-one", "expected at most one argument"),
        "expected at least one argument": say("argparse/at-least-one", "expected at least one argument"),
        "expected %s arguments": say("argparse/several", "expected {count} arguments", count="%s"),
        "ambiguous option: %(option)s could match %(matches)s": say(
            "argparse/ambiguous",
            "ambiguous option: {option} could match {matches}",
            option="%(option)s",
            matches="%(matches)s",
        ),
        "invalid %(type)s value: %(value)r": say(
            "argparse/bad-value", "invalid {type} value: {value}", type="%(type)s", value="%(value)r"
        ),
        "invalid choice: %(value)r (choose from %(choices)s)": say(
            "argparse/bad-choice",
            "invalid choice: {value} (choose from {choices})",
            value="%(value)r",
            choices="%(choices)s",
        ),
    }


@contextmanager
def translated_argparse() -> Iterator[None]:
    """argparse has no setting for this. It asks gettext, by two names of its module, which are lent for a while."""
    words, names = _own_words(), vars(argparse)
    before = {name: names[name] for name in ("_", "ngettext")}
    names["_"] = lambda text: words.get(text, text)
    names["ngettext"] = lambda one, many, count: one if count == 1 else words.get(many, many)
    try:
        yield
    finally:
        names.update(before)


class Formatter(argparse.HelpFormatter):
    """Help in which a Chinese character counts as two columns."""

    def _split_lines(self, text: str, width: int) -> list[str]:
        return widths.wrap(" ".join(text.split()), width)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return "\n".join(widths.wrap(" ".join(text.split()), width, indent, indent))

    def _format_usage(self, usage: Any, actions: Any, groups: Any, prefix: str | None) -> str:
        if prefix is None:
            prefix = say("argparse/usage", "usage:") + " "
        blank = " " * widths.width(prefix)  # later lines are indented by its length
        return super()._format_usage(usage, actions, groups, blank).replace(blank, prefix, 1)
