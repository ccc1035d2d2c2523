import pytest
from cube_kernels import run_matmul
from faulty_kernels import run_passes
from kernels import run_add

from workbench.results.lineage import tile_of


@pytest.mark.parametrize("fresh_queues", [False, True])
@pytest.mark.parametrize("backwards", [False, True])
def test_a_tile_keeps_its_number_through_gm(fresh_queues, backwards):
    block = run_passes(
        passes=2 if fresh_queues else 3, fresh_queues=fresh_queues, backwards=backwards
    ).blocks[0]
    work = [instruction for instruction in block.instructions if instruction.writes]
    for at in range(0, len(work), 5):  # two copies in, two calls and a copy out
        stored = work[at + 4].writes[0]
        place_in_y = (stored.start - stored.buffer.start) // stored.nbytes
        assert [tile_of(block, instruction) for instruction in work[at : at + 5]] == [place_in_y] * 5


@pytest.mark.parametrize("stays", [None, "B"])
def test_a_fetch_into_l1_has_the_number_of_the_step_that_first_uses_it(stays):
    block = run_matmul(m=256, k=256, n=32, tile_m=64, stays=stays).blocks[0]
    for at, fetch in enumerate(block.instructions):
        if fetch.route == ("GM", "L1"):
            later = (i for i in block.instructions[at:] if i.reads)
            load = next(
                i
                for i in later
                if i.reads[0].buffer is fetch.writes[0].buffer and i.reads[0].shared(fetch.writes[0])
            )
            assert tile_of(block, fetch) == tile_of(block, load)


def test_tiles_that_never_come_back_are_numbered_by_their_queues():
    block = run_add().blocks[0]
    assert all(tile_of(block, instruction) == instruction.tile for instruction in block.instructions)
