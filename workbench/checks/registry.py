"""The list of all checks."""

from functools import cache

from ..machine.launch import Launch
from . import traffic
from .advice import Advice
from .array_types import ArrayTypes
from .atomics import AtomicStarts
from .base import Check
from .capacity import Capacity
from .clock import ClockReadings
from .cores import CoreConflicts
from .doubts import Doubted
from .findings import Log
from .layout import Layout
from .leftovers import Leftovers
from .linked_cores import LinkedCores
from .masks import MaskModes
from .outputs import Outputs
from .overlap import Overlap
from .races import Races
from .remarks import Remarks
from .scalar_cache import ScalarCache
from .unit_flags import UnitFlags
from .unsound import UnsoundValues

# In this order they hear of each event.
CHECKS: tuple[type[Check], ...] = (
    Remarks,
    Overlap,
    Layout,
    UnsoundValues,
    Doubted,
    Races,
    ArrayTypes,
    Capacity,
    UnitFlags,
    Leftovers,
    MaskModes,
    CoreConflicts,
    LinkedCores,
    ScalarCache,
    AtomicStarts,
    Outputs,
    ClockReadings,
    Advice,
)


def attach_checks(launch: Launch) -> Log:
    """Let every check observe a launch. Their findings gather in the log."""
    log = Log()
    collect_traffic = cache(lambda: traffic.collect(launch.blocks))
    for check in CHECKS:
        if not (check is Advice and launch.is_mixed):  # its estimates take all cores to be alike
            launch.attach(check(launch, log, collect_traffic))
    return log
