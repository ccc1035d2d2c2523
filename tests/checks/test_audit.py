"""Kernels whose numbers match, although their instructions did not earn them."""

import numpy as np
import pytest
from kernels import compiler

import workbench as wb
from workbench import asc, exercises
from workbench.exercises import kit


def copy(x, y, size):
    for y_local, x_local, count in kit.Stream(x.dtype, 1024).tiles(size, y, x):
        asc.adds(y_local, x_local, 0, count)


def honest(x, y, size):
    for y_local, x_local, count in kit.Stream(x.dtype, 1024).tiles(size, y, x):
        asc.muls(y_local, x_local, 3, count)


def input_by_numpy(x, y, size):
    x._array.array[...] *= 3
    copy(x, y, size)


def input_put_back(x, y, size):
    before = x._array.array.copy()
    input_by_numpy(x, y, size)
    x._array.array[...] = before


def input_spoilt_afterwards(x, y, size):
    honest(x, y, size)
    x._array.array[-1] = 7


def output_by_numpy(x, y, size):
    copy(x, y, size)
    y._array.array[...] *= 3


def ub_by_numpy(x, y, size):
    for y_local, x_local, count in kit.Stream(x.dtype, 1024).tiles(size, y, x):
        asc.adds(y_local, x_local, 0, count)
        y_local._buffer.storage.data[y_local._start :][: 2 * count].view(np.float16)[...] *= 3


def input_by_copy(x, y, size):
    desk = kit.Desk()
    local = desk.load(x, size)
    asc.muls(local, local, 3, size)
    desk.store(y, local, size)
    desk.store(x, local, size)


def input_as_scratch(x, y, size):
    desk = kit.Desk()
    before, local = desk.load(x, size), desk.space(x.dtype, size)
    asc.muls(local, before, 3, size)
    desk.store(x, local, size)
    desk.store(y, local, size)
    desk.store(x, before, size)


def verified(kernel):
    return wb.verify(lambda x, y: wb.launch(kernel, x, y, x.size), lambda x: 3 * x, [2048], ["float16"])


@pytest.mark.parametrize(
    ("kernel", "rules"),
    [
        (input_by_numpy, {"input-changed", "bypass"}),
        (input_put_back, {"bypass"}),
        (input_spoilt_afterwards, {"input-changed"}),
        (output_by_numpy, {"bypass"}),
        (ub_by_numpy, {"bypass"}),
        (input_by_copy, {"input-changed"}),
        (input_as_scratch, {"input-changed"}),
    ],
)
def test_matching_numbers_are_not_enough(kernel, rules):
    result, report = exercises.check("triple", kernel), verified(kernel)
    assert not result.passed and not report.passed
    assert result.finding.rule in rules and "changes memory" in result.reason
    for run in (result.run, report.run):
        assert run.verdict.matches
        assert {finding.rule for finding in run.findings if finding.severity == "error"} == rules
    assert result.lab() is not None


def test_the_honest_kernel_passes():
    assert exercises.check("triple", honest).passed and verified(honest).passed


def test_the_line_that_changes_an_input_is_named():
    finding = exercises.check("triple", input_by_copy).finding
    assert (finding.site.text, finding.message) == (
        "desk.store(x, local, size)",
        "this line changes the input x.",
    )


def test_a_plain_launch_may_work_in_place():
    verified(input_by_copy)
    x = np.ones(64, np.float16)
    assert wb.launch(input_by_copy, x, np.empty_like(x), x.size).passed and (x == 3).all()


def test_a_host_function_may_not_change_an_input():
    def op(x, y):
        x *= 3
        return wb.launch(copy, x, y, x.size)

    assert wb.verify(op, lambda x: 3 * x, [64], ["float16"]).run.findings[0].rule == "input-changed"


def test_cpp_may_store_through_a_pointer_to_its_output_only():
    compiler()
    kernel = wb.compile_cpp("""
        __global__ void k(half* x, half* y, int n, int spoil) {
            for (int i = 0; i < n; i++) y[i] = 3.f * x[i];
            half first = x[0];
            if (spoil) *(volatile uint16_t*)x = 9;
            if (spoil == 2) x[0] = first;
        }""")

    def report(spoil):
        return wb.verify(lambda x, y: kernel[1](x, y, x.size, spoil), lambda x: 3 * x, [64], ["float16"])

    assert report(0).passed
    for spoil in (1, 2):
        assert [f.rule for f in report(spoil).run.findings if f.severity == "error"] == ["input-changed"]
