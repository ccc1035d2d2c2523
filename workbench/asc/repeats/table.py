"""Which calls may be put off.

Each must be sure to go in every later round as it went in those that were seen. So the data in a memory may decide
neither its answer nor whether it faults, and `gather` is not here for that reason. Nor is any call that waits for
another core. Only `get_value` answers with data: see rehearsal.py. A call that is missing here is slower, and never wrong.
"""

from collections.abc import Hashable
from inspect import signature
from typing import Any

from ... import asc
from ...machine.core import Core
from ..ops import elementwise
from ..ops.elements import WithElements
from ..ops.elementwise import OPERATIONS

_FORMULAS = [name for name in asc.adv.__all__ if ".maths." in getattr(asc.adv, name).__module__]
_SOFTMAXES = ["softmax", "simple_softmax", "log_softmax", "softmax_flash_v2"]
_LIBRARY = [*_FORMULAS, *_SOFTMAXES, "layernorm", "rmsnorm", "sum", "mean"]

FUNCTIONS = {
    *OPERATIONS,
    *_LIBRARY,
    *(f"adv.{name}" for name in _LIBRARY),
    *("duplicate", "cast", "compare", "compare_scalar", "compares", "select", "copy", "brcb"),
    *("create_vec_index", "transpose", "reduce_max", "reduce_min", "reduce_sum"),
    *("block_reduce_max", "block_reduce_min", "block_reduce_sum", "pair_reduce_sum", "repeat_reduce_sum"),
    *("whole_reduce_max", "whole_reduce_min", "whole_reduce_sum"),
    *("data_copy", "data_copy_pad", "load_data", "load_data_with_transpose", "mmad", "fixpipe"),
    *("set_flag", "wait_flag", "pipe_barrier", "data_cache_clean_and_invalid", "data_sync_barrier"),
    *("set_vector_mask", "reset_mask", "set_mask_count", "set_mask_norm"),
    *("set_atomic_add", "set_atomic_max", "set_atomic_min", "set_atomic_none"),
}
ACCESSES = ("get_value", "set_value")
METHODS: dict[type, tuple[str, ...]] = {
    asc.TQueBind: (
        *("alloc_tensor", "enque", "deque", "free_tensor"),
        *("has_tensor_in_que", "get_tensor_count_in_que", "vacant_in_que", "has_idle_buffer"),
    ),
    asc.TBuf: ("get", "get_with_offset", "alloc_tensor", "deque"),
    asc.TPipe: ("fetch_event_id", "alloc_event_id", "release_event_id"),
    WithElements: ("_get_value", "_set_value"),  # the exact way, whose last argument is the kernel's frame
}
# Where a call has a free number: one that is only data, and so may differ from round to round. A shift can fault.
NUMBER_AT = {"duplicate": 1, "set_value": 2} | {
    name: 2
    for name, operation in OPERATIONS.items()
    if "scalar" in signature(getattr(elementwise, name)).parameters and not operation.shifts
}
# These neither read nor change a core, so they are made at once, whatever is owed and whatever their arguments.
BYSTANDERS: dict[Any, tuple[str, ...]] = {
    asc: (
        *("get_block_idx", "get_block_num", "get_sub_block_idx", "get_sub_block_num", "get_task_ratio"),
        *("ascend_is_aic", "ascend_is_aiv", "tiling_key_is", "printf"),
    ),
    asc.GlobalTensor: ("set_global_buffer", "set_l2_cache_hint"),
    asc.LocalTensor: ("set_size",),
    asc.tensors.Tensor: ("reinterpret_cast",),
}


def queue_state(queue: object) -> Hashable:
    """What decides a queue's next answers, besides which of its buffers are held."""
    if not isinstance(queue, asc.TQueBind):
        return None
    waiting = tuple((tensor._buffer, flag.source, flag.target) for tensor, flag in queue._waiting)
    return queue._next_slot, waiting


def may_follow_an_address(core: Core, name: str) -> bool:
    """Whether the call just made is a `select` that read the compare register, where data can stand for an address."""
    if name != "select":
        return False
    return any(
        region.buffer.memory == "CMPMASK" for each in core.trace.instructions[-1:] for region in each.reads
    )
