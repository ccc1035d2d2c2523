import json
import math

import numpy as np
import plotly.graph_objects as go
import pytest
from kernels import run_add

import workbench as wb
from workbench.figures import theme
from workbench.figures.figure import on_canvas
from workbench.figures.timelines import Timeline
from workbench.figures.views import views_of
from workbench.machine.memory import Buffer, Memory, Region
from workbench.machine.source import Site
from workbench.machine.trace import PIPES, BlockTrace, Instruction
from workbench.results.occupancy import occupancies

OF_A_RUN = [wb.figures.dataflow, wb.figures.memory_map, wb.figures.timeline, wb.figures.memory_use]


def trace(figure, name):
    (found,) = figure.select_traces({"name": name})
    return found


def words(figure):
    return " ".join(text for each in figure.data for text in each.text or ())


@pytest.mark.parametrize("draw", OF_A_RUN)
def test_is_a_plotly_figure_of_one_run_or_several(draw):
    assert isinstance(draw(run_add()), go.Figure)
    both = words(draw({"<i>one": run_add(buffers=1), "two": run_add(cores=2)}, core=5, time=300))
    assert "&lt;i&gt;one" in both and "<i>" not in both and "two" in both


@pytest.mark.parametrize("draw", OF_A_RUN)
def test_bad_arguments_are_named(draw):
    with pytest.raises(TypeError, match="got ndarray"):
        draw(np.zeros(3))
    with pytest.raises(ValueError, match="from 0 to 7, not 8"):
        draw(run_add(), core=8)


@pytest.mark.parametrize("draw", OF_A_RUN)
def test_an_empty_kernel_still_draws(draw):
    assert words(draw(wb.launch(lambda: None)))


def test_dataflow_counts_one_cores_traffic():
    text = words(wb.figures.dataflow(run_add()))
    assert "MTE2 ×32 · 8 KiB" in text and "MTE3 ×16 · 4 KiB" in text


def test_the_cursor_lights_what_is_active():
    run = run_add(buffers=1)
    first = run.blocks[0].instructions[0]
    for draw in (wb.figures.dataflow, wb.figures.memory_map):
        lit = [
            len(list(draw(run, time=t).select_traces({"name": "active"}))) for t in (first.start, run.cycles)
        ]
        assert lit == [1, 0]


def test_memory_map_shows_named_buffers_and_overflow():
    assert trace(wb.figures.memory_map(run_add(buffers=1)), "buffers").text == ("in_x", "in_y", "out_z")
    with pytest.raises(wb.KernelError) as caught:
        run_add(size=65536, tile=32768, cores=1)
    figure = wb.figures.memory_map(caught.value.run)
    assert ["does not fit" in hover for hover in trace(figure, "buffers").hovertext] == [False] * 3 + [
        True
    ] * 3
    assert trace(figure, "capacity").x[0] == 50


def test_a_long_timeline_is_merged_until_zoomed():
    run = run_add(size=2**16, tile=64, cores=1)
    figure = wb.figures.timeline(run)
    bars = trace(figure, "instructions")
    assert len(bars.x) <= theme.MAX_MARKS and "4,096 instructions merged" in words(figure)
    assert max(np.add(bars.base, bars.x)) == run.cycles
    assert not Timeline(views_of(run), (5000, 9000)).merged
    assert len(trace(wb.figures.memory_use(run), "UB").x) <= theme.MAX_MARKS


def test_memory_use_agrees_with_a_count_of_live_buffers():
    run = run_add()
    line = trace(wb.figures.memory_use(run), "UB")
    for time, used in zip(line.x, line.customdata, strict=True):
        assert used == sum(s.buffer.nbytes for s in occupancies(run.blocks[0]) if s.start <= time < s.end)
    assert 0 < max(line.customdata) <= run.peak_bytes("UB")


def cube_run():
    names = ("GM", "L1", "L0A", "L0B", "L0C")
    buffers = {name: Buffer(name.lower() + "_tile", Memory(name, np.empty(0)), 0, 32768) for name in names}
    block = BlockTrace(0, kind="cube", end=500, buffers=list(buffers.values())[1:])
    block.reserved = dict.fromkeys(names[1:], 32768)
    path = ["MTE2 GM L1", "MTE1 L1 L0A", "MTE1 L1 L0B", "M L0A L0B L0C", "FIX L0C GM"]
    for number, (pipe, *memories) in enumerate(map(str.split, path)):
        *reads, write = (Region(buffers[name], 0, 512) for name in memories)
        step = Instruction("op", PIPES.index(pipe), tuple(reads), (write,), 100, nbytes=512 * (pipe != "M"))
        step.start, step.end, step.tile, step.tick = 100 * number, 100 * number + 100, 0, 0
        step.site = Site("cube.py", 1)
        block.instructions.append(step)
        block.by_pipe[step.pipe_id].append(step)
        step.seq = len(block.by_pipe[step.pipe_id])
    return wb.Run("cube", wb.chip(), [block], [], [], stopped=False)


def test_plots_follow_whichever_memories_and_pipes_were_used():
    run = cube_run()
    flow = words(wb.figures.dataflow(run))
    assert (
        all(f"<b>{node}</b>" in flow for node in ("GM", "L1", "L0A", "L0B", "Cube", "L0C"))
        and "UB" not in flow
    )
    assert wb.figures.timeline(run).layout.yaxis.ticktext == ("MTE2", "MTE1", "M", "FIX")
    assert "32 KiB of 128 KiB" in words(wb.figures.memory_map(run))
    assert max(trace(wb.figures.memory_use(run), "L0A").customdata) == 32768


def test_sweep_plots_real_runs_and_marks_what_does_not_fit():
    figure = wb.sweep(run_add, tile=[4096, 32768], buffers=[1, 2], size=65536, cores=1)
    assert trace(figure, "buffers=1").y == tuple(run_add(65536, tile, 1, 1).cycles for tile in (4096, 32768))
    assert trace(figure, "buffers=2").y[1] is None
    assert trace(figure, "does not fit").x == (32768,)


def test_sweep_marks_wrong_results_and_takes_names():
    assert trace(wb.sweep(run_add, tile=[128, 96]), "wrong result").x == (96,)
    assert wb.sweep(run_add, chip=["910B1", "910B4"]).data[0].x == ("910B1", "910B4")
    with pytest.raises(TypeError, match="list of values"):
        wb.sweep(run_add, tile=128)


def test_lines_leave_gaps_and_check_lengths():
    figure = wb.figures.lines([1, 2, 3], {"y": np.float16([1, math.inf, 3])}, log_y=True, marks={"here": 2})
    assert figure.data[0].y == (1, None, 3) and figure.layout.shapes[0].x0 == 2
    with pytest.raises(ValueError, match="one value for each x"):
        wb.figures.lines([1, 2], {"y": [1]})


def test_bars_alone_and_grouped():
    assert wb.figures.bars({"a": 1, "b": 2500}).data[0].text == ("1", "2,500")
    assert [bar.name for bar in wb.figures.bars({"p": {"a": 1}, "q": {"a": 2}}).data] == ["p", "q"]


def test_any_figure_displays_with_text_and_no_plot_data():
    canvas = on_canvas(go.Figure(go.Scatter(y=[3, 1234567])))
    bundle, _ = canvas._repr_mimebundle_()
    assert bundle["text/plain"].startswith("<figure>") and "1234567" not in json.dumps(bundle)
    assert json.loads(canvas.scene)["plots"][0]["data"][0]["y"] == [3, 1234567]


def test_plotly_is_sent_once_a_page(monkeypatch):
    canvas, sent = on_canvas(go.Figure()), []
    monkeypatch.setattr(canvas, "send", lambda message, buffers: sent.append(buffers[0]))
    for page in ("first", "first", "reloaded"):
        canvas._handle_custom_msg({"kind": "plotly", "page": page}, [])
    assert len(sent) == 2 and b"plotly.js" in sent[0][:100]


def test_text_stays_text():
    assert theme.plain("<a> %{x} $y$") == "&lt;a&gt; %&#123;x} &#36;y&#36;"
