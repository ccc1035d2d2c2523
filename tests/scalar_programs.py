"""Random scalar programs, as tables of steps that one kernel in each language carries out."""

import numpy as np

from workbench import asc
from workbench.machine import dtypes

SIZE = 256  # elements of each of the tensors: three in GM, then three in UB
MAP, UPDATE, GATHER, FILL, MIXED, COPY, VECTOR, BARRIER, FLUSH, SYNC, CLOCK, BYTES, FREE, POLL = range(14)
# A step: its kind, its core or -1, three tensors, the first element, stride and count, and a shift for each core.

CPP = """
#include "kernel_operator.h"
using namespace AscendC;
enum { MAP, UPDATE, GATHER, FILL, MIXED, COPY, VECTOR, BARRIER, FLUSH, SYNC, CLOCK, BYTES, FREE, POLL };
constexpr int SIZE = 256;
template <class T> struct Any {
    GlobalTensor<T> g;
    LocalTensor<T> l;
    bool local;
};
#define GET(t, i) (t.local ? t.l.GetValue(i) : t.g.GetValue(i))
#define SET(t, i, v) if (t.local) t.l.SetValue(i, v); else t.g.SetValue(i, v)
template <class T> __aicore__ void run(GM_ADDR x, GM_ADDR y, GM_ADDR z, __gm__ int* table, int steps) {
    TPipe pipe;
    TBuf<TPosition::VECCALC> one, two;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(one, SIZE * sizeof(T)), pipe.InitBuffer(two, SIZE * sizeof(T));
    pipe.InitBuffer(queue, 1, SIZE * sizeof(T));
    Any<T> t[6] = {};
    t[0].g.SetGlobalBuffer((T*)x), t[1].g.SetGlobalBuffer((T*)y), t[2].g.SetGlobalBuffer((T*)z);
    t[3].l = one.Get<T>(), t[4].l = two.Get<T>(), t[5].l = queue.AllocTensor<T>();
    t[3].local = t[4].local = t[5].local = true;
    int me = GetBlockIdx();
    for (int* s = table; s < table + 9 * steps; s += 9) {
        if (s[1] >= 0 && s[1] != me) continue;
        Any<T> &a = t[s[2]], &b = t[s[3]], &c = t[s[4]];
        int first = s[5] + me * s[8], stride = s[6], count = s[7];
        for (int n = 0, i = first; n < count && s[0] <= MIXED; ++n, i += stride) {
            if (s[0] == MAP) {
                T u = GET(b, i);
                T v = GET(c, i);
                SET(a, i, (n % 2 ? u : v));
            } else if (s[0] == UPDATE) {
                for (int k = 0; k < 2; ++k) {
                    T u = GET(a, i);
                    SET(a, i, double(u) * 1.37 + k);
                }
            } else if (s[0] == GATHER) {
                T u = GET(b, (n * n * 7 + first) % SIZE);
                if (a.local) a.l[i / 2](i - i / 2) = u; else a.g[i / 2](i - i / 2) = u;
            } else if (s[0] == FILL) {
                SET(a, i, n * n * 523 - 900 + me * (stride == 2));
            } else {
                SET(a, i, 1.00390625 + 1e-9 * n);
                if (n % 3) { SET(a, first + n / 2 * stride, 1e19 * (n - 5)); }
            }
        }
        if (s[0] == COPY && a.local && !b.local) DataCopy(a.l[first], b.g[first], count);
        if (s[0] == COPY && !a.local && b.local) DataCopy(a.g[first], b.l[first], count);
        if (s[0] == VECTOR) Duplicate(a.l[first].template ReinterpretCast<int16_t>(), int16_t(1), count * sizeof(T) / 2);
        if (s[0] == BARRIER) PipeBarrier<PIPE_ALL>();
        if (s[0] == FLUSH && count % 2) DataCacheCleanAndInvalid<T, CacheLine::ENTIRE_DATA_CACHE>(a.g);
        if (s[0] == FLUSH && count % 2 == 0) DataCacheCleanAndInvalid<T, CacheLine::SINGLE_CACHE_LINE>(a.g[first]);
        if (s[0] == SYNC) SyncAll();
        if (s[0] == CLOCK) t[2].g.SetValue(first, GetSystemCycle());
        for (int n = 0; s[0] == BYTES && n < count; ++n) a.l.template ReinterpretCast<uint8_t>()(first + n * stride) = n;
        if (s[0] == FREE) queue.FreeTensor(t[5].l);
        for (int turn = 0; s[0] == POLL && turn < 3; ++turn) {
            for (int n = 0; n < count; ++n) a.g.GetValue(first + n * stride);
            DataCacheCleanAndInvalid<T, CacheLine::ENTIRE_DATA_CACHE>(a.g);
        }
    }
}
extern "C" __global__ __aicore__ void interpret(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR table, int steps, int type) {
    CASES
}
"""
CPP_TYPES = {
    dtypes.float32: "float",
    dtypes.half: "half",
    dtypes.bfloat16: "bfloat16_t",
    dtypes.int8: "int8_t",
    dtypes.uint64: "uint64_t",
}
CPP = CPP.replace(
    "CASES",
    "".join(
        f"if (type == {number}) run<{name}>(x, y, z, (int*)table, steps);"
        for number, name in enumerate(CPP_TYPES.values())
    ),
)


def interpret(x, y, z, table):
    dtype, me = x.dtype, asc.get_block_idx()
    pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
    one, two = asc.TBuf(asc.TPosition.VECCALC), asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(one, SIZE * dtype.itemsize)
    pipe.init_buffer(two, SIZE * dtype.itemsize)
    pipe.init_buffer(queue, 1, SIZE * dtype.itemsize)
    tensors = [asc.GlobalTensor() for _ in range(3)]
    for tensor, address in zip(tensors, (x, y, z), strict=True):
        tensor.set_global_buffer(address)
    tensors += [one.get(dtype), two.get(dtype), queue.alloc_tensor(dtype)]
    for kind, core, *operands, first, stride, count, shift in table:
        if core in (-1, me):
            a, b, c = (tensors[number] for number in operands)
            first += me * shift
            for n in range(count if kind <= MIXED else 0):
                _turn(kind, a, b, c, first, stride, n, me)
            if kind == CLOCK:
                tensors[2].set_value(first, asc.get_system_cycle())
            elif kind == FREE:
                queue.free_tensor(tensors[5])
            else:
                _call(kind, a, b, first, stride, count)


def _turn(kind, a, b, c, first, stride, n, me):
    i = first + n * stride
    if kind == MAP:
        u = b.get_value(i)
        v = c.get_value(np.int32(i))
        a.set_value(i, u if n % 2 else v)
    elif kind == UPDATE:
        for k in range(2):
            a.set_value(i, a.get_value(i) * 1.37 + k)
    elif kind == GATHER:
        u = b.get_value((n * n * 7 + first) % SIZE)
        a[i // 2 :].set_value(i - i // 2, u)
    elif kind == FILL:
        a.set_value(i, n * n * 523 - 900 + me * (stride == 2))
    else:
        a.set_value(i, 1.00390625 + 1e-9 * n)
        if n % 3:
            a.set_value(first + n // 2 * stride, np.float32(1e19) * (n - 5))


def _call(kind, a, b, first, stride, count):
    if kind == COPY:
        asc.data_copy(a[first:], b[first:], count)
    elif kind == VECTOR:
        asc.duplicate(a[first:].reinterpret_cast(asc.int16), 1, count * a.dtype.itemsize // 2)
    elif kind == BARRIER:
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    elif kind == FLUSH:
        asc.data_cache_clean_and_invalid(a[first:], asc.CacheLine(count % 2))
    elif kind == SYNC:
        asc.sync_all()
    elif kind == BYTES:
        raw = a.reinterpret_cast(asc.uint8)
        for n in range(count):
            raw.set_value(first + n * stride, n)
    elif kind == POLL:
        for _ in range(3):
            for n in range(count):
                a.get_value(first + n * stride)
            asc.data_cache_clean_and_invalid(a, asc.CacheLine.ENTIRE_DATA_CACHE)


def random_program(rng, cores):
    """Some keep to the rules, so that they get advice. The others make every mistake."""
    if rng.random() < 0.15:
        return _sound_program(rng, cores)
    if cores > 1 and rng.random() < 0.6:
        return _meeting_program(rng, cores)
    weights = np.array([4, 2, 2, 4, 2, 4, 2, 1, 3, 1, 0.7, 1, 0.15, 1.5])
    steps = []
    for kind in rng.choice(len(weights), rng.integers(2, 9), p=weights / weights.sum()).tolist():
        core = int(rng.integers(cores)) if kind != SYNC and rng.random() < 0.3 else -1
        a, b, c = rng.integers(6, size=3).tolist()
        stride, count = int(rng.choice([1, 1, 1, 2, 0, -1])), int(rng.integers(5, 40))
        first, shift = int(rng.integers(40, 80)), int(rng.choice([0, 20, 48]))
        if rng.random() < 0.06:  # out of bounds, at one end or the other
            first = 12 if stride < 0 else SIZE - 12
        if kind in (COPY, VECTOR):
            first, count, shift = 32 * int(rng.integers(4)), 32 * int(rng.integers(1, 3)), 32 * (shift > 0)
        if kind == COPY:
            b = b % 3 + 3 * (a < 3)
        if kind in (VECTOR, BYTES):
            a = a % 3 + 3
        if kind in (FLUSH, POLL):
            a %= 3
        steps.append((kind, core, a, b, c, first, stride, count, shift))
    return tuple(steps)


def _sound_program(rng, cores):
    def step(kind, a, b=0, c=0):
        return kind, -1, a, b, c, 0, 1, 64, 64

    loops = [step(int(rng.choice([MAP, UPDATE, FILL])), 4, 3, int(rng.choice([0, 3]))) for _ in range(2)]
    ending = [step(MAP, 2, 4, 1)] if rng.random() < 0.5 else [step(BARRIER, 0), step(COPY, 2, 4)]
    return (step(COPY, 3, 0), step(VECTOR, 4), *loops, *ending, step(FREE, 5))


def _meeting_program(rng, cores):
    """Cores store, flush, poll and copy in one array."""
    steps = []
    for kind in rng.choice([FILL, FILL, UPDATE, FLUSH, FLUSH, POLL, POLL, MAP, SYNC, COPY], 6).tolist():
        core = int(rng.integers(cores)) if kind != SYNC and rng.random() < 0.7 else -1
        first, count, shift = int(rng.integers(45, 60)), int(rng.integers(8, 20)), int(rng.choice([0, 0, 32]))
        if kind == COPY:
            first, count = 32, 32
        target = 3 if kind in (MAP, COPY) else 2
        steps.append((kind, core, target, 2, 2, first, int(rng.choice([1, 1, 0, -1])), count, shift))
    return tuple(steps)
