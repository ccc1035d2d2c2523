"""Kernels with a setting for each piece of advice, so that a test can take the advice and compare."""

import numpy as np
from kernels import ALL, VECIN, VECOUT, gm, queue, random, scratch

import workbench as wb
from workbench import asc

FLOAT = asc.float32


def my_share(count, heavy=1):
    """This block's range of `count` pieces. Block 0 takes `heavy` times as many as each other."""
    block, parts = asc.get_block_idx(), asc.get_block_num() + heavy - 1
    first = block + heavy - 1 if block else 0
    return range(count * first // parts, count * (block + heavy) // parts)


def through(inboxes, outbox, sources, target, count, compute):
    """One tile: in, compute and out."""
    for inbox, source in zip(inboxes, sources, strict=True):
        tile = inbox.alloc_tensor(FLOAT)
        asc.data_copy(tile, source, count)
        inbox.enque(tile)
    tiles = [inbox.deque(FLOAT) for inbox in inboxes]
    result = outbox.alloc_tensor(FLOAT)
    compute(result, *tiles)
    outbox.enque(result)
    for inbox, tile in zip(inboxes, tiles, strict=True):
        inbox.free_tensor(tile)
    result = outbox.deque(FLOAT)
    asc.data_copy(target, result, count)
    outbox.free_tensor(result)


def add(
    size, tile=4096, buffers=2, cores=48, heavy=1, shift=0, scalar=False, bypass=False, adds=1, gap=256, **on
):
    """x + y, computed `adds` times over. `gap` bytes lie between the queues."""

    def kernel(x, y, workspace):  # so named, it need not be written in full
        pipe = asc.TPipe()
        in_x = queue(pipe, VECIN, tile * 4, buffers)
        scratch(pipe, np.uint8, gap)
        in_y = queue(pipe, VECIN, tile * 4, buffers)
        scratch(pipe, np.uint8, gap)
        out = queue(pipe, VECOUT, tile * 4, buffers)

        def compute(result, a, b):
            for i in range(tile) if scalar else ():
                result.set_value(i, a.get_value(i) + b.get_value(i))
            for _ in range(0 if scalar else adds):
                asc.add(result, a, b, tile)

        for piece in my_share(size // tile, heavy):
            *sources, target = (gm(array + shift + piece * tile) for array in (x, y, workspace))
            for source in sources if bypass else ():
                source.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
            through([in_x, in_y], out, sources, target, tile, compute)

    x, y, z = (random(size + shift, np.float32, seed) for seed in range(3))
    return wb.launch(kernel, x, y, z, cores=cores, **on).expect(z[shift:], (x + y)[shift:])


def chain(size, tile=4096, buffers=2, cores=48, fused=True, links=2, heavy=1, **on):
    """2 |x| + 1, `links` times. Unfused, the last link takes its input from GM."""

    def kernel(x, workspace, y):
        pipe = asc.TPipe()
        inbox, out = queue(pipe, VECIN, tile * 4, buffers), queue(pipe, VECOUT, tile * 4, buffers)

        def sweep(source, target, count):
            def compute(result, a):
                for link in range(count):
                    asc.abs(result, result if link else a, tile)
                    asc.muls(result, result, 2, tile)
                    asc.adds(result, result, 1, tile)

            for piece in my_share(size // tile, heavy):
                through([inbox], out, [gm(source + piece * tile)], gm(target + piece * tile), tile, compute)

        if fused:
            sweep(x, y, links)
        else:
            sweep(x, workspace, links - 1)
            asc.pipe_barrier(ALL)
            sweep(workspace, y, 1)

    x = expected = random(size, np.float32)
    for _ in range(links):
        expected = 2 * np.abs(expected) + 1
    y = np.zeros_like(x)
    return wb.launch(kernel, x, y.copy(), y, cores=cores, **on).expect(y, expected)


def rms_norm(rows, width, batch=1, buffers=2, cores=48, scalar=False, resident=True, heavy=1, **on):
    """Each tile is `batch` rows. With `scalar`, the scalar unit sums the squares."""

    def kernel(x, gamma, y):
        pipe, tile = asc.TPipe(), batch * width
        inbox, out = queue(pipe, VECIN, tile * 4, buffers), queue(pipe, VECOUT, tile * 4, buffers)
        total, work = scratch(pipe, np.float32, 64), scratch(pipe, np.float32, 512)
        weights_in, held = queue(pipe, VECIN, width * 4, 1 if resident else buffers), []

        def fetch():
            weights = weights_in.alloc_tensor(FLOAT)
            asc.data_copy(weights, gm(gamma), width)
            weights_in.enque(weights)
            held.append(weights_in.deque(FLOAT))

        def compute(result, a):
            if not resident:
                fetch()
            asc.mul(result, a, a, tile)
            for row in range(0, tile, width):
                if scalar:
                    squares = sum(result.get_value(row + i) for i in range(width))
                else:
                    asc.reduce_sum(total, result[row:], work, width)
                    squares = total.get_value(0)
                asc.muls(result[row:], a[row:], (squares / width) ** -0.5, width)
                asc.mul(result[row:], result[row:], held[0], width)
            if not resident:
                weights_in.free_tensor(held.pop())

        if resident:
            fetch()
        for piece in my_share(rows // batch, heavy):
            through([inbox], out, [gm(x + piece * tile)], gm(y + piece * tile), tile, compute)
        if resident:
            weights_in.free_tensor(held.pop())

    x, gamma = random((rows, width), np.float32), random(width, np.float32, 1)
    y = np.zeros_like(x)
    expected = x / np.sqrt((x * x).mean(axis=1, keepdims=True)) * gamma
    return wb.launch(kernel, x, gamma, y, cores=cores, **on).expect(y, expected)


def columns(rows, width, pitch, batch, strided=True, barriers=False, buffers=2, cores=1, **on):
    """The first `width` of each row, doubled, `batch` rows to a tile."""

    def kernel(x, y):
        pipe, tile = asc.TPipe(), batch * width
        inbox, out = queue(pipe, VECIN, tile * 4, buffers), queue(pipe, VECOUT, tile * 4, buffers)
        for piece in my_share(rows // batch):
            a, source = inbox.alloc_tensor(FLOAT), gm(x + piece * batch * pitch)
            if strided:
                asc.data_copy(a, source, asc.DataCopyParams(batch, width // 8, (pitch - width) // 8, 0))
            for row in range(0 if strided else batch):
                asc.data_copy(a[row * width :], source[row * pitch :], width)
                if barriers:
                    asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
            inbox.enque(a)
            a = inbox.deque(FLOAT)
            through([], out, [], gm(y + piece * tile), tile, lambda result, a=a: asc.muls(result, a, 2, tile))
            inbox.free_tensor(a)

    x, y = random((rows, pitch), np.float32), np.zeros((rows, width), np.float32)
    return wb.launch(kernel, x, y, cores=cores, **on).expect(y, 2 * x[:, :width])


def scan(pieces, tile=4096, cores=48, stagger=0, shared=True, passes=1, parts=1, **on):
    """Sums of tiles: each core takes all of them if `shared`, or else its own. Each of `parts` is read `passes` times."""

    def kernel(x, y):
        pipe, block = asc.TPipe(), asc.get_block_idx()
        inbox = queue(pipe, VECIN, tile * 4, 4)
        total = scratch(pipe, np.float32, 128)
        asc.duplicate(total, 0, 128)
        mine = [(piece + stagger * block) % pieces for piece in range(pieces)] if shared else my_share(pieces)
        for part in np.array_split(mine, parts):
            for piece in part.tolist() * passes:
                a = inbox.alloc_tensor(FLOAT)
                asc.data_copy(a, gm(x + piece * tile), tile)
                inbox.enque(a)
                a = inbox.deque(FLOAT)
                asc.add(total, total, a, 128)
                inbox.free_tensor(a)
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(y + block * 128), total, 128)

    return wb.launch(
        kernel, np.ones(pieces * tile, np.float32), np.zeros(cores * 128, np.float32), cores=cores, **on
    )


def with_barriers(size, tile, cores=1):
    """The first kernel that anyone writes: one scratch buffer, and a barrier after every call. It is `chain`."""

    def kernel(x, y):
        a = scratch(asc.TPipe(), np.float32, tile)
        for piece in my_share(size // tile):
            asc.data_copy(a, gm(x + piece * tile), tile)
            asc.pipe_barrier(ALL)
            for _ in range(2):
                asc.abs(a, a, tile)
                asc.muls(a, a, 2, tile)
                asc.adds(a, a, 1, tile)
            asc.pipe_barrier(ALL)
            asc.data_copy(gm(y + piece * tile), a, tile)
            asc.pipe_barrier(ALL)

    x = random(size, np.float32)
    return wb.launch(kernel, x, np.zeros_like(x), cores=cores)
