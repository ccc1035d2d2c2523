import os
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement

JUNK = ("__pycache__", ".ipynb_checkpoints", ".workbench-progress.json")


def files_in(folder):
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {name.as_posix() for name in names if not set(JUNK) & set(name.parts)}


@pytest.fixture(scope="module")
def unpacked_wheel(checkout, tmp_path_factory):
    """A wheel built by way of the source archive, from a tree in which JupyterLab left a checkpoint."""
    scratch = tmp_path_factory.mktemp("wheel")
    source = scratch / "source"
    for name in ("workbench", "notebooks"):
        shutil.copytree(checkout / name, source / name, ignore=shutil.ignore_patterns(*JUNK))
    for path in checkout.iterdir():
        if path.is_file():
            shutil.copy(path, source)
    (source / "notebooks/.ipynb_checkpoints").mkdir()
    (source / "notebooks/.ipynb_checkpoints/00_tour-checkpoint.ipynb").write_text("{}")
    (source / "notebooks/.workbench-progress.json").write_text("{}")
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", source], cwd=scratch, check=True)
    [wheel] = source.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(scratch / "site")
    return scratch / "site"


def test_the_wheel_holds_every_source_file_and_chapter(checkout, unpacked_wheel):
    chapters = {f"notebooks/{name}" for name in files_in(checkout / "notebooks")}
    assert files_in(unpacked_wheel / "workbench") == files_in(checkout / "workbench") | chapters
    assert not list(unpacked_wheel.rglob(".ipynb_checkpoints"))
    assert not list(unpacked_wheel.rglob(".workbench-progress.json"))


def test_the_wheel_installs_one_package_and_its_command(unpacked_wheel):
    [metadata] = unpacked_wheel.glob("ascendc_workbench-*.dist-info")
    data = metadata.with_suffix(".data")
    assert {path.name for path in unpacked_wheel.iterdir()} == {"workbench", metadata.name, data.name}
    assert files_in(data / "data/share/jupyter") == {
        "labextensions/ascendc-workbench/install.json",
        "labextensions/ascendc-workbench/package.json",
        "labextensions/ascendc-workbench/static/remoteEntry.js",
        "lab/settings/overrides.d/ascendc-workbench.json",
    }
    assert "workbench = workbench.cli:main" in (metadata / "entry_points.txt").read_text()


def test_the_wheel_writes_its_own_chapters_outside_the_checkout(checkout, unpacked_wheel, tmp_path):
    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(unpacked_wheel)}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment, text=True)

    origin = python("-c", "from workbench.cli import chapters; print(chapters.shipped())")
    assert origin.strip() == str(unpacked_wheel / "workbench" / "notebooks")
    python("-m", "workbench", "init", "mine")
    assert files_in(tmp_path / "mine") == files_in(checkout / "notebooks")


def test_binder_pins_every_dependency_within_its_range(checkout):
    lines = (checkout / "binder/requirements.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    project = tomllib.loads((checkout / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for requirement in map(Requirement, project["dependencies"]):
        assert pins[requirement.name] in requirement.specifier
