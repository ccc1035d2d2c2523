"""A profile against counts made another way: cycle by cycle, byte by byte, or by timing the trace again."""

import math
from collections import Counter, defaultdict
from html.parser import HTMLParser
from itertools import pairwise

import numpy as np
import pytest
from cube_kernels import run_matmul
from kernels import ALL, add, compiler, gm, run_add, scratch

import workbench as wb
from workbench import asc
from workbench.machine import timing

CHIPS = [
    "910B1",
    "910B4",
    "310B1",
    wb.chip(l2=16 << 10, vector_cores=3, cube_cores=2),
    wb.chip(bus_rate=30, l2_rate=20, l2_to_ub_rate=10, l2_to_l1_rate=10),
    wb.chip(read_latency=1, write_latency=1, l2_latency=1, bus_rate=100),
]


def jumble(x, y, seed, barriers):
    """Any instructions in any order. Its result means nothing, but its timing is as real as any."""
    rng = np.random.default_rng([seed, asc.get_block_idx()])
    tile, tensors = scratch(asc.TPipe(), np.float32, 8192), [gm(x), gm(y)]
    if seed % 5 == 0:
        tensors[0].set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    for phase in range(barriers + 1):
        if phase:
            asc.sync_all()
        for action in rng.integers(8, size=rng.integers(12)):
            count, offset = 8 * int(rng.integers(1, 500)), int(rng.integers(4000))
            tensor = tensors[rng.integers(2)][offset:]
            if action < 2:
                asc.data_copy(tile, tensor, count)
            elif action == 2:
                asc.data_copy(tile, tensor, asc.DataCopyParams(count // 80 + 1, 1, 2, 0))
            elif action == 3:
                asc.data_copy(tensor, tile, count)
            elif action == 4:
                asc.duplicate(tile, 1.0, count)
            elif action == 5:
                tile.set_value(0, 1.0)
            elif action == 6:
                asc.pipe_barrier(ALL)
            else:
                event = asc.HardEvent[rng.choice(["MTE2_V", "V_MTE3", "MTE3_MTE2", "V_S", "S_V"])]
                asc.set_flag(event, 0)
                asc.wait_flag(event, 0)
    asc.duplicate(tile, 0.0, 8)


def any_run(seed):
    rng = np.random.default_rng(seed)
    chip = wb.chip(CHIPS[rng.integers(len(CHIPS))])
    cores = int(rng.choice([1, 2, 7, 50]))
    if seed % 4 == 0:
        tile = int(rng.choice([16, 256, 8192]))
        return run_add(cores * tile * 3, tile, int(rng.integers(1, 3)), cores, chip=chip)
    if seed % 4 == 1 and chip.family == "910B":
        m, k, n = (16 * int(size) for size in rng.integers(1, 9, 3))
        stays, buffers = rng.choice([None, "B"]), int(rng.integers(1, 3))
        return run_matmul(m, k, n, 32, 32, stays, cores=cores, chip=chip, buffers=buffers)
    barriers = int(rng.integers(3)) if cores <= chip.vector_cores and chip.split else 0
    x, y = np.ones((2, 8192), np.float32)
    with wb.shared_l2():
        runs = [wb.launch(jumble, x, y, seed, barriers, cores=cores, chip=chip) for _ in range(2)]
    return runs[seed % 2]


@pytest.fixture(scope="module", params=range(60))
def profile(request):
    return wb.profile(any_run(request.param))


def test_no_run_beats_its_floor(profile):
    assert 0 < profile.floor <= profile.floor_on_cores_used <= profile.run.cycles
    assert profile.distance == profile.run.cycles / profile.floors[profile.binding]


def test_the_path_is_unbroken_from_the_first_cycle_to_the_last(profile):
    path = profile.critical_path
    assert (path[0].start, path[-1].end) == (0, profile.run.cycles)
    assert all(one.end == following.start for one, following in pairwise(path))
    assert sum(line.critical for line in profile.lines) == sum(profile.path_by_kind.values()) == path[-1].end
    for step in path:
        each = step.instruction
        assert step.cycles > 0 and each in profile.run.blocks[step.block].instructions
        if step.kind == "work":
            assert (step.start, step.cycles) == (each.start, each.cost)
        elif step.kind == "latency":
            assert (step.end, step.cycles) == (each.end, each.latency)
        elif step.kind == "bus":
            assert each.bus and step.start == each.start + each.cost and step.end <= each.end - each.latency
        else:
            assert step.end <= each.start


def test_lines_and_cores_match_a_count_cycle_by_cycle(profile):
    run = profile.run
    nbytes, calls, by_line, by_core = Counter(), Counter(), Counter(), defaultdict(Counter)
    for block in run.blocks:
        for each in block.instructions:
            calls[str(each.site)] += 1
            nbytes[str(each.site)] += each.nbytes
        for instructions in filter(None, block.by_pipe[1:]):
            under_way, pipe = np.zeros(run.cycles, int), instructions[0].pipe
            for each in instructions:
                under_way[each.start : each.end] += 1
            for each in instructions:
                by_line[str(each.site), pipe] += (1 / under_way[each.start : each.end]).sum()
            by_core[block.core][pipe] += np.count_nonzero(under_way)
    assert {str(line.site): line.instructions for line in profile.lines} == calls
    assert {str(line.site): line.nbytes for line in profile.lines} == nbytes
    busy = {(str(line.site), pipe): cycles for line in profile.lines for pipe, cycles in line.busy.items()}
    assert all(busy[key] == pytest.approx(cycles / run.cores) for key, cycles in by_line.items())
    assert sorted(b.index for core in profile.cores for b in core.blocks) == list(range(len(run.blocks)))
    for core in profile.cores:
        assert core.busy - Counter(S=core.busy["S"]) == +by_core[core.index]


def test_every_profile_can_be_shown(profile):
    for shown in (profile, wb.profile(run_add(1024), profile.run)):
        assert f"{profile.cycles:,}" in repr(shown) and f"{profile.cycles:,}" in text_of(shown)


def timed_again(run):
    for block in run.blocks:
        for each in block.instructions:
            each.start = each.end = -1
    timing.schedule(run.chip, run.blocks, run.arrays)
    return max(block.end for block in run.blocks)


@pytest.mark.parametrize("seed", range(1, 40, 4))
def test_delaying_work_on_the_path_delays_the_run(seed):
    """On a bus so fast that no copy waits, since a delay may otherwise change who waits there."""
    chip = wb.chip(bus_rate=10**6, l2_rate=10**6, vector_cores=2, cube_cores=1)
    x, y = np.ones((2, 8192), np.float32)
    runs = [
        wb.launch(jumble, x, y, seed, 0, chip=wb.chip(chip, vector_cores=1), cores=3),
        run_matmul(64, 32, 16 * (seed % 3 + 1), 32, 16, chip=chip, buffers=seed % 8 // 4 + 1),
    ]
    for run in runs:
        worked = [step.instruction for step in wb.profile(run).critical_path if step.kind == "work"]
        assert worked and timed_again(run) == run.cycles
        for each in worked:
            each.cost += 1
            assert timed_again(run) == run.cycles + 1
            each.cost -= 1


def test_the_path_crosses_a_barrier_to_the_core_that_came_last():
    def kernel():
        tile = scratch(asc.TPipe(), np.float32, 8192)
        asc.duplicate(tile, 0.0, 8192 if asc.get_block_idx() == 2 else 64)
        asc.sync_all()
        asc.duplicate(tile, 0.0, 8192 if asc.get_block_idx() == 1 else 64)

    path = wb.profile(wb.launch(kernel, cores=4)).critical_path
    assert [(step.block, step.cycles) for step in path if step.kind == "work"] == [(2, 128), (1, 128)]


def test_the_floors_of_an_add_and_a_matmul_follow_from_their_sizes():
    size, chip = 1 << 18, wb.chip()
    profile = wb.profile(run_add(size, 4096, cores=8))
    assert profile.binding == "HBM" and profile.floor == math.ceil(4 * size / chip.bus_rate)
    assert profile.floor_on_cores_used == math.ceil(4 * size / chip.read_rate / 8)
    assert profile.floors["V"] == math.ceil(size / 128 / 48)
    assert profile.floors["MTE3"] == math.ceil(2 * size / chip.write_rate / 48)

    m, k, n = 256, 128, 128
    amounts = wb.profile(run_matmul(m, k, n, 64, 64)).amounts
    assert amounts["HBM"] == 2 * (m * k + k * n)
    assert amounts["MTE2"] == 2 * (m * k + k * n * m // 64)
    assert amounts["FIX"] == 4 * m * n
    assert amounts["M"] == pytest.approx(m * k * n / 16**3, rel=0.05)


@pytest.mark.parametrize("seed", [2, 3, 6, 7, 11])
def test_the_bytes_from_hbm_are_at_most_the_distinct_bytes_read(seed):
    x, y = np.ones(8192, np.float32), np.ones(8192, np.float32)
    run = wb.launch(jumble, x, y, seed, 1, cores=4)
    copies = [each.reads[0] for block in run.blocks for each in block.instructions if each.pipe == "MTE2"]
    distinct = {(region.buffer.name, address) for region in copies for address in region.addresses().tolist()}
    assert 0 < wb.profile(run).amounts["HBM"] <= min(len(distinct), run.hbm_bytes)


def test_short_vector_instructions_do_not_raise_the_floor():
    assert {wb.profile(run_add(16384, tile)).amounts["V"] for tile in (16, 128, 2048)} == {16384 // 128}


def test_what_an_earlier_launch_left_in_l2_need_not_come_from_hbm():
    x, y, z = np.ones((3, 4096), np.float16)
    with wb.shared_l2():
        cold, warm = (wb.profile(add[2](x, y, z, 4096, 1024, 2)) for _ in range(2))
    assert cold.amounts["HBM"] == x.nbytes + y.nbytes and "HBM" not in warm.amounts
    assert warm.floor < cold.floor


def test_waves_and_idle_cores():
    waves, few = (wb.profile(run_add(cores * 256, 256, cores=cores, chip="910B3")) for cores in (45, 4))
    assert [len(core.blocks) for core in waves.cores] == [2] * 5 + [1] * 35
    assert "40 of 40 in 2 waves" in repr(waves) and "4 of 40 in one wave" in repr(few)
    assert few.core_use == pytest.approx(0.1, abs=0.01)


class Page(HTMLParser):
    def __init__(self, shown):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(shown._repr_html_())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def text_of(shown):
    return Page(shown).text


def test_a_learners_text_stays_text():
    def kernel(count):
        asc.duplicate(scratch(asc.TPipe(), np.float32, count), 0.0, count)  # <img src=x> & "so"

    kernel.__name__ = "<script>"
    runs = {"<iframe>": wb.launch(kernel, 64), '"><video>': wb.launch(kernel, 4096)}
    for shown in (wb.profile(runs), wb.profile(runs["<iframe>"])):
        page = Page(shown)
        assert not page.tags & {"img", "script", "iframe", "video"}
        assert '# <img src=x> & "so"' in page.text


def test_two_runs_show_what_changed():
    before, after = run_add(tile=128, buffers=1), run_add(tile=1024, buffers=2)
    changes = wb.profile(before, after)
    assert [each.run for each in changes.profiles.values()] == [before, after]
    for text in (repr(changes), text_of(changes)):
        assert f"{before.cycles / after.cycles:.2f}× as fast" in text and "data_copy(y_local" in text
    assert "transfers: 384 → 48" in repr(changes) and "bytes from GM" not in repr(changes)
    assert "as long" in repr(wb.profile(after, before)) and "no change" in repr(wb.profile(after, after))
    assert "384 → 48 → 384" in repr(wb.profile({"a": before, "b": after, "c": before}))


def test_advice_is_listed_above_the_rest():
    run = run_matmul()
    advice = [finding for finding in run.findings if finding.severity == "advice"]
    page, text = text_of(wb.profile(run)), repr(wb.profile(run))
    assert advice
    for finding in advice:
        assert page.index(finding.message) < page.index("Critical path")
        assert text.index(finding.rule) < text.index("Critical path")


def test_a_run_with_no_time_to_show_gets_a_sentence():
    with pytest.raises(wb.KernelError) as stop:
        run_add(1 << 17, 1 << 17, cores=1)
    for run, word in [(stop.value.run, "capacity"), (wb.launch(lambda: None), "no instruction")]:
        profile = wb.profile(run)
        assert word in repr(profile) and "\n" not in repr(profile) and repr(profile) in text_of(profile)
        assert not (profile.floor or profile.lines or profile.critical_path or profile.cores)
        assert math.isnan(profile.distance)
        for changes in (wb.profile(run, run_add()), wb.profile({"a": run_add(), "b": run, "c": run_add()})):
            assert repr(profile) in repr(changes) and repr(profile) in text_of(changes)


def test_a_wrong_run_and_one_with_no_floor_say_so():
    y = np.zeros(1, np.float32)
    profile = wb.profile(wb.launch(lambda y: gm(y).set_value(0, 1.0), y).expect(y, [2]))
    for text in (repr(profile), text_of(profile)):
        assert "no floor" in text and "Mend this before you tune it: ✗" in text


@pytest.mark.parametrize("arguments", [(None,), ({},), ({"a": 1},), (run_add,), ([], [])])
def test_anything_but_runs_is_refused(arguments):
    with pytest.raises(TypeError, match="a launch returns the Run"):
        wb.profile(*arguments)


def test_source_from_several_cells(shell):
    cells = [
        "import numpy as np, workbench as wb\nfrom workbench import asc\nfrom kernels import scratch",
        "def fill(tile):\n    asc.duplicate(\n        tile, 1.0, 640\n    )",
        "def kernel():\n    tile = scratch(asc.TPipe(), np.float32, 640)\n    for _ in range(3):\n"
        + "        pass  # far from any call\n" * 9
        + "        fill(tile)\n    asc.exp(tile, tile, 640)",
        "profile = wb.profile(wb.launch(kernel))",
    ]
    for cell in cells:
        shell.run_cell(cell, store_history=True).raise_error()
    profile = shell.user_ns["profile"]
    assert [(line.site.line, line.instructions) for line in profile.lines] == [(2, 3), (14, 1)]
    page = text_of(profile)
    assert all(line.site.file in page for line in profile.lines)
    assert "def kernel" in page and "tile, 1.0, 640" in page and "far from" not in page


def test_cpp_source_and_plain_pointers():
    compiler()
    kernel = wb.compile_cpp("""#include "kernel_operator.h"
        using namespace AscendC;
        __global__ void k(float* x, int plain) {
            GlobalTensor<float> in;
            in.SetGlobalBuffer(x);
            LocalTensor<float> tile(TPosition::VECCALC, 0, 1024);
            for (int i = 0; i < 2; i++) {
                DataCopy(tile[512 * i], in, 512);
            }
            if (plain) *x = 1;
        }""")
    timed, untimed = (wb.profile(kernel[1](np.zeros(512, np.float32), plain)) for plain in (0, 1))
    assert [(line.site.line, line.nbytes, line.hbm_bytes) for line in timed.lines] == [(8, 4096, 2048)]
    assert "for (int i = 0; i < 2; i++) {" in text_of(timed)
    assert "plain pointers" in repr(untimed) and not untimed.lines
