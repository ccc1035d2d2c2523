"""History against a map that remembers the last instruction to touch each byte."""

from types import SimpleNamespace

import numpy as np
import pytest

from workbench.machine.history import History
from workbench.machine.memory import Buffer, Memory, Region

SIZE = 2048
BUFFER = Buffer("all", Memory.fresh("UB", SIZE), 0, SIZE)


def random_region(rng, longest):
    burst = int(rng.integers(1, longest))
    offsets = None
    if rng.random() < 0.3:
        offsets = np.arange(3) * (burst + int(rng.integers(1, 40)))
    return Region(BUFFER, int(rng.integers(SIZE // 2)), burst, offsets)


def test_a_short_access_inside_a_long_one_leaves_both_ends():
    history = History(0)
    history.add(SimpleNamespace(seq=1), Region(BUFFER, 0, 1000))
    for seq in range(2, 100):
        history.add(SimpleNamespace(seq=seq), Region(BUFFER, 400, 8))
    for address, expected in ((0, 1), (399, 1), (400, 99), (407, 99), (408, 1), (999, 1)):
        instruction, _ = history.unfinished(Region(BUFFER, address, 1), 0)
        assert instruction.seq == expected
    assert history.unfinished(Region(BUFFER, 1000, 1), 0) is None


@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_a_byte_map(seed):
    rng = np.random.default_rng(seed)
    history = History(0)
    latest = np.zeros(SIZE, int)
    for seq in range(1, 400):
        region = random_region(rng, longest=int(rng.choice([8, 200])))
        history.add(SimpleNamespace(seq=seq), region)
        latest[region.addresses()] = seq
        for _ in range(4):
            asked = random_region(rng, longest=8)
            complete = max(0, seq - int(rng.integers(100)))
            found = history.unfinished(asked, complete)
            assert (found is not None) == (latest[asked.addresses()].max() > complete)
            if found:
                instruction, touched = found
                assert instruction.seq > complete
                assert np.intersect1d(touched.addresses(), asked.addresses()).size
