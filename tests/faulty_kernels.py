"""Small kernels whose pictures are easy to get wrong: passes through GM, and a fault at the line marked `# <-`."""

import numpy as np
from kernels import ALL, VECIN, VECOUT, gm, queue, random

import workbench as wb
from workbench import asc


def _passes(x, w, y, size, tile, passes, fresh_queues, backwards):
    pipe, source = asc.TPipe(), x
    for number in range(passes):
        if fresh_queues or not number:
            in_w, in_x, out_y = (queue(pipe, position, 2 * tile, 2) for position in (VECIN, VECIN, VECOUT))
        offsets = range(0, size, tile)
        for offset in reversed(offsets) if backwards and number % 2 else offsets:
            w_local, x_local = in_w.alloc_tensor(asc.half), in_x.alloc_tensor(asc.half)
            asc.data_copy(w_local, gm(w + offset), tile)
            asc.data_copy(x_local, gm(source + offset), tile)
            in_w.enque(w_local)
            in_x.enque(x_local)
            w_local, x_local = in_w.deque(asc.half), in_x.deque(asc.half)
            y_local = out_y.alloc_tensor(asc.half)
            asc.abs(w_local, w_local, tile)
            asc.add(y_local, w_local, x_local, tile)
            out_y.enque(y_local)
            in_w.free_tensor(w_local)
            in_x.free_tensor(x_local)
            y_local = out_y.deque(asc.half)
            asc.data_copy(gm(y + offset), y_local, tile)
            out_y.free_tensor(y_local)
        asc.pipe_barrier(ALL)
        source = y


def run_passes(size=8192, tile=2048, passes=3, fresh_queues=False, backwards=False):
    """y = x + passes * |w|, with y going through GM after each addition."""
    x, w, y = random(size, seed=1), random(size, seed=2), np.zeros(size, np.float16)
    return wb.launch(_passes, x, w, y, size, tile, passes, fresh_queues, backwards)


def _faulty(x, y, rule):
    pipe = asc.TPipe()
    in_x, out_y = queue(pipe, VECIN, 2048, 2), queue(pipe, VECOUT, 2048, 2)
    for offset in range(0, 4096, 1024):
        x_local = in_x.alloc_tensor(asc.half)
        asc.data_copy(x_local, gm(x + offset), 1024)
        in_x.enque(x_local)
        x_local = in_x.deque(asc.half)
        y_local = out_y.alloc_tensor(asc.half)  # <-
        if rule == "overflow":
            asc.muls(y_local, x_local, 60000, 1024)  # <-
        elif rule == "uninitialized":
            asc.add(y_local, y_local, x_local, 1024)  # <-
        elif rule == "alignment" and offset:
            asc.abs(y_local[1:], x_local[1:], 1023)  # <-
        else:
            asc.abs(y_local, x_local, 1024)
        in_x.free_tensor(x_local)
        out_y.enque(y_local)
        y_local = out_y.deque(asc.half)
        asc.data_copy(gm(y + offset), y_local, 1024)
        if not (rule == "no-free-buffer" or (rule == "leak" and offset == 3072)):
            out_y.free_tensor(y_local)


def run_faulty(rule):
    """A run whose first finding has this rule."""
    try:
        return wb.launch(_faulty, random(4096), np.zeros(4096, np.float16), rule)
    except wb.KernelError as error:
        return error.run
