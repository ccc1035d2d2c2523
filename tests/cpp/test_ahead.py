"""The headers that a notebook has made before any build asks for them."""

import os
import subprocess
import sys

import pytest
from kernels import compiler

import workbench as wb
from workbench.cpp import building
from workbench.cpp.building import ahead, steps


@pytest.fixture
def folder(tmp_path, monkeypatch):
    compiler()
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path))
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    return tmp_path


def test_builds_find_all_that_they_share_and_it_is_made_once(folder, monkeypatch):
    if not building.compiler.is_gcc():
        pytest.skip("only g++ loads precompiled headers")
    assert ahead.start().wait() == 0
    made = set(folder.glob("*-????????.*"))
    assert sorted(path.suffix for path in made) == [".gch", ".gch", ".o", ".pch"]
    outputs, execute = [], steps.execute
    monkeypatch.setattr(
        steps, "execute", lambda words, **more: outputs.extend(words) or execute(words, **more)
    )
    wb.load_operator(wb.example("SinhCustom"))
    wb.compile_cpp(wb.example("kernels/fusion.cpp"))
    assert "program" in outputs and not {"-c", "-xc++-header"} & set(outputs)
    assert set(folder.glob("*-????????.*")) == made
    assert ahead.start() is None


def test_nothing_starts_without_a_compiler_or_a_cache(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("CXX", "no-such-compiler")
        assert ahead.start() is None
    (folder / "file").touch()
    monkeypatch.setenv("WORKBENCH_CACHE", str(folder / "file" / "cache"))
    assert ahead.start() is None


def test_nothing_starts_outside_a_notebook(folder):
    subprocess.run([sys.executable, "-c", "import IPython, workbench"], check=True)
    assert not list(folder.iterdir())
