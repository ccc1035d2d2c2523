"""The timeline, the player and the highlights, each against the trace itself."""

import random
from collections import Counter

import pytest
from cube_kernels import run_matmul
from faulty_kernels import run_faulty, run_passes
from kernels import run_add

import workbench as wb
from workbench.figures import theme
from workbench.figures.flow import flow_plot
from workbench.figures.memory import memory_plot
from workbench.figures.timelines import Timeline
from workbench.figures.views import coarse, moments, views_of, whole
from workbench.results.occupancy import occupancies

RUNS = {
    "add": run_add,
    "passes": run_passes,
    "cube": lambda: run_matmul(m=256, k=256, n=32, tile_m=64),
    "long": lambda: run_add(size=2**15, tile=32, cores=1),
}


def lit(plot, time):
    return [
        number
        for number, highlight in enumerate(plot["highlights"])
        if any(start <= time < end for start, end in highlight["intervals"])
    ]


def test_a_bar_starts_with_its_instruction_and_its_tail_is_the_latency():
    run = run_add(cores=1, size=16384, tile=2048)
    plot = Timeline(views_of(run), (0, run.cycles)).plot()
    bars = plot["data"][0]
    instructions = [i for pipe in ("MTE2", "V", "MTE3") for i in run.blocks[0].instructions if i.pipe == pipe]
    assert bars["base"] == [instruction.start for instruction in instructions]
    assert bars["x"] == [instruction.cost for instruction in instructions]  # one core has the bus to itself
    tails = [trace["x"] for trace in plot["data"] if trace.get("name") == "latency"]
    drawn = Counter(cycle for x in tails for at in range(0, len(x), 6) for cycle in range(x[at], x[at + 1]))
    solid = {(i.pipe, cycle) for i in instructions for cycle in range(i.start, i.start + i.cost)}
    latent = [(i.pipe, cycle) for i in instructions for cycle in range(i.start + i.cost, i.end)]
    assert drawn == Counter(cycle for pipe, cycle in latent if (pipe, cycle) not in solid)
    assert any("asc.add(" in hover and "waited for data_copy on MTE2" in hover for hover in bars["hovertext"])


@pytest.mark.parametrize("zoomed", [False, True])
@pytest.mark.parametrize("name", RUNS)
def test_line_bar_arrow_and_buffer_agree_wherever_the_cursor_stops(name, zoomed):
    views = views_of(RUNS[name]())
    block, (start, end) = views[0].block, whole(views)
    window = (end // 3, end // 3 + min(end // 3, 3000)) if zoomed else (start, end)
    timeline = Timeline(views, window)
    assert timeline.merged == (name == "long" and not zoomed)
    plot, player = timeline.plot(), timeline.player()
    flow, memory = flow_plot(views, window), memory_plot(views, window)
    times = [time for time, _ in player["steps"]]
    assert all(window[0] <= time <= window[1] for time in times)
    times += random.Random(0).sample(range(window[0], window[1], player["stride"]), 50)
    for time in times:
        under_way = [i for i in block.instructions if i.start <= time < i.end]
        for row in player["rows"]:
            on_pipe = [i for i in under_way if i.pipe == row["name"]]
            said = [period for period in row["periods"] if period[0] <= time < period[1]]
            assert [player["lines"][period[2]][1] for period in said] == [i.site.text for i in on_pipe[-1:]]
            for _, _, _, bar, _, remark in said:
                assert bar in lit(plot, time)
                assert min(plot["highlights"][bar]["x"]) <= time <= max(plot["highlights"][bar]["x"])
                assert remark == (f"+{len(on_pipe) - 1} in flight" if len(on_pipe) > 1 else "")
        assert bool(lit(plot, time)) == bool(under_way)
        assert bool(lit(flow, time)) == any(i.writes for i in under_way)
        held = {period.buffer for period in occupancies(block) if period.start <= time < period.end}
        used = {r.buffer for i in under_way for r in i.reads + i.writes if r.buffer.memory != "GM"}
        assert used <= held
        outlines = [
            str((memory["highlights"][n]["x"], memory["highlights"][n]["y"])) for n in lit(memory, time)
        ]
        assert len(outlines) == len(set(outlines)) == len(held)


def test_step_visits_the_start_of_every_instruction():
    views = views_of(run_add())
    player = Timeline(views, whole(views)).player()
    steps = [(time, player["rows"][row]["name"]) for time, row in player["steps"]]
    assert sorted(steps) == sorted((i.start, i.pipe) for i in views[0].block.instructions)


def test_very_many_intervals_become_few_that_are_right_at_each_moment():
    chance, window = random.Random(1), (1234, 400_000)
    edges = sorted(chance.sample(range(500_000), 6000))
    intervals = list(zip(edges[::2], edges[1::2], strict=True))
    few = coarse(intervals, window)
    assert len(few) <= theme.MAX_MARKS // 2
    for time in moments(window):
        assert any(a <= time < b for a, b in few) == any(a <= time < b for a, b in intervals)


def test_a_few_intervals_stay_exact():
    intervals = [(500, 600), (0, 100), (101, 200), (200, 300), (20000, 20001)]
    assert coarse(intervals, (0, 10000)) == [[0, 100], [101, 300], [500, 600]]


def test_a_figure_of_a_long_run_is_exact_at_any_cycle():
    run = RUNS["long"]()
    for time in range(5000, 5400, 57):
        held = [period for period in occupancies(run.blocks[0]) if period.start <= time < period.end]
        assert len(list(wb.figures.memory_map(run, time=time).select_traces({"name": "active"}))) == len(held)


@pytest.mark.parametrize(
    ("rule", "pipe"),
    [
        ("overflow", "V"),
        ("uninitialized", "V"),
        ("no-free-buffer", None),
        ("alignment", None),
        ("leak", None),
    ],
)
def test_a_mark_is_on_the_call_at_fault_and_on_no_other_bar(rule, pipe):
    run = run_faulty(rule)
    finding, figure = run.findings[0], wb.figures.timeline(run)
    assert finding.rule == rule and finding.site.text.endswith("# <-")
    (mark,) = figure.select_traces({"name": "finding"})
    rows = dict(zip(figure.layout.yaxis.tickvals, figure.layout.yaxis.ticktext, strict=True))
    assert rows.get(mark.y[0]) == pipe
    if pipe:
        (under,) = [i for i in run.blocks[0].instructions if i.pipe == pipe and i.start <= mark.x[0] < i.end]
        assert under.site is finding.site
    else:
        assert mark.y[0] > max(rows)
        assert any(finding.site.text[:30] in text for trace in figure.data for text in trace.text or ())


def test_a_stop_is_the_players_last_step():
    views = views_of(run_faulty("no-free-buffer"))
    player = Timeline(views, whole(views)).player()
    _, row = player["steps"][-1]
    ((_, _, line, *_),) = player["rows"][row]["periods"]
    assert "out_y.alloc_tensor" in player["lines"][line][1]


def test_at_a_stop_the_buffers_that_are_held_are_lit():
    run = run_faulty("no-free-buffer")
    held = [
        period.buffer.name
        for period in occupancies(run.blocks[0])
        if period.start <= run.blocks[0].end < period.end
    ]
    assert {"out_y[0]", "out_y[1]"} <= set(held) and "in_x[1]" not in held


def test_a_long_line_is_folded_so_that_its_hover_fits_the_plot():
    run = run_matmul(m=256, k=256, n=32, tile_m=64)
    longest = max((f"{i.site}  {i.site.text}" for i in run.blocks[0].instructions), key=len)
    hovers = wb.figures.timeline(run).data[0].hovertext
    assert len(longest) > 80
    assert any(longest[:100] in hover.replace("<br>", " ") for hover in hovers)
    assert not any(longest[:81] in hover for hover in hovers)
