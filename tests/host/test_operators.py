import numpy as np
import pytest
from kernels import chapter, gm, random

import workbench as wb
from workbench import asc


@pytest.fixture(scope="module")
def lesson():
    return chapter("06_tiling", until="add = wb.operator")


@pytest.mark.parametrize("seed", range(40))
def test_the_chapters_add_passes_at_any_size(lesson, seed):
    rng = np.random.default_rng(seed)
    size = (1, 1_000_000)[seed] if seed < 2 else int(10 ** rng.uniform(0, 6))
    options = {"max_cores": int(rng.integers(1, 60)), "tile": int(rng.integers(16, 9000)) + size // 200}
    x, y = (random(size, ("float16", "float32")[seed % 2], n) for n in (1, 2))
    z = np.full_like(x, np.nan)
    run = lesson["add"](x, y, z, chip=("910B1", "910B4", "310B1")[seed % 3], **options)
    assert z.tobytes() == (x + y).tobytes()
    assert not [finding for finding in run.findings if finding.severity != "advice"]


@pytest.mark.filterwarnings("ignore:the default value")
def test_the_chapters_matmul_passes_at_any_shape():
    matmul = chapter("06_tiling", until="matmul = wb.operator")["matmul"]
    shapes = [[(m, k), (k, n)] for m, k, n in np.random.default_rng(0).integers(1, 400, (12, 3)).tolist()]
    assert wb.verify(matmul, np.matmul, shapes).passed


def test_verify_tries_the_awkward_sizes_and_names_the_first_wrong_element(lesson):
    report = wb.verify(lambda x, y, z: lesson["first_add"][8](x, y, z, x.size), np.add)
    cases = {case.size: case for case in report if case.dtype == "half"}
    assert {1, 15, 17, 127, 129, 1009, 2047, 2049, 16_384, 16_400} <= cases.keys()
    assert [size for size, case in cases.items() if case.passed] == [16_384]
    assert {case.dtype for case in report} == {"half", "float"}
    assert "z[2048] (never written)" in repr(report) and "lost-tail" in report._repr_html_()
    assert not report.passed and not report.run.passed


def test_verify_names_the_core_and_tile_of_a_wrong_value(lesson):
    report = wb.verify(lesson["add"], lambda x, y: x + y + (np.arange(x.size) == 3100), [16_384], ["float32"])
    assert "z[3100] (core 1, tile 1)" in repr(report)


class Count(asc.TilingData):
    value: asc.int32


def test_context_workspace_and_key():
    def host(context):
        assert (context.shapes, context.dtypes) == ([(2, 3), (1,)], [asc.half, asc.int32])
        assert (context.core_count, context.ub_size) == (40, 196_608)
        assert context.get_tiling_data(Count).value == 0
        context.get_tiling_data(Count).value = context.attrs["value"]
        context.set_block_dim(1)
        context.set_tiling_key(7)
        context.set_workspace_size(4)

    def kernel(x, y, workspace, tiling):
        spare = gm(workspace.reinterpret_cast(asc.int32))
        spare.set_value(0, asc.get_tiling_data(Count, tiling).value)
        gm(y).set_value(0, spare.get_value(0) + asc.tiling_key_is(7))

    op, y = wb.operator(kernel, host), np.zeros(1, np.int32)
    for _ in range(2):
        assert op(random((2, 3)), y, chip="910B3", value=41).expect(y, 42).passed


def test_wrong_calls_are_explained(lesson):
    add, x = lesson["add"], random(16)
    with pytest.raises(TypeError, match=r"op\(x, y, z\)"):
        add(x, x)
    with pytest.raises(TypeError, match="chooses the cores"):
        add[8]
    with pytest.raises(TypeError, match="argument y is a list"):
        add(x, [1], x)
    with pytest.raises(ValueError, match="set_block_dim"):
        wb.operator(lesson["add_kernel"], lambda context: None)(x, x, x)
    with pytest.raises(TypeError, match="takes an operator"):
        wb.verify(lesson["first_add"], np.add)
    with pytest.raises(ValueError, match="at least one"):
        wb.verify(add, np.add, sizes=[])


@pytest.mark.parametrize(
    "reference",
    [
        lambda x, alpha: x * alpha,
        lambda x, alpha=1.0: x * alpha,
        lambda x, *, alpha: x * alpha,
        lambda x, **attributes: x * np.prod(list(attributes.values())),
        lambda x: x * 2,
    ],
)
def test_verify_gives_the_reference_the_attributes_that_it_takes(reference):
    def scale(x, y, alpha, chip):
        def kernel(x, y):
            source, target = asc.GlobalTensor(), asc.GlobalTensor()
            source.set_global_buffer(x)
            target.set_global_buffer(y)
            target.set_value(0, source.get_value(0) * alpha)

        return wb.launch(kernel, x, y, chip=chip)

    assert wb.verify(scale, reference, [1], ["float32"], alpha=2.0, chip="910B1").passed
    assert wb.verify(scale, reference, [1], ["float32"], attrs={"alpha": 2.0}, chip="910B1").passed


@pytest.mark.parametrize(
    ("handles", "required", "counts", "passes"),
    [
        ("none", None, False, True),
        ("none", True, True, False),
        ("rows", None, True, False),
        ("all", None, True, True),
    ],
)
def test_broadcasting_counts_if_it_is_required_or_shown(lesson, handles, required, counts, passes):
    def add(x, y, z):
        is_row = min(x.ndim, y.ndim) == 1
        if handles == "all" or (handles == "rows" and is_row):
            x, y = (np.broadcast_to(each, z.shape).copy() for each in (x, y))
        elif x.shape != y.shape:
            x = y = np.zeros_like(z)
        return lesson["add"](x, y, z)

    report = wb.verify(add, np.add, dtypes=["float32"], ranks=[2], broadcasts=required)
    assert (len(report.cases) > 2, report.passed) == (counts, passes)
    assert bool(report.notes) != counts


def test_the_first_line_and_the_figures_are_of_what_matters(lesson):
    report = wb.verify(lambda x, y, z: lesson["first_add"][8](x, y, z, x.size), np.add, [1, 16_384, 16_400])
    assert "only at friendly sizes" in repr(report).splitlines()[0]
    assert (report.telling.case.size, report.largest.case.size) == (16_400, 16_384)
