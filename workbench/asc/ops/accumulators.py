"""The registers in which reductions leave their results, for the scalar unit to read."""

from typing import Any, NamedTuple

import numpy as np

from ...machine import costs
from ...machine.arguments import element_type
from ...machine.core import Core
from ...machine.dtypes import Array, DType, float32, half
from ...machine.faults import Fault
from ...machine.shadow import Taint
from ...machine.trace import Instruction, S, V
from ...messages import Mistake, nouns
from ..call import enter
from .declare import Form, exported, instruction
from .lanes import Lanes
from .mask_register import MaskRegister
from .support import require_910b

_NO_SUM = Mistake(
    "uninitialized/no-sum",
    "{call} reads what the count form of {api.reduce_sum} leaves in a register, and this core has made no such call.",
    "Call {api.reduce_sum} with a count first, or read its destination with {api.get_value}.",
)
_NO_EXTREME = Mistake(
    "uninitialized/no-extreme",
    "{call} reads a register that holds nothing here. Only a maximum or minimum over contiguous data, made in "
    "normal mode, leaves its result there.",
    "Reduce with a block stride of 1 and a repeat stride of 8, or read the destination with {api.get_value}.",
)
_OTHER_TYPE = Mistake(
    "dtype/accumulator",
    "{call} reads the register as {asked}, and the reduction left a {held} in it.",
    "Give both the same type.",
)
_NOT_A_FLOAT = Mistake("dtype/accumulator-type", "{call} reads a half or a float, and not {asked}.")


class Result(NamedTuple):
    value: Array  # one element
    dtype: DType
    taint: Taint = None
    place: int | None = None


class Accumulators:
    """What the last reductions of a core have left behind."""

    def __init__(self) -> None:
        self.sum: Result | None = None
        self.extreme: Result | None = None


def keep_extreme(core: Core, kind: str, lanes: Lanes, values: Array, dtype: DType, with_place: bool) -> None:
    """A maximum or minimum leaves the best of all its repeats behind, if it went straight through its source."""
    block_stride, repeat_stride = lanes.strides[1] if lanes.strides else (1, 8)
    is_contiguous = block_stride == 1 and (repeat_stride == 8 or lanes.repeats == 1)
    result = None
    if is_contiguous and not core.state(MaskRegister).counting_since:
        best = int(values.argmax() if kind == "max" else values.argmin())
        result = Result(values[[best]], dtype, place=int(lanes.positions()[best]) if with_place else None)
    core.state(Accumulators).extreme = result


def _read(core: Core, op: str, result: Result | None, dtype: Any, if_empty: Mistake) -> float:
    """The scalar unit waits for the vector unit, and reads the register."""
    require_910b(core, op)
    asked = element_type(dtype)
    if asked not in (half, float32):
        raise Fault(_NOT_A_FLOAT(call=op, asked=asked))
    if core.trace.kind == "cube" and core.launch.is_mixed:  # it has skipped the reduction too
        return 0.0
    core.wait_flag(core.set_flag(V, S))
    core.issue(Instruction(op, S, (), (), costs.ISSUE))
    if result is None:
        core.remark(if_empty.rule, lambda: if_empty(call=op))
        return float("nan")
    core.consume(result.value, result.taint, nouns.SCALAR)
    if result.dtype is not asked:
        core.remark(_OTHER_TYPE.rule, lambda: _OTHER_TYPE(call=op, asked=asked, held=result.dtype))
    return float(np.frombuffer(result.value.tobytes().ljust(4, b"\0"), asked.dtype)[0])


def _read_extreme(core: Core, op: str, dtype: Any) -> tuple[float, int]:
    result = core.state(Accumulators).extreme
    value = _read(core, op, result, dtype, _NO_EXTREME)
    if result is None or result.place is None:
        return value, 2 ** (8 * element_type(dtype).itemsize) - 1
    return value, result.place


_SUM_FORM = Form("", template="class T", computed={"dtype": "wb::type_name<T>()"}, result="T")


@instruction(_SUM_FORM)
def get_acc_val(dtype: Any) -> float:
    """The result of the last `reduce_sum` that was given a count."""
    core = enter()
    return _read(core, "get_acc_val", core.state(Accumulators).sum, dtype, _NO_SUM)


@instruction(_SUM_FORM)
def get_reduce_repeat_sum_spr(dtype: Any) -> float:
    """The newer name of `get_acc_val`."""
    core = enter()
    return _read(core, "get_reduce_repeat_sum_spr", core.state(Accumulators).sum, dtype, _NO_SUM)


@exported
def get_reduce_max_min_count(dtype: Any) -> tuple[float, int]:
    """The value and the index that the last maximum or minimum found, over all its repeats.

    Only `whole_reduce_*` and `reduce_repeat` leave an index. After the others it has all its bits set.
    """
    return _read_extreme(enter(), "get_reduce_max_min_count", dtype)


@exported
def get_reduce_repeat_max_min_spr(dtype: Any) -> tuple[float, int]:
    """The newer name of `get_reduce_max_min_count`."""
    return _read_extreme(enter(), "get_reduce_repeat_max_min_spr", dtype)
