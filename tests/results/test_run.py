import itertools
import json

import numpy as np
import pytest
from kernels import add, random, run_add

import workbench as wb
from workbench import asc
from workbench.results.verdict import compare


def test_a_reference_of_the_same_type_is_judged_as_a_wider_one_is():
    values = [0.0, -0.0, 1, 1.001, 2, np.inf, -np.inf, np.nan]
    for pair, blank in itertools.product(itertools.product(values, repeat=2), (None, np.array([True]))):
        got, reference = np.array(pair, np.float16)[:, None]
        same, wider = (
            compare("y", got, each, None, None, blank) for each in (reference, reference.astype(float))
        )
        assert (same.wrong, same.exact) == (wider.wrong, wider.exact), pair


def test_a_wrong_element_is_traced_to_its_core_and_tile():
    x, z = random(2048), np.empty(2048, np.float16)
    reference = 2 * x.astype(float)
    reference[512 + 2 * 128 + 5] += 1
    run = add[4](x, x, z, 2048, 128, 2).expect(z, reference)
    assert (run.verdict.index, run.verdict.core, run.verdict.tile, run.verdict.wrong) == (773, 1, 2, 1)
    assert not run.passed


@pytest.mark.parametrize(
    ("dtype", "error", "matches"),
    [
        ("float16", 0.0015, True),
        ("float16", 0.003, False),
        ("float32", 0.00015, True),
        ("float32", 0.0003, False),
        ("int32", 0.4, False),
        ("float32", np.nan, False),
    ],
)
def test_tolerances(dtype, error, matches):
    assert wb.launch(lambda: None).expect(np.ones(4, dtype), np.ones(4) + error).passed is matches


def test_bad_questions_name_the_choices():
    run = run_add()
    for ask in (
        lambda: run.transfers("GM", "L3"),
        lambda: run.peak_bytes("GM"),
        lambda: run.busy_cycles("DMA"),
    ):
        with pytest.raises(ValueError, match="choose from"):
            ask()
    with pytest.raises(ValueError, match="shape"):
        run.expect(np.ones((2, 3)), np.ones((3, 2)))


def test_source_lines_stay_text_in_html():
    with pytest.raises(wb.KernelError) as caught:
        wb.launch(lambda: asc.wait_flag(asc.HardEvent.V_S, len("<b>")))
    assert "&quot;&lt;b&gt;&quot;" in caught.value.run._repr_html_()


def test_save_trace_writes_chrome_events_and_spares_other_files(tmp_path):
    run, path = run_add(cores=2), tmp_path / "trace.json"
    for _ in range(2):
        run.save_trace(path)
    events = json.loads(path.read_text())["traceEvents"]
    work = [event for event in events if event["ph"] == "X"]
    assert len(work) == 4 * 16384 // 128
    assert max(event["ts"] + event["dur"] for event in work) == pytest.approx(run.time_us, abs=1e-3)
    assert {event["args"]["name"] for event in events if event["name"] == "thread_name"} == {
        "MTE2",
        "V",
        "MTE3",
    }
    for first, second in itertools.pairwise(work):
        if (first["pid"], first["tid"]) == (second["pid"], second["tid"]):
            assert first["ts"] + first["dur"] <= second["ts"] + 1e-9
    path.write_text("my notes")
    with pytest.raises(FileExistsError):
        run.save_trace(path)
    assert path.read_text() == "my notes"
