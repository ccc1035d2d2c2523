import numpy as np
import pytest
from kernels import VECCALC, VECIN, VECOUT, gm, queue, random, run_add, scratch, stops

import workbench as wb
from workbench import asc

P = asc.TPosition


def test_buffers_lie_back_to_back_under_the_learners_names():
    class Op:
        def __init__(self):
            self.pipe, self.inbox, self.spare = asc.TPipe(), asc.TQue(VECIN, 1), asc.TBuf(VECCALC)
            self.pipe.init_buffer(self.inbox, 2, 40)
            self.pipe.init_buffer(self.spare, 100)

    buffers = wb.launch(lambda: Op()).blocks[0].buffers
    assert [(b.name, b.start, b.end) for b in buffers] == [
        ("inbox[0]", 0, 64),
        ("inbox[1]", 64, 128),
        ("spare", 128, 256),
    ]


def test_capacity_lists_the_buffers_and_a_size_that_does_fit():
    small = wb.chip("910B1", ub=6144)
    assert run_add(tile=512, chip=small).peak_bytes("UB") == 6144
    with pytest.raises(wb.KernelError) as caught:
        run_add(tile=1024, chip=small)
    finding = caught.value.finding
    assert finding.rule == "capacity"
    assert "init_buffer" in finding.site.text
    assert "out_z 2 x 2,048 B" in finding.message
    assert "in step, in_y can have 1,024 B" in finding.message


def ninth_buffer():
    inbox = queue(asc.TPipe(), VECIN, 32, buffers=9)
    for _ in range(9):
        inbox.free_tensor(inbox.alloc_tensor(asc.half))  # <-


def sixty_fifth_buffer():
    pipe = asc.TPipe()
    for _ in range(65):
        pipe.init_buffer(asc.TBuf(VECCALC), 32)  # <-


def never_freed():
    inbox = queue(asc.TPipe(), VECIN, 32, buffers=2)
    for _ in range(3):
        inbox.alloc_tensor(asc.half)  # <-


def deque_first():
    queue(asc.TPipe(), VECIN, 32).deque(asc.half)  # <-


def past_the_depth():
    inbox = queue(asc.TPipe(), VECIN, 32, buffers=2)
    inbox.enque(inbox.alloc_tensor(asc.half))
    inbox.enque(inbox.alloc_tensor(asc.half))  # <-


def view_of_a_freed_tensor():
    inbox = queue(asc.TPipe(), VECIN, 64)
    tensor = inbox.alloc_tensor(asc.half)
    view = tensor[16:]
    inbox.free_tensor(tensor)
    inbox.alloc_tensor(asc.half)
    asc.duplicate(view, 0, 16)  # <-


def double_free():
    inbox = queue(asc.TPipe(), VECIN, 64)
    tensor = inbox.alloc_tensor(asc.half)
    inbox.free_tensor(tensor)
    inbox.free_tensor(tensor)  # <-


def free_into_another_queue():
    pipe = asc.TPipe()
    inbox, outbox = queue(pipe, VECIN, 64), queue(pipe, VECOUT, 64)
    outbox.free_tensor(inbox.alloc_tensor(asc.half))  # <-


def no_buffers():
    asc.TQue(VECIN, 1).alloc_tensor(asc.half)  # <-


def two_pipes():
    asc.TPipe()
    asc.TPipe()  # <-


def elements_for_bytes():
    tensor = queue(asc.TPipe(), VECIN, 128).alloc_tensor(asc.half)
    asc.duplicate(tensor, 0, 128)  # <-


def misaligned():
    asc.duplicate(scratch(asc.TPipe(), np.float16, 64)[1:], 0, 16)  # <-


def unbound():
    asc.duplicate(asc.LocalTensor(), 0, 16)  # <-


def wait_without_set():
    asc.wait_flag(asc.HardEvent.MTE2_V, 0)  # <-


def two_sets():
    asc.set_flag(asc.HardEvent.MTE2_V, 0)
    asc.set_flag(asc.HardEvent.MTE2_V, 0)  # <-


def set_left_over():
    asc.set_flag(asc.HardEvent.MTE2_V, 1)  # <-
    asc.get_block_idx()


@pytest.mark.parametrize(
    ("rule", "kernel", "words"),
    [
        ("capacity", ninth_buffer, "ninth"),
        ("capacity", sixty_fifth_buffer, "65 buffers"),
        ("no-free-buffer", never_freed, "inbox[1] was allocated at line"),
        ("queue-empty", deque_first, "nothing"),
        ("queue-full", past_the_depth, "depth 1"),
        ("use-after-free", view_of_a_freed_tensor, "uses view"),
        ("use-after-free", double_free, "freed at line"),
        ("use-after-free", free_into_another_queue, "belongs to inbox"),
        ("position", no_buffers, "no buffers"),
        ("position", two_pipes, "already live"),
        ("position", unbound, "no memory"),
        ("out-of-bounds", elements_for_bytes, "64 elements"),
        ("alignment", misaligned, "2 B past"),
        ("flag", wait_without_set, "nothing has set"),
        ("flag", two_sets, "not awaited"),
        ("flag", set_left_over, "still set"),
    ],
)
def test_mistakes_stop_at_their_line(rule, kernel, words):
    assert words in stops(rule, kernel).message


def test_a_bound_queue_carries_one_buffer_in_and_out():
    def kernel(x, y):
        both = asc.TQueBind(VECIN, VECOUT, 1)
        asc.TPipe().init_buffer(both, 2, 128)
        for offset in range(0, 256, 64):
            tile = both.alloc_tensor(asc.half)
            asc.data_copy(tile, gm(x + offset), 64)
            both.enque(tile, P.GM, VECIN)
            tile = both.deque(asc.half, P.GM, VECIN)
            asc.abs(tile, tile, 64)
            both.enque(tile, VECOUT, P.GM)
            tile = both.deque(asc.half, VECOUT, P.GM)
            asc.data_copy(gm(y + offset), tile, 64)
            both.free_tensor(tile)

    x, y = random(256), random(256, seed=1)
    assert wb.launch(kernel, x, y).expect(y, abs(x)).passed


def test_reset_hands_the_memory_out_again():
    def kernel():
        pipe = asc.TPipe()
        for _ in range(3):
            asc.duplicate(scratch(pipe, np.float32, 40_000), 1, 64)
            pipe.reset()

    assert wb.launch(kernel).peak_bytes("UB") == 160_000


def test_tensors_placed_by_hand_share_real_addresses():
    def kernel(y):
        words = asc.LocalTensor(asc.uint32, VECCALC, 64, 8)
        halves = asc.LocalTensor(asc.uint16, VECCALC, 32, 32)
        asc.duplicate(words, 0x00020001, 8)
        gm(y).set_value(0, halves.get_value(17))
        gm(y).set_value(1, words.reinterpret_cast(asc.uint16).get_value(0))

    y = np.zeros(2, np.int32)
    assert wb.launch(kernel, y).expect(y, [2, 1]).passed
