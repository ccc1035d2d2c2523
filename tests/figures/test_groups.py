"""The pictures and the profile of a kernel that uses cube and vector cores together."""

import numpy as np
import pytest
from cube_kernels import run_mixed

import workbench as wb
from workbench import asc, exercises
from workbench.exercises import kit
from workbench.figures import theme
from workbench.figures.timelines import Timeline
from workbench.figures.views import views_of, whole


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


@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
def ping_pong(x, turns, work):
    """The vector cores take turns at work, each with two library calls."""
    if asc.ascend_is_aic():
        return
    pipe, buffers = asc.TPipe(), [asc.TBuf(), asc.TBuf()]
    for buffer in buffers:
        pipe.init_buffer(buffer, 256)
    src, dst = (buffer.get(asc.float32) for buffer in buffers)
    asc.duplicate(src, 1, 64)
    for turn in range(turns):
        if turn % 2 == asc.get_sub_block_idx():
            asc.adv.sigmoid(dst, src)
            asc.adv.tanh(dst, src)
            for _ in range(work):
                asc.exp(dst, src, 64)
        asc.cross_core_set_flag(0, 1, asc.PipeID.PIPE_V)
        asc.cross_core_wait_flag(0)


def turns_plot(turns, work=0):
    views = views_of(wb.launch(ping_pong, np.zeros(8), turns, work))
    timeline = Timeline(views, whole(views))
    data = timeline.plot()["data"]
    return timeline, {trace.get("name", "labels"): trace for trace in data}


def test_many_arrows_are_paler_and_pass_behind_the_titles():
    (_, few), (_, many) = turns_plot(2), turns_plot(20)
    assert few["flags"]["opacity"] == 1 and many["flags"]["opacity"] < 0.5
    order = list(many)
    assert order.index("flags") < order.index("behind titles") < order.index("labels")
    covers = many["behind titles"]["y"]
    titles = [
        y for y, text in zip(many["labels"]["y"], many["labels"]["text"], strict=True) if "Pipes" in text
    ]
    assert all(top < y < bottom for y, top, bottom in zip(titles, covers[::6], covers[2::6], strict=True))


def test_the_key_speaks_of_arrows_only_if_there_are_any():
    for turns, work, drawn in ((2, 0, True), (4, 300, True), (60, 0, False)):
        _, traces = turns_plot(turns, work)
        assert ("flags" in traces) == ("arrow: flag" in " ".join(traces["labels"]["text"])) == drawn


def test_spans_too_short_for_their_names_have_a_key():
    _, traces = turns_plot(20)
    spans, shown = traces["calls"], " ".join(traces["labels"]["text"])
    names = [hover.removeprefix("<b>").partition("<")[0] for hover in spans["hovertext"]]
    pairs = set(zip(names, spans["marker"]["line"]["color"], strict=True))
    assert len(pairs) == len({colour for _, colour in pairs}) == 2
    assert all(shown.count(f"{theme.swatch(colour)} {name}") == 2 for name, colour in pairs)


def test_a_merged_bar_does_not_reach_over_a_long_gap():
    timeline, _ = turns_plot(4, work=333)
    rows = [row for row in timeline.rows if row.pipe == "V"]
    assert timeline.merged and len(rows) == 2
    for row in rows:
        assert [each for bar in row.bars for each in bar.instructions] == row.instructions
        assert max(bar.end - bar.start for bar in row.bars) < timeline.window[1] / 8  # a turn is a quarter


def test_a_wrong_result_names_the_cube_core_as_findings_do():
    exercise = exercises.get("attention_heads")
    result = exercise.check(
        exercise.answer.replace("multiply(o + at, p + at, v", "multiply(o + at, p + at, q")
    )
    assert "written by core 0 (cube)" in repr(result)


def test_the_tile_map_puts_many_arrays_in_rows():
    @asc.jit(kernel_type=asc.KernelType.AIC_ONLY)
    def fetches(first, second, third, fourth, fifth, sixth):
        cube = kit.Cube(16, 16, 16)
        for array in (first, second, third, fourth, fifth, sixth):
            cube.a1.free_tensor(cube.fetch_a(array, pitch=128))

    labels = wb.figures.tile_map(
        wb.launch(fetches, *(np.ones((128, 128), np.float16) for _ in range(6)))
    ).data[-1]
    places = [(x, y) for x, y, text in zip(labels.x, labels.y, labels.text, strict=True) if "128×128" in text]
    assert len(set(places)) == 6 and len({x for x, _ in places}) == 3
