"""Filling GM with one number: duplicate it in the free part of UB, and copy that out as often as it takes."""

from typing import Any

from ...machine.arguments import ArgumentError, ranged, scalar_of
from ...machine.core import Core
from ...machine.dtypes import float32, half, int16, int32, uint16, uint32
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK
from ...machine.trace import MTE3, V
from ...messages import Mistake, nouns, say
from ..call import enter
from ..ops.constants import InitConstValueParams, fill_for_cube
from ..ops.declare import Form, instruction
from ..ops.elementwise import duplicate
from ..ops.padded import data_copy_pad
from ..ops.params import DataCopyExtParams
from ..ops.support import require_910b
from ..tensors import GlobalTensor, LocalTensor, Tensor
from .calls import calling
from .scratch import Scratch, passes

_MOST_BYTES = 255 * 256  # what one duplicate can write
_TYPES = (half, float32, int16, uint16, int32, uint32)

_OTHER_TYPE = Mistake("dtype/fill", "{call} cannot fill a tensor of {dtype}.", "It takes {types}.")
_NO_PIPE = Mistake(
    "position/fill-without-pipe",
    "{call} works in the UB that a TPipe has not handed out, and there is no TPipe.",
    "Make the TPipe first.",
)
_TOO_LATE = Mistake(
    "position/fill-too-late",
    "{call} comes after {api.init_buffer}, and the vendor allows it only before.",
    "Call it first. Then wait for it with MTE3_MTE2, as the buffers will lie on the UB that it copies from.",
    "warning",
)


class _LastFill:
    """What this core's last fill left in UB: its address, and its bytes."""

    left: tuple[int, bytes] | None = None


@instruction(Form("tensor, size, value", template="class Named = void", result="void"))
def init_global_memory(tensor: GlobalTensor, size: int, value: Any) -> None:
    """Store `value` in the first `size` elements. Call it before init_buffer.

    It waits for nothing afterwards: set MTE3_MTE2 before UB is used again, MTE3_V before a fill with another value,
    and call sync_all before another core touches the tensor.
    """
    _fill_first(enter(), "init_global_memory", tensor, size, value)


@instruction(
    Form("tensor, size: wb::Int, value", template="class Named = void", result="void"),
    Form("tensor, size: const InitConstValueParams<U>&", template="class T = void, class U = void"),
)
def fill(tensor: Tensor, size: int | InitConstValueParams, value: Any = None) -> None:
    """The newer name of `init_global_memory`, and with params in place of the size, of `init_const_value`."""
    core = enter()
    if isinstance(size, InitConstValueParams):
        fill_for_cube(core, "fill", tensor, size)
    else:
        _fill_first(core, "fill", tensor, size, value)


def _fill_first(core: Core, op: str, tensor: Tensor, size: int, value: Any) -> None:
    require_910b(core, op)
    if core.trace.kind == "vector" and core.memory("UB").top:
        core.remark(_TOO_LATE.rule, lambda: _TOO_LATE(call=op))
    _fill(core, op, tensor, size, value)


@instruction(Form("tensor, size, value: wb::Number = 0", result="void"))
def init_output(tensor: GlobalTensor, size: int, value: Any = 0) -> None:
    """As `init_global_memory`, but it may come after init_buffer if some UB is left."""
    _fill(enter(), "init_output", tensor, size, value)


def _fill(core: Core, op: str, tensor: Tensor, size: int, value: Any) -> None:
    if not isinstance(tensor, GlobalTensor):
        raise ArgumentError(
            say(
                "argument/fill",
                "{call} takes a GlobalTensor, not a {kind}",
                call=op,
                kind=type(tensor).__name__,
            )
        )
    dtype, size = tensor.dtype, ranged(size, nouns.SIZE, 2**63 - 1)
    if dtype not in _TYPES:
        raise Fault(_OTHER_TYPE(call=op, dtype=dtype, types=", ".join(map(str, _TYPES))))
    if core.trace.kind == "cube" or not size:
        return
    if core.tpipe is None:
        raise Fault(_NO_PIPE(call=op))
    tensor._region(core, op, size * dtype.itemsize)  # so that an overrun is told under this call's name
    with calling(core, op, None):
        scratch = Scratch(None, DATA_BLOCK, _MOST_BYTES)
        source = scratch.take(dtype, scratch.room // dtype.itemsize)
        _prepare(core, source, value)
        for start, count in passes(size, source.get_size()):
            data_copy_pad(tensor[start:], source, DataCopyExtParams(1, count * dtype.itemsize))
        core.barrier(MTE3)


def _prepare(core: Core, source: LocalTensor, value: Any) -> None:
    """Writing the same number again cannot spoil an earlier fill's copy, so that is left out rather than called a race."""
    wanted = scalar_of(value, source.dtype).tobytes() * source.get_size()
    held = source._buffer.storage.data[source._start : source._start + len(wanted)].tobytes()
    last = core.state(_LastFill)
    if last.left != (source._start, wanted) or held != wanted:
        duplicate(source, value, source.get_size())
        last.left = source._start, wanted
    core.wait_flag(core.set_flag(V, MTE3))
