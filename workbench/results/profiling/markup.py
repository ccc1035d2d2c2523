"""The pieces of HTML that a profile is made of. A `str` is text, and is escaped here; `Html` is not.

JupyterLab drops the style sheet of a notebook that has not been run, so what a page cannot do without is inline.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files

from .words import KIND_NAMES

KIND_COLOURS = {"work": "#0072b2", "latency": "#56b4e9", "bus": "#e69f00", "issuing": "#cc79a7"}
_STYLE = (files(__package__) / "profile.css").read_text("utf-8")


class Html(str):
    """Markup that is safe as it stands."""


def join(parts: Iterable[str]) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(part) for part in parts))


def tag(name: str, *parts: str, css: str = "", **attributes: str) -> Html:
    """An element. `css` is its class."""
    given = {"class": css} | attributes
    written = "".join(f' {key}="{escape(value)}"' for key, value in given.items() if value)
    return Html(f"<{name}{written}>{join(parts)}</{name}>")


def page(*parts: str) -> Html:
    """A whole output, with its style sheet."""
    return tag("div", tag("style", Html(_STYLE)), *parts, css="wb-profile tex2jax_ignore mathjax_ignore")


def section(title: str, note: str, *parts: str) -> Html:
    return tag(
        "div", tag("p", tag("b", title), " ", tag("span", note, css="wb-faint")), *parts, css="wb-part"
    )


def folded(title: str, *parts: str) -> Html:
    return tag("details", tag("summary", title), *parts)


def row(cells: Sequence[str], css: str = "") -> Html:
    return tag("tr", *(tag("td", cell) for cell in cells), css=css)


def table(heads: Sequence[str], rows: Iterable[Html], css: str = "") -> Html:
    """A table that scrolls sideways if it must."""
    head = tag("thead", tag("tr", *(tag("th", text) for text in heads)))
    return tag("div", tag("table", head, tag("tbody", *rows), css=css), css="wb-scroll")


def path_bar(cycles: Mapping[str, int], whole: int) -> Html:
    """Cycles of the critical path by kind, as a bar whose full width is `whole`."""
    parts = [
        tag(
            "span",
            style=f"width:{cycles[kind] / whole:.2%};background:{colour}",
            title=f"{KIND_NAMES[kind]}: {cycles[kind]:,}",
        )
        for kind, colour in KIND_COLOURS.items()
        if cycles[kind]
    ]
    return tag("div", *parts, css="wb-stack", style="display:flex;min-width:70px;height:10px")


def kind_name(kind: str) -> Html:
    """A kind of the critical path, behind its colour."""
    return join([tag("span", "■ ", style=f"color:{KIND_COLOURS[kind]}"), KIND_NAMES[kind]()])
