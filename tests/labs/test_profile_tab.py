import json

from kernels import run_add

import workbench as wb
from workbench.labs import live


def scene(lab):
    return json.loads(lab.children[-1].scene)


def test_it_is_built_only_while_open_and_follows_the_controls(monkeypatch):
    profiled, launches = [], []
    monkeypatch.setattr(live, "profile", lambda run: profiled.append(run) or wb.profile(run))
    lab = wb.lab(lambda tile: launches.append(tile) or run_add(tile=tile), tile=[128, 256, 512])
    lab.controls["tile"].value = 256
    assert not profiled
    lab.tab.value = "profile"
    assert launches == [128, 256] and not scene(lab)["plots"]
    lab.controls["tile"].value = 512
    assert wb.profile(run_add(tile=512))._repr_html_() in scene(lab)["head"]
    lab.tab.value = "plots"
    lab.controls["tile"].value = 128
    assert len(profiled) == 2 and scene(lab)["player"] and "wb-profile" not in scene(lab)["head"]


def test_variants_are_compared_and_a_stop_or_an_error_replaces_the_profile():
    def experiment(tile):
        return {f"{buffers} deep": run_add(1 << 15, tile, buffers, 32768 // tile) for buffers in (1, 2)}

    lab = wb.lab(experiment, tile=[0, 4096, 32768])
    lab.tab.value = "profile"
    lab.controls["tile"].value = 4096
    assert "1 deep → 2 deep" in scene(lab)["head"]
    lab.controls["tile"].value = 32768
    assert "so it has no profile" in scene(lab)["head"] and "1 deep → 2 deep" not in scene(lab)["head"]
    lab.controls["tile"].value = 0
    assert "ZeroDivisionError" in scene(lab)["head"] and "wb-profile" not in scene(lab)["head"]


def test_it_goes_when_the_lab_is_out_of_date(shell):
    setup = "import workbench as wb\nfrom kernels import run_add\nTILE = 128"
    for cell in (setup, "lab = wb.lab(lambda: run_add(tile=TILE))\nlab.tab.value = 'profile'"):
        shell.run_cell(cell, store_history=True).raise_error()
    assert "wb-profile" in scene(shell.user_ns["lab"])["head"]
    shell.run_cell("TILE = 256", store_history=True)
    assert "wb-profile" not in scene(shell.user_ns["lab"])["head"]
