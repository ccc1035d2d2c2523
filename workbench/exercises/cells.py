"""Keeping the card when an exercise's cell fails before it reaches its check, as with a syntax error."""

import re
from collections.abc import Mapping
from typing import Any

from ..messages import say
from ..results.errors import host_error
from ..system import unavailable
from .exercise import Exercise, Result
from .slips import finding_for

_CHECK = re.compile(r"""^exercises\.check\(\s*["'](\w+)["']""", re.MULTILINE)


def watch(shell: Any, exercises: Mapping[str, Exercise]) -> None:
    """From now on, such a cell shows its card below IPython's own report."""
    checks_before: dict[str, int] = {}

    def before_cell(cell: Any) -> None:
        checks_before.update({name: exercise._checks_begun for name, exercise in exercises.items()})

    def after_cell(outcome: Any) -> None:
        if outcome is None or outcome.success:
            return
        error = outcome.error_before_exec or outcome.error_in_exec
        if unavailable.behind(error):
            return
        called = _CHECK.search(outcome.info.raw_cell)
        if not (isinstance(error, Exception) and called and called[1] in exercises):
            return
        exercise = exercises[called[1]]
        if exercise._checks_begun == checks_before.get(exercise.name):
            reason = say("exercise/cell-stopped", "The cell stopped before the check, with the error above.")
            run = host_error(finding_for(error, None)).run
            Result(exercise, False, reason, run, error=error)._ipython_display_()

    shell.events.register("pre_run_cell", before_cell)
    shell.events.register("post_run_cell", after_cell)
