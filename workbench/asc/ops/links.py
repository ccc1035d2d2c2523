"""The two instructions of which all synchronisation between cores is made.

A signal sits in a pipe, and is complete when that pipe's earlier work is. A wait holds a core's scalar pipe, and with
it all later work, until some signals are complete. Each carries what it knows to be complete on every core, by which
checks/linked_cores.py tells a race.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...machine import costs
from ...machine.core import Core
from ...machine.dtypes import Array
from ...machine.forms import Link
from ...machine.trace import PIPES, Instruction, S


class Knowledge:
    """What the cores of one launch know of each other's progress."""

    def __init__(self) -> None:
        # By core: for every core and pipe, how many instructions it knows to be complete.
        self.known: dict[int, Array] = {}
        self.arrivals: dict[int, int] = defaultdict(int)  # by core, how often it has come to sync_all


def known_to(core: Core) -> Array:
    known = core.launch.state(Knowledge).known.get(core.block)
    return np.zeros((core.launch.core_count, len(PIPES)), np.int32) if known is None else known


def vouched(core: Core, pipe_id: int) -> Array:
    """What a signal on this pipe would know to be complete."""
    known = known_to(core).copy()
    known[core.block] = core.ordering.signal(pipe_id)
    known[core.block, S] = len(core.trace.by_pipe[S])
    return known


def signal(core: Core, op: str, pipe_id: int, label: str) -> Instruction:
    """Issue a signal that vouches for all that this pipe has done or waited for."""
    form = Link(label, core.block, vouched(core, pipe_id), waits=False)
    issued = Instruction(op, pipe_id, (), (), 0, form=form)
    core.issue(issued)
    return issued


def wait_for(core: Core, op: str, signals: Sequence[Instruction], label: str) -> None:
    """Hold all later work of this core until these signals, which have been issued, are complete."""
    theirs = [each.form.known for each in signals if isinstance(each.form, Link)]
    known = core.launch.state(Knowledge).known[core.block] = np.maximum.reduce([known_to(core), *theirs])
    core.ordering.wait(S, known[core.block].tolist())  # what they know of its own work is complete too
    issued = Instruction(op, S, (), (), costs.CROSS_CORE, form=Link(label, core.block, known, waits=True))
    core.issue(issued)
    issued.after += tuple(signals)
