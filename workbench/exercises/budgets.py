"""What an exercise may put a limit on, and the words for passing it."""

from collections.abc import Callable

import numpy as np

from ..checks.batches import Batch, count_of
from ..machine.trace import S
from ..messages import say
from ..results.run import Run

MEASURES: dict[str, Callable[[Run], int]] = {
    "transfers": lambda run: run.transfers("GM") + run.transfers(dst="GM"),
    "bytes": lambda run: run.bytes_moved("GM") + run.bytes_moved(dst="GM"),
    "ub": lambda run: run.peak_bytes("UB"),
    "cycles": lambda run: run.cycles,
}


def over_budget(measure: str, case: str, used: int, budget: int) -> str:
    if measure == "transfers":
        return say(
            "exercise/over-transfers",
            "At size {case}, the result is right, but it takes {used:,} transfers to and from GM, "
            "and the budget is {budget:,}.",
            case=case,
            used=used,
            budget=budget,
        )
    if measure == "bytes":
        return say(
            "exercise/over-bytes",
            "At size {case}, the result is right, but it takes {used:,} bytes to and from GM, "
            "and the budget is {budget:,}.",
            case=case,
            used=used,
            budget=budget,
        )
    if measure == "ub":
        return say(
            "exercise/over-ub",
            "At size {case}, the result is right, but it takes {used:,} bytes of UB, "
            "and the budget is {budget:,}.",
            case=case,
            used=used,
            budget=budget,
        )
    return say(
        "exercise/over-cycles",
        "At size {case}, the result is right, but it takes {used:,} cycles (model estimate), "
        "and the budget is {budget:,}.",
        case=case,
        used=used,
        budget=budget,
    )


def scalar_accesses(run: Run) -> int:
    """Reads that turned out to be a wait for another core do not count."""
    accesses = [each for block in run.blocks for each in block.by_pipe[S] if each.reads or each.writes]
    polls = [
        np.isin(each.addresses(), each.polled).sum()
        for each in accesses
        if type(each) is Batch and each.polled
    ]
    return count_of(accesses) - int(sum(polls))
