"""Chapter 12: the running softmax, and cube and vector cores that hand blocks to each other."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...machine.dtypes import Array
from .writing import edited, exercise

_BLOCK = 128


def _log_sum_exp(x: Array) -> Array:
    return np.asarray(np.logaddexp.reduce(x, axis=0))


def _merged(o1: Array, l1: Array, o2: Array, l2: Array) -> Array:
    both = np.logaddexp(l1, l2)
    return np.asarray(o1 * np.exp(l1 - both) + o2 * np.exp(l2 - both))


def _attention(q: Array, kt: Array, v: Array) -> Array:
    scores = q @ kt / np.sqrt(_BLOCK)
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True) @ v)


def _with_slots(slots: int) -> Callable[[int], tuple[Any, ...]]:
    """A host that gives a workspace of so many blocks of float."""
    return lambda blocks: (np.zeros((slots, _BLOCK, _BLOCK), np.float32), blocks)


def _with_scores_and_weights(heads: int) -> tuple[Any, ...]:
    shape = heads, _BLOCK, _BLOCK
    return np.zeros(shape, np.float32), np.zeros(shape, np.float16), heads


_RESCALE = """        asc.sub(largest, largest, larger, columns)
        asc.exp(largest, largest, columns)
        asc.mul(total, total, largest, columns)
"""
_HAND_OVER = """
@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_1)
def NAME(q, kt, y, s, blocks):
    area, ready, free = 128 * 128, 0, 1  # the last two are ids of flags
    slots = 1
    if asc.ascend_is_aic():
        cube = kit.Cube(128, 128, 128)
        kt_tile = cube.fetch_b(kt, pitch=128)
        for block in range(blocks):
            q_tile, scores = cube.fetch_a(q + block * area, pitch=128), cube.co1.alloc_tensor(asc.float32)
            cube.multiply(scores, q_tile, kt_tile)
            cube.a1.free_tensor(q_tile)
            cube.write_back(s + block % slots * area, scores, pitch=128)
            asc.cross_core_set_flag(ready, 2, asc.PipeID.PIPE_FIX)
        cube.b1.free_tensor(kt_tile)
    else:
        pipe, inbox, outbox = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(inbox, 2, area * 4)
        pipe.init_buffer(outbox, 2, area * 2)
        for block in range(blocks):
            asc.cross_core_wait_flag(ready)
            tile, result = inbox.alloc_tensor(asc.float32), outbox.alloc_tensor(asc.half)
            asc.data_copy(tile, kit.in_gm(s + block % slots * area), area)
            inbox.enque(tile)
            tile = inbox.deque(asc.float32)
            asc.muls(tile, tile, 1 / 128, area)
            asc.cast(result, tile, asc.RoundMode.CAST_RINT, area)
            inbox.free_tensor(tile)
            outbox.enque(result)
            result = outbox.deque(asc.half)
            asc.data_copy(kit.in_gm(y + block * area), result, area)
            outbox.free_tensor(result)
"""
_FLAG_BACK = {
    "            cube.write_back(": """            if block >= slots:
                asc.cross_core_wait_flag(free)
            cube.write_back(""",
    "            inbox.enque(tile)\n": """            if block + slots < blocks:
                asc.cross_core_set_flag(free, 2, asc.PipeID.PIPE_MTE2)
            inbox.enque(tile)
""",
}
_IN_TURNS = {
    "            q_tile, scores =": """            if block >= slots:
                asc.cross_core_wait_flag(free)
            q_tile, scores =""",
    "            outbox.free_tensor(result)\n": """            outbox.free_tensor(result)
            if block + slots < blocks:
                asc.cross_core_set_flag(free, 2, asc.PipeID.PIPE_MTE3)
""",
}
_SCORES = {
    "chapter": "12_attention",
    "inputs": lambda blocks: [(blocks * _BLOCK, _BLOCK), (_BLOCK, _BLOCK)],
    "reference": lambda q, kt: q @ kt / _BLOCK,
}
_HEADS = """area, scores_ready, weights_ready = 128 * 128, 0, 1
    if asc.ascend_is_aic():
        cube = kit.Cube(128, 128, 128)

        def multiply(c, a, b):
            a_tile, b_tile = cube.fetch_a(a, pitch=128), cube.fetch_b(b, pitch=128)
            c_local = cube.co1.alloc_tensor(asc.float32)
            cube.multiply(c_local, a_tile, b_tile)
            cube.write_back(c, c_local, pitch=128)
            cube.a1.free_tensor(a_tile)
            cube.b1.free_tensor(b_tile)

        for at in range(0, heads * area, area):
            multiply(s + at, q + at, kt + at)
            asc.cross_core_set_flag(scores_ready, 2, asc.PipeID.PIPE_FIX)
            asc.cross_core_wait_flag(weights_ready)
            multiply(o + at, p + at, v + at)
    else:
        pipe, inbox, outbox = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
        count = area // 2
        pipe.init_buffer(inbox, 1, count * 4)
        pipe.init_buffer(outbox, 1, count * 2)
        for at in range(asc.get_sub_block_idx() * count, heads * area, area):
            asc.cross_core_wait_flag(scores_ready)
            tile, weights = inbox.alloc_tensor(asc.float32), outbox.alloc_tensor(asc.half)
            asc.data_copy(tile, kit.in_gm(s + at), count)
            inbox.enque(tile)
            tile = inbox.deque(asc.float32)
            asc.muls(tile, tile, 128**-0.5, count)
            asc.adv.softmax(tile, None, None, tile, shape=(64, 128))
            asc.cast(weights, tile, asc.RoundMode.CAST_RINT, count)
            inbox.free_tensor(tile)
            outbox.enque(weights)
            weights = outbox.deque(asc.half)
            asc.data_copy(kit.in_gm(p + at), weights, count)
            outbox.free_tensor(weights)
            asc.cross_core_set_flag(weights_ready, 2, asc.PipeID.PIPE_MTE3)"""

EXERCISES = [
    exercise(
        "attention_rescale",
        """
@asc.jit
def NAME(x, y, rows, columns):
    row, largest, larger, total = (
        asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, number * 8192, columns) for number in range(4)
    )
    asc.duplicate(largest, -1e30, columns)
    asc.duplicate(total, 0, columns)
    for number in range(rows):
        asc.data_copy(row, kit.in_gm(x + number * columns), columns)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.max(larger, largest, row, columns)
        asc.sub(row, row, larger, columns)
        asc.exp(row, row, columns)
        asc.add(total, total, row, columns)
        asc.adds(largest, larger, 0, columns)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.ln(total, total, columns)
    asc.add(total, total, largest, columns)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(kit.in_gm(y), total, columns)
""",
        {"        asc.add(total, total, row": _RESCALE + "        asc.add(total, total, row"},
        chapter="12_attention",
        kind="mend it",
        task="For each column of x, this keeps a running maximum and a running sum, and ends with "
        "y = ln(sum of e^x). It is right only where the first row holds the largest number.",
        inputs=lambda rows, columns: [(rows, columns)],
        dtypes=["float32"],
        values=(-100, 100),
        cases=[(2, 64), (9, 512), (20, 128)],
        reference=_log_sum_exp,
        hints=[
            "The terms in `total` had `largest` taken off. The new term has `larger` taken off.",
            "Before the new term is added, multiply `total` by e^(largest - larger). You may work that out in `largest` itself.",
        ],
        reasoning="Terms can be added only if the same maximum was taken off all of them. "
        "One factor brings all the earlier ones up to date.",
    ),
    exercise(
        "attention_merge",
        """
@asc.jit
def NAME(o1, l1, o2, l2, o, size):
    ...
""",
        {
            "...": """stream = kit.Stream(asc.float32, tile=1024, inputs=4)
    largest = stream.scratch(asc.float32)
    for merged, first, w1, second, w2, count in stream.tiles(size, o, o1, l1, o2, l2):
        asc.max(largest, w1, w2, count)
        for part, weight in ((first, w1), (second, w2)):
            asc.sub(weight, weight, largest, count)
            asc.exp(weight, weight, count)
            asc.mul(part, part, weight, count)
        asc.add(first, first, second, count)
        asc.add(w1, w1, w2, count)
        asc.div(merged, first, w1, count)"""
        },
        chapter="12_attention",
        task="With few queries and many keys, two groups may each take half of the keys. Each gives its own result, "
        "and the logarithm of its own sum. Merge them, element by element, on 4 cores: "
        "o = (o1 e^l1 + o2 e^l2) / (e^l1 + e^l2). All are floats, and may be as large as 200. "
        "`size` may be any number.",
        inputs=4,
        dtypes=["float32"],
        values=(-200, 200),
        tolerance=1e-3,
        cores=4,
        cases=[(100,), (4096,), (9001,)],
        reference=_merged,
        hints=[
            "`kit.Stream(asc.float32, tile=1024, inputs=4)` does the copying.",
            "No float holds e^200. What may you take off both logarithms, without changing the quotient?",
            "Take `asc.max` of the two, and subtract it from each before `asc.exp`.",
        ],
        reasoning="It is one step of the running softmax. With the larger logarithm taken off, one weight is 1 "
        "and the other is at most 1, so nothing overflows and the divisor is never 0.",
    ),
    exercise(
        "attention_flag_back",
        _HAND_OVER,
        _FLAG_BACK,
        kind="mend it",
        task="One cube core and one vector core compute y = q @ kt / 128, a block of 128 rows at a time. "
        "The workspace `s` has room for one block, and the cube core overwrites it too soon.",
        host=_with_slots(1),
        cases=[(1,), (2,), (5,)],
        hints=[
            "`ready` tells the vector core that the slot is full. What tells the cube core that it has been read?",
            "Set `free` after the copy in. That copy runs on `asc.PipeID.PIPE_MTE2`.",
            "Wait for `free` before `cube.write_back`, but not for the first block. The last block needs no set.",
        ],
        reasoning="A slot in GM is like a buffer of a queue: one flag says that it is full, and another that it is free.",
        **_SCORES,
    ),
    exercise(
        "attention_ahead",
        edited(_HAND_OVER, _IN_TURNS),
        {"slots = 1": "slots = 2"},
        kind="make it faster",
        task="Here the same kernel is sound, but its two cores take turns. "
        "Let them work at the same time. `s` has room for two blocks.",
        host=_with_slots(2),
        cases=[(8,), (11,)],
        budget={"cycles": 1.1},
        hints=[
            "Open the lab. What does the cube core wait for before it begins a block, and why must it?",
            "With a second slot, the cube core can fill one while the other is read.",
        ],
        reasoning="This is double buffering again, with the buffers in GM and flags in place of a queue.",
        **_SCORES,
    ),
    exercise(
        "attention_heads",
        """
@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
def NAME(q, kt, v, o, s, p, heads):
    ...
""",
        {"...": _HEADS},
        chapter="12_attention",
        task="A network runs several attentions side by side, called heads. For each head, compute "
        "o = softmax(q @ kt / √128) @ v on one group. Every array is heads × 128 × 128, and `kt` is already "
        "transposed. `s` and `p` are workspaces for the scores and the weights. `o` and `s` are float, and the rest "
        "is half. `kit.Cube` can do the products.",
        inputs=lambda heads: [(heads, _BLOCK, _BLOCK)] * 3,
        dtypes=[("float16", "float16", "float16", "float32")],
        tolerance=3e-3,
        host=_with_scores_and_weights,
        cases=[(1,), (3,)],
        reference=_attention,
        hints=[
            "A head is one block, so no running softmax is needed. Start from `whole`, and put a loop on each side.",
            "For a product: `cube.fetch_a`, `cube.fetch_b`, `cube.multiply` and `cube.write_back`. Then free both tiles.",
            "Each vector core takes 64 rows, by `asc.get_sub_block_idx()`. Both must set the flag for the cube core.",
        ],
        reasoning="Each head has its own part of both workspaces, so two flags are enough. "
        "To overlap the cores, compute the next head's scores before waiting for this head's weights.",
    ),
]
