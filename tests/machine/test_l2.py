import random
from collections import OrderedDict

import numpy as np
import pytest
from kernels import ALL, gm, scratch

import workbench as wb
from workbench import asc
from workbench.machine import l2

KIB = 1024
SMALL = wb.chip("910B1", l2=256 * KIB)


def visit(x, steps, bypass=False):
    """Each step is (writes, first KiB, KiB) of an array of bytes."""
    tile, tensor = scratch(asc.TPipe(), np.uint8, 32 * KIB), gm(x)
    asc.duplicate(tile.reinterpret_cast(asc.int16), 0, 16 * KIB)
    if bypass:
        tensor.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    for writes, first, length in steps:
        asc.pipe_barrier(ALL)
        view = tensor[first * KIB :]
        asc.data_copy(*((view, tile) if writes else (tile, view)), length * KIB)


def sweep(kib, writes=False):
    return tuple((writes, first, 16) for first in range(0, kib, 16))


def launch(steps, bypass=False, x=None, **options):
    return wb.launch(visit, np.zeros(1024 * KIB, np.uint8) if x is None else x, steps, bypass, **options)


def test_a_second_read_hits_and_is_quicker():
    once, twice = launch(sweep(128)), launch(sweep(128) * 2)
    assert (once.l2_hits, twice.l2_hits, twice.hbm_bytes) == (0, 0.5, 128 * KIB)
    assert twice.cycles - once.cycles < 0.6 * once.cycles


def test_a_sweep_that_outgrows_the_cache_never_hits():
    assert launch(sweep(256) * 2, chip=SMALL).l2_hits == 0.5
    assert launch(sweep(384) * 2, chip=SMALL).l2_hits == 0


def test_writes_reach_hbm_only_when_they_leave():
    assert launch(sweep(256, writes=True) + sweep(256), chip=SMALL).hbm_bytes == 0
    assert launch(sweep(512, writes=True), chip=SMALL).hbm_bytes == 256 * KIB


def test_a_tensor_and_its_views_can_bypass_the_cache():
    assert launch(sweep(64) * 2, bypass=True).l2_hits == 0
    assert launch(sweep(64, writes=True), bypass=True).hbm_bytes == 64 * KIB


def test_a_launch_starts_cold_unless_the_cache_is_carried():
    x = np.zeros(1024 * KIB, np.uint8)
    assert [launch(sweep(64), x=x).l2_hits for _ in range(2)] == [0, 0]
    with wb.shared_l2():
        launch(sweep(64, writes=True), x=x)
        assert launch(sweep(64), x=x[32 * KIB :]).l2_hits == 0.5
        assert launch(sweep(64), x=x.copy()).l2_hits == 0
    assert launch(sweep(64), x=x).l2_hits == 0


def test_cores_that_read_one_line_at_once_slow_each_other():
    def kernel(x, stagger):
        visit(
            x, [(False, (piece + stagger * asc.get_block_idx()) % 48 * 16, 16) for piece in range(48)], True
        )

    in_step, staggered = (wb.launch(kernel, np.zeros(768 * KIB, np.uint8), n, cores=48) for n in (0, 1))
    assert in_step.cycles > 1.4 * staggered.cycles


@pytest.mark.parametrize("seed", range(10))
def test_traffic_is_near_that_of_an_exact_lru_cache(seed):
    rng = random.Random(seed)
    reach = rng.choice([200, 400, 900])
    steps = tuple((rng.random() < 0.3, rng.randrange(reach), rng.randint(1, 16)) for _ in range(400))
    held, traffic = OrderedDict(), 0
    for writes, first, length in steps:
        for kib in range(first, first + length):
            traffic += not writes and kib not in held
            held[kib] = held.pop(kib, False) or writes
        while len(held) > 256:
            traffic += held.popitem(last=False)[1]
    assert launch(steps, chip=SMALL).hbm_bytes / KIB == pytest.approx(traffic, rel=0.06)


def test_strided_reads_bring_only_their_own_sectors():
    def kernel(x, second):
        tile = scratch(asc.TPipe(), np.uint8, 32 * KIB)
        for start in (0, second):
            asc.data_copy(tile, gm(x + start), asc.DataCopyParams(100, 8, 312, 0))
            asc.pipe_barrier(ALL)

    hits = [wb.launch(kernel, np.zeros(1024 * KIB, np.uint8), n, chip=SMALL).l2_hits for n in (0, 128, 256)]
    assert hits == [0.5, 0.25, 0]


def test_narrow_columns_bring_their_whole_sectors_from_hbm():
    def kernel(x):
        tile = scratch(asc.TPipe(), np.uint8, 32 * KIB)
        for column in range(0, 128, 32):
            asc.data_copy(tile[column * 100 :], gm(x + column), asc.DataCopyParams(100, 1, 3, 0))

    assert wb.launch(kernel, np.zeros((100, 128), np.uint8)).hbm_bytes == 100 * 128


def test_the_models_memory_is_bounded_by_the_caches_size():
    with wb.shared_l2():
        for _ in range(3):
            launch(sweep(1024) + sweep(128) * 20, chip=SMALL)
        (cache,) = l2.carried.get().values()
    assert sum(page.present.bit_count() for page in cache._pages.values()) * l2.SECTOR <= SMALL.l2
    assert len(cache._oldest_first) <= 2 * SMALL.l2 // (16 * KIB) + 2
