"""A Python exception in a learner's kernel, as a finding: the line, what is wrong, and what to write."""

import ast
import inspect
import linecache
from itertools import islice
from types import FrameType, TracebackType
from typing import Any

from .. import asc
from ..asc.ops.suggestions import INSTEAD, WithoutArithmetic, did_you_mean
from ..checks.findings import Finding
from ..machine.source import LIBRARY, Site, python_site
from ..messages import Mistake, say
from ..system import unavailable
from ..system.folders import INSTALLED

_SLIP = Mistake("python/slip", "{kind}: {error}", "Mend this line, and run the cell again.")
_NOT_THE_LEARNERS = (LIBRARY, "<frozen", *INSTALLED)
_IMPORTS = {
    "asc": "from workbench import asc",
    "kit": "from workbench.exercises import kit",
    "np": "import numpy as np",
    "wb": "import workbench as wb",
}


class SlipError(Exception):
    """The kernel under test raised `error`. The same from an exercise's reference is not the learner's slip."""

    def __init__(self, error: Exception, kernel: Any) -> None:
        self.error, self.finding = error, finding_for(error, kernel)
        super().__init__(repr(self.finding))


def finding_for(error: Exception, kernel: Any) -> Finding:
    """The finding for what a kernel raised, or the text that was to define it."""
    if cause := unavailable.behind(error):
        raise cause
    place = _learners_place(error.__traceback__)
    text, hint = str(error), ""
    if isinstance(error, SyntaxError):
        site, text = python_site(error.filename or "", error.lineno or 0), error.msg
    elif place:
        site, hint = python_site(place.tb_frame.f_code.co_filename, place.tb_lineno), _advice(error, place)
    else:
        site, hint = _definition(kernel), _for_launch(error)
    return Finding.of(_SLIP(kind=_public_kind(error), error=text, hint=hint), site)


def _public_kind(error: Exception) -> str:
    """The name of the error's class, or for one of the workbench's own, of the built-in class behind it."""
    return next(kind.__name__ for kind in type(error).__mro__ if not kind.__module__.startswith("workbench."))


def _is_the_learners(frame: FrameType) -> bool:
    """The `__init__` of a dataclass is in no file, and belongs to the module of its class."""
    file = frame.f_code.co_filename
    if file == "<string>":
        file = frame.f_globals.get("__file__", file)
    return not file.startswith(_NOT_THE_LEARNERS)


def _learners_place(traceback: TracebackType | None) -> TracebackType | None:
    """The innermost step of a traceback that is in the learner's code."""
    found = None
    while traceback:
        if _is_the_learners(traceback.tb_frame):
            found = traceback
        traceback = traceback.tb_next
    return found


def _definition(kernel: Any) -> Site:
    """The line with the kernel's `def`."""
    code = getattr(inspect.unwrap(kernel), "__code__", None)
    if code is None:
        return Site(getattr(kernel, "__name__", "kernel"), 0)
    line = code.co_firstlineno
    while linecache.getline(code.co_filename, line).lstrip().startswith("@"):
        line += 1
    return python_site(code.co_filename, line)


def _advice(error: Exception, place: TracebackType) -> str:
    """What to write instead. Empty if we cannot tell, or if the error says so itself."""
    if isinstance(error, NameError):
        return _for_name(error, place.tb_frame)
    if isinstance(error, AttributeError) and error.obj is not None and error.name:
        if isinstance(error.obj, WithoutArithmetic) and error.name in ("size", "shape"):
            return did_you_mean("get_size", ["get_size"])
        return did_you_mean(error.name, dir(error.obj))
    if isinstance(error, TypeError):
        if usage := _for_call(place):
            return usage
        if "GlobalAddress" in str(error):
            return say(
                "slip/bare-address",
                "In a kernel, an array is only an address in GM. Copy a tile of it into UB, and compute there.",
            )
    return ""


def _for_launch(error: Exception) -> str:
    if not isinstance(error, TypeError):
        return say(
            "slip/before-launch", "This happened before the kernel began. Mend it, and run the cell again."
        )
    return say(
        "slip/kernel-arguments",
        "Keep the starter's arguments. The check passes the inputs, the output, then the sizes.",
    )


def _for_name(error: NameError, frame: FrameType) -> str:
    if not error.name:  # a local variable that has no value yet
        return say("slip/unassigned", "Give the variable a value on an earlier line.")
    if error.name in _IMPORTS:
        return say("slip/import", "Run the chapter's first cell, or: {code}", code=_IMPORTS[error.name])
    if error.name in asc.__all__:
        return did_you_mean(error.name, [error.name], "asc.")
    if near := did_you_mean(error.name, frame.f_locals) or did_you_mean(error.name, asc.__all__, "asc."):
        return near
    return say("slip/variables", "The variables here are {names}.", names=", ".join(frame.f_locals))


def _for_call(place: TracebackType) -> str:
    """How to make the call that failed, if it is one of the workbench's."""
    call = _failed_expression(place)
    if not isinstance(call, ast.Call):
        return ""
    name = ast.unparse(call.func)
    function = _look_up(name, place.tb_frame)
    if not (callable(function) and getattr(function, "__module__", "").startswith("workbench.")):
        return ""
    usage, twin = _usage(name, function), _twin(getattr(function, "__name__", ""))
    if not usage:
        return ""
    if repeated := _repeat_usage(name, function, len(call.args)):
        return say(
            "slip/count-or-repeats", "Call it as {usage}, or as {repeated}.", usage=usage, repeated=repeated
        )
    if twin:
        return say(
            "slip/two-usages",
            "Call it as {usage}, where dst takes the result. For the other kind of operand, there is {twin}.",
            usage=usage,
            twin=twin,
        )
    if "(dst," in usage:
        return say("slip/usage-with-dst", "Call it as {usage}, where dst takes the result.", usage=usage)
    return say("slip/usage", "Call it as {usage}.", usage=usage)


def _repeat_usage(name: str, function: Any, given: int) -> str:
    """The form with a mask and repeats, if the call has one and was given arguments beyond its count."""
    parameters = inspect.signature(function).parameters.values()
    names = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
    if "count" not in names or "repeat_times" not in names or given <= names.index("count") + 1:
        return ""
    words = ["mask" if each == "count" else each for each in names if each != "is_set_mask"]
    return f"{name}({', '.join(words)})"


def _twin(name: str) -> str:
    """The call that does the same with a number as this one does with a tensor, or the other way round."""
    other = name.removesuffix("s") if name.endswith("s") else f"{name}s"
    if other in asc.__all__:
        return _usage(f"asc.{other}", getattr(asc, other))
    return INSTEAD.get(other, "")


def _failed_expression(place: TracebackType) -> ast.expr | None:
    code = place.tb_frame.f_code
    position = next(islice(code.co_positions(), place.tb_lasti // 2, None))
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    except (SyntaxError, ValueError):  # the file has changed since it was run
        return None
    for node in ast.walk(tree):
        if not isinstance(node, ast.expr):
            continue
        if position == (node.lineno, node.end_lineno, node.col_offset, node.end_col_offset):
            return node
    return None


def _look_up(dotted: str, frame: FrameType) -> Any:
    """What a name such as `in_x.enque` stands for in a frame, or None."""
    first, *rest = dotted.split(".")
    value = (frame.f_globals | dict(frame.f_locals)).get(first)
    for name in rest:
        value = getattr(value, name, None)
    return value


def _usage(name: str, function: Any) -> str:
    """The plainest form of a call: the arguments that it needs, and its count. Empty if it has no one form."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        return ""
    needed = [each for each in parameters if each.default is each.empty or each.name == "count"]
    if parameters and not needed and not inspect.isclass(function):
        return ""
    shown = [each for each in needed or parameters if each.kind is not each.VAR_KEYWORD]
    words = [f"*{each.name}" if each.kind is each.VAR_POSITIONAL else each.name for each in shown]
    return f"{name}({', '.join(words)})"
