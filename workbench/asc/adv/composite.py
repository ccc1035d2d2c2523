"""Functions that the chip has no instruction for, as short programs of element-wise operations in float.

Their intermediate values are kept outside UB. In the trace, each step reads src and writes tmp, or dst
where there is no tmp.
"""

import math
from typing import Any, Protocol

import numpy as np

from ...machine.arguments import ranged
from ...machine.core import Core
from ...machine.dtypes import float32, half
from ...machine.trace import V
from ...messages import nouns
from ..call import enter, named
from ..ops.apart import require_apart, require_own_scratch
from ..ops.declare import Form, instruction
from ..ops.elementwise import OPERATIONS
from ..ops.lanes import counted
from ..ops.overflow import taint_overflow
from ..ops.support import require_910b
from ..ops.vector import finish, require_operands, require_same, saturate
from ..tensors import LocalTensor, Tensor
from .calls import _BY_HAND

Step = tuple[Any, ...]  # the result's name, the operation, then names or numbers; the input is "x"


def _odd(limit: float, *steps: Step) -> tuple[Step, ...]:
    """f(x) = f(a) * x / a with a = max(|x|, 0.01), where f(a) would otherwise lose its digits."""
    start = (
        ("x", "mins", "x", limit),
        ("x", "maxs", "x", -limit),
        ("a", "abs", "x"),
        ("a", "maxs", "a", 0.01),
    )
    return (*start, ("x", "div", "x", "a"), *steps, ("x", "mul", "x", "a"))


_SIGMOID = (
    ("x", "muls", "x", -1),
    ("x", "exp", "x"),
    ("x", "adds", "x", 1),
    ("a", "duplicate", 1),
    ("x", "div", "a", "x"),
)
_SINH = _odd(
    100,
    ("a", "adds", "a", -math.log(2)),
    ("a", "exp", "a"),
    ("b", "duplicate", 0.25),
    ("b", "div", "b", "a"),
    ("a", "sub", "a", "b"),
)
_TANH = _odd(
    20,
    ("a", "muls", "a", 2),
    ("a", "exp", "a"),
    ("b", "adds", "a", 1),
    ("a", "adds", "a", -1),
    ("a", "div", "a", "b"),
)


def _carry_out(
    core: Core, op: str, steps: tuple[Step, ...], dst: LocalTensor, src: LocalTensor, tmp: Any, count: Any
) -> None:
    if count is None and tmp is not None and not isinstance(tmp, Tensor):
        tmp, count = None, tmp
    require_910b(core, op, _BY_HAND)
    require_same(core, op, (half, float32), dst, src)
    if tmp is not None:
        require_operands(core, op, tmp)
    lanes = counted(4, src.get_size() if count is None else ranged(count, nouns.COUNT))
    if not lanes.count:
        return
    source, target = lanes.region(core, op, src, 1), lanes.region(core, op, dst, 0)
    room = 0 if tmp is None else min(tmp.get_size() * tmp.dtype.itemsize, 4 * lanes.count)
    work = tmp._region(core, op, room) if room else target
    require_apart(core, op, target, source)
    if room:
        require_own_scratch(core, op, work, source, target)
    given, taint = core.read(source, src.dtype)
    values = {"x": given.astype(np.float32)}
    if src.dtype is half:
        steps = (("x", "cast", "x"), *steps, ("x", "cast", "x"))
    for number, (into, name, *arguments) in enumerate(steps, 1):
        operands = [
            values[a] if isinstance(a, str) else np.full(lanes.count, a, np.float32) for a in arguments
        ]
        operation = OPERATIONS.get(name)  # cast and duplicate pass their operand on
        values[into] = (operation.compute(*operands) if operation else operands[0]).astype(np.float32)
        cycles = operation.cycles[1] if operation else 1
        if number < len(steps):
            finish(
                core,
                name,
                lanes,
                (source,),
                work,
                values[into].view(np.uint8)[:room] if room else None,
                None,
                cycles,
            )
            core.barrier(V)
        else:
            result = values[into].astype(dst.dtype.dtype)
            taint = taint_overflow(core, op, result, [given], taint)
            finish(core, name, lanes, (source,), target, saturate(core, result), taint, cycles)


class Composite(Protocol):
    """The signature of a composite function. Without `tmp`, the count may stand in its place."""

    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        tmp: LocalTensor | int | None = None,
        count: int | None = None,
    ) -> None: ...


def _composite(name: str, formula: str, steps: tuple[Step, ...]) -> Composite:
    @instruction(
        Form("dst, src", computed={"count": "src.size_"}),
        "dst, src, count: wb::Int",
        Form("dst, src, tmp: wb::In", computed={"count": "src.size_"}),
        "dst, src, tmp: wb::In, count: wb::Int",
    )
    def call(
        dst: LocalTensor, src: LocalTensor, tmp: LocalTensor | int | None = None, count: int | None = None
    ) -> None:
        _carry_out(enter(), name, steps, dst, src, tmp, count)

    doc = f"dst = {formula}. `tmp` may be left out; without a count, all of src. No two may overlap. Types: half, float."
    return named(call, name, doc)


sigmoid = _composite("sigmoid", "1 / (1 + e ** -src)", _SIGMOID)
sinh = _composite("sinh", "the hyperbolic sine of src", _SINH)
tanh = _composite("tanh", "the hyperbolic tangent of src", _TANH)
log = _composite("log", "the natural logarithm of src", (("x", "ln", "x"),))
