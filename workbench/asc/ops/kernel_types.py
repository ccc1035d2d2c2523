"""Which cores a kernel runs on, and how each finds its place among them."""

from ...machine.core import Core
from ...machine.launch import Grouping, Regroup
from ..call import enter
from ..enums import Named
from .declare import exported

_GROUPINGS = (
    Grouping(cubes=0, vectors=1, syncs=False),
    Grouping(cubes=1, vectors=0, syncs=False),
    Grouping(cubes=0, vectors=1),
    Grouping(cubes=1, vectors=0),
    Grouping(cubes=1, vectors=1),
    Grouping(cubes=1, vectors=2),
)


@exported
class KernelType(Named):
    """For `asc.jit(kernel_type=)`. In the MIX types, the digits count a block's cube cores and its vector cores."""

    AIV_ONLY, AIC_ONLY, MIX_AIV_1_0, MIX_AIC_1_0, MIX_AIC_1_1, MIX_AIC_1_2 = range(6)

    @property
    def grouping(self) -> Grouping:
        return _GROUPINGS[self]


def declare_type(core: Core, kernel_type: KernelType) -> None:
    """Give a type to a kernel that has none yet. That starts its launch again, on the cores of that type."""
    if core.launch.grouping is None and core.chip.split:
        raise Regroup(kernel_type.grouping)


def _kind_is(kind: str) -> bool:
    """A kernel that asks is a mixed one. Where one core has both units, it is of both kinds."""
    core = enter()
    declare_type(core, KernelType.MIX_AIC_1_2)
    return not core.chip.split or core.trace.kind == kind


@exported
def ascend_is_aic() -> bool:
    """Whether this is a cube core."""
    return _kind_is("cube")


@exported
def ascend_is_aiv() -> bool:
    """Whether this is a vector core."""
    return _kind_is("vector")


@exported
def get_sub_block_idx() -> int:
    """Which of its group's vector cores this is. On a cube core it is 0."""
    return enter().trace.sub_block


@exported
def get_sub_block_num() -> int:
    """How many cores of this one's kind a group has."""
    core = enter()
    grouping = core.launch.grouping
    return grouping.vectors if grouping and core.trace.kind == "vector" else 1


@exported
def get_task_ratio() -> int:
    """The same as get_sub_block_num."""
    return get_sub_block_num()
