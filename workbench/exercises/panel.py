"""A check's result in a notebook, with buttons for a hint, the lab and the answer."""

from __future__ import annotations

import re
from html import escape
from typing import TYPE_CHECKING

import ipywidgets
from IPython.display import display

if TYPE_CHECKING:
    from .exercise import Result


def _prose(text: str) -> str:
    marked = re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
    return f'<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.45;margin:4px 0">{marked}</div>'


class Panel(ipywidgets.VBox):
    def __init__(self, result: Result) -> None:
        self._result, self._hints = result, iter(result.exercise.hints)
        colour = "#009e73" if result.passed else "#8a94a0"
        head = (
            f'<div style="border-left:4px solid {colour};background:{colour}1c;padding:3px 10px;line-height:1.45">'
            f"<b>{escape(result.headline)}.</b> {escape(result.reason)}</div>"
        )
        actions = {"Hint": self._hint, "Open the lab": self._lab, "Show the answer": self._answer}
        self.buttons = {title: ipywidgets.Button(description=title) for title in actions}
        for title, button in self.buttons.items():
            button.on_click(actions[title])
        self._left = len(result.exercise.hints)
        self.buttons["Hint"].disabled = result.passed or not self._left
        finding = result.finding._repr_html_() if result.finding else ""
        super().__init__([ipywidgets.HTML(head + finding), ipywidgets.HBox(list(self.buttons.values()))])

    def __repr__(self) -> str:
        return f"{self._result.headline}. {self._result.reason}"

    def _hint(self, button: ipywidgets.Button) -> None:
        self._left -= 1
        button.disabled = self._left <= 0
        self.children += (ipywidgets.HTML(_prose(f"Hint: {next(self._hints, 'that was the last.')}")),)

    def _lab(self, button: ipywidgets.Button) -> None:
        button.disabled = True
        self.children += (self._result.lab(),)

    def _answer(self, button: ipywidgets.Button) -> None:
        button.disabled, exercise = True, self._result.exercise
        style = "line-height:1.35;margin:0;padding:8px;background:#8a94a01c"
        code = f'<pre style="{style}">{escape(exercise.answer)}</pre>'
        self.children += (ipywidgets.HTML(_prose(exercise.reasoning) + code),)


def show(result: Result) -> None:
    display(Panel(result))
