"""A faulty kernel for each mistake that the chip makes silently, and sound ones that only look like it."""

import ml_dtypes
import numpy as np
import pytest
from cube_kernels import P
from kernels import ALL, VECCALC, VECIN, chapter, gm, queue, random, run_add, scratch

import workbench as wb
from workbench import asc
from workbench.results.occupancy import occupancies

E, PIPE = asc.HardEvent, asc.PipeID
FAULTY, SOUND = [], []


def draws(rule, severity="error", cores=1, words=""):
    return lambda kernel: FAULTY.append(
        pytest.param(kernel, rule, severity, cores, words, id=kernel.__name__)
    )


def sound(cores=1):
    return lambda kernel: SOUND.append(pytest.param(kernel, cores, id=kernel.__name__))


def launch(kernel, cores):
    """Each kernel gets 256 half in x and in y, and 512 never-written half in UB."""

    def entry(x, y):
        kernel(gm(x), gm(y), scratch(pipes.append(asc.TPipe()) or pipes[-1], np.float16, 512), pipes[-1])

    pipes = []
    return wb.launch(entry, random(256), random(256, seed=1), cores=cores)


def load(t, x, count=256):
    asc.data_copy(t, x, count)
    asc.pipe_barrier(ALL)


def save(y, t, count=256):
    asc.pipe_barrier(ALL)
    asc.data_copy(y, t, count)


@draws("race", words="read after write")
def compute_straight_after_a_copy(x, y, t, pipe):
    for _ in range(3):
        asc.data_copy(t, x, 256)
        asc.abs(t, t, 256)  # <-
    save(y, t)


@draws("race", words="write after read")
def next_tile_overwrites_the_last(x, y, t, pipe):
    for _ in range(2):
        asc.data_copy(t, x, 256)  # <-
        asc.set_flag(E.MTE2_V, 0)
        asc.wait_flag(E.MTE2_V, 0)
        asc.abs(t[256:], t, 256)


@draws("race", words="in GM")
def read_back_without_a_barrier(x, y, t, pipe):
    load(t, x)
    asc.data_copy(y, t, 256)
    asc.data_copy(t[256:], y, 256)  # <-


@draws("race", words="write after write")
def overlapping_loads(x, y, t, pipe):
    asc.data_copy(t, x, 256)
    asc.data_copy(t[240:], x, 32)  # <-


@draws("race", words="write after write")
def overlapping_stores(x, y, t, pipe):
    load(t, x)
    asc.data_copy(y, t, 256)
    asc.data_copy(y[240:], t, 16)  # <-


@draws("race")
def a_wait_in_a_loop_that_never_ran(x, y, t, pipe):
    inbox = queue(pipe, VECIN, 512)
    tile = inbox.alloc_tensor(asc.half)
    asc.data_copy(tile, x, 256)
    inbox.enque(tile)
    for _ in range(0):
        inbox.deque(asc.half)
    asc.abs(t, tile, 256)  # <-
    inbox.free_tensor(tile)


@draws("lost-tail", words="Elements 128..199")
def compare_off_a_repeat(x, y, t, pipe):
    load(t, x)
    asc.compare(t[256:].reinterpret_cast(asc.uint8), t, t, asc.CMPMODE.LT, 200)  # <-


@draws("uninitialized", words="y in GM")
def half_a_tile_reaches_gm(x, y, t, pipe):
    load(t, x, 128)
    asc.abs(t[256:], t, 256)  # <-
    asc.exp(t[256:], t[256:], 256)
    save(y, t[256:])


@draws("uninitialized", words="a scalar")
def a_scalar_from_nowhere(x, y, t, pipe):
    t.get_value(3)  # <-


@draws("uninitialized", words="a sum")
def padding_enters_a_sum(x, y, t, pipe):
    asc.data_copy_pad(t, x, asc.DataCopyExtParams(1, 20))
    asc.pipe_barrier(ALL)
    asc.reduce_sum(t[64:], t, t[128:], 16)  # <-


@draws("overlap")
def shifted_in_place(x, y, t, pipe):
    load(t, x)
    asc.adds(t[16:], t, 1, 128)  # <-


@draws("overlap")
def a_later_repeat_reads_an_earlier_ones_result(x, y, t, pipe):
    load(t, x)
    asc.adds(t[128:], t, 1, 256)  # <-


@draws("overlap")
def widening_in_place(x, y, t, pipe):
    load(t, x)
    asc.cast(t.reinterpret_cast(asc.float32), t, asc.RoundMode.CAST_NONE, 128)  # <-


@draws("core-conflict", cores=3, words="values differ")
def two_cores_write_different_values(x, y, t, pipe):
    asc.duplicate(t, asc.get_block_idx(), 256)
    asc.pipe_barrier(ALL)
    asc.data_copy(y, t, 256)  # <-


@draws("core-conflict", "warning", cores=3, words="values agree")
def the_block_index_is_forgotten(x, y, t, pipe):
    load(t, x)
    asc.data_copy(y, t, 256)  # <-


@draws("core-conflict", "warning", cores=2, words="elements 112..143")
def shares_overlap_with_equal_values(x, y, t, pipe):
    load(t, x[112 * asc.get_block_idx() :], 144)
    asc.data_copy(y[112 * asc.get_block_idx() :], t, 144)  # <-


@draws("core-conflict", cores=2, words="core 0 reads")
def one_reads_what_another_writes(x, y, t, pipe):
    if asc.get_block_idx():
        load(t, x)
        save(y, t)
    else:
        asc.data_copy(t, y, 16)  # <-


@draws("core-conflict", cores=2, words="64 B line")
def scalar_stores_into_one_line(x, y, t, pipe):
    y.set_value(asc.get_block_idx(), y.get_value(100))  # <-


@draws("unwritten-output", "warning", words="240..255")
def a_remainder_is_dropped(x, y, t, pipe):
    load(t, x)
    asc.data_copy(y, t, 240)  # <-


@draws("overflow", "warning", words="exp of 12 gives inf in half (first at element 5")
def exp_overflows(x, y, t, pipe):
    load(t, x)
    t.set_value(5, 12)
    asc.exp(t, t, 256)  # <-
    asc.muls(t, t, 2, 256)
    save(y, t)


@draws("overflow", "warning", words="reduce_sum")
def a_sum_overflows(x, y, t, pipe):
    asc.duplicate(t, 1000, 256)
    asc.reduce_sum(t[256:], t, t[384:], 256)  # <-
    t.get_value(256)


@draws("leak", "warning", words="inbox")
def a_buffer_is_kept(x, y, t, pipe):
    inbox = queue(pipe, VECIN, 512)
    inbox.alloc_tensor(asc.half)  # <-


@draws("bank-conflict", "advice")
def sources_in_one_bank_group(x, y, t, pipe):
    big = scratch(pipe, np.float16, 8192)
    asc.add(big, big, big[4096:], 4096)  # <-


@pytest.mark.parametrize(("kernel", "rule", "severity", "cores", "words"), FAULTY)
def test_a_mistake_draws_its_rule_at_its_line_and_nothing_else(kernel, rule, severity, cores, words):
    (finding,) = [f for f in launch(kernel, cores).findings if f.severity != "advice" or severity == "advice"]
    assert (finding.rule, finding.severity) == (rule, severity)
    assert finding.site.text.endswith("# <-")
    assert words in finding.message


@sound()
def dependent_vector_and_scalar_calls_in_place(x, y, t, pipe):
    load(t, x)
    asc.abs(t, t, 256)
    asc.add(t, t, t, 256)
    t.set_value(0, t.get_value(1))
    asc.adds(t, t[128:], 1, 128)
    save(y, t)


@sound()
def padding_is_computed_on_and_dropped(x, y, t, pipe):
    asc.data_copy_pad(
        t, x[1:], asc.DataCopyExtParams(1, 20), asc.DataCopyPadExtParams(asc.half, True, 0, 6, 0)
    )
    asc.pipe_barrier(ALL)
    asc.div(t, t, t, 512)
    asc.pipe_barrier(ALL)
    asc.data_copy_pad(x, t, asc.DataCopyExtParams(1, 20))


@sound()
def queue_calls_on_scratch_buffers(x, y, t, pipe):
    buffer = asc.TBuf(VECCALC)
    pipe.init_buffer(buffer, 64)
    for owner in (buffer, queue(pipe, VECCALC, 64)) * 2:
        tensor = owner.alloc_tensor(asc.half)
        asc.duplicate(tensor, 1, 32)
        owner.free_tensor(tensor)


@sound(cores=2)
def strided_accesses_interleave(x, y, t, pipe):
    for half in range(2):
        asc.data_copy(t[16 * half :], x, asc.DataCopyParams(8, 1, 0, 1))
    asc.pipe_barrier(ALL)
    asc.data_copy(y[16 * asc.get_block_idx() :], t, asc.DataCopyParams(8, 1, 0, 1))


@sound()
def a_sum_accumulates_through_src1(x, y, t, pipe):
    load(t, x)
    asc.duplicate(t[256:], 0, 128)
    asc.add(t[256:], t, t[256:], 128, 2, asc.BinaryRepeatParams(1, 1, 1, 0, 8, 0))


@pytest.mark.parametrize(("kernel", "cores"), SOUND)
def test_what_is_no_mistake_draws_nothing(kernel, cores):
    assert launch(kernel, cores).findings == []


@pytest.mark.parametrize(("size", "tile", "words"), [(16_400, 128, "16 of the 16,400"), (2048, 85, "80..84")])
def test_unwritten_output_lists_what_is_missing(size, tile, words):
    (finding,) = [finding for finding in run_add(size, tile).findings if finding.rule == "unwritten-output"]
    assert words in finding.message


def test_a_declared_output_must_be_written_and_a_workspace_need_not():
    def kernel(y, workspace):
        gm(workspace).set_value(0, 1)

    y = np.zeros(4, ml_dtypes.bfloat16)
    assert not wb.launch(kernel, y, y.copy()).findings
    assert [f.rule for f in wb.launch(kernel, y, y.copy(), outputs=[y]).findings] == ["unwritten-output"]


def cube(x, y, flat=False, transpose=True, k=32, stride=32, second=False):
    a1, a2, b2 = (asc.LocalTensor(asc.half, position, 0, 1024) for position in (P.A1, P.A2, P.B2))
    c = asc.LocalTensor(asc.float32, P.CO1, 0, 2048)
    asc.data_copy(a1, gm(x), asc.Nd2NzParams(1, 32, 32, 0, 32, 32, 1))
    asc.pipe_barrier(ALL)
    for row in range(2):
        asc.load_data(a2[512 * row :], a1, asc.LoadData2DParams(*((2 * row, 2, 1) if flat else (row, 2, 2))))
        asc.load_data(b2[512 * row :], a1, asc.LoadData2DParams(row, 2, 2, if_transpose=transpose))
    asc.pipe_barrier(ALL)
    for first in (True, False)[: 1 + second]:
        asc.mmad(c, a2, b2, asc.MmadParams(32, 32, k, cmatrix_init_val=first))
    asc.pipe_barrier(ALL)
    asc.fixpipe(gm(y), c, asc.FixpipeParamsV220(32, 32, stride, 32))


@pytest.mark.parametrize(
    ("mistake", "rule", "call"),
    [
        ({"flat": True}, "layout", "mmad"),
        ({"transpose": False}, "layout", "mmad"),
        ({"k": 16}, "layout", "mmad"),
        ({"stride": 16}, "layout", "fixpipe"),
        ({"second": True}, "race", "mmad"),
    ],
)
def test_mistakes_on_the_cube(mistake, rule, call):
    x, y = random((32, 32)), np.empty((32, 32), np.float32)
    assert wb.launch(cube, x, y).expect(y, x.astype(float) @ x).passed
    (finding,) = wb.launch(cube, x, y, **mistake).findings
    assert (finding.rule, finding.site.text.startswith(f"asc.{call}")) == (rule, True)


def test_a_racy_buffer_is_in_use_only_once_at_a_time():
    periods = occupancies(chapter("07_debugging", until="racy = ")["racy"].blocks[0])
    for buffer in {period.buffer for period in periods}:
        edges = [time for period in periods if period.buffer is buffer for time in (period.start, period.end)]
        assert edges == sorted(edges)
