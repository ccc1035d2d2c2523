"""A figure's text form carries the numbers that its picture shows."""

import numpy as np
import plotly.graph_objects as go
import pytest
from kernels import run_add

import workbench as wb
from workbench.figures.figure import on_canvas


def caption(figure):
    first, *lines = on_canvas(figure)._repr_mimebundle_()[0]["text/plain"].splitlines()
    assert first == "<figure>"
    return lines


def test_the_figures_of_a_run_give_its_counts():
    run = run_add(size=16384, tile=128, buffers=2, cores=8)
    assert caption(wb.figures.dataflow({"add": run})) == [
        "add: GM to UB: 65,536 B in 256 transfers; UB to GM: 32,768 B in 128 transfers"
    ]
    assert caption(wb.figures.memory_map(run)) == ["UB: 1,536 of 196,608 B reserved"]
    assert f"{run.blocks[3].end:,} cycles" in caption(wb.figures.timeline(run, core=3))[0]
    assert "z · 16,384 elements" in caption(wb.figures.coverage(run))[0]


def test_a_chart_lists_a_short_series_and_gives_the_range_of_a_long_one():
    short = wb.figures.lines([1, 2], {"a<b": [1234, np.nan]}, "tile", "cycles")
    assert caption(short) == ["cycles · tile", "a<b: 1 → 1,234; 2 → -"]
    assert caption(wb.figures.lines(range(100), {"y": np.arange(100) / 7})) == [
        "y: 100 values from 0 to 14.1"
    ]
    assert caption(wb.figures.bars({"fused": 2, "apart": 10})) == ["fused → 2; apart → 10"]


@pytest.mark.parametrize(
    ("trace", "lines"),
    [
        (go.Scatter(y=np.array([3, 4])), ["0 → 3; 1 → 4"]),
        (go.Scatter(x=[0], y=[0], mode="text", text="alone"), ["alone"]),
        (go.Heatmap(z=[[1]]), []),
        (go.Bar(), []),
    ],
)
def test_any_plotly_figure_has_a_text_form(trace, lines):
    assert caption(go.Figure(trace)) == lines
