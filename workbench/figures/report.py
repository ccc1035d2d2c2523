"""The result of `workbench check` as one HTML file that needs no network."""

from __future__ import annotations

import os
from collections.abc import Callable
from html import escape
from importlib.resources import files
from pathlib import Path

import plotly.io as pio

from ..host.report import Report
from ..messages import languages, say
from ..results.profiling import profile
from ..results.run import Run
from . import coverage, dataflow, memory_map, timeline
from .figure import Figure
from .views import views_of

_MARK = "<!DOCTYPE html>\n<!-- A report of `workbench check`, which may overwrite it. -->\n"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC";
  color: #222; background: #fff; max-width: 960px; margin: 2em auto; padding: 0 1em; }
h1 { font-size: 1.4em; overflow-wrap: anywhere; }
h2 { font-size: 1.15em; margin-top: 1.6em; }
table { border-collapse: collapse; margin: 0.8em 0; }
td, th { padding: 2px 12px; border-bottom: 1px solid #ddd; }
pre { background: #f4f4f4; padding: 8px; max-height: 24em; overflow: auto; }
"""
_CONFIG = {"displayModeBar": False, "showTips": False, "responsive": True}


def require_writable(path: Path) -> None:
    """Only a new file or an earlier report may be written."""
    if not os.path.lexists(path):
        if not path.parent.is_dir():
            raise ValueError(
                say(
                    "report/no-folder",
                    "{path} cannot be written: there is no folder {folder}",
                    path=path,
                    folder=path.parent,
                )
            )
        return
    if path.is_file():
        with path.open(encoding="utf-8", errors="replace") as stream:
            if stream.read(len(_MARK)) == _MARK:
                return
    raise ValueError(
        say(
            "report/file-exists",
            "{path} exists and is not an earlier report, so it is kept. Choose another name",
            path=path,
        )
    )


def _write_page(path: Path, title: str, body: list[str], script: str = "") -> None:
    head = [
        f'{_MARK}<html lang="{languages.tag()}"><head><meta charset="utf-8"><title>{escape(title)}</title>',
        '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">',
        f"<style>{_STYLE}</style><script>{script}</script></head><body><h1>{escape(title)}</h1>",
    ]
    require_writable(path)
    path.write_text("\n".join([*head, *body, "</body></html>\n"]), "utf-8", "replace")


def write_unchecked(path: Path, project: str, cause: str) -> None:
    """Write why there is no result, so that an earlier report cannot be taken for this one."""
    title = say("report/unchecked", "✗ {project} was not checked", project=project)
    _write_page(path, title, [f"<pre>{escape(cause)}</pre>"])


def write(path: Path, title: str, report: Report, printed: str = "") -> None:
    """Write the table, the findings, the figures of one case, a profile, and what the operator printed."""
    parts = [report._repr_html_()]
    if shown := report.telling or report.largest:
        dtype, size, *_ = shown.case._cells()
        if shown.case.passed:
            heading = say("report/largest-case", "The largest case: {dtype}, {size}", dtype=dtype, size=size)
        else:
            heading = say(
                "report/failing-case", "The most telling failure: {dtype}, {size}", dtype=dtype, size=size
            )
        parts += [f"<h2>{escape(heading)}</h2>", shown.run._repr_html_(), *_figures(shown.run)]
    if report.largest:
        dtype, size, *_ = report.largest.case._cells()
        heading = say(
            "report/profile", "Time of the largest case that passes: {dtype}, {size}", dtype=dtype, size=size
        )
        parts += [f"<h2>{escape(heading)}</h2>", profile(report.largest.run)._repr_html_()]
    if printed:
        heading = say("report/printed", "The start of what the operator printed")
        parts.append(f"<h2>{heading}</h2><pre>{escape(printed)}</pre>")
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")
    _write_page(path, title, parts, plotly)


def _figures(run: Run) -> list[str]:
    if not any(block.instructions for block in run.blocks):
        note = say("report/nothing-to-draw", "No core ran an instruction, so there is nothing to draw.")
        return [f"<p>{note}</p>"]
    core = views_of(run)[0].block.name
    plots: dict[str, Callable[[Run], Figure]] = {
        say("report/coverage", "Coverage of global memory"): coverage,
        say("report/dataflow", "Data flow on core {core}", core=core): dataflow,
        say("report/memory-map", "Memory map of core {core}", core=core): memory_map,
        say("report/timeline", "Timeline of core {core} (model estimate)", core=core): timeline,
    }
    parts = []
    for heading, plot in plots.items():
        try:
            figure = plot(run)
        except ValueError as error:  # a run that stopped early may have nothing for this figure
            note = say("report/not-drawn", "Not drawn: {cause}", cause=error)
            body = f"<p>{escape(note)}</p>"
        else:
            body = pio.to_html(figure, _CONFIG, include_plotlyjs=False, full_html=False, div_id=plot.__name__)
        parts.append(f"<h2>{heading}</h2>{body}")
    return parts
