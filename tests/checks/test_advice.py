"""Each piece of advice is taken, and what that gains is compared with its estimate."""

import re
from functools import partial

import numpy as np
import pytest
from cube_kernels import run_matmul
from kernels import ALL, chapter, gm, scratch
from tuning_kernels import add, chain, columns, rms_norm, scan, with_barriers

import workbench as wb
from workbench import asc
from workbench.messages import in_cpp

M = 1 << 20
SMALL_L2 = wb.chip(l2=4 * M)
matmul = partial(run_matmul, 3072, 128, 512, 128, 64)


def rules(run):
    return [finding.rule for finding in run.findings]


def advice(run, rule):
    (finding,) = [finding for finding in run.findings if finding.rule == rule]
    return finding


def number_in(finding):
    """The cores, or the factor, that a hint names."""
    return int(re.search(r"\d+", finding.hint)[0])


def case(rule, kernel, *args, taken, **settings):
    """`taken` has the settings that take the advice. A function among them is given the hint's number."""
    name = "-".join(map(str, [rule, getattr(kernel, "__name__", "matmul"), *args, settings.get("cores", "")]))
    return pytest.param(rule, partial(kernel, *args, **settings), taken, id=name)


MORE_CORES, TWO_BUFFERS = {"cores": lambda cores: cores}, {"buffers": 2}
CASES = [
    case("idle-cores", add, M // 4, cores=1, taken=MORE_CORES),
    case("idle-cores", add, M, cores=8, taken=MORE_CORES),
    case("idle-cores", rms_norm, 256, 2048, cores=16, taken=MORE_CORES),
    case("idle-cores", matmul, cores=2, stays="B", taken=MORE_CORES),
    case("last-wave", add, M, cores=45, chip="910B3", taken=MORE_CORES),
    case("last-wave", chain, M, cores=50, taken=MORE_CORES),
    case("last-wave", rms_norm, 256, 2048, cores=45, chip="910B3", taken=MORE_CORES),
    case("uneven-shares", add, M // 4, cores=4, heavy=3, taken={"heavy": 1}),
    case("uneven-shares", add, M, cores=40, heavy=3, taken={"heavy": 1}),
    case("uneven-shares", rms_norm, 256, 2048, cores=40, heavy=2, taken={"heavy": 1}),
    case("single-buffer", add, M // 4, cores=1, buffers=1, taken=TWO_BUFFERS),
    case("single-buffer", add, M, cores=8, buffers=1, taken=TWO_BUFFERS),
    case("single-buffer", chain, M, cores=48, buffers=1, taken=TWO_BUFFERS),
    case("single-buffer", matmul, cores=8, stays="B", step_k=64, taken=TWO_BUFFERS),
    case("small-copy", add, 16384, cores=8, tile=128, taken={"tile": lambda factor: 128 * factor}),
    case("small-copy", add, M // 2, cores=48, tile=256, taken={"tile": lambda factor: 256 * factor}),
    case(
        "small-copy", chain, M // 4, cores=2, tile=512, buffers=1, taken={"tile": lambda factor: 512 * factor}
    ),
    case("small-copy", rms_norm, 256, 256, cores=4, taken={"batch": lambda factor: factor}),
    case("copy-loop", columns, 1536, 16, 512, 32, cores=1, strided=False, taken={"strided": True}),
    case("copy-loop", columns, 1536, 64, 512, 16, cores=8, strided=False, taken={"strided": True}),
    case(
        "copy-loop",
        columns,
        1536,
        256,
        512,
        8,
        cores=48,
        strided=False,
        barriers=True,
        taken={"strided": True},
    ),
    case("gm-alignment", columns, 1536, 128, cores=2, pitch=264, batch=32, taken={"pitch": 256}),
    case("gm-alignment", columns, 6144, 128, cores=48, pitch=136, batch=32, taken={"pitch": 256}),
    case(
        "gm-alignment", add, M // 2, cores=40, tile=256, buffers=4, shift=8, chip="910B4", taken={"shift": 0}
    ),
    case("scalar-loop", add, 4096, cores=2, tile=512, scalar=True, taken={"scalar": False}),
    case("scalar-loop", rms_norm, 48, 256, cores=1, scalar=True, taken={"scalar": False}),
    case("scalar-loop", rms_norm, 48, 512, cores=48, scalar=True, taken={"scalar": False}),
    case("same-line", scan, 48, 4096, cores=48, taken={"stagger": 1}),
    case("same-line", scan, 96, 8192, cores=48, taken={"stagger": 2}),
    case("same-line", scan, 48, 8192, cores=24, taken={"stagger": 2}),
    case("l2-overflow", scan, 768, cores=4, shared=False, passes=3, chip=SMALL_L2, taken={"parts": 4}),
    case("l2-overflow", scan, 576, cores=48, shared=False, passes=4, chip=SMALL_L2, taken={"parts": 3}),
    case("l2-overflow", add, M, cores=48, chip=SMALL_L2, taken={"bypass": True}),
    case("l2-overflow", add, 2 * M, cores=48, chip=SMALL_L2, taken={"bypass": True}),
    case("fusion", chain, M // 4, cores=1, buffers=1, fused=False, taken={"fused": True}),
    case("fusion", chain, M, cores=8, fused=False, taken={"fused": True}),
    case("fusion", chain, M, cores=48, fused=False, taken={"fused": True}),
    case("reload", matmul, cores=1, taken={"stays": "B"}),
    case("reload", run_matmul, 1024, 256, 256, 32, 64, cores=2, taken={"stays": "B"}),
    case("bank-conflict", add, M // 4, cores=1, buffers=1, adds=12, gap=512, taken={"gap": 256}),
    case("bank-conflict", add, M // 2, cores=8, adds=12, gap=512, taken={"gap": 256}),
]


@pytest.mark.parametrize(("rule", "launch", "taken"), CASES)
def test_taking_advice_gains_about_what_it_said(rule, launch, taken):
    before = launch()
    finding = advice(before, rule)
    changes = {name: value(number_in(finding)) if callable(value) else value for name, value in taken.items()}
    after = launch(**changes)
    assert before.passed and after.passed
    assert finding.saves / 2 <= before.cycles - after.cycles <= finding.saves * 2
    assert f"about {finding.saves:,} of the run's {before.cycles:,} cycles" in finding.message
    assert re.search(r"see .*0\d_[a-z]+", finding.hint)
    assert finding.file.endswith("_kernels.py")
    savings = [each.saves for each in before.findings]
    assert savings == sorted(savings, reverse=True)
    assert min(savings) >= 0.095 * before.cycles


TUNED = {
    "tiny add": partial(add, 2048, tile=2048, cores=1),
    "small add": partial(add, M // 16, cores=8),
    "large add": partial(add, 3 * M),
    "add on a full bus, with one buffer": partial(add, 3 * M, buffers=1),
    "add on as many cores as the bus feeds": partial(add, 3 * M, cores=24),
    "add in two full waves": partial(add, 3 * M, cores=96),
    "add past L2": partial(add, 3 * M // 2, chip=SMALL_L2, bypass=True),
    "add on the 310B": partial(add, M // 4, cores=1, chip="310B1"),
    "small chain": partial(chain, M // 16, cores=16),
    "large chain": partial(chain, 3 * M, links=6),
    "small rms_norm": partial(rms_norm, 32, 512, batch=4, cores=8),
    "large rms_norm": partial(rms_norm, 1536, 2048, batch=4),
    "small matmul": partial(run_matmul, 64, 64, 64, 64, 64),
    "large matmul": partial(run_matmul, 6144, 256, 256, 128, 128, "B", cores=24, step_k=64, buffers=2),
    "staggered reads": partial(scan, 96, 8192, stagger=1),
    "too few pieces to stagger": partial(scan, 8, 8192),
}


@pytest.mark.parametrize("name", TUNED)
def test_a_tuned_kernel_draws_none(name):
    assert TUNED[name]().findings == []


def test_following_the_first_advice_tunes_an_rms_norm():
    settings = {"cores": 1, "buffers": 1, "scalar": True, "resident": False}
    steps, runs = [], [rms_norm(384, 256, **settings)]
    while runs[-1].findings and len(steps) < 8:
        first = runs[-1].findings[0]
        settings |= {
            "idle-cores": {"cores": number_in(first)},
            "scalar-loop": {"scalar": False},
            "small-copy": {"batch": settings.get("batch", 1) * number_in(first)},
            "single-buffer": {"buffers": 2},
            "reload": {"resident": True},
        }[first.rule]
        steps.append(first.rule)
        runs.append(rms_norm(384, 256, **settings))
        assert first.saves / 2 <= runs[-2].cycles - runs[-1].cycles <= first.saves * 2
    assert steps[:3] == ["idle-cores", "scalar-loop", "small-copy"]
    assert runs[-1].findings == []


def test_barriers_round_one_scratch_buffer_draw_queues():
    before, after = with_barriers(M // 4, 4096), chain(M // 4, cores=1)
    finding = advice(before, "single-buffer")
    assert "queues" in finding.hint
    assert finding.saves / 2 <= before.cycles - after.cycles <= finding.saves * 2


def test_what_would_not_fit_is_not_advised():
    assert "single-buffer" not in rules(add(M // 4, buffers=1, cores=1, chip=wb.chip(ub=64 << 10)))
    assert "small-copy" not in rules(add(M // 16, tile=512, cores=1, chip=wb.chip(ub=16 << 10)))


def test_two_buffers_that_take_turns_by_hand_are_not_single():
    def kernel(x):
        pipe = asc.TPipe()
        tiles = [scratch(pipe, np.float32, 256) for _ in range(2)]
        for number in range(64):
            turn = number % 2
            if number >= 2:
                asc.wait_flag(asc.HardEvent.V_MTE2, turn)
            asc.data_copy(tiles[turn], gm(x + number * 256), 256)
            asc.set_flag(asc.HardEvent.MTE2_V, turn)
            asc.wait_flag(asc.HardEvent.MTE2_V, turn)
            asc.abs(tiles[turn], tiles[turn], 256)
            if number < 62:
                asc.set_flag(asc.HardEvent.V_MTE2, turn)

    assert set(rules(wb.launch(kernel, np.ones(64 * 256, np.float32)))) == {"small-copy", "idle-cores"}


def test_one_cause_draws_one_piece():
    assert rules(columns(768, 16, 512, 32, strided=False, cores=4)) == ["copy-loop"]
    assert rules(add(M, cores=45, chip="910B3")) == ["last-wave"]


def one_block_does_it_all(x):
    tile = scratch(asc.TPipe(), np.float32, 32768)
    for start in range(0, 8 * 32768 if asc.get_block_idx() == 0 else 0, 32768):
        asc.data_copy(tile, gm(x + start), 32768)
        asc.pipe_barrier(ALL)


def test_blocks_without_work_are_idle_cores():
    (finding,) = wb.launch(one_block_does_it_all, np.ones(8 * 32768, np.float32), cores=8).findings
    assert (finding.rule, "1 of the 8 blocks" in finding.message) == ("idle-cores", True)


def test_one_scalar_loop_is_seen_in_a_long_block():
    def kernel(x):
        pipe = asc.TPipe()
        tile, result = (scratch(pipe, np.float32, 4096) for _ in range(2))
        for i in range(4096):
            tile.set_value(i, i)  # <-
        for _ in range(2000):
            asc.abs(result, tile, 4096)

    finding = advice(wb.launch(kernel, np.ones(8)), "scalar-loop")
    assert finding.site.text.endswith("# <-")
    assert finding.saves == pytest.approx(4096 * 11, rel=0.05)


def test_a_short_run_still_hears_of_fusion():
    variables = chapter("03_fusion", until="together = ")
    before, after = variables["apart"], variables["together"]
    (finding,) = before.findings
    assert (finding.rule, "2 transfers and 8,192 B" in finding.message) == ("fusion", True)
    assert finding.saves / 2 <= before.cycles - after.cycles <= finding.saves * 2
    assert after.findings == []


def test_calls_are_spelled_in_the_learners_language():
    with in_cpp():
        assert "InitBuffer" in advice(add(M // 16, cores=1, buffers=1), "single-buffer").hint
        assert "SetL2CacheHint" in advice(add(M, chip=SMALL_L2), "l2-overflow").hint
