"""Calling an experiment for a lab or a sweep."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..host.stops import past_stops
from ..messages import say
from ..results.errors import KernelError
from ..results.run import Run
from .views import Runs, labelled


class Variants(NamedTuple):
    """The runs by label, stopped ones included, and the errors that stopped them."""

    runs: dict[str, Run]
    stops: list[KernelError]


def perform(experiment: Callable[[], Runs]) -> Variants:
    """Call an experiment. A variant that stops keeps its label and its place among the others."""
    try:
        result, stops = past_stops(experiment)
    except KernelError as error:
        return Variants({"": error.run}, [error])
    if stops and not isinstance(result, Mapping):
        return Variants({"": stops[0].run}, stops[:1])
    runs = labelled(result)
    for number, stop in enumerate(stops, 1):
        if stop.run not in runs.values():  # a step on the way, such as the first of two kernels
            label = say("figure/stopped-step", "stop {number}, in {name}", number=number, name=stop.run.name)
            runs[label] = stop.run
    return Variants(runs, stops)
