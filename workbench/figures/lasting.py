"""What is left of a widget when its kernel is gone.

A saved notebook names each widget by an id that dies with the kernel, and JupyterLab then prints "model not
found". So a hidden note precedes each widget, with its last result and what to do. A style sheet shows the
note in place of that error. Each arrives as an update to an empty output, which nbval does not compare.
"""

from __future__ import annotations

from html import escape
from importlib.resources import files
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle, display

from ..messages import say

_STYLE = (files(__package__) / "lasting.css").read_text("utf-8")


def _data_of(bundle: Any) -> dict[str, Any]:
    return bundle[0] if isinstance(bundle, tuple) else bundle  # anywidget adds metadata


class Lasting:
    """Put this before a widget's base class. Its text form is then kept whole, and a note precedes it."""

    _note: DisplayHandle | None = None

    def _text_form(self) -> str:
        """What nbval holds, and what a front end with no widgets shows."""
        return repr(self)

    def _html_form(self) -> str:
        """What a page with no live widgets shows in place of the text form, if anything."""
        return ""

    def _last_result(self) -> str:
        """What the note recalls."""
        return ""

    def _repr_mimebundle_(self, **options: Any) -> Any:
        bundle = super()._repr_mimebundle_(**options)  # type: ignore[misc]
        _data_of(bundle)["text/plain"] = self._text_form()
        if html := self._html_form():
            _data_of(bundle)["text/html"] = html
        return bundle

    def _ipython_display_(self) -> None:
        if hasattr(get_ipython(), "kernel"):
            # An output of its own: to replace a style sheet with each result would restyle the whole page.
            sheet = f'<style>{_STYLE}</style><div class="wb-sheet"></div>'
            display(display_id=True).update({"text/html": sheet}, raw=True)
            self._note = display(display_id=True)
            self._update_note()
        display(_data_of(self._repr_mimebundle_()), raw=True)

    def _update_note(self) -> None:
        """Call this when the last result has changed."""
        if self._note is None:
            return
        advice = say(
            "lasting/not-live",
            "This output is not live. Choose Run ▸ Run All Cells to bring it back.",
        )
        body = f"<b>{escape(advice)}</b>"
        if result := self._last_result():
            body += "\n" + escape(say("lasting/last-result", "Its last result: {result}", result=result))
        note = f'<div class="wb-note tex2jax_ignore mathjax_ignore" style="display:none">{body}</div>'
        self._note.update({"text/html": note}, raw=True)
