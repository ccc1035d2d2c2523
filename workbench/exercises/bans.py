"""The calls that an exercise forbids, and finding one in the trace of a run."""

import inspect
from collections.abc import Iterable

from .. import asc
from ..asc.ops.suggestions import did_you_mean, folded
from ..checks.findings import Finding
from ..machine.trace import Instruction
from ..messages import Mistake, say
from ..messages.spelling import cpp_call
from ..results.run import Run

LIBRARY = "library"  # stands for every library call
MATMUL = "Matmul"  # stands for every call of the Matmul object

_FORBIDDEN = Mistake(
    "forbidden/call", "this exercise forbids {name}.", "Write what it does with other calls."
)
_MATMUL_CALLS = {folded(name) for name in (*dir(asc.adv.Matmul), "register_matmul")}
_ELEMENT_CALLS = ("get_value", "set_value")
# How the names begin of calls that only ask, set, order or print. The trace does not hold each of those.
_UNTRACED = (
    "get_", "set_", "reset_", "ascend_is_", "wait_flag", "pipe_barrier", "sync_all", "ib_",
    "printf", "dump_tensor", "tiling_key_is", "jit", "pop_stack_buffer", "init_soc_state",
)  # fmt: skip


class Ban:
    """What `forbid` names, less what `allow` names. Either language's spelling will do."""

    def __init__(self, exercise: str, forbid: Iterable[str], allow: Iterable[str]) -> None:
        self._forbidden = _known_names(exercise, forbid)
        self._allowed = _known_names(exercise, allow)

    def broken_in(self, run: Run) -> tuple[str, Finding] | None:
        """The first forbidden call of a run, as its line spells it, and the finding at that line."""
        if not self._forbidden:
            return None
        forbidden, allowed = set(map(folded, self._forbidden)), set(map(folded, self._allowed))
        for block in run.blocks:
            for instruction in block.instructions:
                call, *groups = _names_of(instruction)
                names = set(map(folded, (call, *groups)))
                if names & forbidden and not names & allowed:
                    name = instruction.site.spelled(call)
                    marks = ((block.index, instruction),)
                    return name, Finding.of(_FORBIDDEN(name=name), instruction.site, marks=marks)
        return None

    def in_words(self, is_cpp: bool) -> str:
        """For the card. Empty if nothing is forbidden."""
        if self._forbidden == [LIBRARY] and not self._allowed:
            return say(
                "exercise/basic-calls-only",
                "The library's ready-made functions are forbidden here, such as {library}. "
                "Use basic calls, such as {basic}.",
                library=_listed(["sigmoid"], is_cpp),
                basic=_listed(["mul"], is_cpp),
            )
        sentences = []
        if LIBRARY in self._forbidden:
            sentences.append(
                say("exercise/forbids-library", "The library's ready-made functions are forbidden here.")
            )
        if calls := [name for name in self._forbidden if name != LIBRARY]:
            sentences.append(
                say("exercise/forbids", "You may not call {calls}.", calls=_listed(calls, is_cpp))
            )
        if sentences and self._allowed:
            sentences.append(
                say("exercise/allows", "You may still use {calls}.", calls=_listed(self._allowed, is_cpp))
            )
        return " ".join(sentences)


def _names_of(instruction: Instruction) -> list[str]:
    """The call that the kernel itself made, then the groups that this call is in."""
    if instruction.parent is None:
        return [instruction.op]
    call = instruction.parent[0]
    return [call, LIBRARY, MATMUL] if folded(call) in _MATMUL_CALLS else [call, LIBRARY]


def _listed(names: list[str], is_cpp: bool) -> str:
    if is_cpp:
        return ", ".join(f"`{cpp_call(name)}`" for name in names)
    return ", ".join(f"`{name}`" for name in names)


def _known_names(exercise: str, given: Iterable[str]) -> list[str]:
    """The Python spelling of each name. One name may stand in the place of a list."""
    names = [given] if isinstance(given, str) else list(given)
    if not names:
        return []
    calls = [name for name in asc.__all__ if inspect.isfunction(getattr(asc, name))]
    calls += [name for name in asc.adv.__all__ if inspect.isfunction(getattr(asc.adv, name))]
    known = {folded(name): name for name in (*calls, *_ELEMENT_CALLS, LIBRARY, MATMUL)}
    known |= {folded(cpp_call(name)): name for name in calls}
    return [_known_name(exercise, name, known) for name in names]


def _known_name(exercise: str, given: str, known: dict[str, str]) -> str:
    name = known.get(folded(str(given)))
    if name is None and hasattr(asc, str(given)) and str(given) not in dir(asc):
        name = given  # the vendor has it, and a kernel that calls it stops as unsupported
    if name is None:
        sentence = say(
            "exercise/unknown-call",
            "{name} forbids or allows {given!r}, which is not a call of asc, {library!r} or {matmul!r}.",
            name=exercise,
            given=given,
            library=LIBRARY,
            matmul=MATMUL,
        )
        raise ValueError(f"{sentence} {did_you_mean(str(given), known.values())}".rstrip())
    if name.startswith(_UNTRACED) and name not in _ELEMENT_CALLS:
        raise ValueError(
            say(
                "exercise/untraced-call",
                "{name} cannot forbid or allow {given!r}: only calls that compute or move data are judged.",
                name=exercise,
                given=given,
            )
        )
    return name
