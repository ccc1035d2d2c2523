"""The register that holds the scale of a vector conversion: from int32 to half, or from int16 to 8 bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...machine.arguments import ArgumentError, scalar_of, whole
from ...machine.core import Core
from ...machine.dtypes import Array, float32, half, uint64
from ...machine.faults import Fault
from ...machine.memory import Region
from ...messages import Mistake, Phrase, say
from ..call import enter
from ..tensors import LocalTensor, Tensor
from .declare import exported, instruction
from .vector import require_same

TABLE_LENGTH = 16  # words: one for each int16 of a data block

_ONE_HALF = Phrase("quant/one-half", "one half")
_ONE_WORD = Phrase("quant/one-word", "a scale, an offset and a sign mode")
_TABLE = Phrase("quant/table", "a tensor and a VdeqInfo")
_NOT_SET = Mistake(
    "quant/no-deq-scale",
    "this {call} takes its scale from a register that the kernel has not set.",
    "First give {needed} to {api.set_deq_scale}.",
)
_OTHER_SCALE = Mistake(
    "quant/other-deq-scale",
    "this {call} needs {api.set_deq_scale} to be given {needed}, and it was given {given}.",
    "From int32 the scale is one half. From int16 it is a tensor if {field.is_vec_deq} is true, which is the "
    "default, and otherwise a scale, an offset and a sign mode.",
)


@exported
@dataclass
class VdeqInfo:
    """16 scales, offsets and sign modes: one of each for every place in a data block of int16."""

    scale: Sequence[float]
    offset: Sequence[int]
    sign_mode: Sequence[bool]


class DeqScale:
    """Each core has one: `core.state(DeqScale)`."""

    def __init__(self) -> None:
        self.kind: Phrase | None = None
        self.held: Any = None

    def _require(self, op: str, kind: Phrase) -> Any:
        if self.kind is None:
            raise Fault(_NOT_SET(call=op, needed=kind))
        if self.kind is not kind:
            raise Fault(_OTHER_SCALE(call=op, needed=kind, given=self.kind))
        return self.held

    def factor(self, op: str) -> float:
        """The scale from int32 to half."""
        return float(self._require(op, _ONE_HALF))

    def word(self, op: str) -> Array:
        """The one word for all lanes."""
        return np.array([self._require(op, _ONE_WORD)], np.uint64)

    def table(self, core: Core, op: str) -> Region:
        """Where the 16 words lie."""
        tensor: LocalTensor = self._require(op, _TABLE)
        return tensor._region(core, op, TABLE_LENGTH * uint64.itemsize)


def _word(scale: Any, offset: Any, sign_mode: Any) -> int:
    """The bits of a float, then 9 bits of offset from bit 37, and in bit 46 whether the result has a sign."""
    bits = int(scalar_of(scale, float32).view(np.uint32)[0])
    return bits | whole(offset, "offset") % 512 << 37 | bool(sign_mode) << 46


@instruction("scale: wb::Number", "scale: wb::Number, offset: wb::Int, sign_mode")
def set_deq_scale(scale: Any, offset: Any = None, sign_mode: bool | None = None) -> None:
    """Set the scale for `cast_deq`, and for `cast` from int32 to half.

    From int32 it is `(scale)`. From int16 it is `(scale, offset, sign_mode)`, or `(tensor, VdeqInfo)`, which
    fills 16 uint64 of the tensor.
    """
    core = enter()
    register = core.state(DeqScale)
    if isinstance(scale, Tensor) and isinstance(offset, VdeqInfo):
        columns = offset.scale, offset.offset, offset.sign_mode
        if any(len(column) != TABLE_LENGTH for column in columns):
            raise ArgumentError(
                say("argument/vdeq-info", "each of the three lists of a VdeqInfo has 16 entries")
            )
        require_same(core, "set_deq_scale", (uint64,), scale)  # type: ignore[arg-type]
        scale._region(core, "set_deq_scale", TABLE_LENGTH * uint64.itemsize)
        for index, fields in enumerate(zip(*columns, strict=True)):
            scale.set_value(index, _word(*fields))
        register.kind, register.held = _TABLE, scale
    elif offset is None and sign_mode is None:
        register.kind, register.held = _ONE_HALF, scalar_of(scale, half)[0]
    elif offset is not None and sign_mode is not None:
        register.kind, register.held = _ONE_WORD, _word(scale, offset, sign_mode)
    else:
        raise ArgumentError(
            say(
                "argument/deq-scale",
                "{api.set_deq_scale} takes one scale; or a scale, an offset and a sign mode; or a tensor and a VdeqInfo",
            )
        )
