"""What a learner sees of `workbench lab` on first use: C++ cells, line numbers, exercise cards, and no prompt."""

import json
import os
import subprocess
import sys
import time

import nbformat
import pytest

if not os.environ.get("CI"):
    pytest.importorskip("playwright", reason="the browser tests need Playwright")

from browser import driver
from kernels import compiler
from playwright.sync_api import expect

from workbench import exercises
from workbench.exercises.record import FILE_NAME

SHIPPED = driver.ROOT / "workbench" / "jupyter"
CPP = exercises.get("cpp_clamp").starter.replace(
    "// Compute goes here.", "Abs(yLocal, nonsense, count);  // why"
)
SLIP = exercises.get("subtract").starter.replace("...", "z_local = x_local - y_local")
CELLS = [
    "from workbench import asc, exercises\nfrom workbench.exercises import kit",
    f'\n\n{SLIP}\n\n\nexercises.check("subtract", subtract)',
    f"\n%%ascendc\n{CPP}",
    "half = 7 // 2  # why",
]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("editor")


@pytest.fixture(scope="module")
def server(driver_with_chromium, home):
    """`workbench lab` with no user settings. Its extension and defaults are the checkout's, not the installed copies."""
    folders = (
        "JUPYTER_RUNTIME_DIR",
        "JUPYTER_CONFIG_DIR",
        "JUPYTERLAB_SETTINGS_DIR",
        "JUPYTERLAB_WORKSPACES_DIR",
    )
    environment = os.environ | {name: str(home / name) for name in folders}
    environment |= {
        "JUPYTER_PATH": str(SHIPPED),
        "PYTHONPATH": str(driver.ROOT),
        "WORKBENCH_PROGRESS": FILE_NAME,
    }
    command = [sys.executable, "-m", "workbench", "lab", "work", "--no-browser", "--port", "0"]
    command += ["--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
    command += [f"--LabApp.app_settings_dir={SHIPPED / 'settings'}"]
    with subprocess.Popen(command, cwd=home, env=environment, stdin=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + driver.PATIENCE_MS / 1000
            while not list(home.glob("JUPYTER_RUNTIME_DIR/jpserver-*-open.html")):
                assert process.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
                time.sleep(0.2)
            [report] = home.glob("JUPYTER_RUNTIME_DIR/jpserver-*.json")
            about = json.loads(report.read_text())
            with driver.browsing(home / "work", about["url"].rstrip("/"), about["token"]) as running:
                yield running
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def notebook(server, home):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), home / "scratch.ipynb")
    with server.open(home / "scratch.ipynb", (1280, 1800)) as opened:
        run(cell(opened, 0))
        yield opened
        assert not opened.script_errors


def cell(notebook, index):
    return notebook.page.locator(".jp-CodeCell").nth(index)


def line(cell, words):
    return cell.locator(".cm-line", has_text=words).first


def run(cell):
    cell.locator(".cm-line").last.click()
    cell.page.keyboard.press("Control+Enter")


def colour(line, word):
    """The colour in which a word of a line is painted."""
    return line.evaluate(
        """(line, word) => {
            const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
            while (walker.nextNode())
                if (walker.currentNode.data.includes(word)) return getComputedStyle(walker.currentNode.parentNode).color;
        }""",
        word,
    )


def number_beside(cell, words):
    """The number that the gutter shows at the height of a line."""
    top = line(cell, words).bounding_box()["y"]
    numbers = cell.locator(".cm-lineNumbers .cm-gutterElement:visible").all()
    return min(numbers, key=lambda number: abs(number.bounding_box()["y"] - top)).inner_text()


def toggle_comment(line):
    line.click()
    line.page.keyboard.press("Control+/")


def test_cpp_is_coloured_and_commented_as_cpp_and_python_as_python(notebook):
    cpp, python = cell(notebook, 2), cell(notebook, 3)
    comment = colour(line(python, "why"), "why")
    assert colour(line(cpp, "why"), "why") == comment
    assert colour(line(cpp, "#include"), "include") != comment
    assert colour(line(cpp, "using"), "using") == colour(line(cell(notebook, 0), "import"), "import")
    for each, words, commented in ((cpp, "TPipe pipe", "// TPipe pipe;"), (python, "half", "# half = 7")):
        toggle_comment(line(each, words))
        expect(line(each, words)).to_contain_text(commented)
        toggle_comment(line(each, words))
        expect(line(each, words)).not_to_contain_text(commented)


def test_the_language_follows_the_magic_as_it_is_typed(notebook):
    scratch, keyboard = cell(notebook, 3), notebook.page.keyboard
    line(scratch, "half").click()
    keyboard.press("Control+Home")
    keyboard.type("%%ascendc\n")
    toggle_comment(line(scratch, "half"))
    expect(line(scratch, "half")).to_contain_text("// half")
    toggle_comment(line(scratch, "half"))
    keyboard.press("Control+Home")
    keyboard.press("Delete")
    toggle_comment(line(scratch, "half"))
    expect(line(scratch, "half")).to_contain_text("# half")


def test_a_cpp_finding_cites_the_number_in_the_gutter(notebook):
    compiler()
    cpp = cell(notebook, 2)
    run(cpp)
    expect(cpp.locator(".jp-OutputArea")).to_contain_text(f"{number_beside(cpp, 'nonsense')} | Abs(")


def test_a_slip_keeps_the_card_and_its_hints_until_it_is_solved(notebook, home):
    exercise = cell(notebook, 1)
    card = exercise.locator(".wb-exercise")
    run(exercise)
    expect(card).to_contain_text(f"{number_beside(exercise, 'z_local = ')} | z_local = x_local - y_local")
    expect(card).to_contain_text("asc.sub(dst, x_local, y_local, count)")
    card.get_by_role("button", name="Hint").click()
    expect(card).to_contain_text("Hint 1 of 2")
    line(exercise, "z_local = ").click()
    notebook.page.keyboard.type(" + typo")
    run(exercise)
    expect(card).to_contain_text("+ typo")
    expect(card).to_contain_text("Hint 1 of 2")
    line(exercise, "z_local = ").click()
    notebook.page.keyboard.press("Shift+Home")
    notebook.page.keyboard.insert_text("asc.sub(z_local, x_local, y_local, count)")
    run(exercise)
    expect(card).to_contain_text(f"1 of {len(exercises.names())} in the book")
    assert json.loads((home / "work" / FILE_NAME).read_text())["solved"] == ["subtract"]


def test_nothing_asks_about_news_and_no_setting_of_the_users_is_written(notebook, home):
    assert not notebook.page.get_by_text("Jupyter news").count()
    assert not list(home.glob("JUPYTERLAB_SETTINGS_DIR/**/*.jupyterlab-settings"))


def test_the_users_own_setting_comes_first(server, notebook, home):
    file = home / "JUPYTERLAB_SETTINGS_DIR/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text('{"codeCellConfig": {"lineNumbers": false}}')
    notebook.page.reload()
    expect(line(cell(notebook, 0), "import")).to_be_visible()
    expect(notebook.page.locator(".jp-CodeCell .cm-lineNumbers")).to_have_count(0)
