"""The widget that shows plots. A page fetches plotly.js from the kernel once, for all of them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import anywidget
import traitlets

from ..messages import languages, say
from .lasting import Lasting
from .theme import DARK, Spec

_HERE = files(__package__)
_served_pages: set[str] = set()


def _words() -> dict[str, str]:
    """What canvas.js says. It puts a value in place of `{}`."""
    return {
        "play": say("player/play", "Play"),
        "pause": say("player/pause", "Pause"),
        "playTip": say("player/play-tip", "Play or pause"),
        "back": say("player/back", "‹ Step"),
        "backTip": say("player/back-tip", "Previous instruction"),
        "next": say("player/next", "Step ›"),
        "nextTip": say("player/next-tip", "Next instruction"),
        "scrub": say("player/scrub", "Cycle"),
        "whole": say("player/whole-run", "whole run"),
        "zoomed": say("player/zoomed", "zoomed in"),
        "cycle": say("player/cycle", "cycle {number}", number="{}"),
        "tile": say("player/tile", "tile {number}", number="{}"),
        "loading": say("canvas/loading", "Loading the plots…"),
        "failed": say("canvas/failed", "The plot could not be drawn: {error}", error="{}"),
        "language": languages.tag(),
    }


class Canvas(Lasting, anywidget.AnyWidget):
    """Some HTML, some plots and perhaps a player, all replaced by one message."""

    _esm = "\n".join((_HERE / name).read_text("utf-8") for name in ("outlines.js", "labels.js", "canvas.js"))
    _css = (_HERE / "canvas.css").read_text("utf-8")
    scene = traitlets.Unicode('{"serial": 0, "head": "", "plots": []}').tag(sync=True)
    dark = traitlets.Dict(DARK).tag(sync=True)
    words = traitlets.Dict().tag(sync=True)

    def __init__(self, caption: Sequence[str] = ()) -> None:
        super().__init__(layout={"width": "100%"}, words=_words())
        self.caption = caption
        self.serial = 0
        self.on_msg(self._serve_plotly)

    def __repr__(self) -> str:
        return "<figure>"

    def _text_form(self) -> str:
        return "\n".join([repr(self), *self.caption])

    def _last_result(self) -> str:
        return "\n".join(self.caption)

    def draw(self, plots: Sequence[Spec], head: str = "", player: Spec | None = None) -> None:
        """Replace the scene. `head` is trusted HTML: escape whatever goes into it."""
        self.serial += 1
        scene = {"serial": self.serial, "head": head, "plots": plots, "player": player}
        self.scene = json.dumps(scene, separators=(",", ":"), allow_nan=False, check_circular=False)

    def _serve_plotly(self, _widget: Any, message: Spec, _buffers: Any) -> None:
        if message.get("kind") == "plotly" and message["page"] not in _served_pages:
            _served_pages.add(message["page"])
            script = files("plotly") / "package_data" / "plotly.min.js"
            self.send({"kind": "plotly"}, [script.read_bytes()])
