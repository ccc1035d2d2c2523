"""The part of a kernel's workspace that belongs to the library. The kernel's own part follows it."""

from ...machine.arguments import ArgumentError
from ...machine.dtypes import uint8
from ...machine.global_memory import GlobalAddress
from ...messages import say
from ..call import enter
from ..ops.declare import exported

SYSTEM_BYTES = 16 * 1024 * 1024


class _Chosen:
    """What a launch has given to set_sys_workspace."""

    address: GlobalAddress | None = None


@exported
def set_sys_workspace(workspace: GlobalAddress | None) -> None:
    """Say where the system workspace starts."""
    core = enter()
    if not isinstance(workspace, GlobalAddress | None):
        raise ArgumentError(
            say(
                "argument/sys-workspace",
                "the system workspace must be an address in GM, such as an array among the kernel's arguments, not {kind}",
                kind=type(workspace).__name__,
            )
        )
    if workspace is not None:
        core.launch.state(_Chosen).address = workspace.reinterpret_cast(uint8)


@exported
def get_sys_workspace() -> GlobalAddress | None:
    """Where set_sys_workspace put it, or else the start of the argument called `workspace`, or else None."""
    launch = enter().launch
    if chosen := launch.state(_Chosen).address:
        return chosen
    for array in launch.arrays:
        if array.role == "workspace":
            return GlobalAddress(array, array.start, uint8)
    return None


@exported
def get_user_workspace(workspace: GlobalAddress | None = None) -> GlobalAddress | None:
    """The kernel's own part, which starts 16 MiB after the system's."""
    start = get_sys_workspace() or workspace
    return None if start is None else start.reinterpret_cast(uint8) + SYSTEM_BYTES
