"""The keywords of the vendor's Python front end, where they are not ours."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from ...machine.arguments import ArgumentError
from ...messages import Mistake, say
from ..call import enter
from .missing import lacking

F = TypeVar("F", bound=Callable[..., Any])
_OURS = {"repeat": "repeat_times", "repeat_time": "repeat_times", "shared_tmp_buffer": "work"}

_MASK_REGISTER = Mistake(
    "unsupported/mask-register",
    "{call} with {field.is_set_mask} false, which uses the mask register, is real Ascend C that this emulator lacks.",
)


def with_vendor_keywords(function: F) -> F:
    """Let a reduction take the vendor's names for its arguments too."""

    @wraps(function)
    def call(*args: Any, is_set_mask: bool = True, **given: Any) -> Any:
        if not is_set_mask:
            enter()
            raise lacking(_MASK_REGISTER, call=function.__name__)
        keywords = {_OURS.get(name, name): value for name, value in given.items()}
        if len(keywords) < len(given):
            raise ArgumentError(
                say(
                    "argument/named-twice",
                    "{call} was given one argument under two names, among {names}",
                    call=function.__name__,
                    names=", ".join(given),
                )
            )
        return function(*args, **keywords)

    return cast(F, call)
