"""What makes a function over `asc` calls a call of the library."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

from ...machine.core import Core
from ...messages import Phrase
from ..call import enter
from ..ops.declare import Form, instruction
from ..ops.mask_register import MaskRegister
from ..ops.support import require_910b

P = ParamSpec("P")
T = TypeVar("T")

_BY_HAND = Phrase(
    "position/compose", "Build it from {api.exp}, {api.ln} and arithmetic, or choose a 910B chip."
)


@contextmanager
def calling(core: Core, op: str, given: T) -> Iterator[T]:
    """Instructions within this stay at the learner's line, and carry the call as their parent."""
    before = core.parent, core.site_is_given
    core.parent, core.site_is_given = (op, core.launch.budget.calls), True
    try:
        yield given
    finally:
        core.parent, core.site_is_given = before


def library_call(
    *forms: Form | str, also_called: tuple[str, ...] = ()
) -> Callable[[Callable[P, None]], Callable[P, None]]:
    """Export a kernel function as a call of the library. The arguments are those of `instruction`.

    Where one such call makes another, all the instructions belong to the outer one.
    """

    def export(function: Callable[P, None]) -> Callable[P, None]:
        @wraps(function)
        def call(*args: P.args, **keywords: P.kwargs) -> None:
            core = enter()
            if core.parent:
                function(*args, **keywords)
                return
            require_910b(core, call.__name__, _BY_HAND)
            with calling(core, call.__name__, None):
                register = core.state(MaskRegister)
                register.restore(core, call.__name__)
                function(*args, **keywords)
                register.restore(core, call.__name__)

        return instruction(*forms, also_called=also_called)(call)

    return export


def current_call() -> tuple[Core, str]:
    """The running core, and the name of the library call that the learner made."""
    core = enter(0)
    assert core.parent is not None
    return core, core.parent[0]
