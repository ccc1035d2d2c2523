import numpy as np
import pytest
from cube_kernels import run_matmul

import workbench as wb
from workbench import asc
from workbench.host.structs import TilingData
from workbench.machine.trace import FIX


class Inner(TilingData):
    wide: asc.uint64


class Outer(TilingData):
    flag: asc.uint8
    lengths: asc.uint16[2]
    inner: Inner


@asc.jit
def fill(z: asc.GlobalAddress, share, tile, tiles):
    out, pipe, queue = asc.GlobalTensor(), asc.TPipe(), asc.TQue(asc.TPosition.VECOUT, 1)
    out.set_global_buffer(z + asc.get_block_idx() * share)
    pipe.init_buffer(queue, 1, tile * 2)
    for i in range(tiles):
        local = queue.alloc_tensor(asc.half)
        asc.duplicate(local, 1.0, tile)
        queue.enque(local)
        local = queue.deque(asc.half)
        asc.data_copy(out[i * tile :], local, tile)
        queue.free_tensor(local)


def run_fill(length, share, tile, tiles):
    try:
        return fill[8](np.zeros(length, np.float16), share, tile, tiles)
    except wb.KernelError as error:
        return error.run


def said(figure):
    return "\n".join([*figure.data[-1].text, *figure.data[-1].hovertext])


def test_struct_bytes_gives_offsets_padding_and_values():
    value = Outer()
    value.inner.wide = 77
    words = said(wb.figures.struct_bytes(value))
    assert "16 B, of which 3 B padding" in words and "padding</b><br>offset 6, 2 B" in words
    assert "lengths[1]</b><br>offset 4, uint16" in words
    assert "inner.wide</b><br>offset 8, uint64<br>value 77" in words
    assert "value" not in said(wb.figures.struct_bytes(Outer))
    with pytest.raises(TypeError, match="got int"):
        wb.figures.struct_bytes(3)


@pytest.mark.parametrize("tile", [16, 512])
def test_coverage_shows_a_small_gap_among_few_or_many_writes(tile):
    figure = wb.figures.coverage(run_fill(16400, 2048, tile, 2048 // tile))
    assert "16 never written</b>, elements 16,384..16,399" in said(figure)
    assert sum(trace.x.count(None) for trace in figure.data) <= 1000
    (gap,) = figure.select_traces({"name": "gap"})
    assert gap.x[1] - gap.x[0] > 0.5


def test_coverage_names_both_writers_of_an_overlap_and_clips_at_the_end():
    words = said(wb.figures.coverage(run_fill(392, 48, 32, 2)))
    assert "112 written more than once</b>, elements 48..63 and 6 more" in words
    assert "core 0, tile 1<br>core 1, tile 0" in words and "elements 368..391<br>core 7, tile 1" in words


def test_coverage_has_a_hover_all_along_a_wide_tile_or_gap():
    labels = wb.figures.coverage(run_fill(5120, 512, 512, 1)).data[-1]
    points = [
        (x, hover) for x, text, hover in zip(labels.x, labels.text, labels.hovertext, strict=True) if not text
    ]
    for place in np.arange(0.1, 100, 0.5):
        x, hover = min(points, key=lambda point: abs(point[0] - place))
        assert abs(x - place) <= 1
        assert (f"core {int(place / 10)}, tile 0" if place < 80 else "gap") in hover


def test_coverage_follows_strided_writes():
    run = run_matmul(64, 64, 64, 32, 32, cores=2)
    assert run.blocks[0].by_pipe[FIX][0].writes[0].offsets is not None
    assert "every element written once" in said(wb.figures.coverage({"cube": run}))
    with pytest.raises(ValueError, match="no array called 'q'"):
        wb.figures.coverage(run, "q")


def test_roofline_labels_go_below_right_unless_points_coincide():
    small, large = run_matmul(32, 64, 32, 32, 32), run_matmul(64, 64, 64, 64, 64)
    points = wb.figures.roofline({"a": small, "b": large, "c": large}).data[-3:]
    assert [point.textposition for point in points] == ["bottom right", "bottom right", "top right"]
