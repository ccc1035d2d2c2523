"""The pictures and the profile of a kernel that uses cube and vector cores together."""

import pytest
from cube_kernels import run_mixed

import workbench as wb
from workbench import exercises


@pytest.fixture(scope="module")
def run():
    run = run_mixed()
    assert run.passed and not run.findings
    return run


def words(figure):
    return " ".join(
        text for trace in figure.data if getattr(trace, "mode", "") == "text" for text in trace.text
    )


@pytest.mark.parametrize("core", [2, 3, 5])
def test_any_core_shows_its_whole_group(run, core):
    shown = words(wb.figures.timeline(run, core=core))
    assert all(name in shown for name in ("cube core 1", "vector core 2", "vector core 3"))


def test_an_arrow_runs_from_each_set_to_the_wait_that_it_ends(run):
    (arrows,) = [trace for trace in wb.figures.timeline(run).data if trace.name == "flags"]
    stores = [each.end for each in run.blocks[4].instructions if each.op == "fixpipe"]
    loads = [each.start for core in (0, 1) for each in run.blocks[core].instructions if each.pipe == "MTE2"]
    assert list(arrows.x[::3]) == stores * 2
    assert all(0 <= load - tip < 10 for tip, load in zip(arrows.x[1::3], loads, strict=True))


def test_the_data_flow_passes_through_one_gm(run):
    shown = words(wb.figures.dataflow(run))
    assert shown.count("<b>GM</b>") == 1
    assert "FIX ×4 · 128 KiB" in shown and "MTE2 ×8 · 128 KiB" in shown


def test_every_figure_draws(run):
    for name in ("memory_map", "memory_use", "tile_map", "roofline", "coverage"):
        assert getattr(wb.figures, name)({"one": run, "two": run}).data


def test_the_profile_follows_a_flag_back_to_the_cube_core(run):
    profile = wb.profile(run)
    assert sum(step.cycles for step in profile.critical_path) == run.cycles
    assert {"fixpipe", "relu"} <= {step.instruction.op for step in profile.critical_path}
    assert profile.floor <= profile.floor_on_cores_used <= run.cycles
    assert profile.floors_on_cores_used["M"] == sum(
        each.cost for each in run.blocks[4].instructions if each.op == "mmad"
    )
    assert "aic_mac_ratio" in repr(profile) and "aiv_vec_ratio" in repr(profile)
    assert "Vector cores" in profile._repr_html_() and wb.profile(run, run_mixed(cores=4))._repr_html_()


def test_a_call_of_the_matmul_object_spans_its_instructions():
    exercise = exercises.get("object_order")
    run = exercise.check(exercise.answer).run
    (spans,) = [trace for trace in wb.figures.timeline(run).data if trace.name == "calls"]
    cube = run.blocks[-1].instructions
    products, stores = ([each for each in cube if each.op == op] for op in ("mmad", "fixpipe"))
    ends = {name: [] for name in ("iterate", "get_tensor_c")}
    for hover, (_, end) in zip(spans.hovertext, spans.customdata, strict=True):
        ends[hover.removeprefix("<b>").partition("<")[0]].append(end)
    assert ends["get_tensor_c"] == [each.end for each in stores]
    assert len(ends["iterate"]) == 8 and set(ends["iterate"]) <= {each.end for each in products}
