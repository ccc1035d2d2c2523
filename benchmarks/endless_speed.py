"""How long an endless loop of calls takes to reach the default `limit`, and how much memory."""

import argparse
import time

import endless_kernels
import numpy as np
from measuring import in_subprocess, mb, resident_bytes, row, table

import workbench as wb

BODIES = {
    "one_call": "One call, whose data keeps changing",
    "tile_loop": "A tile loop that never advances",
    "reduction": "A reduction, by imported names in Python",
    "wrapping_counter": "A counter of 8 bits that wraps",
    "growing_scalar": "A scalar argument that grows",
    "waits_for_a_value": "One call, until get_value sees what never comes",
    "polling": "Polling with a cache flush",
    "library": "A library call",
    "cube": "An Mmad",
    "event_ids": "One call, then a flag with a fetched id",
    "feeds_back": "A scalar argument made from a value that keeps changing",
    "stuck_index": "A scalar loop that never advances",
    "scalar_tiles": "One call, then a scalar loop over its tile",
}
MOST_SECONDS, MOST_BYTES = 10, 300e6


def until_stopped(body: str, language: str) -> tuple[float, int]:
    """The seconds of the launch, and the peak memory of this process and the kernel's."""
    kernel = (
        wb.compile_cpp(endless_kernels.CPP, entry=body)
        if language == "C++"
        else getattr(endless_kernels, body)
    )
    x, y = np.ones(256, np.float32), np.zeros(256, np.float32)
    with resident_bytes() as samples:
        start = time.perf_counter()
        try:
            wb.launch(kernel, x, y)
        except wb.KernelError as error:
            if error.finding.rule != "limit":
                raise
        elapsed = time.perf_counter() - start
    return elapsed, max(samples)


def report(options: argparse.Namespace) -> None:
    table("Endless loop", "Language", "Time", "Peak memory", "Target", "Met")
    for body, title in BODIES.items():
        for language in ("Python", "C++"):
            elapsed, peak = in_subprocess(until_stopped, body, language)
            met = elapsed <= MOST_SECONDS and peak <= MOST_BYTES
            row(title, language, f"{elapsed:.1f} s", mb(peak), f"{MOST_SECONDS} s, {mb(MOST_BYTES)}", met)
