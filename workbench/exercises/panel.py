"""A check's result in a notebook, with buttons for a hint, the lab and the answer."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from html import escape

import ipywidgets

from ..checks.findings import Finding
from ..messages import say


def _prose(text: str) -> str:
    marked = re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
    return f'<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.45;margin:4px 0">{marked}</div>'


class Panel(ipywidgets.VBox):
    """Shows the outcome at once. The hints, the lab and the answer each wait for their button."""

    def __init__(
        self,
        *,
        headline: str,
        reason: str,
        passed: bool,
        finding: Finding | None,
        hints: Sequence[str],
        reasoning: str,
        answer: str,
        make_lab: Callable[[], ipywidgets.Widget],
    ) -> None:
        self._text = f"{headline}. {reason}"
        self._hints = list(hints)
        self._reasoning = reasoning
        self._source = answer
        self._make_lab = make_lab
        colour = "#009e73" if passed else "#8a94a0"
        head = (
            f'<div style="border-left:4px solid {colour};background:{colour}1c;padding:3px 10px;line-height:1.45">'
            f"<b>{escape(headline)}.</b> {escape(reason)}</div>"
        )
        hint = say("exercise/hint-button", "Hint")
        actions = {
            hint: self._hint,
            say("exercise/lab-button", "Open the lab"): self._lab,
            say("exercise/answer-button", "Show the answer"): self._answer,
        }
        self.buttons = {title: ipywidgets.Button(description=title) for title in actions}
        for title, button in self.buttons.items():
            button.on_click(actions[title])
        self.buttons[hint].disabled = passed or not hints
        if finding:
            head += finding._repr_html_()
        super().__init__([ipywidgets.HTML(head), ipywidgets.HBox(list(self.buttons.values()))])

    def __repr__(self) -> str:
        return self._text

    def _hint(self, button: ipywidgets.Button) -> None:
        if self._hints:
            text = say("exercise/next-hint", "Hint: {hint}", hint=self._hints.pop(0))
        else:
            text = say("exercise/hints-used-up", "Hint: that was the last.")
        button.disabled = not self._hints
        self.children += (ipywidgets.HTML(_prose(text)),)

    def _lab(self, button: ipywidgets.Button) -> None:
        button.disabled = True
        self.children += (self._make_lab(),)

    def _answer(self, button: ipywidgets.Button) -> None:
        button.disabled = True
        style = "line-height:1.35;margin:0;padding:8px;background:#8a94a01c"
        code = f'<pre style="{style}">{escape(self._source)}</pre>'
        self.children += (ipywidgets.HTML(_prose(self._reasoning) + code),)
