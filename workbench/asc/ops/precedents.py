"""Calls that a core has made before. A tile loop gives the same on-chip operands to the same calls again and again.

What a call finds out about its operands, and the regions and the cost that it works out, do not depend on the data.
So it leaves a precedent, and the next call like it only reads, computes and issues. Every check that looks at data or
at order still sees each instruction.
"""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from ...machine.core import Core
from ...machine.trace import Instruction
from ..tensors import LocalTensor

_MOST_CALLS = 1024  # that one core remembers
_MOST_OF_A_CALL = 16

# By the call's other arguments. Each makes a new instruction like the one that left it.
Precedents = dict[Hashable, Callable[[], Instruction]]


class _Kept(dict[Hashable, Precedents]):
    """One core's, by call and tensors."""


def precedents(core: Core, call: Hashable, tensors: tuple[Any, ...]) -> Precedents:
    """Those of this call with these tensors. If it has any, then it has accepted the tensors before."""
    key = [call]
    for tensor in tensors:
        if type(tensor) is not LocalTensor or (tensor._allocation and tensor._allocation.freed_at):
            return {}
        tensor._buffer.seen_as = tensor.dtype
        key += tensor._buffer, tensor._start, tensor._size, tensor.dtype.name
    kept = core.state(_Kept)
    if len(kept) >= _MOST_CALLS:
        kept.clear()
    return kept.setdefault(tuple(key), {})


def leave(among: Precedents, arguments: Hashable, issued: Instruction) -> None:
    """Make a precedent of an instruction that stays on the chip."""
    if len(among) < _MOST_OF_A_CALL:
        work = issued.op, issued.pipe_id, issued.reads, issued.writes, issued.cost, issued.latency
        among[arguments] = partial(Instruction, *work, issued.nbytes, 0, issued.form, "", issued.conflict)
