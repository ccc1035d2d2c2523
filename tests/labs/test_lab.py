import functools
import json
import signal
import subprocess
import sys

import ipywidgets
import numpy as np
import pytest
import threadpoolctl
from kernels import run_add

import workbench as wb
from workbench.labs import live
from workbench.machine import progress


def scene(lab):
    return json.loads(lab.children[-1].scene)


def test_stays_callable_once_the_package_is_imported():
    code = "import workbench.labs.live, workbench as wb; print(wb.lab(wb.launch(lambda: None)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "<lab>"


def test_controls_come_from_the_choices_and_the_signature():
    lab = wb.lab(
        run_add, tile=np.array([64, 256]), dtype=["float32", "float16"], cores=2, size={"small": 16384}
    )
    assert isinstance(lab.controls["tile"], ipywidgets.SelectionSlider)
    assert [text for text, _ in lab.controls["tile"].options] == ["64", "128", "256"]
    assert isinstance(lab.controls["dtype"], ipywidgets.Dropdown)
    assert [control.label for control in lab.controls.values()] == ["128", "float16", "small"]
    assert lab.runs[""].cores == 2
    assert lab._repr_mimebundle_()["text/plain"].splitlines() == [
        "<lab: tile, dtype, size>",
        "tile=128, dtype=float16, size=small",
        f"✓ matches NumPy exactly · {lab.runs[''].summary} · idle-cores, small-copy",
    ]


def test_a_zoom_stays_within_the_run():
    lab = wb.lab(run_add, cores=1)
    end = lab.runs[""].cycles
    for asked, shown in (((-50, 90), (0, 90)), ((90, 2 * end), (90, end)), ((-90, -50), (0, end))):
        lab._canvas._handle_custom_msg({"kind": "zoom", "range": asked}, [])
        assert (scene(lab)["player"]["start"], scene(lab)["player"]["end"]) == shown


def test_an_experiment_has_one_blas_thread_and_the_notebook_keeps_its_own():
    def threads():
        return [pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"]

    within = []
    with threadpoolctl.threadpool_limits(2):
        before = threads()
        wb.lab(lambda: within.append(threads()) or run_add())
        assert within == [[1] * len(before)] and threads() == before


def test_a_control_reruns_and_redraws_at_once():
    lab = wb.lab(run_add, tile=[128, 256])
    before = scene(lab)
    lab.controls["tile"].value = 256
    assert lab.runs[""].transfers() == 192 and "192 transfers" in scene(lab)["head"]
    assert scene(lab)["serial"] == before["serial"] + 1
    assert all(old != new for old, new in zip(before["plots"], scene(lab)["plots"], strict=True))


def test_a_preset_is_one_run_of_a_whole_setting():
    calls = []

    def experiment(tile=128, buffers=2, cores=8):
        calls.append((tile, buffers, cores))
        return run_add(tile=tile, buffers=buffers, cores=cores)

    lab = wb.lab(experiment, {"big": {"tile": 512, "buffers": 1}}, tile=[128], buffers=[1, 2], cores=[4, 8])
    lab.controls["cores"].value = 4
    lab.presets["big"].click()
    assert calls == [(128, 2, 8), (128, 2, 4), (512, 1, 8)]


def test_an_overflow_names_the_largest_value_that_fits_and_recovers():
    lab = wb.lab(run_add, buffers=[1, 2], tile=[128, 8192, 16384, 32768, 65536], size=65536, cores=1)
    lab.controls["tile"].value = 65536
    assert lab.error.finding.rule == "capacity"
    assert "the largest tile that fits is 16384" in scene(lab)["head"]
    assert [plot["name"] for plot in scene(lab)["plots"]] == ["memory_map"]
    lab.controls["tile"].value = 16384
    assert lab.error is None and lab.runs[""].passed and len(scene(lab)["plots"]) == 3


def test_any_other_exception_replaces_the_plots():
    def experiment(n=1):
        if n == 2:
            raise ValueError("<img src=x>")
        return run_add() if n == 1 else None

    lab = wb.lab(experiment, n=[1, 2, 3])
    lab.controls["n"].value = 2
    head = scene(lab)["head"]
    assert not scene(lab)["plots"] and not lab.runs
    assert "raise ValueError" in head and "&lt;img" in head and "<img" not in head
    lab.controls["n"].value = 3
    assert "expected a Run" in scene(lab)["head"]


def test_variants_share_a_time_axis():
    runs = {"<b>one": run_add(buffers=1), "two": run_add()}
    drawn = scene(wb.lab(runs))
    assert drawn["plots"][-1]["layout"]["xaxis"]["range"] == [0, max(run.cycles for run in runs.values())]
    assert "&lt;b&gt;one" in drawn["head"] and drawn["player"]["labels"] == list(runs)


def test_the_core_picker_redraws_without_running_again():
    lab = wb.lab(run_add, cores=[2, 8])
    run = lab.runs[""]
    lab.core.value = 7
    assert lab.runs[""] is run and "core 7" in json.dumps(scene(lab))
    lab.controls["cores"].value = 2
    assert (lab.core.value, len(lab.core.options)) == (0, 2)


def test_progress_reaches_the_page(monkeypatch):
    monkeypatch.setattr(live, "_PATIENCE", 0)
    lab, sent = wb.lab(lambda n=1: (progress.tell(0.5), run_add())[1], n=[1, 2]), []
    monkeypatch.setattr(lab.children[-1], "send", sent.append)
    lab.controls["n"].value = 2
    assert {"kind": "progress", "serial": scene(lab)["serial"], "fraction": 0.5} in sent
    assert progress.listener.get() is None


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: wb.lab(run_add, tiles=[1]), "unexpected keyword argument 'tiles'"),
        (lambda: wb.lab(lambda tile: None), "missing a required argument: 'tile'"),
        (lambda: wb.lab(run_add, tile=[]), "tile has no values"),
        (lambda: wb.lab(run_add, {"p": {"cores": 1}}, tile=[128]), "preset 'p' sets cores"),
        (lambda: wb.lab(run_add(), tile=[128]), "finished run"),
        (lambda: wb.lab(3), "got int"),
        (lambda: wb.show(run_add()), "takes a Plotly figure"),
    ],
)
def test_bad_input_names_its_cause(call, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        call()


def too_big():
    return run_add(tile=65536, size=65536, cores=1)


@pytest.mark.parametrize("order", ["ab", "ba", "bac"])
def test_a_variant_that_stops_is_named_and_the_others_stay(order):
    def experiment(tile=65536):
        return {name: run_add(tile=128 if name == "a" else tile, size=65536, cores=1) for name in order}

    lab = wb.lab(experiment, tile=[128, 16384, 65536])
    assert {label: run.stopped for label, run in lab.runs.items()} == {name: name != "a" for name in order}
    head = scene(lab)["head"]
    assert "a: ✓" in head and "b: ✗ stopped: capacity" in head
    assert head.count("the largest tile that fits is 16384") == 1
    assert head.index("b: ✗") < head.index("the largest")
    assert lab.error.finding.rule == "capacity" and scene(lab)["player"]
    with pytest.raises(wb.KernelError):
        experiment()


def test_an_experiment_still_catches_its_own_stops():
    def experiment():
        try:
            first = too_big()
        except wb.KernelError:
            first = run_add()
        return {"fallback": first, "big": too_big()}

    assert [run.passed for run in wb.lab(experiment).runs.values()] == [True, False]


def test_the_largest_fit_is_named_when_the_experiment_returns_the_stopped_run():
    def experiment(tile=65536):
        try:
            return run_add(tile=tile, size=65536, cores=1)
        except wb.KernelError as error:
            return error.run

    lab = wb.lab(experiment, tile=[16384, 32768, 65536])
    assert "the largest tile that fits is 16384" in scene(lab)["head"]


def test_a_stop_is_never_given_to_another_variant():
    cached = functools.cache(run_add)
    lab = wb.lab(lambda: {"a": cached(), "b": too_big(), "c": run_add()})
    assert [run.passed for run in lab.runs.values()] == [True, False, True]


def test_a_stop_on_the_way_is_not_hidden():
    assert wb.lab(lambda: [too_big(), run_add()][1]).runs[""].stopped
    assert wb.lab(lambda: {"a": too_big().tiling.size}).error.finding.rule == "capacity"
    runs = wb.lab(lambda: {"a": [too_big(), run_add()][1]}).runs
    assert [run.stopped for run in runs.values()] == [False, True]


def test_a_sweep_keeps_the_variants_that_ran():
    def experiment(tile):
        return {"fixed": run_add(), "varied": run_add(tile=tile, size=65536, cores=1)}

    fixed, varied, marks = wb.sweep(experiment, tile=[4096, 65536]).data
    assert fixed.y == (run_add().cycles,) * 2 and varied.y[1] is None
    assert (marks.name, marks.x) == ("varied: does not fit", (65536,))


@pytest.mark.parametrize("stage", ["_call", "_largest_fit", "_offer_cores", "_draw"])
def test_an_interrupt_at_any_stage_replaces_the_old_result(stage, monkeypatch):
    lab = wb.lab(run_add, tile=[128, 4096, 65536], size=65536, cores=1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(lab, stage, lambda *_: signal.raise_signal(signal.SIGINT))
        lab.controls["tile"].value = 65536
    assert "interrupted; move a control" in scene(lab)["head"]
    assert not scene(lab)["plots"] and not lab.runs
    lab.controls["tile"].value = 4096
    assert "✓" in scene(lab)["head"] and lab.error is None


def test_a_failure_to_draw_replaces_the_old_result(monkeypatch):
    lab = wb.lab(run_add, cores=8)
    monkeypatch.setattr(lab, "_draw", lambda *_: 1 / 0)
    lab.core.value = 1
    assert "ZeroDivisionError" in scene(lab)["head"] and not scene(lab)["plots"]


def test_the_label_of_a_lone_run_is_in_its_verdict_and_not_on_its_plots():
    lab = wb.lab(lambda: {"a caption": run_add()})
    assert "a caption" in lab.children[-1].scene
    assert "a caption" not in json.dumps(scene(lab)["plots"])
