"""The card: a check's result in a notebook, with buttons for a hint, the lab and the answer."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import ipywidgets

from ..checks.findings import Finding
from ..figures.lasting import Lasting
from ..labs.staleness import Watch
from ..messages import say
from .record import Record

_NEWEST: dict[str, Panel] = {}  # the card of each exercise that is on the page
_SOLVED, _UNSOLVED, _OUT_OF_DATE = "#009e73", "#8a94a0", "#e69f00"


def _prose(text: str, style: str = "") -> str:
    marked = re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
    return f'<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.45;margin:4px 0;{style}">{marked}</div>'


def _verdict(headline: str, reason: str, colour: str) -> str:
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="border-left:4px solid {colour};background:{colour}1c;'
        f'padding:3px 10px;line-height:1.45"><b>{escape(headline)}</b> {escape(reason)}</div>'
    )


class Panel(Lasting, ipywidgets.VBox):
    """Shows the outcome, and the hints that were asked for before. All else waits for its button."""

    def __init__(
        self,
        *,
        name: str,
        headline: str,
        reason: str,
        passed: bool,
        finding: Finding | None,
        story: str,
        rules: str,
        hints: Sequence[str],
        reasoning: str,
        answer: str,
        make_lab: Callable[[], ipywidgets.Widget] | None,
        record: Record,
        standing: Callable[[], str],
        kernel: Any,
    ) -> None:
        self._text = f"{headline} {reason}"
        self._name, self._record, self._standing = name, record, standing
        self._hints = list(hints)
        self._reasoning = reasoning
        self._source = answer
        self._make_lab = make_lab
        self._opened_lab: ipywidgets.Widget | None = None
        head = _verdict(headline, reason, _SOLVED if passed else _UNSOLVED)
        if finding:
            head += finding._repr_html_()
        head += f'<div style="line-height:1.45">{story}</div>'
        if rules:
            head += _prose(rules)

        self._hint_button = _button(say("exercise/hint-button", "Hint"), self._hint)
        self._lab_button = _button(say("exercise/lab-button", "Open the lab"), self._lab)
        answer_button = _button(say("exercise/answer-button", "Show the answer"), self._answer)
        offered = {  # the keys are the same in every language
            "Hint": (self._hint_button, hints),
            "Open the lab": (self._lab_button, True),
            "Show the answer": (answer_button, answer),
        }
        self.buttons = {key: button for key, (button, content) in offered.items() if content}
        self._lab_button.disabled = make_lab is None

        self._progress, self._given = ipywidgets.HTML(), ipywidgets.HTML()
        row = ipywidgets.HBox([*self.buttons.values(), self._progress], layout={"flex_flow": "row wrap"})
        self._head = ipywidgets.HTML(head)
        super().__init__([self._head, row, self._given])
        self.add_class("wb-exercise")
        self._show_hints(0 if passed else record.hints_seen(name))
        if passed:
            self._hint_button.disabled = True
        _NEWEST[name] = self
        for card in _NEWEST.values():
            card._show_progress()
        self._watch = Watch(self._after_cell)
        self._watch.remember([kernel])

    def __repr__(self) -> str:
        """Progress and hints are left out, so that a notebook's stored outputs are the same for everyone."""
        return self._text

    def _after_cell(self) -> None:
        """Withdraw the verdict once the kernel that earned it has been replaced."""
        names = self._watch.outdated()
        if not names:
            return
        self._watch.end()
        headline = say("exercise/out-of-date", "Out of date.")
        reason = say(
            "exercise/changed", "{names} changed after this check. Run this cell again.", names=names
        )
        self._text = f"{headline} {reason}"
        self._head.value = _verdict(headline, reason, _OUT_OF_DATE)
        self._lab_button.disabled = True
        if self._opened_lab is not None:
            self._opened_lab.layout.display = "none"
        self._update_note()

    def _show_progress(self) -> None:
        self._progress.value = _prose(self._standing(), "opacity:0.75;margin-left:8px")

    def _show_hints(self, count: int) -> None:
        self._shown = min(count, len(self._hints))
        total = len(self._hints)
        lines = [
            say(
                "exercise/next-hint",
                "Hint {number} of {total}: {hint}",
                number=number,
                total=total,
                hint=hint,
            )
            for number, hint in enumerate(self._hints[: self._shown], 1)
        ]
        self._given.value = "".join(map(_prose, lines))
        self._given.layout.display = None if lines else "none"
        self._hint_button.disabled = self._shown == total

    def _last_result(self) -> str:
        return repr(self)

    def _hint(self, button: ipywidgets.Button) -> None:
        self._show_hints(self._shown + 1)
        self._record.note_hints(self._name, self._shown)
        self._show_progress()  # saving may have failed

    def _lab(self, button: ipywidgets.Button) -> None:
        button.disabled = True
        if self._make_lab:
            self._opened_lab = self._make_lab()
            self.children += (self._opened_lab,)

    def _answer(self, button: ipywidgets.Button) -> None:
        button.disabled = True
        style = "line-height:1.35;margin:0;padding:8px;background:#8a94a01c"
        code = f'<pre style="{style}">{escape(self._source)}</pre>'
        self.children += (ipywidgets.HTML(_prose(self._reasoning) + code),)


def _button(title: str, action: Callable[[ipywidgets.Button], None]) -> ipywidgets.Button:
    button = ipywidgets.Button(description=title)
    button.on_click(action)
    return button
