"""The two workspaces of sync_all's software form. Each block raises a word in GM, and polls those of the others."""

from ...machine.arguments import ArgumentError, ranged
from ...machine.core import Core
from ...machine.dtypes import uint8
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK
from ...messages import Mistake, say
from ..tensors import GlobalTensor, LocalTensor

_TOO_SMALL = Mistake(
    "out-of-bounds/sync-workspace",
    "{api.sync_all} needs {needed:,} B of {tensor} for {blocks} blocks, and it has {nbytes:,} B.",
    "Give each of its two workspaces 32 B for every block.",
)
_NOT_ZERO = Mistake(
    "flag/sync-workspace",
    "{api.sync_all} finds that {tensor} does not hold zeros. The blocks count their arrivals there, "
    "so on the chip they may pass before the others have arrived, or never.",
    "Zero the workspace before the launch, or call {api.sync_all} without workspaces.",
)


def require_workspaces(core: Core, in_gm: object, in_ub: object = None, used_cores: object = 0) -> None:
    """Both hold a data block for each vector core of the launch, and the one in GM starts as zeros."""
    if not (isinstance(in_gm, GlobalTensor) and isinstance(in_ub, LocalTensor)):
        raise ArgumentError(
            say(
                "argument/sync-workspaces",
                "{api.sync_all} takes nothing, or a GlobalTensor and a LocalTensor",
            )
        )
    launch = core.launch
    blocks = launch.core_count - launch.block_count if launch.is_mixed else launch.block_count
    ranged(used_cores, "used_cores", blocks)
    needed = blocks * DATA_BLOCK
    for tensor in (in_gm, in_ub):
        nbytes = tensor.get_size() * tensor.dtype.itemsize
        if nbytes < needed:
            raise Fault(_TOO_SMALL(needed=needed, tensor=tensor._name(), blocks=blocks, nbytes=nbytes))
    in_ub._region(core, "sync_all", needed)
    region = in_gm._region(core, "sync_all", needed)
    if core.read(region, uint8)[0].any():  # memory that nobody wrote is not zero either
        core.remark(_NOT_ZERO.rule, lambda: _NOT_ZERO(tensor=in_gm._name()), region)
