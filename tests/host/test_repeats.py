"""Putting off the calls of a loop changes nothing but the speed: the same launches, with the watch on and off."""

import itertools
import os
import random
import threading

import endless_kernels
import numpy as np
import pytest
from kernels import compiler

import workbench as wb
from workbench import asc
from workbench.asc.ops import stretches
from workbench.asc.repeats.frozen import freeze
from workbench.asc.repeats.patterns import Pattern, freeze_call
from workbench.cpp.child import Child
from workbench.host import repeats
from workbench.machine import budget

N = 64
SEEDS = 48 * int(os.environ.get("WORKBENCH_MORE_SEEDS", "1"))

# Each move is one line in either language. `t` holds tensors, `u` older ones, `q` queues, and `w` is a TBuf's tensor.
MOVES = {
    "alloc": ("u[a] = t[a]; t[a] = q[a].alloc_tensor(F)", "u[a] = t[a]; t[a] = q[a].AllocTensor<float>()"),
    "load": ("asc.data_copy(t[a], x[N * b :], N)", "DataCopy(t[a], x[N * b], N)"),
    "enque": ("q[a].enque(t[a])", "q[a].EnQue(t[a])"),
    "deque": ("t[a] = q[a].deque(F)", "t[a] = q[a].DeQue<float>()"),
    "add": ("asc.add(w, w, t[a], count=N)", "Add(w, w, t[a], N)"),
    "free": ("q[a].free_tensor(t[a])", "q[a].FreeTensor(t[a])"),
    "stale": ("asc.add(w, w, u[a], N)", "Add(w, w, u[a], N)"),
    "grow": ("asc.muls(w, w, 1.5 + b, N)", "Muls(w, w, 1.5f + b, N)"),
    "count": ("asc.adds(w[8 * b :], w[8 * b :], np.float32(1), 8)", "Adds(w[8 * b], w[8 * b], 1.0f, 8)"),
    "zero": ("asc.duplicate(w, [0.0, -0.0][b], 8)", "Duplicate(w, b ? -0.0f : 0.0f, 8)"),
    "store": ("asc.data_copy(y[N * a :], w, N - b)", "DataCopy(y[N * a], w, N - b)"),
    "params": (
        "p.block_len = 1 + b; asc.data_copy(y, w, p)",
        "DataCopy(y, w, DataCopyParams(1, 1 + b, 0, 0))",
    ),
    "set": ("asc.set_flag(asc.HardEvent.V_MTE3, a)", "SetFlag<HardEvent::V_MTE3>(a)"),
    "wait": ("asc.wait_flag(asc.HardEvent.V_MTE3, a)", "WaitFlag<HardEvent::V_MTE3>(a)"),
    "barrier": ("asc.pipe_barrier(asc.PipeID.PIPE_ALL)", "PipeBarrier<PIPE_ALL>()"),
    "atomic": ("asc.set_atomic_add(F)", "SetAtomicAdd<float>()"),
    "plain": ("asc.set_atomic_none()", "SetAtomicNone()"),
    "shape": ("w.set_shape_info(asc.ShapeInfo((8, 4 + 4 * b)))", ""),
    "get": ("w = scratch.get(F)", "w = scratch.Get<float>()"),
    "library": ("asc.adv.tanh(v, w, count=N)", "Tanh(v, w, N)"),
    "point": ("x.set_global_buffer(first + 8 * b)", "x.SetGlobalBuffer((__gm__ float*)first + 8 * b)"),
    "print": ("asc.printf('%d ', i)", 'printf("%d ", i)'),
    "value": ("w.set_value(1, w.get_value(0))", "w.SetValue(1, w.GetValue(0))"),
    "peek": ("asc.printf('%g ', w.get_value(8 * b))", 'printf("%g ", w.GetValue(8 * b))'),
    "tally": ("tally += w.get_value(8 * b) > 150", "tally += w.GetValue(8 * b) > 150"),
    "peek_other": ("asc.printf('%g ', v.get_value(b))", 'printf("%g ", v.GetValue(b))'),
    "peek_gm": ("asc.printf('%g ', y.get_value(N * a))", 'printf("%g ", y.GetValue(N * a))'),
    "poke": ("w.set_value(8 * b, i % (1 + 99 * a))", "w.SetValue(8 * b, i % (1 + 99 * a))"),
    "poke_gm": ("y.set_value(N * a, i * 0.5 * b)", "y.SetValue(N * a, i * 0.5f * b)"),
    "feed": ("asc.adds(w, w, 1 - w.get_value(0) / 64, N)", "Adds(w, w, 1 - w.GetValue(0) / 64, N)"),
    "rise": ("asc.adds(w, w, i * 0.1, N)", "Adds(w, w, i * 0.1f, N)"),
    "named": ("asc.adds(w, w, scalar=2, count=N)", "Adds(w, w, 2, N)"),
    "fill": ("asc.duplicate(w, i * b, N)", "Duplicate(w, float(i * b), N)"),
    "axpy": ("asc.axpy(v, w, np.float32(i * b + 1), N)", "Axpy(v, w, i * b + 1.0f, N)"),
    "sub": ("asc.sub(v, w, v, N)", "Sub(v, w, v, N)"),
    "repeat": (
        "asc.adds(w, w, i, 32, 1 + b, asc.UnaryRepeatParams(1, 1, 0, 0))",
        "Adds(w, w, float(i), 32, 1 + b, {1, 1, 0, 0})",
    ),
    "sum": ("asc.reduce_sum(v, w, v[32:], N)", "ReduceSum(v, w, v[32], N)"),
    "flush": ("asc.data_cache_clean_and_invalid(y)", "DataCacheCleanAndInvalid<float>(y)"),
    "event": (
        "asc.printf('%d ', pipe.fetch_event_id(asc.HardEvent.V_S))",
        'printf("%d ", int(pipe.FetchEventID(HardEvent::V_S)))',
    ),
    "loop": ("[w.set_value(k, k) for k in range(12)]", "for (int k = 0; k < 12; ++k) w.SetValue(k, k)"),
    "crash": ("1 // (a - a)", "__builtin_trap()"),
}
NAMES = list(MOVES)
SINGLES = ["grow", "count", "zero", "store", "params", "barrier", "get", "library", "point", "count", "shape"]
READS = ["peek", "peek", "peek_other", "peek_gm", "feed", "value", "tally", "tally"]
WRITES = [
    "poke",
    "poke_gm",
    "rise",
    "named",
    "fill",
    "fill",
    "axpy",
    "sub",
    "repeat",
    "sum",
    "store",
    "library",
]

PYTHON = """
def kernel(first, second, plan):
    pipe, scratch, other, F = asc.TPipe(), asc.TBuf(), asc.TBuf(), asc.float32
    q = [asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECIN, 2)]
    pipe.init_buffer(q[0], 2, N * 4); pipe.init_buffer(q[1], 3, N * 4)
    pipe.init_buffer(scratch, N * 4); pipe.init_buffer(other, N * 4)
    x, y, w, v, p = asc.GlobalTensor(), asc.GlobalTensor(), scratch.get(F), other.get(F), asc.DataCopyParams(1, 1)
    x.set_global_buffer(first); y.set_global_buffer(second); asc.duplicate(w, 1, N)
    t, u, tally = [w, w], [w, w], 0
    for i, (move, a, b) in enumerate(plan):
""" + "".join(f"        if move == {name!r}: {python}\n" for name, (python, _) in MOVES.items())
PYTHON += "    asc.printf('%d', tally)"

CPP = """
#include "kernel_operator.h"
using namespace AscendC;
constexpr int N = 64;
constexpr int starts[] = {STARTS};
constexpr int plans[] = {PLANS};
extern "C" __global__ __aicore__ void kernel(GM_ADDR first, GM_ADDR second, int plan) {
    TPipe pipe; TBuf<TPosition::VECCALC> scratch, other; TQue<TPosition::VECIN, 2> q[2];
    pipe.InitBuffer(q[0], 2, N * 4); pipe.InitBuffer(q[1], 3, N * 4);
    pipe.InitBuffer(scratch, N * 4); pipe.InitBuffer(other, N * 4);
    GlobalTensor<float> x, y; LocalTensor<float> w = scratch.Get<float>(), v = other.Get<float>();
    x.SetGlobalBuffer((__gm__ float*)first); y.SetGlobalBuffer((__gm__ float*)second); Duplicate(w, 1.0f, N);
    LocalTensor<float> t[2] = {w, w}, u[2] = {w, w};
    int tally = 0;
    for (int i = starts[plan]; i < starts[plan + 1]; ++i) {
        int move = plans[i] / 4, a = plans[i] / 2 % 2, b = plans[i] % 2;
MOVES
    }
    printf("%d", tally);
}
""".replace("MOVES", "\n".join(f"if (move == {i}) {{ {cpp}; }}" for i, (_, cpp) in enumerate(MOVES.values())))


def random_plan(seed):
    """A loop of interleaved chores that stops anywhere, and may go astray late. Also the launch's limit."""
    rng = random.Random(seed)
    chores, ahead = [], []
    for a in rng.sample([0, 1], rng.randint(0, 1 if seed % 3 else 2)):
        if rng.random() < 0.4:  # it loads one tile ahead
            ahead += [(move, a, 0) for move in ("alloc", "load", "enque")]
        chores.append([(move, a, 0) for move in ("alloc", "load", "enque", "deque", "add", "free")])
    for moves in (["set", "wait"], ["atomic", "store", "plain"], ["print"]):
        if rng.random() < 0.2:
            chores.append([(move, 0, 0) for move in moves])
    chores += [
        [(move, rng.randint(0, 1), rng.randint(0, 1))] for move in rng.sample(SINGLES, rng.randint(1, 2))
    ]
    if seed % 3:
        moves = [
            rng.choice(READS),
            *rng.sample(WRITES, 3),
            rng.choice(["flush", "flush", "event", "peek_other"]),
        ]
        chores += [[(move, rng.randint(0, 1), rng.randint(0, 1))] for move in moves[seed % 7 == 0 :]]
    body = []
    while chores := [chore for chore in chores if chore]:
        body.append(rng.choice(chores).pop(0))
    plan = ahead + (body * 700)[: rng.randint(500, 700)]
    for _ in range(rng.choice([0, 1, 1, 2])):
        at = rng.randrange(len(plan) // 2, len(plan))
        move, a, b = plan[at]
        other = rng.choice([*NAMES, "stale", "stale", "value", "loop"]), rng.randint(0, 1), rng.randint(0, 1)
        plan[at : at + 1] = rng.choice(
            [[], [plan[at]] * 2, [(move, a, 1 - b)], [other, plan[at]], [other, plan[at]]]
        )
    return plan, rng.choice([rng.randint(450, 800), 10**6, 10**6])


def watch_early(monkeypatch, first=24):
    monkeypatch.setattr(repeats, "FIRST_WATCH", first)
    monkeypatch.setattr(repeats, "WATCHED_SHARE", 0.25)
    monkeypatch.setattr(budget, "_CALLS_PER_REPORT", 10)


@pytest.fixture
def put_off(monkeypatch):
    """Every step that is put off."""
    steps, original = [], repeats.Repeats.put_off
    monkeypatch.setattr(
        repeats.Repeats,
        "put_off",
        lambda self, step, *number: (steps.append(step), original(self, step, *number)),
    )
    return steps


def outcome(kernel, plan, limit, capsys, cores=1):
    """How it ended, then all else that a learner can see of it."""
    x, y = np.arange(3 * N, dtype=np.float32), np.zeros(2 * N, np.float32)
    try:
        run = wb.launch(kernel, x, y, plan, limit=limit, cores=cores)
    except wb.KernelError as error:
        run = error.run
    except ZeroDivisionError as error:
        return ("python", str(error), capsys.readouterr().out), y.tobytes()
    ending = (run.findings[0].rule, run.findings[0].line) if run.stopped else ("ends", 0)
    if "not carried out" in repr(run):
        return (*ending, capsys.readouterr().out), None
    trace = [
        (
            i.op,
            i.site.line,
            i.parent,
            i.tile,
            i.start,
            i.end,
            i.awaited,
            [r.start for r in i.reads + i.writes],
        )
        for block in run.blocks
        for i in block.instructions
    ]
    buffers = [(b.allocations, b.holder and b.holder.state) for block in run.blocks for b in block.buffers]
    return (*ending, capsys.readouterr().out), (y.tobytes(), repr(run), run.cycles, trace, buffers)


def assert_alike(kernel, cases, monkeypatch, capsys, put_off):
    endings, shortened, dropped = set(), 0, 0
    monkeypatch.setattr(stretches, "EXACT_IN_LAUNCH", 0)
    monkeypatch.setattr(stretches, "EXACT_IN_CORE", 0)
    for seed, (plan, limit) in enumerate(cases):
        cores = 2 if seed % 4 == 0 else 1
        watch_early(monkeypatch, first=10**9)
        ending, rest = outcome(kernel, plan, limit, capsys, cores)
        assert not put_off
        watch_early(monkeypatch)
        quick_ending, quick_rest = outcome(kernel, plan, limit, capsys, cores)
        assert quick_ending == ending, seed
        assert quick_rest == rest or (quick_rest is None and ending[0] == "limit"), seed
        if put_off:
            endings.add(ending[0])
            shortened, dropped = shortened + 1, dropped + (quick_rest is None)
        put_off.clear()
    assert shortened > len(cases) / 2 > dropped > 0
    assert {"ends", "limit"} < endings


@pytest.mark.parametrize("imported", [False, True])
def test_python_loops_give_the_same_either_way(imported, monkeypatch, capsys, put_off):
    names = {"asc": asc, "np": np, "N": N}
    exec("from workbench.asc import *" + PYTHON.replace(": asc.", ": ") if imported else PYTHON, names)
    seeds = range(SEEDS // 2 if imported else SEEDS)
    cases = [(tuple(plan), limit) for plan, limit in map(random_plan, seeds)]
    assert_alike(names["kernel"], cases, monkeypatch, capsys, put_off)


def test_cpp_loops_give_the_same_either_way(monkeypatch, capsys, put_off):
    compiler()
    plans, limits = zip(*map(random_plan, range(SEEDS // 2)), strict=True)
    starts = np.cumsum([0, *map(len, plans)])
    codes = [4 * NAMES.index(move) + 2 * a + b for plan in plans for move, a, b in plan]
    source = CPP.replace("STARTS", ",".join(map(str, starts))).replace("PLANS", ",".join(map(str, codes)))
    assert_alike(wb.compile_cpp(source), list(enumerate(limits)), monkeypatch, capsys, put_off)


@pytest.mark.parametrize("language", ["python", "cpp"])
def test_an_endless_tile_loop_is_stored_in_part_and_says_so(language, monkeypatch):
    kernel = endless_kernels.tile_loop
    if language == "cpp":
        compiler()
        kernel = wb.compile_cpp(endless_kernels.CPP, entry="tile_loop")
    watch_early(monkeypatch, first=100)
    x, y = np.ones(256, np.float32), np.zeros(256, np.float32)
    with pytest.raises(wb.KernelError, match=r"made 20,000 calls.*counted and not carried out") as stop:
        wb.launch(kernel, x, y, limit=20_000)
    run = stop.value.run
    assert len(run.blocks[0].instructions) < 200
    assert "transfers in its first" in run.summary and "cycles" not in run.summary
    assert "(at least " in repr(run.findings[1])
    assert (y[:64] == 2).all()


def counting(y, rounds, then=lambda: None):
    pipe, buffer, y_gm = asc.TPipe(), asc.TBuf(), asc.GlobalTensor()
    pipe.init_buffer(buffer, 32)
    y_gm.set_global_buffer(y)
    t = buffer.get(asc.int32)
    asc.duplicate(t, 0, 8)
    for _ in range(rounds):
        asc.adds(t, t, 1, 8)
    then()
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(y_gm, t, 8)


def test_a_loop_may_use_the_limit_to_the_last_call(monkeypatch, put_off):
    watch_early(monkeypatch)
    y = np.zeros(8, np.int32)
    wb.launch(counting, y, 993, limit=1000)
    assert (y == 993).all() and len(put_off) > 800
    for rounds in (994, 995, 996):
        with pytest.raises(wb.KernelError, match="1,000 calls"):
            wb.launch(counting, y, rounds, limit=1000)


def test_a_loop_is_put_off_at_the_usual_settings(put_off):
    y = np.zeros(8, np.int32)
    wb.launch(counting, y, 12_000)
    assert (y == 12_000).all() and put_off


def test_a_function_saved_before_the_loop_is_put_off_and_stays_itself(monkeypatch, put_off):
    def kernel(y):
        pipe, buffer, y_gm = asc.TPipe(), asc.TBuf(), asc.GlobalTensor()
        pipe.init_buffer(buffer, 32)
        y_gm.set_global_buffer(y)
        op, get = asc.adds, buffer.get
        asc.duplicate(get(asc.int32), 0, 8)
        for _ in range(500):
            t = get(asc.int32)
            op(t, t, 1 if op is asc.adds else 0, 8)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(y_gm, t, 8)

    y = np.zeros(8, np.int32)
    watch_early(monkeypatch)
    wb.launch(kernel, y)
    assert (y == 500).all() and put_off


def test_cores_that_meet_catch_up_first(monkeypatch, put_off):
    def kernel(y):
        counting(y + 8 * asc.get_block_idx(), 400, then=asc.sync_all)

    y = np.zeros(24, np.int32)
    cycles = wb.launch(kernel, y, cores=3).cycles
    watch_early(monkeypatch)
    y[:] = 0
    assert wb.launch(kernel, y, cores=3).cycles == cycles
    assert (y == 400).all() and put_off


def converging(y, bound, spoil_at):
    """Counts up until it reads `bound`. Its step changes every 700 rounds, and one round may do something else."""
    pipe, buffer, y_gm = asc.TPipe(), asc.TBuf(), asc.GlobalTensor()
    pipe.init_buffer(buffer, 64)
    y_gm.set_global_buffer(y)
    t, rounds = buffer.get(asc.int32), 0
    asc.duplicate(t, 0, 16)
    while y_gm.get_value(0) < bound:
        asc.adds(t, t, 1 + rounds // 700, 8)
        if rounds == spoil_at:
            asc.muls(t, t, -1, 8)
        t.set_value(8, 5)
        asc.set_flag(asc.HardEvent.V_MTE3, pipe.fetch_event_id(asc.HardEvent.V_MTE3))
        asc.wait_flag(asc.HardEvent.V_MTE3, 0)
        asc.data_copy(y_gm, t, 16)
        asc.data_cache_clean_and_invalid(y_gm)
        rounds += 1
    y_gm.set_value(9, rounds)


CONVERGING = """
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void kernel(GM_ADDR y, int bound, int spoil_at) {
    TPipe pipe; TBuf<TPosition::VECCALC> buffer; GlobalTensor<int32_t> yGm;
    pipe.InitBuffer(buffer, 64); yGm.SetGlobalBuffer((__gm__ int32_t*)y);
    int rounds = 0;
    Duplicate(buffer.Get<int32_t>(), 0, 16);
    for (; yGm.GetValue(0) < bound; ++rounds) {
        LocalTensor<int32_t> t = buffer.Get<int32_t>();
        Adds(t, t, 1 + rounds / 700, 8);
        if (rounds == spoil_at) Muls(t, t, -1, 8);
        t.SetValue(8, 5);
        SetFlag<HardEvent::V_MTE3>(pipe.FetchEventID(HardEvent::V_MTE3)); WaitFlag<HardEvent::V_MTE3>(0);
        DataCopy(yGm, t, 16);
        DataCacheCleanAndInvalid<int32_t>(yGm);
    }
    yGm.SetValue(9, rounds);
}
"""


@pytest.mark.parametrize("language", ["python", "cpp"])
def test_a_loop_ends_at_the_value_that_it_waits_for(language, monkeypatch, put_off):
    kernel = converging
    if language == "cpp":
        compiler()
        kernel = wb.compile_cpp(CONVERGING)

    def result(*args):
        y = np.zeros(16, np.int32)
        run = wb.launch(kernel, y, *args)
        return y.tolist(), repr(run), run.cycles

    for bound, spoil_at, rounds in [(1000, -1, 850), (300, 199, 700)]:
        watch_early(monkeypatch, first=10**9)
        expected = result(bound, spoil_at)
        watch_early(monkeypatch)
        assert result(bound, spoil_at) == expected
        assert expected[0][9] == rounds and len(put_off) > 6 * rounds
        put_off.clear()


def asking(y):
    """Asks of its queue, its TPipe and its core. Late in the loop it keeps a tensor, and later an event id."""
    pipe, queue, y_gm = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 2), asc.GlobalTensor()
    pipe.init_buffer(queue, 2, 32)
    y_gm.set_global_buffer(y)
    event, answers = asc.HardEvent.V_MTE3, 0
    for i in range(600):
        queue.enque(queue.alloc_tensor(asc.int32))
        event_id = pipe.alloc_event_id(event)
        answers += queue.vacant_in_que() + 2 * queue.has_idle_buffer() + 5 * queue.get_tensor_count_in_que()
        if i != 200:
            queue.free_tensor(queue.deque(asc.int32))
        if i != 400:
            pipe.release_event_id(event_id, event)
        answers += 100 * queue.has_tensor_in_que() + 1000 * event_id + asc.get_sub_block_idx()
    y_gm.set_value(0, answers)


ASKING = """
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void kernel(GM_ADDR y) {
    TPipe pipe; TQue<TPosition::VECIN, 2> queue; GlobalTensor<int32_t> yGm;
    pipe.InitBuffer(queue, 2, 32); yGm.SetGlobalBuffer((__gm__ int32_t*)y);
    int answers = 0;
    for (int i = 0; i < 600; ++i) {
        queue.EnQue(queue.AllocTensor<int32_t>());
        TEventID id = pipe.AllocEventID<HardEvent::V_MTE3>();
        answers += queue.VacantInQue() + 2 * queue.HasIdleBuffer() + 5 * queue.GetTensorCountInQue();
        if (i != 200) { LocalTensor<int32_t> t = queue.DeQue<int32_t>(); queue.FreeTensor(t); }
        if (i != 400) pipe.ReleaseEventID<HardEvent::V_MTE3>(id);
        answers += 100 * queue.HasTensorInQue() + 1000 * id + GetSubBlockIdx();
    }
    yGm.SetValue(0, answers);
}
"""


@pytest.mark.parametrize("language", ["python", "cpp"])
def test_questions_that_no_data_decides_are_answered_on_credit(language, monkeypatch, put_off):
    kernel = asking
    if language == "cpp":
        compiler()
        kernel = wb.compile_cpp(ASKING)

    def result():
        y = np.zeros(1, np.int32)
        run = wb.launch(kernel, y, cores=1)
        return y.item(), repr(run), run.cycles

    expected = result()
    watch_early(monkeypatch)
    assert result() == expected
    assert expected[0] == 201 * 8 + 399 * 10 + 400 * 100 + 199 * 1000 and len(put_off) > 3000


def test_a_forecast_saves_round_trips_and_keeps_to_the_limit(monkeypatch, put_off):
    compiler()
    replies, reply = [], Child.reply
    monkeypatch.setattr(Child, "reply", lambda self, answer: (replies.append(answer), reply(self, answer)))
    watch_early(monkeypatch)
    kernel = wb.compile_cpp(endless_kernels.CPP, entry="waits_for_a_value")
    x = np.zeros(8, np.float32)
    lines = set()
    for limit in (20_000, 20_001):
        with pytest.raises(wb.KernelError, match="counted and not carried out") as stop:
            wb.launch(kernel, x, x, limit=limit)
        assert len(put_off) == limit + 1 - stop.value.run._first_calls
        lines.add(stop.value.finding.line)
        put_off.clear()
    assert len(lines) == 1 and 0 < len(replies) < 100


def waiting_for_core_1(flag, seen, patience):
    flag_gm, seen_gm = asc.GlobalTensor(), asc.GlobalTensor()
    flag_gm.set_global_buffer(flag)
    seen_gm.set_global_buffer(seen)
    me, turns = asc.get_block_idx(), 0
    while turns < patience[me] and flag_gm.get_value(0) == 0:
        asc.data_cache_clean_and_invalid(flag_gm)
        turns += 1
    if me == 1 and patience[1]:
        flag_gm.set_value(0, 1)
        asc.data_cache_clean_and_invalid(flag_gm)
    seen_gm.set_value(16 * me, turns)


@pytest.mark.parametrize(("patience", "is_put_off"), [((400, 0), True), ((1000, 300), False)])
def test_polling_is_put_off_only_if_no_other_core_can_run(patience, is_put_off, monkeypatch, put_off):
    def result():
        flag, seen = np.zeros(16, np.int32), np.zeros(32, np.int32)
        run = wb.launch(waiting_for_core_1, flag, seen, patience, cores=2)
        return seen.tolist(), repr(run), run.cycles

    expected = result()
    watch_early(monkeypatch)
    assert result() == expected
    assert bool(put_off) == is_put_off


@pytest.mark.parametrize(
    ("scalar", "call"), [(10**400, asc.adds), ("one", asc.adds), (33, asc.shift_left), (None, asc.adds)]
)
def test_a_scalar_that_is_refused_stops_the_loop_there(scalar, call, monkeypatch, put_off):
    rounds = []

    def kernel():
        [t] = endless_kernels.zeros(1)
        t = t.reinterpret_cast(asc.int32)
        for i in range(1000):
            rounds.append(i)
            call(t, t, scalar if i == 500 else 1, 8)

    watch_early(monkeypatch)
    with pytest.raises((wb.KernelError, TypeError, OverflowError)):
        wb.launch(kernel)
    assert rounds[-1] == 500 and put_off


def test_a_call_whose_repeats_feed_each_other_is_read_truly(monkeypatch):
    def kernel(seen):
        t, _, _ = endless_kernels.zeros(3)
        for i in range(200):
            asc.adds(t, t, i, N)
            asc.adds(t[N:], t, 1, N, 2, asc.UnaryRepeatParams(1, 1, 8, 8))
            seen.append(t.get_value(2 * N))

    seen = []
    watch_early(monkeypatch)
    wb.launch(lambda: kernel(seen))
    assert seen == (np.cumsum(range(200)) + 2).tolist()


def test_a_pattern_fits_just_what_freezes_alike():
    def kernel():
        t, other = endless_kernels.zeros(2)
        shaped = t[0:]
        shaped.set_shape_info(asc.ShapeInfo((2, 8)))
        values = [
            t,
            t[0:],
            t[:8],
            other,
            shaped,
            t.reinterpret_cast(asc.int32),
            1,
            1.0,
            True,
            0.0,
            -0.0,
            None,
        ]
        values += [np.float32(1), np.int32(1), [1, 2], [1, 3], (1, 2), asc.half, asc.float32]
        values += [asc.DataCopyParams(1, length) for length in (1, 1, 2, 2.0)]
        for first, second in itertools.product(values, repeat=2):
            pattern = Pattern(freeze_call((t, first, 5), 2), 2)
            assert pattern.fits((t, second, 6)) == (freeze([first]) == freeze([second])), (first, second)

    wb.launch(kernel)


def test_a_fault_that_data_decides_is_not_put_off(monkeypatch):
    def kernel():
        pipe, buffer = asc.TPipe(), asc.TBuf()
        pipe.init_buffer(buffer, 4096)
        t = buffer.get(asc.int32)
        asc.duplicate(t, 0, 1024)
        while True:
            asc.adds(t, t, 4, 8)
            asc.gather(t[8:], t[16:], t.reinterpret_cast(asc.uint32), 0, 8)

    watch_early(monkeypatch)
    with pytest.raises(wb.KernelError) as stop:
        wb.launch(kernel, limit=200_000)
    assert stop.value.finding.rule == "out-of-bounds"


def test_a_queue_that_slowly_fills_is_no_round(monkeypatch):
    def kernel():
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 64)
        pipe.init_buffer(queue, 1, 32)
        while True:
            t = queue.alloc_tensor(asc.int32)
            queue.enque(t)
            queue.free_tensor(t)

    watch_early(monkeypatch)
    with pytest.raises(wb.KernelError) as stop:
        wb.launch(kernel, limit=5000)
    assert stop.value.finding.rule == "queue-full"


def test_an_interrupted_watch_leaves_asc_as_it_was(monkeypatch, put_off):
    def interrupt():
        assert asc.adds.__code__ is not adds
        elsewhere = threading.Thread(target=wb.launch, args=(counting, y, 300))
        elsewhere.start()
        elsewhere.join()
        raise KeyboardInterrupt

    before = dict(vars(asc.adds))
    adds, enque, y = asc.adds.__code__, asc.TQue.enque.__code__, np.zeros(8, np.int32)
    watch_early(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        wb.launch(counting, np.zeros(8, np.int32), 500, interrupt)
    assert (y == 300).all()
    assert (asc.adds.__code__, asc.TQue.enque.__code__) == (adds, enque)
    assert vars(asc.adds) == before and "__wrapped__" not in before


WATCHES_GM = """
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void kernel(GM_ADDR y, int blind_rounds) {
    TPipe pipe; TBuf<TPosition::VECCALC> buffer; GlobalTensor<int32_t> yGm;
    pipe.InitBuffer(buffer, 32); yGm.SetGlobalBuffer((__gm__ int32_t*)y);
    LocalTensor<int32_t> t = buffer.Get<int32_t>();
    Duplicate(t, 0, 8);
    for (int i = 0; i < blind_rounds || *(volatile __gm__ int32_t*)y < 400; ++i) {
        Adds(t, t, 1, 8); PipeBarrier<PIPE_ALL>(); DataCopy(yGm, t, 8); PipeBarrier<PIPE_ALL>();
    }
}
"""


@pytest.mark.parametrize("blind_rounds", [0, 200])
def test_a_plain_pointer_never_finds_gm_behind(blind_rounds, monkeypatch, put_off):
    compiler()
    watch_early(monkeypatch)
    y = np.zeros(8, np.int32)
    wb.launch(wb.compile_cpp(WATCHES_GM), y, blind_rounds, limit=10_000)
    assert (y == 400).all()
    assert bool(put_off) == bool(blind_rounds)


def test_a_tensor_taken_on_credit_is_known_to_be_freed(monkeypatch, put_off):
    def kernel(keep):
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN)
        pipe.init_buffer(queue, 1, 32)
        tensors = []
        for i in range(300):
            tensors.append(queue.alloc_tensor(asc.int32))
            asc.duplicate(tensors[keep if i == 250 else i], 0, 8)
            queue.free_tensor(tensor=tensors[i])

    watch_early(monkeypatch)
    for keep in (0, 200):
        with pytest.raises(wb.KernelError) as stop:
            wb.launch(kernel, keep)
        assert stop.value.finding.rule == "use-after-free"
        assert len(stop.value.run.blocks[0].instructions) == 250
    assert put_off
