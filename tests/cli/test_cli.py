import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request

import pytest

from workbench import cli
from workbench.cli import chapters

TOUR = chapters.TOUR


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty working folder, and a package whose chapters are three small files."""
    source = tmp_path / "package" / "notebooks"
    for name in (TOUR, "01_add.ipynb", "data/x.txt", ".ipynb_checkpoints/old.ipynb"):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(name)
    monkeypatch.setattr(chapters, "_PACKAGE", source.parent)
    (tmp_path / "home").mkdir()
    monkeypatch.chdir(tmp_path / "home")
    return tmp_path / "home"


@pytest.fixture
def started(monkeypatch):
    calls = []
    monkeypatch.setattr(cli.lab, "_start_jupyterlab", lambda *arguments: calls.append(arguments))
    return calls


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_init_writes_the_chapters_and_no_checkpoints(home):
    assert cli.main(["init", "my work/第一"]) == 0
    assert files_in(home / "my work/第一") == [TOUR, "01_add.ipynb", "data/x.txt"]
    assert (home / "my work/第一" / TOUR).read_text() == TOUR


def test_init_keeps_an_edited_file_and_restores_a_missing_one(home, capsys):
    (home / TOUR).write_text("my notes")
    assert cli.main(["init", "."]) == 0
    assert (home / TOUR).read_text() == "my notes"
    report = capsys.readouterr().out
    assert f"kept  {TOUR}" in report
    assert "wrote 01_add.ipynb" in report


def test_init_does_not_write_through_a_dangling_link(home):
    (home / TOUR).symlink_to(home / "elsewhere")
    assert cli.main(["init", "."]) == 0
    assert not (home / "elsewhere").exists()


def test_a_failed_copy_leaves_no_partial_chapter(home, monkeypatch, capsys):
    def disk_full(reader, writer):
        writer.write(b"{")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(chapters.shutil, "copyfileobj", disk_full)
    assert cli.main(["init", "."]) == 1
    assert files_in(home) == []
    assert "No space left" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["init", "lab"])
def test_a_file_is_refused_as_the_folder(home, started, capsys, command):
    (home / "notes").write_text("mine")
    assert cli.main([command, "notes"]) == 1
    assert "notes exists and is not a folder" in capsys.readouterr().err
    assert (home / "notes").read_text() == "mine"
    assert started == []


def test_an_install_without_chapters_says_so(home, monkeypatch, capsys):
    monkeypatch.setattr(chapters, "_PACKAGE", home / "empty")
    assert cli.main(["init", "."]) == 1
    assert "the chapters are missing" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "required: COMMAND"),
        (["open"], "invalid choice"),
        (["init"], "required: DIR"),
        (["init", ""], "name is empty"),
        (["init", "a", "--force"], "unrecognized arguments: --force"),
        (["lab", "a", "b"], "unrecognized arguments: b"),
    ],
)
def test_bad_usage_names_the_cause(home, capsys, words, cause):
    with pytest.raises(SystemExit, match="2"):
        cli.main(words)
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "folder", "options"),
    [
        ([], "workbench-chapters", []),
        (["--port", "8890"], "workbench-chapters", ["--port", "8890"]),
        (["mine", "--no-browser"], "mine", ["--no-browser"]),
        (["mine", "--", "--help"], "mine", ["--help"]),
    ],
)
def test_lab_writes_the_chapters_and_forwards_options(home, started, words, folder, options):
    assert cli.main(["lab", *words]) == 0
    assert started == [(home / folder, options)]
    assert (home / folder / TOUR).is_file()


def test_lab_in_a_folder_of_chapters_opens_that_folder(home, started):
    (home / TOUR).write_text("my notes")
    cli.main(["lab"])
    assert started == [(home, [])]


@pytest.mark.parametrize(
    ("pyproject", "opened"),
    [
        ('[project]\nname = "ascendc-workbench"', "notebooks"),
        ('[project]\nname = "another"', "docs/workbench-chapters"),
        ("not TOML", "docs/workbench-chapters"),
    ],
)
def test_lab_opens_notebooks_only_in_a_checkout_of_this_project(
    home, started, monkeypatch, pyproject, opened
):
    (home / "pyproject.toml").write_text(pyproject)
    (home / "notebooks").mkdir()
    (home / "docs").mkdir()
    monkeypatch.chdir(home / "docs")
    cli.main(["lab"])
    assert started == [(home / opened, [])]
    assert files_in(home / "notebooks") == []


def test_the_command_starts_without_the_notebook_stack():
    code = "import sys, workbench.cli; print({'jupyterlab', 'plotly', 'IPython'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.fixture
def server(tmp_path):
    """What a real `workbench lab` reports about itself, once it answers."""
    folders = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR")
    environment = os.environ | {name: str(tmp_path / name) for name in folders}
    command = [sys.executable, "-m", "workbench", "lab", "my work", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL) as process:
        try:
            for _ in range(600):
                assert process.poll() is None, "JupyterLab stopped"
                if list(tmp_path.glob("JUPYTER_RUNTIME_DIR/jpserver-*-open.html")):
                    break
                time.sleep(0.2)
            [report] = tmp_path.glob("JUPYTER_RUNTIME_DIR/jpserver-*.json")
            yield json.loads(report.read_text())
        finally:
            process.terminate()


def test_lab_serves_the_tour_on_loopback_behind_a_token(server, tmp_path):
    assert server["hostname"] == "localhost"
    assert server["root_dir"] == str(tmp_path / "my work")
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with fetch(f"{server['url']}?token={server['token']}", timeout=60) as page:
        assert f"/lab/tree/{TOUR}" in page.url
    with pytest.raises(urllib.error.HTTPError, match="403"):
        fetch(f"{server['url']}api/contents/{TOUR}", timeout=60)
