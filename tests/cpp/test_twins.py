"""The C++ kernels against the chapters' Python ones: the same bytes, transfers and cycles."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from kernels import chapter, compiler, random

import workbench as wb
from workbench import asc

pytestmark = pytest.mark.usefixtures("cxx")


@pytest.fixture
def cxx():
    compiler()


def assert_twins(python, cpp, like):
    outputs = np.full_like(like, np.nan), np.full_like(like, np.nan)
    one, other = python(outputs[0]), cpp(outputs[1])
    assert outputs[0].tobytes() == outputs[1].tobytes()
    assert not np.isnan(outputs[0]).any()
    assert (one.routes, one.cycles) == (other.routes, other.cycles)
    assert [finding.rule for finding in one.findings] == [finding.rule for finding in other.findings]


class Plan(asc.TilingData):
    size: asc.uint32
    tile: asc.uint32


def chapter_add():
    cells = json.loads((Path(__file__).parents[2] / "notebooks/08_cpp.ipynb").read_text("utf-8"))["cells"]
    return next("".join(cell["source"][1:]) for cell in cells if cell["source"][0] == "%%ascendc\n")


@pytest.mark.parametrize("call", re.findall(r"\w+\.(?:EnQue|FreeTensor)\(\w+\);", chapter_add()))
def test_deleting_a_queue_call_is_reported(call):
    x = random(512)
    with pytest.raises(wb.KernelError, match=r"queue-empty|no-free-buffer"):
        wb.compile_cpp(chapter_add().replace(call, ""))[1](x, x, x.copy(), Plan(size=512, tile=128))


def test_add():
    cpp = wb.compile_cpp(chapter_add())
    python, (x, y) = chapter("01_add", until="def add(")["add"], random((2, 16384))
    assert_twins(
        lambda z: python[8](x, y, z, x.size, 128, 2),
        lambda z: cpp[8](x, y, z, Plan(size=x.size, tile=128)),
        x,
    )


def test_sinh():
    lesson, cpp, x = (
        chapter("02_sinh", until="def sinh("),
        wb.compile_cpp(wb.example("kernels/sinh.cpp")),
        random(8192),
    )
    arguments = x.size, 512, 2
    assert_twins(
        lambda y: lesson["sinh"][4](x, y, *arguments, lesson["InHalf"]), lambda y: cpp[4](x, y, *arguments), x
    )


def test_fusion():
    lesson, cpp = chapter("03_fusion", until="def fused("), wb.compile_cpp(wb.example("kernels/fusion.cpp"))
    x, middle = random((2, 1024), np.float32)
    assert_twins(
        lambda y: lesson["through_gm"][1](x, middle, y, 1024), lambda y: cpp[1](x, middle, y, 1024, False), x
    )
    assert_twins(lambda y: lesson["fused"][1](x, y, 1024), lambda y: cpp[1](x, middle, y, 1024, True), x)


@pytest.mark.parametrize("stays", ["none", "B"])
def test_residency(stays):
    python = chapter("05_matmul_residency", until="def matmul(")["matmul"]
    cpp, a, b = wb.compile_cpp(wb.example("kernels/residency.cpp")), random((1984, 256)), random((256, 32))
    sizes, c = (1984, 256, 32, 992, 16), np.empty((1984, 32), np.float32)
    assert_twins(
        lambda c: python[1](a, b, c, *sizes, stays, 1, 1), lambda c: cpp[1](a, b, c, *sizes, stays == "B"), c
    )


def test_the_exam_project_is_told_what_it_misses_and_a_new_shape_needs_no_build(monkeypatch):
    op = wb.load_operator(wb.example("SinhCustom"))
    assert wb.verify(op, np.sinh, [(8, 2048)]).passed
    monkeypatch.setenv("CXX", "no-such-compiler")
    (finding,) = wb.verify(op, np.sinh, [16_400]).run.findings
    assert ", ".join(f"{2050 * core + 2048}..{2050 * core + 2049}" for core in range(8)) in finding.message
    with pytest.raises(wb.BuildError, match="apt install"):
        wb.compile_cpp("__global__ void k() {}")
