"""data_copy out of L0C: a Fixpipe that takes its scales and its batch from registers, which other calls have set.

One scale for each column comes from FB, the Fixpipe buffer, which is filled from L1.
"""

from ...machine import costs
from ...machine.arguments import member, ranged
from ...machine.core import Core
from ...machine.dtypes import uint8, uint64
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK, ceil_div
from ...machine.trace import FIX, Instruction, S
from ...messages import Mistake, nouns, spelled
from ..call import enter
from ..enums import QuantModes
from ..tensors import LocalTensor, Tensor, require_tensor
from . import quantising
from .declare import Form, instruction
from .fixpipe import drain, require_destination
from .missing import lacking
from .params import U16, DataCopyCO12DstParams, DataCopyParams, FixpipeParamsV220, require_in_range

_OP = "data_copy"
_FB_UNIT = 128  # the bytes that FB is filled and aligned by

_UNSET = Mistake(
    "quant/register-unset",
    "{api.data_copy} out of L0C reads a register that this kernel has not set, and would use whatever is left there.",
    "Call {setter} first.",
)
_NOT_WORDS = Mistake(
    "dtype/scale-copy",
    "FB holds scales as uint64, and {tensor} is {dtype}.",
    "Put the bits of each float scale in the low half of a uint64.",
)
_MISPLACED = Mistake(
    "position/scales",
    "{api.set_fix_pipe_config} needs the scales {tensor} in FB, and they are in {memory}.",
    "Copy them from GM to position C1, and from there to position C2PIPE2GM.",
)
_LOST_TAIL = Mistake(
    "lost-tail/scales",
    "{api.data_copy} into FB moves whole units of 16 scales, so {lost} of these {count} are not copied.",
    "Round the count up to a multiple of 16, and make both buffers that large.",
)
_FURTHER_STEPS = Mistake(
    "unsupported/result-steps",
    "{api.data_copy} with {field.clip_relu_pre} or {field.elt_wise_op} is real Ascend C that this emulator lacks.",
)


class _Registers:
    """One core's. None stands for a register that nothing has set."""

    def __init__(self) -> None:
        self.word: int | None = None
        self.scales: LocalTensor | None = None
        self.batch: tuple[int, int, int] | None = None


@instruction()
def set_fixpipe_pre_quant_flag(config: int) -> None:
    """The one scale of a quantising `data_copy` out of L0C. It is a 64-bit word, like `deq_scalar`."""
    core = enter()
    quantising.scalar_word(QuantModes.DEQF16, config)  # which checks it
    core.state(_Registers).word = config


@instruction()
def set_fixpipe_nz2nd_flag(nd_num: int, src_nd_stride: int, dst_nd_stride: int) -> None:
    """How many matrices a `data_copy` with `nz2nd_en` writes, and their strides, as in FixpipeParamsV220."""
    enter().state(_Registers).batch = (
        ranged(nd_num, "nd_num", U16),
        ranged(src_nd_stride, "src_nd_stride", 512),
        ranged(dst_nd_stride, "dst_nd_stride", U16),
    )


@instruction(
    "pre_data, is_unit_flag",
    Form("_relu: wb::In reluPre, pre_data, is_unit_flag", template="class = void"),
)
def set_fix_pipe_config(pre_data: LocalTensor, is_unit_flag: bool = False) -> None:
    """Name the scales in FB for `data_copy` out of L0C, and wait for their copy.

    With `is_unit_flag`, clear every unit flag of L0C. For that alone, `pre_data` is any tensor there.
    """
    core, op = enter(), "set_fix_pipe_config"
    require_tensor(pre_data, op)
    memory = pre_data._buffer.memory
    if memory == "FB":
        _require_words(pre_data)
        core.state(_Registers).scales = pre_data
        core.barrier(FIX)
    elif memory != "L0C":
        raise Fault(_MISPLACED(tensor=pre_data._name(), memory=memory))
    if is_unit_flag:
        core.issue(Instruction(op, S, (), (), costs.ISSUE))


def _require_words(tensor: Tensor) -> None:
    if tensor.dtype is not uint64:
        raise Fault(_NOT_WORDS(tensor=tensor._name(), dtype=tensor.dtype))


def copy_scales(core: Core, dst: Tensor, src: Tensor, how: object) -> None:
    """L1 to FB. A burst counts units of 128 B. The strides go from start to start: in 32 B of L1, and in those units."""
    _require_words(src)
    if isinstance(how, DataCopyParams):
        p = how
    else:
        count = ranged(how, nouns.COUNT)
        units, lost = divmod(count, _FB_UNIT // uint64.itemsize)
        p = DataCopyParams(1, units)
        if lost:
            core.remark(_LOST_TAIL.rule, lambda: _LOST_TAIL(lost=lost, count=count))
    require_in_range(p, DataCopyParams)
    if not (p.block_count and p.block_len):
        return
    burst = p.block_len * _FB_UNIT
    source = src._region(core, _OP, burst, ((p.block_count, p.src_stride * DATA_BLOCK),))
    target = dst._region(core, _OP, burst, ((p.block_count, p.dst_stride * _FB_UNIT),), align=_FB_UNIT)
    cost = ceil_div(source.nbytes, core.chip.fixpipe_rate)
    core.issue(Instruction(_OP, FIX, (source,), (target,), cost, 0, source.nbytes), *core.read(source, uint8))


def copy_result(core: Core, dst: Tensor, src: Tensor, given: DataCopyCO12DstParams) -> None:
    """L0C to GM or L1: in NZ order, or with `nz2nd_en` in rows."""
    require_in_range(given, DataCopyCO12DstParams)
    if given.clip_relu_pre or given.elt_wise_op:
        raise lacking(_FURTHER_STEPS)
    registers, mode = core.state(_Registers), member(QuantModes, given.quant_pre)
    p = FixpipeParamsV220(given.n_size, given.m_size, given.src_stride, given.dst_stride, mode)
    p.relu_en, p.unit_flag, p.is_channel_split = bool(given.relu_pre), given.unit_flag, given.channel_split
    in_strips = require_destination(core, _OP, dst, src, p, not given.nz2nd_en)
    if not in_strips:
        if registers.batch is None:
            raise Fault(_UNSET(setter=spelled("set_fixpipe_nz2nd_flag")))
        p.nd_num, p.src_nd_stride, p.dst_nd_stride = registers.batch
    if not (p.m_size and p.n_size and p.nd_num):
        return
    words = None
    if mode in quantising.BY_COLUMN:
        if registers.scales is None:
            raise Fault(_UNSET(setter=spelled("set_fix_pipe_config")))
        words = registers.scales._region(core, _OP, p.n_size * uint64.itemsize, align=_FB_UNIT)
    elif mode in quantising.BY_COLUMN.values():
        if registers.word is None:
            raise Fault(_UNSET(setter=spelled("set_fixpipe_pre_quant_flag")))
        p.deq_scalar = registers.word
    drain(core, _OP, dst, src, p, in_strips, words)
