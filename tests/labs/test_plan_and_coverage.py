import json
from pathlib import Path

import numpy as np
import pytest
from kernels import add, compiler, run_add

import workbench as wb
from workbench import asc


class Plan(asc.TilingData):
    size: asc.uint32
    tile: asc.uint16


def planned_add(x, y, z, tiling):
    plan = asc.get_tiling_data(Plan, tiling)
    add(x, y, z, plan.size, plan.tile, 2)


def run_planned(length, size, tile):
    def host(context):
        plan = context.get_tiling_data(Plan)
        plan.size, plan.tile = size, tile
        context.set_block_dim(1)
        context.set_tiling_key(7)

    x, z = np.ones(length, np.float16), np.zeros(length, np.float16)
    return wb.operator(planned_add, host)(x, x, z).expect(z, x + x)


def shown(experiment):
    scene = json.loads(wb.lab(experiment).children[-1].scene)
    strips = [plot for plot in scene["plots"] if plot["name"] == "coverage"]
    return scene["head"], " ".join(text for plot in strips for text in plot["data"][-1]["text"])


@pytest.mark.parametrize(("length", "verdict"), [(1024, "written once"), (1040, "gap: 16 never written")])
def test_an_operator_shows_its_plan_and_its_coverage(length, verdict):
    head, strip = shown(lambda: run_planned(length, 1024, 128))
    assert "1 block" in head and "size = 1,024" in head and "tile = 128" in head
    assert "tiling key 7" in head
    assert verdict in strip


def test_a_stopped_run_keeps_its_plan():
    head, strip = shown(lambda: run_planned(32768, 32768, 32768))
    assert "stopped" in head and "tile = 32,768" in head and not strip
    assert "tiling key 7" in head


def test_a_plain_kernel_shows_coverage_only_for_a_fault():
    head, strip = shown(run_add)
    assert "wb-plan" not in head and not strip
    x = np.ones(1040, np.float16)
    assert "gap: 16" in shown(lambda: add[1](x, x, x.copy(), 1024, 128, 2))[1]


def test_a_cpp_operators_plan_is_shown_as_words():
    compiler()
    x = np.ones(300, np.float32)
    run = wb.load_operator(Path(__file__).parents[1] / "cpp" / "surface" / "Div")(x, x, x.copy())
    head, strip = shown(run)
    assert f"{len(run.tiling)} B, as uint32: {np.frombuffer(run.tiling, np.uint32)[0]}<" in head
    assert "written once" in strip
