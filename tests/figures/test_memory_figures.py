import re
from collections import Counter

import numpy as np
import pytest
from cube_kernels import run_matmul
from kernels import scratch

import workbench as wb
from workbench import asc
from workbench.results.occupancy import occupancies


def said(figure):
    return [re.sub("<[^>]*>", "", text) for text in figure.data[-1].text]


def test_the_bands_of_l1_are_as_tall_as_the_bytes_of_their_queues():
    run = run_matmul(128, 64, 64, 32, 16, "B")
    figure = wb.figures.memory_use(run)
    floor, lower, upper = figure.data[:3]
    assert said(figure)[0] == "L1 in use  ■ b1  ■ a1" and upper.name == "L1"
    per_pixel = run.peak_bytes("L1") / (floor.y[0] - figure.layout.yaxis.tickvals[1])
    for time, middle, top in zip(upper.x, lower.y, upper.y, strict=True):
        held = Counter()
        for each in occupancies(run.blocks[0]):
            if each.start <= time < each.end:
                held[each.buffer.group] += each.buffer.nbytes
        assert floor.y[0] - middle == pytest.approx(held["b1"] / per_pixel, abs=0.11)
        assert middle - top == pytest.approx(held["a1"] / per_pixel, abs=0.11)


def test_a_band_too_thin_to_see_gets_a_line():
    for shape, lines in (((1984, 256, 32, 992, 16), 1), ((128, 64, 64, 32, 16), 0)):
        figure = wb.figures.memory_use(run_matmul(*shape, "B"))
        assert len(list(figure.select_traces({"name": "thin"}))) == lines


def test_many_queues_are_counted_and_still_add_up():
    def kernel():
        pipe = asc.TPipe()
        for _ in range(15):
            asc.duplicate(scratch(pipe, asc.half, 128), 1.0, 128)

    run = wb.launch(kernel)
    for number, buffer in enumerate(run.blocks[0].buffers):
        buffer.group = f"buffer{number}"
    (total,) = wb.figures.memory_use(run).select_traces({"name": "UB"})
    assert sum(np.diff(total.x) * total.customdata[:-1]) == 256 * sum(
        i.end - i.start for i in run.blocks[0].instructions
    )
    assert "and 3 more" in said(wb.figures.memory_map(run))


def test_tiles_too_small_for_a_count_share_one():
    assert "each ×2" in said(wb.figures.tile_map(run_matmul(64, 32, 256, 32, 16)))
