"""Text measured in columns. A Chinese character takes two, in a terminal and, near enough, in a plot."""

import re
import textwrap
from collections.abc import Sequence
from unicodedata import east_asian_width

_CLOSING = "，。、：；！？）”’》」"
# What a line may not be broken within: a Chinese character with the punctuation after it, a word, or spaces.
_PIECE = re.compile(
    rf"[（“‘《「]*(?:[\u3000-\u9fff\uff00-\uffef]|[^\s\u3000-\u9fff\uff00-\uffef]+)[{_CLOSING}]*|\s+"
)


def width(text: str) -> int:
    """Its columns."""
    if text.isascii():
        return len(text)
    return len(text) + sum(east_asian_width(letter) in "WF" for letter in text)


def _start(text: str, columns: int) -> str:
    """As much of its start as fits."""
    start = text[:columns]
    while start and width(start) > columns:
        start = start[:-1]
    return start


def cut(text: str, columns: int, ending: str = "…") -> str:
    """The text, or if that is too wide, its start and the ending."""
    if width(text) <= columns:
        return text
    return _start(text, max(columns - width(ending), 0)) + ending


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """A line for each row, with the cells of a column under one another."""
    widest = [max(map(width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [cell + " " * (room - width(cell)) for cell, room in zip(row, widest, strict=True)]
        lines.append("  ".join(cells).rstrip())
    return lines


def wrap(text: str, columns: int, indent: str = "", later_indent: str = "") -> list[str]:
    """Its lines. Chinese has no spaces, so a line may also end after any of its characters."""
    if width(text) == len(text):
        return textwrap.wrap(text, columns, initial_indent=indent, subsequent_indent=later_indent)
    lines, line = [], indent
    for piece in _PIECE.findall(text):
        if piece.isspace():
            line += " "
        elif line.strip() and width(line + piece) > columns:
            lines.append(line.rstrip())
            line = later_indent + piece
        else:
            line += piece
    return [*lines, line.rstrip()]
