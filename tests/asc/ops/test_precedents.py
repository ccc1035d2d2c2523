"""A call that follows a precedent against the same call worked out afresh."""

from operator import attrgetter

import cube_kernels
import numpy as np
import pytest
from kernels import VECIN, in_ub, queue, random, stops

from workbench import asc
from workbench.asc.ops import precedents

FIELDS = attrgetter("op", "site.line", "start", "end", "cost", "latency", "conflict", "tile")


def story(run):
    instructions = [
        (FIELDS(each), [(at.start, at.end, at.nbytes, at.dtype) for at in each.reads + each.writes])
        for block in run.blocks
        for each in block.instructions
    ]
    return instructions, [str(finding) for finding in run.findings]


def mixed_calls(seed):
    """Few operands and shapes, so that calls often meet a precedent, or one that nearly fits."""

    def body(a, b):
        rng = np.random.default_rng(seed)
        for _ in range(300):
            dtype = (asc.half, asc.float32, asc.int16)[rng.integers(3)]
            dst, src = (each.reinterpret_cast(dtype)[32 * int(rng.integers(2)) :] for each in (a, b))
            src = (src, dst)[rng.integers(2)]
            size, repeats = (8, 32)[rng.integers(2)], int(rng.integers(1, 3))
            params = asc.BinaryRepeatParams(1, 1, 1, (8, 0)[rng.integers(2)], 8, 8)
            match rng.integers(6):
                case 0:
                    asc.add(dst, dst, src, size)
                case 1:
                    asc.muls(dst, src, int(rng.integers(-300, 300)), size)
                case 2:
                    asc.add(dst, src, dst, size, repeats, params)
                case 3:
                    asc.max(dst, src, dst, size, repeats, params, is_set_mask=False)
                case 4:
                    asc.set_vector_mask(size)
                case 5:
                    asc.duplicate(dst, int(rng.integers(9)), size)

    return body


@pytest.mark.parametrize("chip", ["910B1", "310B1"])
@pytest.mark.parametrize("seed", range(4))
def test_vector_calls_do_the_same_without_precedents(seed, chip, monkeypatch):
    def outcome():
        run, a, b = in_ub(mixed_calls(seed), random(1024, seed=1), random(1024, seed=2), chip=chip)
        return story(run), a.tobytes(), b.tobytes()

    quick = outcome()
    monkeypatch.setattr(precedents, "_MOST_OF_A_CALL", 0)
    assert quick == outcome()


def test_loads_do_the_same_without_precedents(monkeypatch):
    quick = cube_kernels.run_matmul(m=128, k=64, n=64, tile_m=32, tile_n=32)
    monkeypatch.setattr(precedents, "_MOST_OF_A_CALL", 0)
    assert story(quick) == story(cube_kernels.run_matmul(m=128, k=64, n=64, tile_m=32, tile_n=32))


def test_a_freed_tensor_has_no_precedent():
    def kernel():
        inbox = queue(asc.TPipe(), VECIN, 256)
        local = inbox.alloc_tensor(asc.half)
        for _ in range(2):
            asc.duplicate(local, 1, 128)  # <-
            inbox.free_tensor(local)

    assert "freed" in stops("use-after-free", kernel).message


def test_a_shorter_tensor_has_no_precedent():
    def kernel():
        local = queue(asc.TPipe(), VECIN, 256).alloc_tensor(asc.half)
        for size in (128, 64):
            asc.duplicate(local[:size], 1, 128)  # <-

    assert "127" in stops("out-of-bounds", kernel).message


@pytest.mark.parametrize("value", [1.0, [1], None])
def test_a_struct_that_was_in_range_is_checked_again(value):
    def body(a, b):
        params = asc.UnaryRepeatParams(1, 1, 8, 8)
        asc.relu(a, b, 128, 1, params)
        params.dst_blk_stride = value
        asc.relu(a, b, 128, 1, params)

    with pytest.raises(Exception, match="dst_blk_stride"):
        in_ub(body, random(128), random(128))
