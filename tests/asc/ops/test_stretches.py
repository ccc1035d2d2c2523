"""A scalar loop gives the same run through windows as it does with an instruction for each access."""

import os
from collections import Counter
from functools import partial

import numpy as np
import pytest
import scalar_programs as programs
from kernels import compiler

import workbench as wb
from workbench import asc
from workbench.asc.ops import stretches
from workbench.checks.batches import Batch, count_of
from workbench.exercises.budgets import scalar_accesses
from workbench.figures import strips
from workbench.figures.rows import Row
from workbench.figures.views import views_of
from workbench.host.auditing import audited
from workbench.machine import dtypes
from workbench.results.profiling.measures import Measures

MORE = int(os.environ.get("WORKBENCH_MORE_SEEDS", 1))


def set_windows(monkeypatch, after, singles=0):
    """Windows open after so many accesses, and fill up soon. So many accesses of a launch are in no batch."""
    for name in ("EXACT_IN_CORE", "EXACT_IN_STRETCH"):
        monkeypatch.setattr(stretches, name, after)
    monkeypatch.setattr(stretches, "EXACT_IN_LAUNCH", max(after, singles))
    monkeypatch.setattr(stretches, "MOST_NOTES", 50)


def launched(*args, **options):
    try:
        return wb.launch(*args, **options)
    except wb.KernelError as error:
        return error.run


def batches(run):
    return sum(type(each) is Batch for block in run.blocks for each in block.instructions)


def marks(finding):
    if finding.rule == "unwritten-output":  # it marks the last write, which may be a whole batch
        return [(index, each.site.line) for index, each in finding.marks]
    return [(index, each.op, each.site.line, each.start, each.end) for index, each in finding.marks]


def observed(run, arrays):
    """All that a learner can see of a run, but for the bars of its scalar pipe."""
    profile = Measures(run)
    seen = {
        "bytes": [array.tobytes() for array in arrays],
        "text": repr(run),
        "findings": [(repr(each), each.saves, each.blocks, marks(each)) for each in run.findings],
        "suspects": list(map(repr, run._suspects)),
        "ends": [(block.end, count_of(block.instructions), block.busy_cycles(0)) for block in run.blocks],
        "others": [
            (each.op, each.start, each.end, each.tile)
            for block in run.blocks
            for each in block.instructions
            if each.op not in ("get_value", "set_value")
        ],
        "lines": [
            (line.site.line, line.instructions, round(sum(line.busy.values()), 6), line.path)
            for line in profile.lines
        ],
        "accesses": scalar_accesses(run),
        "coverage": [strips._writes(run, array).tolist() for array in run.arrays],
    }
    for index in (50, 70, 100):  # the story of a wrong element
        with np.errstate(all="ignore"):
            wrong = arrays[2].astype(np.float64)
            wrong[index] = 0 if wrong[index] else 1
            verdict = run.expect(arrays[2], wrong)._comparisons[-1]
        seen[index] = verdict.core, verdict.tile, [site.line for site in verdict.lines]
    return seen


def compare(monkeypatch, seed, dtype, launch, singles=0):
    rng = np.random.default_rng(seed)
    cores = int(rng.choice([1, 2, 3]))
    table = programs.random_program(rng, cores)
    given = [(rng.random(programs.SIZE) * 90).astype(dtype.dtype) for _ in range(3)]
    given[1].view(np.uint8)[64 * dtype.itemsize :] = rng.integers(256, size=192 * dtype.itemsize)  # any bits
    declares, in_place, is_judged = rng.random(3) < (0.2, 0.15, 0.25)
    runs, seen = [], []
    for after in (10**9, int(rng.integers(1, 4))):
        set_windows(monkeypatch, after, singles)
        arrays = [array.copy() for array in given]
        if in_place:
            arrays[0] = arrays[2]
        call = partial(launch, arrays, table, cores=cores, outputs=arrays[2:] if declares else [])
        runs.append(audited(call, arrays[1:2], []) if is_judged else call())
        rules = {finding.rule for finding in runs[-1].findings}
        seen.append(observed(runs[-1], arrays))
    for key in seen[0]:
        assert seen[0][key] == seen[1][key], (seed, key, table)
    assert not batches(runs[0])
    return rules if batches(runs[1]) else set()


def test_python_programs_run_the_same_through_windows(monkeypatch):
    def launch(arrays, table, **options):
        return launched(programs.interpret, *arrays, table, **options)

    rules = Counter()
    for seed in range(65 * MORE):
        rules.update(compare(monkeypatch, seed, dtypes.ALL[seed % len(dtypes.ALL)], launch))
    assert rules.keys() >= {"uninitialized", "out-of-bounds", "race", "core-conflict", "scalar-loop"}


def test_cpp_programs_run_the_same_through_windows(monkeypatch):
    compiler()
    kernel, types = wb.compile_cpp(programs.CPP), list(programs.CPP_TYPES)

    def launch(arrays, table, **options):
        steps = np.array(table, np.int32)
        return launched(kernel, *arrays, steps, len(table), types.index(arrays[0].dtype), **options)

    rules, noted, single = Counter(), [], stretches.Window.single
    monkeypatch.setattr(stretches.Window, "single", lambda *given: noted.append(1) or single(*given))
    for seed in range(1000, 1000 + 15 * MORE):
        rules.update(compare(monkeypatch, seed, types[seed % len(types)], launch))
        compare(monkeypatch, seed, types[seed % len(types)], launch, singles=150 if seed % 2 else 10**9)
    assert noted and rules.keys() >= {"uninitialized", "core-conflict"}


def tensors_at(*addresses):
    tensors = [asc.GlobalTensor() for _ in addresses]
    for tensor, address in zip(tensors, addresses, strict=True):
        tensor.set_global_buffer(address)
    return tensors


def doubling(x, z, count):
    xg, zg = tensors_at(x, z)
    for i in range(count):
        value = xg.get_value(i)
        zg.set_value(i, 2 * value)


def doubled(count, **options):
    x, z = np.arange(count, dtype=np.float32), np.zeros(count, np.float32)
    return launched(doubling, x, z, count, **options).expect(z, 2 * x)


def test_a_short_loop_has_an_instruction_for_each_access():
    assert len(doubled(1000).blocks[0].instructions) == 2000


@pytest.mark.parametrize("limit", [100, 10_000])
def test_a_short_cpp_loop_has_the_same_instructions_without_a_message_for_each(monkeypatch, limit):
    compiler()
    kernel = wb.compile_cpp("""__global__ __aicore__ void count() {
        AscendC::LocalTensor<int> numbers(AscendC::TPosition::VECCALC, 0, 512);
        numbers.SetValue(0, 1);
        for (int i = 1; i < 512; ++i)
            numbers(i) = numbers(i / 2) + 1;
    }""")

    def trace():
        (block,) = launched(kernel, limit=limit).blocks
        return [
            (each.op, each.site.line, each.start, (each.reads or each.writes)[0].start)
            for each in block.instructions
        ]

    with_windows = trace()
    set_windows(monkeypatch, 10**9)
    assert with_windows == trace() and len(with_windows) > min(limit - 20, 1000)


def test_a_placed_tensor_grows_under_a_cpp_loop():
    compiler()
    run = wb.compile_cpp("""__global__ __aicore__ void k() {
        AscendC::LocalTensor<int> numbers(AscendC::TPosition::VECCALC, 0, 8);
        for (int i = 0; i < 100; ++i) numbers.SetValue(i, i);
    }""")[1]()
    assert run.passed and run.peak_bytes("UB") == 416


def test_a_long_loop_has_five_accesses_for_each_call_of_the_limit():
    run = doubled(100_000, limit=40_000)
    assert run.passed and run.cycles == 200_000 * 11
    assert len(run.blocks[0].instructions) < 2200
    assert doubled(100_000, limit=30_000).findings[0].rule == "limit"


@pytest.mark.parametrize(("stores", "most"), [(False, 21_000), (True, 121_000)])
def test_an_endless_loop_meets_the_limit(stores, most):
    def endless(x):
        (flag,) = tensors_at(x)
        while flag.get_value(0) == 0:
            if stores:
                flag.set_value(1, 1)

    run = launched(endless, np.zeros(8, np.int32), limit=20_000)
    assert run.stopped and run.findings[0].rule == "limit"
    assert 19_000 < count_of(run.blocks[0].instructions) < most + 20_000 * (not stores)


def test_bytes_planted_in_a_long_loop_are_found():
    x, z = np.ones(3000, np.float32), np.zeros(3000, np.float32)

    def planting(source, target):
        xg, zg = tensors_at(source, target)
        for i in range(3000):
            if i == 2500:
                x[2600:2603] = 5
            zg.set_value(i, xg.get_value(i))

    run = audited(lambda: launched(planting, x, z), [], [z])
    assert batches(run) and [f.count for f in run.findings if "reads bytes" in f.message] == [3]


def test_each_switch_between_pools_that_overlay_is_found(monkeypatch):
    def switching():
        pipe, pools, tensors = asc.TPipe(), [asc.TBufPool(asc.TPosition.VECCALC) for _ in range(2)], []
        pipe.init_buf_pool(pools[0], 256)
        pipe.init_buf_pool(pools[1], 256, pools[0])
        for pool in pools:
            buffer = asc.TBuf(asc.TPosition.VECCALC)
            pool.init_buffer(buffer, 256)
            tensors.append(buffer.get(asc.int32))
        for i in range(60):
            tensors[i // 10 % 2].set_value(i, i)

    set_windows(monkeypatch, 2)
    run = launched(switching)
    assert batches(run) and sum(f.count for f in run.findings if f.severity == "error") == 5


def test_the_timeline_shows_the_order_of_a_long_loop_from_close_by():
    run = doubled(20_000)
    (view,) = views_of(run)
    row = Row.within((330_001, 330_100), 0, view, run.blocks[0].by_pipe[0])
    assert [(each.op, each.start) for each in row.instructions] == [
        ("set_value" if n % 2 else "get_value", 11 * n) for n in range(30_000, 30_010)
    ]


def test_a_store_in_a_window_rounds_a_double_once(monkeypatch):
    """Just above a tie of bfloat16, where rounding to float first would end at 1."""
    compiler()
    set_windows(monkeypatch, 2)
    table, kernel = ((programs.MIXED, -1, 2, 0, 0, 0, 1, 30, 0),), wb.compile_cpp(programs.CPP)
    number = list(programs.CPP_TYPES).index(dtypes.bfloat16)
    for call in ((programs.interpret, table), (kernel, np.array(table, np.int32), 1, number)):
        arrays = [np.zeros(programs.SIZE, dtypes.bfloat16.dtype) for _ in range(3)]
        assert batches(launched(call[0], *arrays, *call[1:]))
        assert arrays[2][15:30].astype(float).tolist() == [1.0078125] * 15


@pytest.mark.parametrize("dtype", dtypes.ALL, ids=str)
def test_a_store_in_a_window_converts_any_number_as_the_exact_way_does(dtype, monkeypatch):
    numbers = [0, 1, -1, 255, 256, -129, 2049, 70_000, 2**31, 2**60 + 2**36 + 1, 2**63, -(2**63) - 1, 10**40]
    numbers += [True, -0.0, 2.5, -2.5, 1e39, np.inf, np.nan, np.float32(0.1), np.int64(-3), np.float16(7)]

    def kernel(y):
        y_gm = asc.GlobalTensor()
        y_gm.set_global_buffer(y)
        for i, number in enumerate([0, 0, 0, *numbers]):
            y_gm.set_value(i, number)

    exact, quick = np.ones((2, 32), dtype.dtype)
    assert not batches(launched(kernel, exact, cores=1))
    set_windows(monkeypatch, 2)
    assert batches(launched(kernel, quick, cores=1))
    assert quick.tobytes() == exact.tobytes()


def test_loops_that_go_alike_share_their_records(monkeypatch):
    def kernel(y):
        y_gm = asc.GlobalTensor()
        y_gm.set_global_buffer(y)
        for _ in range(4):
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            for i in range(0, 40, 2):
                y_gm.set_value(i, i)

    set_windows(monkeypatch, 2)
    run = launched(kernel, np.zeros(40, np.float32), cores=1)
    *_, earlier, later = (each for each in run.blocks[0].instructions if type(each) is Batch)
    assert later.writes is earlier.writes and later.interleaving.keys is earlier.interleaving.keys
    assert later.addresses().tolist() == list(range(8, 160, 8))
