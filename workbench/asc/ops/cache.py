"""The scalar unit's data cache, through which get_value and set_value reach GM. checks/scalar_cache.py follows it."""

from ...machine import costs
from ...machine.arguments import member
from ...machine.forms import Flush
from ...machine.memory import Region
from ...machine.trace import Instruction, S
from ..call import enter
from ..enums import Named
from ..tensors import Tensor, require_tensor
from .declare import Enumeration, Form, instruction


@Enumeration()
class CacheLine(Named):
    """How much of the data cache to flush."""

    SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE = range(2)


@Enumeration()
class DcciDst(Named):
    """Which memory the data cache is to agree with. ALL and OUT both mean GM."""

    CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC = range(4)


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
    core.issue(Instruction(op, S, (), (), costs.SCALAR_ACCESS, form=Flush(line)))
