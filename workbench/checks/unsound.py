"""Values that were never written, that overflowed, or that are only padding, and that reach a result."""

from collections.abc import Iterator

import numpy as np

from ..machine.dtypes import Array
from ..machine.memory import GlobalArray, Region
from ..machine.shadow import Filler, Origin, Overflow, Unwritten
from ..machine.source import Site
from ..machine.trace import BlockTrace
from ..messages import Mistake, Phrase, Statement, nouns, spelled
from .base import Check
from .contested import one_by_one
from .findings import Finding
from .places import describe
from .traffic import Access

NEVER_WRITTEN = Mistake(
    "uninitialized/read",
    "this line reads {bytes}, where no data was ever written, and that reaches {result}. The chip would use "
    "padding, or whatever an earlier kernel left there.",
    "Fill it first with a copy or with {api.duplicate}, or shorten the count so that it is left out.",
)
FILLER = Mistake(
    "uninitialized/filler",
    "this line reads {bytes}, where {api.data_copy_pad} put copies of the first element as padding, and that "
    "reaches {result}.",
)
UNSPECIFIED = Mistake(
    "uninitialized/unspecified",
    "{call} leaves {bytes} with unspecified values, and that reaches {result}.",
    "Shorten the count so that those bytes are left out, or write them again first.",
)
OVERFLOWED = Mistake(
    "overflow/kept",
    "{operation} gives {value} in {dtype} (first at element {element} of the call, on core {core}), "
    "and that reaches {result}.",
    "Check the range of the inputs. If half is too narrow, cast to float first: see 02_sinh.",
    "warning",
)
CLAMPED = Mistake(
    "overflow/clamped",
    "{operation} gives {value} in {dtype}, which this chip clamps (first at element {element} of the call, "
    "on core {core}), and that reaches {result}.",
    "Check the range of the inputs. If half is too narrow, cast to float first: see 02_sinh.",
    "warning",
)
ABSORBED = Mistake(
    "overflow/absorbed",
    "{operation} gives {value} in {dtype} (first at element {element} of the call, on core {core}). A later step "
    "makes a finite number of it, which goes into {result}.",
    "Check the range of the inputs. If half is too narrow, cast to float first: see 02_sinh.",
    "warning",
)
_CHOOSE_PADDING = Phrase(
    "uninitialized/choose-padding",
    "Shorten the count so that it is left out. Filling it first is not enough: {api.data_copy_pad} overwrites the rest "
    "of its last 32 B, unless {field.is_pad} and {field.right_padding} say what goes there.",
)
_KEEP_IN_RANGE = Phrase(
    "overflow/keep-in-range",
    "Check the range of the inputs. Scale or shift them first, as softmax does in 10_rows.",
)
_OPERATION = Phrase("noun/operation", "{call} of {operands}")
_RESULT_AT = Phrase("noun/result-at", "{result} at {place}")


class UnsoundValues(Check):
    """The finding is at the line where the value entered, and names the line where it did harm.

    Some are often harmless: 1 / inf is the right 0, and a repeated element leaves a maximum as it is. Those
    become suspects, which are told only if the result turns out wrong.
    """

    def unsound(
        self, block: BlockTrace, site: Site, origin: Origin, values: Array, result: Phrase, name: str = ""
    ) -> None:
        cause = origin.cause
        if isinstance(cause, Overflow):
            harmful = cause.clamped or not np.isfinite(values.astype(np.float64)).all()
        else:
            harmful = isinstance(cause, Unwritten) or result is nouns.SUM
        log = self.log if harmful else self.log.suspects
        if log.again(
            "overflow" if isinstance(cause, Overflow) else "uninitialized", origin.site, block.index
        ):
            return
        other = None if origin.site is site else site
        reached = result(name=name)
        if other:
            reached = _RESULT_AT(result=reached, place=other.beside(origin.site))
        region = None if isinstance(cause, Overflow) else cause.region
        finding = Finding.of(_worded(origin, reached, harmful), origin.site, other=other, region=region)
        log.add(finding, block.index)
        log.mark(finding, origin.block, origin.position)

    def launch_ended(self) -> None:
        """GM is judged last, since what a later write replaces does no harm."""
        for array in self.launch.arrays:
            if array.role == "workspace" or array.storage.shadow is None:
                continue
            writes = [a for a in self.traffic.get(array.storage, []) if a.writes and a.region.buffer is array]
            for write, taint, values in reversed(list(_lasting(array, one_by_one(writes)))):
                if origin := self.launch.origins.by_taint.get(taint):
                    self.unsound(write.block, write.instruction.site, origin, values, nouns.IN_GM, array.name)


def _lasting(array: GlobalArray, writes: list[Access]) -> Iterator[tuple[Access, int, Array]]:
    """From the last write back: each whose unsound bytes are still there, their worst taint, and their values."""
    shadow = np.frombuffer(array.storage.shadow or b"", np.uint8).copy()
    # Not `array.array`: a C++ kernel works on a copy, which goes back only after the checks.
    elements = array.storage.data[array.start : array.end].view(array.array.dtype)
    for write in sorted(writes, key=lambda write: write.phase)[::-1]:
        taint = write.region.take(shadow)
        if worst := int(taint.max(initial=0)):
            addresses = write.region.addresses()[taint == worst]
            write.region.put(shadow, np.zeros(len(taint), np.uint8))
            yield write, worst, elements[(addresses - array.start) // array.dtype.itemsize]


def _follows_padding(unwritten: Region, origin: Origin) -> bool:
    """Whether the last instruction to write these bytes, or the one before them, was a padded copy."""
    near = Region(unwritten.buffer, unwritten.start - 1, unwritten.burst + 1)
    for instruction in reversed(origin.block.instructions[: origin.position]):
        if any(written.buffer is near.buffer and written.shared(near) for written in instruction.writes):
            return instruction.op == "data_copy_pad"
    return False


def _worded(origin: Origin, result: str, harmful: bool) -> Statement:
    cause = origin.cause
    if not isinstance(cause, Overflow):
        mistake = FILLER if isinstance(cause, Filler) else NEVER_WRITTEN
        where = describe(cause.region.buffer, cause.region.start, cause.region.end)
        if isinstance(cause, Filler) and cause.call:
            return UNSPECIFIED(call=cause.call, bytes=where, result=result)
        hint = _CHOOSE_PADDING() if mistake is FILLER or _follows_padding(cause.region, origin) else ""
        return mistake(bytes=where, result=result, hint=hint)
    operands = ", ".join(f"{operand:.6g}" for operand in cause.operands)
    mistake = CLAMPED if cause.clamped else OVERFLOWED
    return (mistake if harmful else ABSORBED)(
        operation=_OPERATION(call=cause.op, operands=operands) if operands else spelled(cause.op),
        value=cause.result,
        dtype=cause.dtype,
        element=cause.element,
        core=origin.block.index,
        result=result,
        hint="" if str(cause.dtype) == "half" else _KEEP_IN_RANGE(),
    )
