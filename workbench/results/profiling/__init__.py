"""Where a run's time went, how short it could be, and what changed between runs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import overload

from ...messages import say, translate_keys
from ..run import Run
from .changes import Changes
from .single import Profile


@overload
def profile(run: Run, /) -> Profile: ...
@overload
def profile(before: Run, after: Run, /) -> Changes: ...
@overload
def profile(runs: Mapping[str, Run], /) -> Changes: ...
def profile(first: Run | Mapping[str, Run], second: Run | None = None, /) -> Profile | Changes:
    """A run's source with cycles and bytes beside each line, its critical path, its floor and its cores.

    Given two runs, or `{"label": Run, ...}`, it shows what changed.
    """
    if second is not None:
        before, after = _of(first), _of(second)
        shown = {say("profile/before", "before"): before, say("profile/after", "after"): after}
        return Changes({"before": before, "after": after}, shown)
    if isinstance(first, Mapping) and first:
        profiles = {str(label): _of(run) for label, run in first.items()}
        return Changes(profiles, translate_keys(profiles))
    return _of(first)


def _of(run: object) -> Profile:
    if not isinstance(run, Run):
        raise TypeError(
            say(
                "profile/not-a-run",
                "profile takes a Run, two Runs or {{'label': Run, ...}}, not {kind}; a launch returns the Run",
                kind=type(run).__name__,
            )
        )
    return Profile(run)
