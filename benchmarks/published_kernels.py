"""Kernels of our own that do what the vendor's measured ones did, through the ordinary API.

A long, uniform run is measured on a slice and scaled up. Where L2 matters, it shrinks by the same factor.
"""

from functools import cache

import numpy as np

import workbench as wb
from workbench import asc
from workbench.exercises import kit

P, PIPE = asc.TPosition, asc.PipeID


PIPES = ("V", "M", "MTE1", "MTE2", "MTE3", "FIX")


def times(run, scale=1.0):
    """What the vendor's profiler reports, in µs: the mean over the cores of their time, and of each pipe's."""
    core = sum(block.end - block.start for block in run.blocks) / run.cores
    cycles = {"core": core} | {pipe: run.busy_cycles(pipe) for pipe in PIPES}
    return {name: value * scale / run.chip.clock_mhz for name, value in cycles.items()}


def smaller(factor):
    return wb.chip("910B1", l2=wb.chip("910B1").l2 // factor)


def gm(address, bypass=False):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    if bypass:
        tensor.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    return tensor


def my_rows(rows):
    """Rows split as evenly as they can be."""
    share, longer = divmod(rows, asc.get_block_num())
    core = asc.get_block_idx()
    start = core * share + min(core, longer)
    return start, start + share + (core < longer)


def add(x, y, z, rows, columns, tile, buffers, scalar, bypass):
    pipe = asc.TPipe()
    queues = [asc.TQue(position, 1) for position in (P.VECIN, P.VECIN, P.VECOUT)]
    for queue in queues:
        pipe.init_buffer(queue, buffers, max(tile * 2, 32768))
    first, last = (row * columns for row in my_rows(rows))
    for offset in range(first, last, tile):
        count = min(tile, last - offset)
        for queue, address in zip(queues, (x, y), strict=False):
            local = queue.alloc_tensor(asc.half)
            asc.data_copy(local, gm(address + offset, bypass), count)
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


def time_add(factor, cores, tile, buffers, scalar=False, bypass=False):
    rows = 8192 // factor
    x, y, z = (np.zeros(rows * 8192, np.float16) for _ in range(3))
    setting = rows, 8192, tile, buffers, scalar, bypass
    return times(wb.launch(add, x, y, z, *setting, cores=cores, chip=smaller(factor)), factor)


def copy_only(x, rows, columns, height, width, to_l1, parts, passes):
    """Tiles go back to back into one buffer with no synchronisation, as measured. That is a race, and harmless.

    The columns are cut into `parts`, and each part is read `passes` times before the next.
    """
    tile = asc.LocalTensor(asc.half, P.A1 if to_l1 else P.VECIN, 0, height * width)
    first, last = my_rows(rows)
    for part in np.repeat(range(parts), passes).tolist():
        for row in range(first, last, height):
            for column in range(part * columns // parts, (part + 1) * columns // parts, width):
                m = min(height, last - row)
                n = min(width, columns - column)
                source = gm(x + row * columns + column)
                if to_l1:
                    asc.data_copy(tile, source, asc.Nd2NzParams(1, m, n, 0, columns, height, 1, 0))
                else:
                    asc.data_copy_pad(tile, source, asc.DataCopyExtParams(m, n * 2, (columns - n) * 2, 0))


def time_copy(factor, columns, height, width, to_l1=False, parts=1, passes=1):
    rows = 12288 // factor
    setting = rows, columns, height, width, to_l1, parts, passes
    x = np.zeros(rows * columns, np.float16)
    return times(wb.launch(copy_only, x, *setting, cores=24 if to_l1 else 48, chip=smaller(factor)), factor)


def all_read_all(x, rows, staggered):
    """Every core reads a matrix of 512 columns, in tiles of 128 x 64 and past L2. This slice has two in a row."""
    tile = asc.LocalTensor(asc.half, P.VECIN, 0, 128 * 64)
    pieces = rows // 128
    for piece in range(pieces):
        row = (piece + asc.get_block_idx()) % pieces * 128 if staggered else piece * 128
        for column in (0, 256):
            asc.data_copy(tile, gm(x + row * 512 + column, bypass=True), asc.DataCopyParams(128, 4, 28, 0))


def time_all_read_all(staggered):
    return times(wb.launch(all_read_all, np.zeros(6144 * 512, np.float16), 6144, staggered, cores=48), 4)


def gelu(x, y, size):
    """x / (1 + e^(b (x + a x^3))) in float. The tile is not published; this takes 32 KiB, double buffered."""
    for out, given, count in kit.Stream(asc.float32, 8192).tiles(size, y, x):
        asc.mul(out, given, given, count)
        asc.muls(out, out, 0.044715, count)
        asc.mul(out, out, given, count)
        asc.add(out, out, given, count)
        asc.muls(out, out, -1.5958, count)
        asc.exp(out, out, count)
        asc.adds(out, out, 1, count)
        asc.div(out, given, out, count)


def time_gelu(factor):
    x, y = (np.zeros(8192 * 8192 // factor, np.float32) for _ in range(2))
    return times(wb.launch(gelu, x, y, x.size, cores=48, chip=smaller(factor)), factor)


def matmul(a, b, c, base, steps, l1_buffers, across):
    """One tile of C for each core, over all of K = 8192. B is stored transposed, and C leaves as half.

    One load from GM brings `steps` base blocks of A, and of B. `across` cores share their rows of A.
    """
    (m, n, k), pipe = base, asc.TPipe()
    l1 = [asc.TQue(P.A1, 1), asc.TQue(P.B1, 1)]
    l0, co1 = [asc.TQue(P.A2, 1), asc.TQue(P.B2, 1)], asc.TQue(P.CO1, 1)
    for side, rows in enumerate((m, n)):
        pipe.init_buffer(l1[side], l1_buffers, rows * k * steps[side] * 2)
        pipe.init_buffer(l0[side], 2, rows * k * 2)
    pipe.init_buffer(co1, 1, m * n * 4)
    down, along = divmod(asc.get_block_idx(), across)
    sources = a + down * m * 8192, b + along * n * 8192
    result, held = co1.alloc_tensor(asc.float32), [None, None]
    for step in range(8192 // k):
        due = [side for side in (0, 1) if step % steps[side] == 0]
        if (
            l1_buffers == 1
        ):  # the published times of the simplest variants show no overlap of the two copy pipes
            asc.set_flag(asc.HardEvent.MTE1_MTE2, 7)
            asc.wait_flag(asc.HardEvent.MTE1_MTE2, 7)
        for side in due:
            rows, tile = (m, n)[side], l1[side].alloc_tensor(asc.half)
            params = asc.Nd2NzParams(1, rows, k * steps[side], 0, 8192, rows, 1, 0)
            asc.data_copy(tile, gm(sources[side] + step * k), params)
            l1[side].enque(tile)
        for side in due:
            held[side] = l1[side].deque(asc.half)
        left, right = l0[0].alloc_tensor(asc.half), l0[1].alloc_tensor(asc.half)
        for row in range(0, m, 16):
            source = held[0][step % steps[0] * m * k + row * 16 :]
            asc.load_data(left[row * k :], source, asc.LoadData2DParams(0, k // 16, m // 16))
        asc.load_data(right, held[1][step % steps[1] * n * k :], asc.LoadData2DParams(0, n * k // 256, 1))
        for side, operand in enumerate((left, right)):
            l0[side].enque(operand)
            l0[side].deque(asc.half)
            if (step + 1) % steps[side] == 0:
                l1[side].free_tensor(held[side])
        asc.mmad(result, left, right, asc.MmadParams(m, n, k, cmatrix_init_val=step == 0))
        l0[0].free_tensor(left)
        l0[1].free_tensor(right)
    co1.enque(result)
    params = asc.FixpipeParamsV220(n, m, m, across * n, asc.QuantModes.F322F16)
    asc.fixpipe(gm(c + down * m * across * n + along * n), co1.deque(asc.float32), params)
    co1.free_tensor(result)


def matmul_object(a, b, c, base, steps, l1_buffers, across):
    """The same tile by the Matmul object, in cube-only mode with the MDL config."""
    (m, n, k), plan = base, asc.adv.TCubeTiling()
    plan.m, plan.n, plan.k_a, plan.k_b = 8192, across * n, 8192, 8192
    plan.single_core_m, plan.single_core_n, plan.single_core_k = m, n, 8192
    plan.base_m, plan.base_n, plan.base_k = m, n, k
    plan.step_m = plan.step_n = plan.db_l0c = 1
    plan.db_l0a = plan.db_l0b = 2
    plan.step_k_a, plan.step_k_b = steps
    plan.depth_a1, plan.depth_b1 = (step * l1_buffers for step in steps)
    plain, transposed = (
        asc.adv.MatmulType(P.GM, asc.CubeFormat.ND, asc.half, turn) for turn in (False, True)
    )
    mm = asc.adv.Matmul(plain, transposed, plain, matmul_config=asc.adv.CFG_MDL)
    asc.adv.register_matmul(asc.TPipe(), None, mm, plan, cube_only=True)
    down, along = divmod(asc.get_block_idx(), across)
    mm.set_tensor_a(gm(a + down * m * 8192))
    mm.set_tensor_b(gm(b + along * n * 8192), True)
    mm.iterate_all(gm(c + down * m * across * n + along * n))
    mm.end()


def fetch_all(matrix, rows):
    tile = asc.LocalTensor(asc.half, P.A1, 0, 16 * 8192)
    for row in range(0, rows, 16):
        asc.data_copy(tile, gm(matrix + row * 8192), 16 * 8192)


@cache
def time_tile(kernel, base, steps, l1_buffers, down, across):
    """The operands are brought into L2 first, where nearly all the reads of the whole product find them."""
    m, n, _ = base
    a, b = np.zeros((down * m, 8192), np.float16), np.zeros((across * n, 8192), np.float16)
    c = np.zeros((down * m, across * n), np.float16)
    with wb.shared_l2():
        for matrix in (a, b):
            wb.launch(fetch_all, matrix, len(matrix))
        return times(wb.launch(kernel, a, b, c, base, steps, l1_buffers, across, cores=down * across))


def time_matmul(base, steps, l1_buffers, split, kernel=matmul):
    """8192 cubed. In the 4 x 6 split, the last column of cores has a third of the work, and then stands idle."""
    tiles = 8192 * 8192 // (base[0] * base[1])
    stages = [(split, tiles)] if split != (4, 6) else [((4, 6), 24 * 32), ((4, 5), 20 * 64)]
    each = [(time_tile(kernel, base, steps, l1_buffers, *cores), count) for cores, count in stages]
    return {
        name: sum(tile[name] * count for tile, count in each) / (split[0] * split[1]) for name in each[0][0]
    }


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
    x, y = (np.zeros(rows * 8192, np.float16) for _ in range(2))
    chip = wb.chip("910B1", l2=wb.chip("910B1").l2 * rows // 8192)
    return times(wb.launch(to_nz, x, y, rows, stride, cores=48, chip=chip), 8192 / rows)


def each_call(call, barrier=None, chip="910B1"):
    """Cycles that one more call adds to a loop. `call(x, n)` gets a large array in GM and its number."""

    def kernel(x, calls):
        for number in range(calls):
            call(gm(x), number)
            if barrier is not None:
                asc.pipe_barrier(barrier)

    x = np.zeros(2**18, np.float16)
    short, long = (wb.launch(kernel, x, calls, chip=chip).cycles for calls in (2, 4))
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


def copy_cycles(route, kib):
    """The tables repeat one copy, so those from GM find their data in L2."""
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
    return each_call(call, PIPE.PIPE_ALL if alone else None)
