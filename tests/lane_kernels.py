"""Single instructions on small tensors, for the picture of one instruction."""

import numpy as np
from kernels import in_ub

from workbench import asc


def numbers(count, dtype=np.float32, first=0):
    return np.arange(first, first + count).astype(dtype)


def masked_add(mask=40, repeats=3, block_stride=1, repeat_stride=8):
    params = asc.BinaryRepeatParams(1, block_stride, 1, 8, repeat_stride, 8)

    def body(z, x, y):
        asc.add(z, x, y, mask, repeats, params)

    return in_ub(body, np.zeros(256, np.float32), numbers(640), np.full(256, 0.5, np.float32))[0]


def library_sigmoid():
    return in_ub(lambda y, x: asc.adv.sigmoid(y, x), numbers(256), numbers(256) / 64)[0]
