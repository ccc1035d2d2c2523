import numpy as np
import pytest
from kernels import ALL, gm, scratch

import workbench as wb
from workbench import asc


def play(script, cores=1):
    """Each step is (block, what, element). Copies move 8 floats, and a line holds 16."""

    def kernel(y):
        tile = scratch(asc.TPipe(), np.float32, 8)
        asc.duplicate(tile, 2, 8)
        for block, what, at in script:
            asc.pipe_barrier(ALL)
            if what == "sync":
                asc.sync_all()
            elif block != asc.get_block_idx():
                continue
            elif what == "set":
                gm(y).set_value(at, 1)
            elif what == "get":
                gm(y).get_value(at)
            elif what == "in":
                asc.data_copy(tile, gm(y + at), 8)
            elif what == "out":
                asc.data_copy(gm(y + at), tile, 8)
            else:
                extent = (
                    asc.CacheLine.ENTIRE_DATA_CACHE
                    if what == "flush all"
                    else asc.CacheLine.SINGLE_CACHE_LINE
                )
                asc.data_cache_clean_and_invalid(gm(y + at), extent)

    run = wb.launch(kernel, np.zeros(64, np.float32), cores=cores)
    return [(f.severity, f.rule) for f in run.findings if f.rule in ("race", "core-conflict")]


RACE, CONFLICT, SYNC = [("error", "race")], [("error", "core-conflict")], (0, "sync", 0)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ([(0, "set", 3), (0, "in", 0)], RACE),
        ([(0, "set", 3), (0, "out", 0)], RACE),
        ([(0, "set", 3), (0, "out", 8)], [("warning", "race")]),
        ([(0, "set", 3), (0, "in", 8), (0, "out", 16)], []),
        ([(0, "set", 3), (0, "flush", 15), (0, "in", 0), (0, "out", 0)], []),
        ([(0, "set", 3), (0, "flush", 16), (0, "in", 0)], RACE),
        ([(0, "set", 3), (0, "flush all", 48), (0, "in", 0)], []),
        ([(0, "out", 0), (0, "get", 3), (0, "set", 3)], []),
        ([(0, "get", 9), (0, "out", 0), (0, "get", 3)], RACE),
        ([(0, "get", 9), (0, "out", 0), (0, "get", 10)], []),
        ([(0, "get", 9), (0, "out", 0), (0, "flush", 0), (0, "get", 3)], []),
    ],
)
def test_one_core(script, expected):
    assert play(script) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ([(0, "set", 3), SYNC, (1, "get", 3)], CONFLICT),
        ([(1, "set", 3), SYNC, (0, "in", 0)], CONFLICT),
        ([(0, "set", 3), SYNC, (1, "set", 4)], CONFLICT),
        ([(0, "set", 3), SYNC, (0, "flush", 0), (1, "get", 3)], CONFLICT),
        ([(0, "set", 3), SYNC, (1, "get", 4)], []),
        ([(0, "set", 3), (0, "flush", 0), SYNC, (1, "get", 3)], []),
        ([(1, "get", 9), SYNC, (0, "out", 0), SYNC, (1, "get", 3)], CONFLICT),
        ([(1, "get", 9), (0, "out", 0), SYNC, (1, "get", 3)], CONFLICT),
        ([(1, "get", 9), (0, "out", 0), SYNC, (1, "flush", 0), (1, "get", 3)], []),
    ],
)
def test_two_cores(script, expected):
    assert play(script, cores=2) == expected
