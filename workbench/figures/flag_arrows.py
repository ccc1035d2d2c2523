"""Flags between the cores of a group, as arrows on the timeline: from each set to the wait that it ends."""

from ..machine.forms import Link
from ..machine.trace import BlockTrace, Instruction
from . import theme
from .rows import Row
from .theme import Spec
from .views import View, Window

_MOST_ARROWS = 96  # more would hide the bars. Zooming in brings them back
_MOST_AT_FULL_STRENGTH = 16  # more grow paler, so that the bars show through
_PALEST = 0.35


def without_signals(on_pipe: list[Instruction], view: View) -> list[Instruction]:
    """In a group, a set is the tail of an arrow and needs no bar."""
    if view.block.group is None:
        return on_pipe
    return [each for each in on_pipe if not isinstance(each.form, Link) or each.form.waits]


def _level(levels: dict[str, int], pipe: str) -> int:
    """A pipe that only sets flags has no row, so its arrows start from the core's first."""
    return levels.get(pipe, min(levels.values()))


def flag_arrows(rows: list[Row], heights: dict[BlockTrace, dict[str, int]], window: Window) -> list[Spec]:
    """One trace of arrows, or none. `heights` has the y of each pipe of each core that is drawn."""
    x: list[int | None] = []
    y: list[int | None] = []
    for row in rows:
        senders = {block.index: block for block in row.view.run.blocks if heights.get(block)}
        for wait in row.instructions:
            if not (isinstance(wait.form, Link) and wait.form.waits and wait.end <= window[1]):
                continue
            for sent in wait.after:
                if isinstance(sent.form, Link) and sent.form.core in senders.keys() - {wait.form.core}:
                    x += [sent.end, wait.end, None]
                    theirs = heights[senders[sent.form.core]]
                    y += [_level(theirs, sent.pipe), heights[row.view.block][row.pipe], None]
    count = len(x) // 3
    if not 0 < count <= _MOST_ARROWS:
        return []
    heads = {"symbol": "arrow", "angleref": "previous", "size": [0, 8, 0] * count, "line": {"width": 0}}
    return [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": "flags",
            "opacity": round(max(_PALEST, min(1, _MOST_AT_FULL_STRENGTH / count)), 2),
            "x": x,
            "y": y,
            "line": {"color": theme.VIOLET, "width": 1},
            "marker": heads | {"color": theme.VIOLET, "opacity": 1},
            "hoverinfo": "skip",
        }
    ]
