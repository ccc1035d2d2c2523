"""The lab: controls above a canvas, which is redrawn from a new run whenever one of them moves.

A change is handled at once, with no event loop. A drag builds no backlog, because the browser holds back
a control's changes while the kernel is working on one, and then sends only the newest.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import ipywidgets

from ..figures.canvas import Canvas
from ..figures.flow import flow_plot
from ..figures.lasting import Lasting
from ..figures.memory import memory_plot
from ..figures.opening import Named, Opening
from ..figures.plans import plans
from ..figures.strips import coverage_plots
from ..figures.theme import Spec
from ..figures.tiles import tile_plot
from ..figures.timelines import Timeline
from ..figures.use import stacked, use_plot
from ..figures.variants import perform
from ..figures.views import Runs, Window, at_fault, labelled, shared_cycles, views_of, whole
from ..host.progress_bar import progress_bar
from ..machine import progress
from ..machine.budget import sizing_only
from ..machine.execution import without_collection
from ..messages import say, translate
from ..results.errors import KernelError
from ..results.profiling import profile
from ..results.run import Run
from ..system import unavailable
from . import banner
from .controls import make_controls
from .sparing import one_blas_thread
from .staleness import Notice, Watch

VIEWS = ("instruction", "timeline", "memory_map", "dataflow", "tile_map", "coverage")
_PATIENCE = 0.25  # seconds before the progress bar appears, and between its updates


def _picker_title(in_waves: bool) -> str:
    return say("lab/show-block", "show block") if in_waves else say("lab/show-core", "show core")


class Lab(Lasting, ipywidgets.VBox):
    """`controls` and `presets` are widgets by name, and `tab` chooses "plots" or "profile".

    `runs` and `error` are what the experiment last gave.
    """

    def __init__(
        self,
        experiment: Callable[..., Runs],
        presets: Mapping[str, Mapping[str, Any]],
        choices: Mapping[str, Any],
        views: Sequence[str] = VIEWS[1:],
        instruction: Named | None = None,
    ) -> None:
        controls = make_controls(experiment, choices, presets)
        super().__init__(_dom_classes=["wb-lab"])
        self.controls = controls
        self.presets = {title: self._button(title, values) for title, values in presets.items()}
        self.core = ipywidgets.Dropdown(options=[0], description=_picker_title(in_waves=False))
        self.core.add_class("wb-core")
        tabs = [(say("lab/tab-plots", "Plots"), "plots"), (say("lab/tab-profile", "Profile"), "profile")]
        self.tab = ipywidgets.ToggleButtons(options=tabs, _dom_classes=["wb-tabs"])
        self.runs: dict[str, Run] = {}
        self.error: BaseException | None = None
        self._experiment, self._choices = experiment, dict(choices)
        self._canvas = Canvas()
        self._views = views
        self._opening = Opening(instruction)
        self._window: Window | None = None  # the zoom of the plots that are drawn
        self._head = ""
        self._holding = False
        self._at_fault: int | None = None
        self._watch = Watch(self._after_cell)
        self._notice = Notice()
        self._rerun = ipywidgets.Button(description=say("lab/run-again", "Run again"), button_style="primary")
        self._rerun.on_click(lambda _: self._update())
        row = [*controls.values(), self.core, self._rerun]
        if presets:
            row.append(ipywidgets.HBox(list(self.presets.values()), _dom_classes=["wb-presets"]))
        row.append(self.tab)
        self.children = [ipywidgets.HBox(row, _dom_classes=["wb-controls"]), self._canvas]
        for name, control in controls.items():
            control.observe(lambda _, name=name: self._update(name), "value")
        self.core.observe(lambda _: None if self._holding else self._redraw(), "value")
        self.tab.observe(lambda _: self._change_tab(), "value")
        self._canvas.on_msg(self._zoom)
        self._canvas.on_msg(self._open)
        with self._guarded(), progress_bar():
            self._refresh(None)

    def __repr__(self) -> str:
        return f"<lab: {', '.join(self.controls)}>" if self.controls else "<lab>"

    def _text_form(self) -> str:
        return f"{self!r}\n{self._last_result()}"

    def _last_result(self) -> str:
        setting = ", ".join(f"{name}={control.label}" for name, control in self.controls.items())
        lines = [setting, self._notice.text]
        if not self._notice.hides_result:
            lines += banner.as_text(self.runs, self.error)
            if self.runs and "instruction" in self._views:
                lines += self._opening.caption
        return "\n".join(line for line in lines if line)

    def close(self) -> None:
        if hasattr(self, "_watch"):  # bad arguments leave a lab half made
            self._watch.end()
        super().close()

    def _button(self, title: str, values: Mapping[str, Any]) -> ipywidgets.Button:
        """A preset is a whole setting: what it leaves out goes back to its default."""
        setting = {name: control.value for name, control in self.controls.items()} | dict(values)

        def apply(_button: ipywidgets.Button) -> None:
            with self._held():
                for name, value in setting.items():
                    self.controls[name].value = value
            self._update(next(iter(values), None))

        button = ipywidgets.Button(description=translate(str(title)))
        button.on_click(apply)
        return button

    @contextmanager
    def _held(self) -> Iterator[None]:
        self._holding = True
        try:
            yield
        finally:
            self._holding = False

    @contextmanager
    def _progress(self) -> Iterator[None]:
        """Dim the old picture and show a bar if the work takes long, whether or not it reports."""
        serial = self._canvas.serial + 1
        due = time.monotonic() + _PATIENCE

        def tell(fraction: float) -> None:
            nonlocal due
            if not fraction or time.monotonic() >= due:
                due = time.monotonic() + _PATIENCE
                self._canvas.send({"kind": "progress", "serial": serial, "fraction": fraction})

        timer = threading.Timer(_PATIENCE, tell, [0])
        token = progress.listener.set(tell)
        if not unavailable.IN_BROWSER:  # which has no threads
            timer.start()
        try:
            yield
        finally:
            timer.cancel()
            progress.listener.reset(token)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """If running or drawing ends early, say so in place of the old picture."""
        try:
            yield
        except (Exception, KeyboardInterrupt, unavailable.Unavailable) as error:
            self.runs, self.error = {}, error
            self._head = banner.failure(error)
            self._take_stock()
            self._show()
            if isinstance(error, KeyboardInterrupt):
                raise

    def _call(self, **changes: Any) -> Runs:
        values = {name: control.value for name, control in self.controls.items()}
        with one_blas_thread():
            return self._experiment(**self._choices | values | changes)

    def _update(self, moved: str | None = None) -> None:
        if not self._holding:
            with self._guarded(), self._progress():
                self._refresh(moved)

    @without_collection()  # the collector would scan the new traces while the learner waits
    def _refresh(self, moved: str | None) -> None:
        self.runs, stops = perform(self._call)
        self.error = stops[0] if stops else None
        remedy = self._largest_fit(moved) if any(map(banner.overflowed, self.runs.values())) else ""
        self._head = banner.banners(self.runs, remedy)
        self._take_stock()
        self._offer_cores()
        self._opening.rewind()
        self._show()

    def _take_stock(self) -> None:
        """Note which definitions the result came from."""
        offered = [control.options for control in self.controls.values()]
        self._watch.remember([self._experiment, self._choices, *offered])
        self._notice = self._watch.notice()

    def _after_cell(self) -> None:
        notice = self._watch.notice()
        if notice != self._notice:
            self._notice = notice
            self._redraw()

    def _change_tab(self) -> None:
        self.core.disabled = self.tab.value == "profile"  # a profile is of all cores
        with self._progress():
            self._redraw()

    def _redraw(self, zoom: Window | None = None) -> None:
        with self._guarded():
            self._show(zoom)

    def _show(self, zoom: Window | None = None) -> None:
        """Draw the result, or what stands in its place."""
        can_rerun = self._notice.offers_rerun or isinstance(self.error, KeyboardInterrupt)
        self._rerun.layout.display = None if can_rerun else "none"
        notice = banner.warning(self._notice.text) if self._notice.text else ""
        if self._notice.hides_result:
            self._write(notice)
        elif self.runs and self.tab.value == "profile":
            lone = self.runs.get("") if len(self.runs) == 1 else None
            shown = profile(lone) if lone else profile(self.runs)
            self._write(notice + self._head + shown._repr_html_())
        elif self.runs:
            self._draw(notice + self._head, zoom)
        else:
            self._write(notice + self._head)

    def _write(self, head: str) -> None:
        """Show words and no plots."""
        self._canvas.draw([], head)
        self._update_note()

    def _largest_fit(self, moved: str | None) -> str:
        """Try lower values of each slider, the one that moved first. Each trial is cut short."""
        for name in sorted(self.controls, key=lambda name: name != moved):
            slider = self.controls[name]
            if not isinstance(slider, ipywidgets.SelectionSlider):
                continue
            for value in sorted((value for _, value in slider.options if value < slider.value), reverse=True):
                token = sizing_only.set(True)
                try:
                    runs = labelled(self._call(**{name: value}))
                except Exception:
                    continue
                finally:
                    sizing_only.reset(token)
                if any(map(banner.overflowed, runs.values())):  # the experiment caught the stop itself
                    continue
                return say(
                    "lab/largest-fit",
                    "With the other settings as they are, the largest {name} that fits is {value}, of those on its slider.",
                    name=name,
                    value=value,
                )
        return ""

    def _offer_cores(self) -> None:
        blocks = max([[], *(run.blocks for run in self.runs.values())], key=lambda blocks: len(blocks))
        before = self._at_fault
        self._at_fault = at_fault(self.runs.values())
        chosen = self.core.value
        if self._at_fault is not None and (self._at_fault != before or isinstance(self.error, KernelError)):
            chosen = self._at_fault
        with self._held(), self.core.hold_sync():
            options = tuple((block.name, number) for number, block in enumerate(blocks)) or (("0", 0),)
            if self.core.options != options:
                self.core.options = options
            self.core.value = chosen if chosen < len(blocks) else 0
            self.core.description = _picker_title(in_waves=any(b.core != b.index for b in blocks))
            self.core.layout.display = None if len(blocks) > 1 else "none"

    def _zoom(self, _canvas: Canvas, message: Spec, _buffers: Any) -> None:
        if message.get("kind") == "zoom":
            cycles = message["range"]
            self._redraw(cycles and (math.floor(cycles[0]), math.ceil(cycles[1])))

    def _open(self, _canvas: Canvas, message: Spec, _buffers: Any) -> None:
        """Follow a click on a bar, or on a button of the picture of one instruction."""
        if message.get("kind") != "instruction" or not self.runs:
            return
        if message["action"] == "open" and message["serial"] != self._canvas.serial:
            return  # the bar belongs to a scene that has since been replaced
        with self._guarded():
            self._opening.handle(message, views_of(self.runs, self.core.value))
            self._show(self._window)

    def _draw(self, head: str, zoom: Window | None) -> None:
        first, *others = self.runs.values()  # a lone run's label stands in its verdict alone
        views = views_of(self.runs if others else first, self.core.value)
        self._window = zoom = zoom and shared_cycles(zoom, whole(views))
        window = zoom or whole(views)
        opened = self._opening.plots(views)
        self._update_note()  # first, so that the browser takes it in while the plots are made
        is_busy = any(view.block.instructions for view in views)
        plots = []
        player = None
        if is_busy and "dataflow" in self._views:
            plots.append(flow_plot(views, window))
        if "memory_map" in self._views:
            plots.append(memory_plot(views, window))
        if is_busy and "timeline" in self._views:
            timeline = Timeline(views, window)
            plots.append(stacked(timeline.plot(), use_plot(views, window, in_lab=True)))
            player = timeline.player() | {"zoomed": zoom is not None}
        if is_busy and "tile_map" in self._views and any("L1" in view.memories for view in views):
            tiles = tile_plot(views, window)
            if tiles["highlights"]:
                plots.append(tiles)
        if "coverage" in self._views:
            plots += coverage_plots(self.runs)
        self._canvas.draw(plots + opened, head + plans(self.runs), player)
