import json

import numpy as np
import pytest
from cube_kernels import run_matmul
from kernels import run_add

import workbench as wb


def hovers(figure):
    return {text for text in figure.data[-1].hovertext if text}


def test_fractal_offsets_follow_the_layouts_formulas():
    r, c = np.indices((20, 40))
    expected = {
        "ND": r * 40 + c,
        "NZ": c // 16 * 32 * 16 + r * 16 + c % 16,
        "Zz": (r // 16 * 3 + c // 16) * 256 + r % 16 * 16 + c % 16,
        "Zn": (r // 16 * 3 + c // 16) * 256 + c % 16 * 16 + r % 16,
    }
    figure = wb.figures.fractals(20, 40)
    for name, offsets in expected.items():
        (panel,) = figure.select_traces({"name": name})
        assert np.array_equal(panel.z, offsets)
        assert list(panel.customdata[17][35]) == [17, 35, *(each[17, 35] for each in expected.values())]


@pytest.mark.parametrize("bad", [{"rows": 0}, {"columns": 1.5}, {"layouts": ["zz"]}])
def test_fractals_names_a_bad_argument(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        wb.figures.fractals(**bad)


@pytest.mark.parametrize(("dtype", "size", "peak"), [("float16", 2, 8192), ("int8", 1, 16384)])
def test_roofline_places_a_run_under_its_cores_roof(dtype, size, peak):
    run = run_matmul(64, 64, 32, 32, 32, dtype=dtype, cores=2)
    roof, from_l2, point = wb.figures.roofline({"mine": run}).data
    assert from_l2.x[1] == peak / run.chip.l2_to_l1_rate
    operations, moved = 2 * 64 * 64 * 32, (64 * 64 + 2 * 64 * 32) * size
    assert (point.x, point.y, point.text) == ((operations / moved,), (operations / run.cycles,), ("mine",))
    assert (roof.x[1], roof.y[1]) == (peak / run.chip.read_rate, 2 * peak)


def test_roofline_needs_the_cube():
    with pytest.raises(ValueError, match="has no mmad"):
        wb.figures.roofline(run_add())


def test_tile_map_counts_fetches_and_lights_what_is_resident():
    again, kept = (run_matmul(64, 32, 32, 32, 16, stays) for stays in (None, "B"))
    assert {"a[32:64, 0:32] fetched ×1", "b[0:32, 16:32] fetched ×2"} <= hovers(wb.figures.tile_map(again))
    assert {"b[0:32, 0:32] fetched ×1", "c[0:32, 16:32] written ×1"} <= hovers(wb.figures.tile_map(kept))
    first = next(i for i in kept.blocks[0].instructions if i.route == ("L1", "L0A"))
    assert len(list(wb.figures.tile_map(kept, time=first.start).select_traces({"name": "active"}))) == 2


def test_lab_shows_tiles_for_cube_runs_only():
    for run, shown in ((run_matmul(64, 32, 32, 32, 16), True), (run_add(), False)):
        plots = json.loads(wb.lab(run).children[1].scene)["plots"]
        assert ("tile_map" in [plot["name"] for plot in plots]) == shown
