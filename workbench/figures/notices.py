"""A figure that says why there is nothing to draw."""

from collections.abc import Sequence

from . import theme
from .figure import Figure, to_figure


def notice(sentences: Sequence[str]) -> Figure:
    """These sentences, one under the other, in place of a plot."""
    text = "<br>".join(theme.plain(sentence, 200) for sentence in sentences)
    note = {
        "text": text,
        "x": 0,
        "y": 0.5,
        "xref": "paper",
        "yref": "paper",
        "xanchor": "left",
        "align": "left",
    }
    hidden = {"visible": False}
    layout = theme.layout(30 + 20 * len(sentences), xaxis=hidden, yaxis=hidden)
    return to_figure({"data": [], "layout": layout | {"annotations": [note | {"showarrow": False}]}})
