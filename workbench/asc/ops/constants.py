"""Filling L1, L0A or L0B with one number."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...machine import costs
from ...machine.arguments import scalar_of
from ...machine.core import Core
from ...machine.dtypes import bfloat16, float32, half, int16, int32, uint16, uint32
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK, FRACTAL, ceil_div
from ...machine.trace import MTE1, MTE2, Instruction
from ...messages import Mistake
from ..call import enter
from ..tensors import LocalTensor, require_tensor
from .declare import Form, Struct, instruction
from .params import require_in_range, upto
from .vector import require_type

_TYPES = (half, bfloat16, float32, int16, uint16, int32, uint32)
_WAYS = {"L1": (MTE2, DATA_BLOCK), "L0A": (MTE1, FRACTAL), "L0B": (MTE1, FRACTAL)}  # the pipe, and its unit

_ELSEWHERE = Mistake(
    "position/fill-memory",
    "this {call} reaches only L1, L0A and L0B, and {tensor} is in {memory}.",
    "In UB, use {api.duplicate}.",
)


@Struct(other_orders=("repeat_times init_value",), typed=True)
@dataclass(slots=True)
class InitConstValueParams:
    """`repeat_times` stretches of `block_num` units, `dst_gap` apart. A unit is 32 B in L1, and 512 B in L0."""

    repeat_times: int = upto(32767)
    block_num: int = upto(32767)
    dst_gap: int = upto(32767)
    init_value: Any = 0


def fill_for_cube(core: Core, op: str, dst: Any, params: InitConstValueParams) -> None:
    """The work of `init_const_value`, under either of its names."""
    require_tensor(dst, op)
    require_in_range(params, InitConstValueParams)
    memory = dst._buffer.memory
    if memory not in _WAYS:
        raise Fault(_ELSEWHERE(call=op, tensor=dst._name(), memory=memory))
    require_type(core, op, dst, _TYPES)
    if not (params.repeat_times and params.block_num):
        return
    pipe_id, unit = _WAYS[memory]
    stretches = ((params.repeat_times, (params.block_num + params.dst_gap) * unit),)
    target = dst._region(core, op, params.block_num * unit, stretches, align=unit)
    values = np.repeat(scalar_of(params.init_value, dst.dtype), target.nbytes // dst.dtype.itemsize)
    cost = ceil_div(target.nbytes, core.chip.l0b_rate if memory == "L0B" else core.chip.l0a_rate) + 1
    core.issue(Instruction(op, pipe_id, (), (target,), cost, costs._LOAD_LATENCY), values)


@instruction(
    Form(
        "dst, init_const_value_params: const InitConstValueParams<U>&",
        template="class T = void, class U = void",
    )
)
def init_const_value(dst: LocalTensor, init_const_value_params: InitConstValueParams) -> None:
    """Fill part of L1, L0A or L0B with one number."""
    fill_for_cube(enter(), "init_const_value", dst, init_const_value_params)
