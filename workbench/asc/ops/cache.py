"""The scalar unit's data cache, through which get_value and set_value reach GM. checks/scalar_cache.py follows it."""

from ...machine import costs
from ...machine.arguments import member, scalar_of
from ...machine.core import Core
from ...machine.dtypes import DType
from ...machine.faults import Fault
from ...machine.global_memory import GlobalAddress
from ...machine.memory import Region
from ...machine.trace import Instruction, S
from ...messages import Mistake
from ..call import enter
from ..enums import Named
from ..tensors import GlobalTensor, Tensor, require_tensor
from .declare import Enumeration, Form, exported, instruction
from .polling import flush, load, store
from .support import require_910b

_NOT_IN_GM = Mistake(
    "position/by-pass", "{call} reaches only GM.", "In UB, use {api.get_value} and {api.set_value}."
)
_NOT_AN_INTEGER = Mistake(
    "dtype/by-pass", "{call} takes only integers, and not {dtype}.", "Move the same bits as an integer."
)


@Enumeration()
class CacheLine(Named):
    """How much of the data cache to flush."""

    SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE = range(2)


@Enumeration()
class DcciDst(Named):
    """Which memory the data cache is to agree with. ALL and OUT both mean GM."""

    CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC = range(4)


@Enumeration()
class MemDsbT(Named):
    """Which accesses `data_sync_barrier` waits for."""

    ALL, DDR, UB, SEQ = range(4)


@Enumeration(scoped=False)
class CacheRwMode(Named):
    """The second argument of `set_l2_cache_hint`. It is reserved: a hint holds for reads and writes alike."""

    READ, WRITE, RW = 1, 2, 3


@instruction(Form("dst", template="class T, entire_type, dcci_dst"))
def data_cache_clean_and_invalid(
    dst: Tensor,
    entire_type: CacheLine = CacheLine.SINGLE_CACHE_LINE,
    dcci_dst: DcciDst = DcciDst.CACHELINE_OUT,
) -> None:
    """Write back and forget the 64 B line in which dst starts, or every line of this core's data cache."""
    core, op = enter(), "data_cache_clean_and_invalid"
    extent, memory = member(CacheLine, entire_type), member(DcciDst, dcci_dst)
    if memory is DcciDst.CACHELINE_UB:
        return
    line = None
    if extent is CacheLine.SINGLE_CACHE_LINE:
        require_tensor(dst, op)
        line = Region(dst._buffer, dst._start, 1)
    flush(core, op, line)


def _element_at(core: Core, op: str, addr: GlobalAddress | GlobalTensor) -> tuple[Region, DType]:
    require_910b(core, op)
    if isinstance(addr, Tensor):
        tensor = addr
    else:
        tensor = GlobalTensor()
        tensor.set_global_buffer(addr)
    if not isinstance(tensor, GlobalTensor):
        raise Fault(_NOT_IN_GM(call=op))
    if tensor.dtype.dtype.kind not in "iu":
        raise Fault(_NOT_AN_INTEGER(call=op, dtype=tensor.dtype))
    return tensor._element(core, op, 0), tensor.dtype


@exported
def read_gm_by_pass_dcache(addr: GlobalAddress | GlobalTensor) -> int:
    """The integer at an address, or at the start of a tensor, read from GM itself rather than the data cache."""
    core, op = enter(), "read_gm_by_pass_dcache"
    return int(load(core, op, *_element_at(core, op, addr)))


@exported
def write_gm_by_pass_dcache(addr: GlobalAddress | GlobalTensor, value: int) -> None:
    """Store an integer in GM itself. It needs no flush, and leaves the rest of its 64 B line alone."""
    core, op = enter(), "write_gm_by_pass_dcache"
    region, dtype = _element_at(core, op, addr)
    store(core, op, region, scalar_of(value, dtype))


@instruction(Form("", template="memory"))
def data_sync_barrier(memory: MemDsbT = MemDsbT.ALL) -> None:
    """Let the scalar unit's accesses so far land before its next. DDR stands for GM."""
    core, op = enter(), "data_sync_barrier"
    if member(MemDsbT, memory) in (MemDsbT.ALL, MemDsbT.DDR):  # those to UB are in order here already
        core.issue(Instruction(op, S, (), (), costs.ISSUE))
