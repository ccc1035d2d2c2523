"""The timing model against the vendor's published measurements, and the README's figure against both."""

import importlib

import pytest


@pytest.fixture(scope="module")
def fidelity(checkout):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(checkout / "benchmarks")
        yield importlib.import_module("fidelity")


def test_a_third_of_the_kernels_is_held_out_with_matmuls_and_l2_cases(fidelity):
    held_out = {point.name for point in fidelity.KERNELS if point.role == fidelity.HELD_OUT}
    assert 3 * len(held_out) >= len(fidelity.KERNELS)
    assert held_out >= {"A3", "B9", "B10", "C5", "D0", "D2", "D3", "D4", "D9", "E", "P4b"}


def test_times_are_within_the_bar(fidelity):
    for role in (fidelity.HELD_OUT, fidelity.FITTED):
        for errors in (fidelity.time_errors(role), fidelity.call_errors(role)):
            assert sum(errors) / len(errors) < 0.10 and max(errors) < 0.25, (role, errors)


def test_the_matmul_object_ranks_the_published_variants_as_measured(fidelity):
    times = [point.model() for point in fidelity.BY_OBJECT]
    assert times == sorted(times, reverse=True)
    assert times == pytest.approx([point.measured for point in fidelity.BY_OBJECT], rel=0.25)


def test_busy_times_are_within_thirty_percent(fidelity):
    for point in fidelity.KERNELS:
        errors = fidelity.errors(point)
        assert max(map(abs, errors.values())) < 0.30, (point.name, errors)


@pytest.mark.parametrize("page", ["README.md", "docs/fidelity.md"])
def test_the_quoted_figure_is_that_of_the_held_out_kernels(fidelity, checkout, page):
    assert fidelity.headline() in " ".join((checkout / page).read_text("utf-8").split())
