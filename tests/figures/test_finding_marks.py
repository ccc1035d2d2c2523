import json

import numpy as np
import pytest
from kernels import ALL, gm, run_add, scratch

import workbench as wb
from workbench import asc
from workbench.figures.timelines import Timeline
from workbench.figures.views import views_of


def racy(x, z, stop):
    pipe = asc.TPipe()
    a, b = scratch(pipe, np.float16, 128), scratch(pipe, np.float16, 128)
    asc.data_copy(b, gm(x), 128)
    if asc.get_block_idx() != 1 or stop:
        asc.pipe_barrier(ALL)
    asc.abs(a, b, 128)
    asc.pipe_barrier(ALL)
    asc.data_copy(gm(z + 128 * asc.get_block_idx()), a, 4096 if stop else 128)


def run_racy(stop=False):
    return wb.launch(racy, np.ones(128, np.float16), np.zeros(256, np.float16), stop, cores=2)


def marks(data):
    return [trace for trace in data if "name" in trace and trace["name"] == "finding"]


def test_a_race_joins_its_instructions_and_frames_its_bytes():
    run = run_racy()
    (race,) = [finding for finding in run.findings if finding.rule == "race"]
    (mark,) = marks(wb.figures.timeline(run).data)
    assert all(i.start <= x <= i.end for x, (_, i) in zip(mark.x, race.marks, strict=True))
    assert len(set(mark.y)) == 2 and race.message[:12] in mark.hovertext
    (mark,) = marks(wb.figures.memory_map(run).data)
    assert mark.x == (75,)  # the middle of the second of two equal buffers


def test_nothing_is_marked_in_other_blocks_windows_or_sound_runs():
    run = run_racy()
    for figure in (wb.figures.timeline, wb.figures.memory_map):
        assert not marks(figure(run, core=0).data) and not marks(figure(run_add()).data)
    end = run.blocks[1].end
    assert not marks(Timeline(views_of(run), (end - 2, end)).plot()["data"])


def test_a_stop_is_marked_where_the_block_ends():
    with pytest.raises(wb.KernelError) as caught:
        run_racy(stop=True)
    run = caught.value.run
    assert marks(wb.figures.timeline(run).data)[0].x == (run.blocks[0].end,)


def test_the_lab_opens_at_the_fault_and_explains_it_once():
    lab = wb.lab({"one": run_racy(), "two": run_racy()})
    head = json.loads(lab.children[-1].scene)["head"]
    assert lab.core.value == 1
    assert head.count("error[race]") == 1 and "as above: race" in head


def test_a_finding_that_names_no_instruction_is_marked_too():
    def kernel(z):
        asc.data_copy(gm(z), scratch(asc.TPipe(), np.float16, 128), 120)

    run = wb.launch(kernel, np.zeros(128, np.float16))
    hovers = " ".join(mark.hovertext for mark in marks(wb.figures.timeline(run).data))
    assert run.findings and all(f"[{finding.rule}]" in hovers for finding in run.findings)
