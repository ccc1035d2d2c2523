"""Cycles against one parameter of an experiment."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from numbers import Real
from typing import Any

from ..host.progress_bar import in_steps
from ..messages import say, translate
from . import theme
from .charts import lines
from .figure import Figure
from .settings import is_choice, label, options
from .theme import plain
from .variants import perform
from .views import Runs


def _stop_name(variant: str, rule: str) -> str:
    """What the legend calls a stop."""
    if rule == "capacity":
        name = say("figure/does-not-fit", "does not fit")
    else:
        name = say("figure/stops", "stops: {rule}", rule=rule)
    return f"{plain(variant)}: {name}" if variant else name


def sweep(experiment: Callable[..., Runs], /, **settings: Any) -> Figure:
    """Plot cycles against the first keyword that is a list; further lists give a line for each value.

    Other keywords are passed on as they are. Settings that do not fit, stop or give wrong results are marked.
    """
    varied = {name: options(name, value) for name, value in settings.items() if is_choice(value)}
    if not varied:
        raise TypeError(
            say(
                "figure/nothing-to-sweep",
                "sweep needs a list of values for one parameter, as in sweep(experiment, tile=[128, 256])",
            )
        )
    across, *others = varied
    points = varied[across]
    numeric = not isinstance(settings[across], Mapping) and all(isinstance(v, Real) for _, v in points)
    x: list[Any] = [value if numeric else text for text, value in points]
    cycles: dict[str, list[float]] = defaultdict(lambda: [float("nan")] * len(x))
    trouble: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for chosen in in_steps(list(product(*(varied[name] for name in others)))):
        names = [f"{name}={text}" for name, (text, _) in zip(others, chosen, strict=True)]
        given = settings | {name: value for name, (_, value) in zip(others, chosen, strict=True)}
        for i, (text, value) in enumerate(in_steps(points)):
            where = ", ".join([f"{across}={text}", *names])
            runs, _ = perform(partial(experiment, **given | {across: value}))
            for key, run in runs.items():
                variant = translate(key)
                if run.stopped:
                    stop = run.findings[0]
                    place = f"{where}, {variant}" if variant else where
                    trouble[_stop_name(variant, stop.rule)][i].append(plain(f"{place}: {stop.message}", 130))
                    continue
                cycles[", ".join(filter(None, [variant, *names])) or label(run.name)][i] = run.cycles
                if not run.passed:
                    kind = say("sweep/wrong", "wrong result")
                    trouble[kind][i].append(plain(f"{where}: {variant} {run.outcome}", 130))
                if not run.time_is_complete:
                    kind = say("sweep/time-incomplete", "time incomplete")
                    trouble[kind][i].append(plain(f"{where}: {variant} {run.summary}", 130))
    log_x = numeric and min(x) > 0 and max(x) >= 16 * min(x)
    figure = lines(x, cycles, across, say("sweep/cycles", "cycles (model estimate)"), log_x=log_x)
    figure.update_xaxes(ticklabelstandoff=8)
    if numeric and len(x) <= 16:
        figure.update_xaxes(tickvals=x, ticktext=[text for text, _ in points])
    for symbol, (kind, places) in enumerate(trouble.items()):
        figure.add_scatter(
            x=[x[i] if numeric else plain(x[i]) for i in places],
            y=[0] * len(places),
            name=kind,
            mode="markers",
            marker={
                "symbol": ("x", "diamond-open", "square-open")[symbol % 3],
                "size": 12,
                "color": theme.BAD,
            },
            hovertext=["<br>".join(reasons) for reasons in places.values()],
            hoverinfo="text",
            cliponaxis=False,
        )
    if not numeric:
        figure.update_xaxes(categoryorder="array", categoryarray=[plain(text) for text in x])
    return figure
