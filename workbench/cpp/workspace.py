"""A workspace starts with a part that the system keeps. An operator's kernel is given only what follows it."""

from dataclasses import replace

import numpy as np

from ..checks.findings import Finding, causes_first
from ..machine.dtypes import Array
from ..messages import Mistake
from ..results.run import Run

SYSTEM_WORKSPACE = 16 << 20  # as GetLibApiWorkSpaceSize in wb_context.h
SYSTEM_ARRAY = "system workspace"  # the name of that part, in an operator whose kernel asks for it

NO_SYSTEM_PART = Mistake(
    "out-of-bounds/system-workspace",
    "the workspace has {nbytes:,} B, and the user's part of it starts 16 MiB in. On the chip that lies past its end.",
    "Add GetLibApiWorkSpaceSize() to the size that the host asks for.",
)


def user_bytes(asked: int) -> int:
    """The size of the user's part. A host that forgot the system's part gets what it meant, and a finding."""
    return asked - SYSTEM_WORKSPACE if asked >= SYSTEM_WORKSPACE else asked


def system_part(asked: int) -> Array | None:
    """What GetSysWorkSpacePtr points to: as much of the system's part as the host asked for."""
    return np.full(min(asked, SYSTEM_WORKSPACE), 0xFF, np.uint8) if asked else None


def report_missing_system_part(run: Run, asked: int, asks_for_user_part: bool) -> None:
    """Without GetUserWorkspace this is a warning: the reference asks for the system's part only beside the library."""
    workspace = next((array for array in run.arrays if array.role == "workspace"), None)
    if asked >= SYSTEM_WORKSPACE or workspace is None or not workspace.used_as:
        return
    statement = NO_SYSTEM_PART(nbytes=asked)
    finding = Finding.of(statement, next(iter(workspace.used_as.values())))
    if not asks_for_user_part:
        finding = replace(finding, severity="warning")
    run.findings = causes_first([*run.findings, finding])
