"""The static site, under a sub-path, in a Chromium that is refused every other address."""

import json
import os
import shutil
import subprocess

import pytest

pytest.importorskip("playwright")

from browser import static_site
from browser.driver import NOTEBOOK
from browser.static_site import cells_of, text_of

from workbench.system import unavailable

MEETING = """import numpy as np, workbench as wb
from workbench import asc
def meet(order):
    for turn in range(2):
        order.append(asc.get_block_idx())
        asc.sync_all()
def experiment(cores=3):
    global order
    order = []
    return wb.launch(lambda: meet(order), cores=cores)
outcome = f"{experiment().cycles} {order}"
print(outcome)"""
SOLUTION = """# my own edit
from workbench import exercises
exercises.check("triple", exercises.get("triple").answer + " ").passed"""
# NumPy's default integer has 32 bits there. These reach layout tags, strided operands, banks and the L2.
ANSWERS = """from workbench import exercises
names = [*exercises.progress("10_rows").chapters["10_rows"], "object_bias", "attention_flag_back"]
results = [exercises.check(name, exercises.get(name).answer) for name in names]
outcome = str([(result.passed, result.run.cycles) for result in results])
print(outcome)"""
SOLVED = "from workbench import exercises\nexercises.progress().solved"


@pytest.fixture(scope="module")
def site(driver_with_chromium, tmp_path_factory):
    if not (os.environ.get("CI") or shutil.which("npm")):
        pytest.skip("no npm")
    return static_site.build(tmp_path_factory.mktemp("built") / "site")


def said(notebook, source):
    """Run this as the tour's first cell of code."""
    notebook.run_cell(1, source)
    return "\n".join(text_of(cells_of(notebook)[1]))


def publish_newer(site):
    for name in ("00_tour.ipynb", "01_add.ipynb"):
        path = site / "files" / "en" / name
        chapter = json.loads(path.read_text("utf-8"))
        chapter["cells"][0]["source"] = "A newer edition"
        path.write_text(json.dumps(chapter), "utf-8")


def test_a_learners_visit(site):
    with static_site.visiting(site) as visit:
        tour = visit.open()
        assert tour.page.evaluate(f"{NOTEBOOK}.context.path") == "en/00_tour.ipynb"
        static_site.draw_every_cell(tour)
        tour.run_all()
        assert visit.bytes_sent() <= 45e6
        lab = tour.page.locator(".wb-lab:has(.noUi-handle)").first
        before = tour.plotted(lab)
        tour.press(lab, "ArrowRight")
        assert tour.plotted(lab) != before and "✓" in lab.locator(".wb-verdict").inner_text()
        assert "Binder" not in str([text_of(cell) for cell in cells_of(tour)])

        # Cores that wait take the same turns and cycles as on threads, in a cell and under a slider.
        here = {}
        exec(MEETING, here)
        assert said(tour, MEETING) == here["outcome"]
        said(tour, "wb.lab(experiment, cores=[3, 4])")
        lab = tour.page.locator(".wb-lab").first
        lab.locator(".wb-canvas[data-serial]").wait_for()
        tour.press(lab, "ArrowRight")
        assert here["experiment"](4).summary in lab.inner_text()

        exec(ANSWERS, here)
        assert said(tour, ANSWERS) == here["outcome"]

        assert said(tour, "np.zeros(4).astype(asc.bfloat16)") == str(unavailable.BFLOAT16)
        assert said(tour, "%%ascendc\n__global__ __aicore__ void mine() {}") == str(unavailable.CPP)
        assert said(tour, "mine[1]()") == str(unavailable.CPP)
        assert not tour.errors()

        # Nobody saves: the site does.
        assert said(tour, SOLUTION) == "True"
        tour.page.wait_for_function(f"!{NOTEBOOK}.context.model.dirty")
        publish_newer(site)
        tour.page.reload()
        tour.wait_idle()
        assert cells_of(tour)[1]["source"] == SOLUTION
        assert "newer" not in cells_of(tour)[0]["source"]
        assert said(tour, SOLVED) == "1"
        unopened = tour.page.evaluate(
            "jupyterapp.serviceManager.contents.get('en/01_add.ipynb', {content: true})"
        )
        assert unopened["content"]["cells"][0]["source"] == "A newer edition"
        assert not visit.outside()


def test_chinese_in_a_browser_without_stack_switching(site):
    with static_site.visiting(site, switching=False) as visit:
        page = visit.context.new_page()
        page.goto(visit.url)
        page.locator("#wb-languages").get_by_text("中文").click()
        page.wait_for_url("**/lab-zh/**")
        tour = static_site.Notebook(page)
        tour.wait_idle()
        assert page.evaluate(f"{NOTEBOOK}.context.path") == "zh/00_tour.ipynb"
        assert "文件" in page.locator("#jp-MainMenu").inner_text()
        assert said(tour, "from workbench.messages import languages\nprint(languages.current())") == "zh"
        sentence = said(tour, MEETING)
        assert "Binder" in sentence and "make lab" in sentence
        assert said(tour, "wb.claim('They met', outcome)") == sentence
        assert not tour.errors() and not visit.outside()


@pytest.mark.parametrize("was_built", [False, True])
def test_a_folder_with_anothers_file_is_left_alone(tmp_path, was_built):
    (tmp_path / "notes.txt").write_text("mine")
    if was_built:
        (tmp_path / "workbench-site.json").write_text('{"files": ["index.html"]}')
    done = subprocess.run([*static_site.BUILD, tmp_path], capture_output=True, text=True)
    assert done.returncode == 1 and "notes.txt, which no build wrote" in done.stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"
