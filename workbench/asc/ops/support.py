"""Calls, and forms of calls, that the 310B does not have."""

from ...machine.core import Core
from ...machine.faults import Fault
from ...messages import Mistake, Phrase

_ABSENT = Mistake("position/absent-call", "{chip} has no {call}.", "Choose a 910B chip.")
_UNDOCUMENTED = Mistake(
    "position/undocumented",
    "{what} is documented as not supported on {chip}, although it may build for it.",
    "Do without it, or choose a 910B chip.",
    severity="warning",
)


def require_910b(core: Core, op: str, hint: Phrase | None = None) -> None:
    """Stop the run at a call that the vendor has not implemented for the 310B."""
    if core.chip.family == "310B":
        raise Fault(_ABSENT(chip=core.chip, call=op, hint=str(hint or "")))


def warn_on_310b(core: Core, what: Phrase) -> None:
    """Tell of something that the 310B's reference rules out, and that its headers let pass."""
    if core.chip.family == "310B":
        core.remark(_UNDOCUMENTED.rule, lambda: _UNDOCUMENTED(what=what, chip=core.chip))
