import math

import numpy as np
import pytest
from kernels import ALL, found, gm, random, scratch

import workbench as wb
from workbench import asc


@pytest.mark.parametrize("seed", range(20))
def test_in_and_out_against_the_formulas(seed):
    dtype = np.dtype(("float16", "float32", "int8")[seed % 3])
    size, per_block = dtype.itemsize, 32 // dtype.itemsize
    count, length, gm_gap, ub_gap, left, right = (
        np.random.default_rng(seed).integers((1, 1, 0, 0, 0, 0), (4, 40, 5, 3, 9, 9)).tolist()
    )
    left, right = (0, 0) if seed % 2 else (left + (not left), right)
    x, ub, out = (random(1024, dtype, n, -99, 99) for n in range(3))

    def kernel(x, ub, out):
        tile = scratch(asc.TPipe(), dtype, 1024)
        asc.data_copy(tile, gm(ub), 1024)
        asc.pipe_barrier(ALL)
        asc.data_copy_pad(
            gm(out + 1), tile, asc.DataCopyExtParams(count, length * size, ub_gap, gm_gap * size)
        )
        asc.pipe_barrier(ALL)
        pad = asc.DataCopyPadExtParams(x.dtype, True, left, right, 7)
        asc.data_copy_pad(
            tile, gm(x + 1), asc.DataCopyExtParams(count, length * size, gm_gap * size, ub_gap), pad
        )
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(ub), tile, 1024)

    want_ub, want_out = ub.copy(), out.copy()
    slot, plain = (math.ceil(n / per_block) * per_block for n in (left + length + right, length))
    for i in range(count):
        at, start = 1 + i * (length + gm_gap), i * (slot + ub_gap * per_block)
        want_out[at : at + length] = ub[i * (plain + ub_gap * per_block) :][:length]
        want_ub[start : start + slot] = 7 if left + right else x[at]
        want_ub[start + left : start + left + length] = x[at : at + length]
    wb.launch(kernel, x, ub, out)
    assert np.array_equal(ub, want_ub)
    assert np.array_equal(out, want_out)


def test_printing(capsys):
    def kernel(x):
        asc.printf("%u %ld %x %5.2f %s 100%%\n", 1, -2, 255, gm(x).get_value(1), "ok")
        asc.dump_tensor(gm(x), 7, 2)

    wb.launch(kernel, np.array([1, 2.5, 3], np.float16))
    assert (
        capsys.readouterr().out == "1 -2 ff  2.50 ok 100%\nDumpTensor 7, block 0: 2 half of x\n[1.0, 2.5]\n"
    )


def test_padding_may_fill_the_last_block_of_a_short_tensor():
    def kernel(x, y):
        for tile in (
            scratch(asc.TPipe(), np.float16, 16)[:3],
            asc.LocalTensor(asc.half, asc.TPosition.VECIN, 64, 3),
        ):
            asc.data_copy_pad(tile, gm(x), asc.DataCopyExtParams(1, 6))
            gm(y).set_value(0, tile.get_value(2))

    x, y = random(3), random(1)
    assert wb.launch(kernel, x, y).expect(y, x[2]).passed


def test_padding_fields_in_the_order_of_cpp_are_refused():
    with pytest.raises(TypeError, match="takes the element type first"):
        asc.DataCopyPadExtParams(True, 0, 6, 0)


@pytest.mark.parametrize(("is_pad", "filler"), [(False, 5), (True, 7)])
def test_the_pad_register_serves_while_is_pad_is_false(is_pad, filler):
    def kernel(x, y):
        tile = scratch(asc.TPipe(), asc.half, 32)
        asc.set_pad_value(5, asc.half)
        pad = asc.DataCopyPadExtParams(asc.half, is_pad, 2, 3, 7)
        asc.data_copy_pad(tile, gm(x), asc.DataCopyExtParams(1, 40), pad)
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(y), tile, 32)

    x, y = random(20), np.zeros(32, np.float16)
    assert not found(wb.launch(kernel, x, y))
    assert np.array_equal(y, np.pad(x, (2, 10), constant_values=filler))
