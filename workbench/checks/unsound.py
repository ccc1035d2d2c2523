"""Values that were never written, or that overflowed, and that reach a result."""

from ..machine.memory import Region
from ..machine.shadow import Origin, Overflow
from ..machine.source import Site
from ..machine.trace import BlockTrace
from ..messages import Mistake, Phrase, Statement, spelled
from .base import Check
from .findings import Finding
from .places import describe

NEVER_WRITTEN = Mistake(
    "uninitialized/read",
    "this line reads {bytes}, where no data was ever written, and that reaches {result}. The chip would use "
    "padding, or whatever an earlier kernel left there.",
    "Fill it first with a copy or with {api.duplicate}, or shorten the count so that it is left out.",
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
_CHOOSE_PADDING = Phrase(
    "uninitialized/choose-padding",
    "Shorten the count so that it is left out. Filling it first is not enough: {api.data_copy_pad} overwrites the rest "
    "of its last 32 B, unless {field.is_pad} and {field.right_padding} say what goes there.",
)
_OPERATION = Phrase("noun/operation", "{call} of {operands}")
_RESULT_AT = Phrase("noun/result-at", "{result} at {place}")


class UnsoundValues(Check):
    """The finding is at the line where the value entered, and names the line where it did harm."""

    def unsound(self, block: BlockTrace, site: Site, origin: Origin, result: str) -> None:
        cause = origin.cause
        if self.log.again(
            "overflow" if isinstance(cause, Overflow) else "uninitialized", origin.site, block.index
        ):
            return
        other = None if origin.site is site else site
        if other:
            result = _RESULT_AT(result=result, place=other.beside(origin.site))
        if isinstance(cause, Region):
            hint = _CHOOSE_PADDING() if _is_padding(cause, origin) else ""
            where = describe(cause.buffer, cause.start, cause.end)
            statement = NEVER_WRITTEN(bytes=where, result=result, hint=hint)
            finding = Finding.of(statement, origin.site, other=other, region=cause)
        else:
            finding = Finding.of(_overflow(cause, origin.block, result), origin.site, other=other)
        self.log.add(finding, block.index)
        self.log.mark(finding, origin.block, origin.position)


def _is_padding(unwritten: Region, origin: Origin) -> bool:
    """Whether the last instruction to write any of these bytes was a padded copy."""
    for instruction in reversed(origin.block.instructions[: origin.position]):
        if any(
            written.buffer is unwritten.buffer and written.shared(unwritten) for written in instruction.writes
        ):
            return instruction.op == "data_copy_pad"
    return False


def _overflow(overflow: Overflow, block: BlockTrace, result: str) -> Statement:
    operands = ", ".join(f"{operand:.6g}" for operand in overflow.operands)
    mistake = CLAMPED if overflow.clamped else OVERFLOWED
    return mistake(
        operation=_OPERATION(call=overflow.op, operands=operands) if operands else spelled(overflow.op),
        value=overflow.result,
        dtype=overflow.dtype,
        element=overflow.element,
        core=block.index,
        result=result,
    )
