"""From an experiment's signature and the choices offered, to ipywidgets controls."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any

import ipywidgets

from ..figures.settings import is_choice, label, options
from ..messages import say


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _control(name: str, choice: Any, wanted: Iterable[Any], default: Any) -> ipywidgets.Widget:
    offered = options(name, choice)
    slider = not isinstance(choice, Mapping) and all(_is_number(value) for _, value in offered)
    for value in wanted:
        if value not in [known for _, known in offered]:
            offered.append((label(value), value))
            slider = slider and _is_number(value)
            if slider:
                offered.sort(key=lambda option: option[1])
    kind = ipywidgets.SelectionSlider if slider and len(offered) > 1 else ipywidgets.Dropdown
    values = [value for _, value in offered]
    index = 0 if default is inspect.Parameter.empty else values.index(default)
    return kind(options=offered, index=index, description=name)


def make_controls(
    experiment: Callable[..., Any], choices: Mapping[str, Any], presets: Mapping[str, Mapping[str, Any]]
) -> dict[str, ipywidgets.Widget]:
    """A control for each keyword that offers several values. Defaults and presets join the values."""
    signature = inspect.signature(experiment)
    try:
        signature.bind(**choices)
    except TypeError as error:
        if not signature.parameters:
            raise TypeError(
                say(
                    "lab/no-parameters",
                    "the choices do not suit the experiment, which takes nothing: {error}",
                    error=error,
                )
            ) from None
        takes = ", ".join(signature.parameters)
        raise TypeError(
            say(
                "lab/unsuited-choices",
                "the choices do not suit the experiment, which takes {takes}: {error}",
                takes=takes,
                error=error,
            )
        ) from None
    offered = {name: choice for name, choice in choices.items() if is_choice(choice)}
    for title, preset in presets.items():
        if unknown := [name for name in preset if name not in offered]:
            raise ValueError(
                say(
                    "lab/unknown-control",
                    "preset {title!r} sets {name}, but the controls are {controls}",
                    title=title,
                    name=unknown[0],
                    controls=list(offered),
                )
            )
    controls = {}
    for name, choice in offered.items():
        parameter = signature.parameters.get(name)
        default = parameter.default if parameter else inspect.Parameter.empty
        wanted = [] if default is inspect.Parameter.empty else [default]
        wanted += [preset[name] for preset in presets.values() if name in preset]
        controls[name] = _control(name, choice, wanted, default)
    return controls
