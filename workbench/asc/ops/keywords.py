"""The keywords of the vendor's Python front end, where they are not ours."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from ...machine.arguments import ArgumentError
from ...messages import say

F = TypeVar("F", bound=Callable[..., Any])
_OURS = {"repeat": "repeat_times", "repeat_time": "repeat_times", "shared_tmp_buffer": "work"}


def with_vendor_keywords(function: F) -> F:
    """Let a reduction take the vendor's names for its arguments too."""

    @wraps(function)
    def call(*args: Any, **given: Any) -> Any:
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
