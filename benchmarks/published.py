"""The vendor's published measurements, each as a kernel that runs through the ordinary API.

Sources: the best-practice samples of asc-devkit (A to C), pto-isa's cost model (F, isolated), and mskpp's tables
(F streamed, G, H). A long, uniform run is measured on a slice and scaled up, unless `full` is asked for.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

import workbench as wb
from workbench import asc

P, PIPE = asc.TPosition, asc.PipeID


class Point(NamedTuple):
    name: str
    what: str
    unit: str
    measured: float
    model: Callable[[], float]
    role: str  # "fitted" if a constant was taken from it, "L2" if it depends on that cache, or else "check"


def gm(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


def my_rows(rows):
    """Rows split as evenly as they can be."""
    share, longer = divmod(rows, asc.get_block_num())
    core = asc.get_block_idx()
    start = core * share + min(core, longer)
    return start, start + share + (core < longer)


def add(x, y, z, rows, columns, tile, buffers, scalar):
    pipe = asc.TPipe()
    queues = [asc.TQue(position, 1) for position in (P.VECIN, P.VECIN, P.VECOUT)]
    for queue in queues:
        pipe.init_buffer(queue, buffers, max(tile * 2, 32768))
    first, last = (row * columns for row in my_rows(rows))
    for offset in range(first, last, tile):
        count = min(tile, last - offset)
        for queue, address in zip(queues, (x, y), strict=False):
            local = queue.alloc_tensor(asc.half)
            asc.data_copy(local, gm(address + offset), count)
            queue.enque(local)
        a = queues[0].deque(asc.half)
        b = queues[1].deque(asc.half)
        c = queues[2].alloc_tensor(asc.half)
        for i in range(count if scalar else 0):
            c.set_value(i, a.get_value(i) + b.get_value(i))
        if not scalar:
            asc.add(c, a, b, count)
        queues[2].enque(c)
        queues[0].free_tensor(a)
        queues[1].free_tensor(b)
        c = queues[2].deque(asc.half)
        asc.data_copy(gm(z + offset), c, count)
        queues[2].free_tensor(c)


def time_add(rows, cores, tile, buffers, scalar=False):
    x = np.zeros(rows * 8192, np.float16)
    run = wb.launch(add, x, x.copy(), x.copy(), rows, 8192, tile, buffers, scalar, cores=cores)
    return run.time_us * 8192 / rows


def copy_only(x, rows, columns, height, width, to_l1):
    """Tiles go back to back into one buffer with no synchronisation, as measured. That is a race, and harmless."""
    tile = asc.LocalTensor(asc.half, P.A1 if to_l1 else P.VECIN, 0, height * width)
    (first, last) = my_rows(rows)
    for row in range(first, last, height):
        for column in range(0, columns, width):
            m = min(height, last - row)
            n = min(width, columns - column)
            source = gm(x + row * columns + column)
            if to_l1:
                asc.data_copy(tile, source, asc.Nd2NzParams(1, m, n, 0, columns, height, 1, 0))
            else:
                asc.data_copy_pad(tile, source, asc.DataCopyExtParams(m, n * 2, (columns - n) * 2, 0))


def time_copy(rows, columns, height, width, to_l1=False):
    x = np.zeros(rows * columns, np.float16)
    run = wb.launch(copy_only, x, rows, columns, height, width, to_l1, cores=24 if to_l1 else 48)
    return run.time_us * 12288 / rows


def to_nz(x, y, rows, stride):
    pipe = asc.TPipe()
    in_x = asc.TQue(P.VECIN, 1)
    out_y = asc.TQue(P.VECOUT, 1)
    pipe.init_buffer(in_x, 2, 144 * 256)
    pipe.init_buffer(out_y, 2, 145 * 256)
    tiles = [(row, column) for row in range(0, rows, 144) for column in range(0, 8192, 128)]
    for row, column in tiles[asc.get_block_idx() :: asc.get_block_num()]:
        m, nd = min(144, rows - row), in_x.alloc_tensor(asc.half)
        asc.data_copy(nd, gm(x + row * 8192 + column), asc.DataCopyParams(m, 8, 504, 0))
        in_x.enque(nd)
        nd, nz = in_x.deque(asc.half), out_y.alloc_tensor(asc.half)
        asc.copy(nz, nd, 128, m, asc.CopyRepeatParams(stride, 1, 1, 8))
        out_y.enque(nz)
        in_x.free_tensor(nd)
        nz = out_y.deque(asc.half)
        asc.data_copy(gm(y + column * rows + row * 16), nz, asc.DataCopyParams(8, m, stride - m, rows - m))
        out_y.free_tensor(nz)


def time_to_nz(rows, stride):
    x = np.zeros(rows * 8192, np.float16)
    return wb.launch(to_nz, x, x.copy(), rows, stride, cores=48).time_us * 8192 / rows


def each_call(call, barrier=None, chip="910B1"):
    """Cycles that one more call adds to a loop. `call(x, n)` gets a large array in GM and its number."""

    def kernel(x, times):
        for number in range(times):
            call(gm(x), number)
            if barrier is not None:
                asc.pipe_barrier(barrier)

    x = np.zeros(2**18, np.float16)
    short, long = (wb.launch(kernel, x, times, chip=chip).cycles for times in (2, 4))
    return (long - short) / 2


def ub(address, count=4096, dtype=asc.float32):
    return asc.LocalTensor(dtype, P.VECCALC, address, count)


def conflicting_add(src0, src1, dst, block_stride=1, repeat_stride=8):
    params = asc.BinaryRepeatParams(1, block_stride, 1, 8, repeat_stride, 8)
    return each_call(lambda *_: asc.add(ub(dst), ub(src0), ub(src1), 64, 64, params), PIPE.PIPE_V)


def vector(name, sources, isolated):
    """64 repeats of float, with sources placed as init_buffer would place them."""

    def call(_, number):
        getattr(asc, name)(ub(65536 + 16384 * number), *(ub(0), ub(16384), 2.0)[sources], 4096)

    return each_call(call, PIPE.PIPE_V, "910B3") if isolated else each_call(call) / 64


def mmad(m, k, isolated):
    def call(_, number):
        a, b = (asc.LocalTensor(asc.half, position, 0, 32768) for position in (P.A2, P.B2))
        asc.mmad(asc.LocalTensor(asc.float32, P.CO1, 4096 * number, 1024), a, b, asc.MmadParams(m, 16, k))

    return each_call(call, PIPE.PIPE_M if isolated else None, "910B3" if isolated else "910B1")


def bandwidth(route, kib):
    count = int(kib * 512)

    def call(x, _):
        local = asc.LocalTensor(asc.half, P.VECIN if "UB" in route else P.A1, 0, count)
        if route == "L0C to GM":
            c = asc.LocalTensor(asc.float32, P.CO1, 0, count // 2)
            asc.fixpipe(
                x.reinterpret_cast(asc.float32), c, asc.FixpipeParamsV220(16, count // 32, count // 32, 16)
            )
        elif route.startswith("L1"):
            operand = asc.LocalTensor(asc.half, P.A2 if route.endswith("A") else P.B2, 0, count)
            asc.load_data(operand, local, asc.LoadData2DParams(0, count // 256, 1))
        else:
            asc.data_copy(*((local, x) if route.startswith("GM") else (x, local)), count)

    alone = route in ("GM to UB", "GM to L1", "UB to GM")  # these tables show each copy's whole start-up
    return kib * 1024 / each_call(call, PIPE.PIPE_ALL if alone else None) * 1.85e9 / 2**30


def targets(full: bool) -> Iterator[Point]:
    """The points that the model is held to."""
    rows, many = (8192, 12288) if full else (768, 3072)
    yield Point("A0", "Add, scalar loop", "µs", 1239688.63, partial(time_add, 1, 1, 4096, 1, True), "fitted")
    yield Point("A1", "Add, 1 core", "µs", 6909.14, partial(time_add, 64, 1, 4096, 1), "fitted")
    yield Point("A3", "Add, 48 cores, 1 buffer", "µs", 261.5, partial(time_add, rows, 48, 16384, 1), "check")
    yield Point(
        "A4", "Add, 48 cores, 2 buffers", "µs", 257.56, partial(time_add, rows, 48, 16384, 2), "check"
    )
    for name, what, cycles, layout, role in (
        ("B1", "no conflict", 86, (0, 0x10100, 0x20000), "fitted"),
        ("B2", "sources in one bank", 150, (0, 0x4000, 0x10000), "check"),
        ("B3", "sources in one group", 150, (0, 0x10000, 0x14100), "check"),
        ("B4", "dst in step with src0", 86, (0, 0x10100, 0x4000), "check"),
        ("B5", "dst out of step", 135, (0, 0x10100, 0x4020), "fitted"),
        ("B6", "in place", 86, (0, 0x10100, 0x10100), "check"),
        ("B7", "block stride 0, repeat stride 1", 129, (0, 0x10100, 0x10100, 0, 1), "check"),
        ("B8", "block stride 0, repeat stride 8", 86, (0, 0x10100, 0x10100, 0, 8), "check"),
    ):
        yield Point(name, f"4,096 float, {what}", "cycles", cycles, partial(conflicting_add, *layout), role)
    yield Point("C1", "to UB, 1 x 64", "µs", 548.161, partial(time_copy, 96, 12288, 1, 64), "fitted")
    yield Point("C3", "to UB, 64 x 1024", "µs", 202.657, partial(time_copy, many, 12288, 64, 1024), "fitted")
    yield Point(
        "C4", "the same, misaligned", "µs", 259.047, partial(time_copy, many, 12287, 64, 1024), "fitted"
    )
    yield Point(
        "C10", "to L1, 64 x 256", "µs", 214.519, partial(time_copy, many, 12288, 64, 256, True), "fitted"
    )
    yield Point(
        "C11", "the same, misaligned", "µs", 422.515, partial(time_copy, many, 12287, 64, 256, True), "fitted"
    )


def others() -> Iterator[Point]:
    """Single instructions, and points that depend on the L2 cache, which the model lacks."""
    for stride, measured in ((144, 138.0), (145, 131.44)):
        yield Point(
            "B", f"ND to NZ in UB, stride {stride}", "µs", measured, partial(time_to_nz, 8192, stride), "L2"
        )
    one = slice(1)
    two = slice(2)
    with_scalar = slice(0, 3, 2)
    for name, sources, slope, fixed, streamed in (
        ("add", two, 2.11, 24, 2),
        ("muls", with_scalar, 1, 26, None),
        ("exp", one, 2, 31, 2),
        ("div", two, 4.03, 31, 4),
        ("relu", one, 1, 23, 1),
    ):
        yield Point(
            "F",
            f"{name}, 64 repeats alone",
            "cycles",
            slope * 64 + fixed,
            partial(vector, name, sources, True),
            "check",
        )
        if streamed:
            yield Point(
                "F",
                f"{name}, a repeat in a stream",
                "cycles",
                streamed,
                partial(vector, name, sources, False),
                "check",
            )
    for m, k, cycles in ((16, 16, 25), (16, 2048, 151), (32, 64, 9.8), (32, 1024, 130.1)):
        what = f"Mmad {m} x {k} x 16, {'alone' if m == 16 else 'in a stream'}"
        yield Point("G", what, "cycles", cycles, partial(mmad, m, k, m == 16), "fitted")
    for route, rates, role in (
        ("L1 to L0A", {2: 390.9, 64: 439.3}, "fitted"),
        ("L1 to L0B", {2: 207.3, 64: 220.1}, "fitted"),
        ("L0C to GM", {1: 20.8, 64: 196.5}, "fitted"),
        ("UB to GM", {8: 57.8, 64: 110.7}, "check"),
        ("GM to UB", {1: 7.3, 64: 77.0}, "L2"),
        ("GM to L1", {1: 9.9, 64: 176.3}, "L2"),
    ):
        for kib, rate in rates.items():
            yield Point("H", f"{route}, {kib} KiB", "GiB/s", rate, partial(bandwidth, route, kib), role)
