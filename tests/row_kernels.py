"""Scaffolding for the tests of the calls on rows."""

import numpy as np
from kernels import ALL, gm, scratch

import workbench as wb
from workbench import asc

TOLERANCE = {np.float16: 1e-3, np.float32: 1e-4}
# Single data blocks, part strips, the longest stride and beyond it, more than 63 and than 255 repeats, and many rows.
EDGES = [(1, 1), (3, 8), (9, 16), (5, 65), (17, 128), (1, 2040), (2, 4100), (260, 20)]


def shapes(seed, longest):
    rng = np.random.default_rng(seed)
    return [*EDGES, (1, longest), *((int(rng.integers(1, 12)), int(rng.integers(1, 300))) for _ in range(2))]


def pitch_of(columns, dtype):
    block = 32 // np.dtype(dtype).itemsize
    return (columns + block - 1) // block * block


def close(got, expected):
    bar = TOLERANCE[got.dtype.type]
    np.testing.assert_allclose(got.astype(np.float64), expected, rtol=bar, atol=bar / 100)


def on_rows(body, tmp_bytes=0, **arrays):
    """Run `body` on matrices in UB, whose padding is never written, nor is any of an array that starts as NaN.

    It gets the tensors as attributes, `tmp` among them. Returns the run and the arrays afterwards, without padding.
    """
    arrays = {name: np.atleast_2d(array).copy() for name, array in arrays.items()}

    def kernel(*addresses):
        pipe, tensors = asc.TPipe(), {}
        for (name, array), address in zip(arrays.items(), addresses, strict=True):
            rows, columns = array.shape
            tensors[name] = scratch(pipe, array.dtype, rows * pitch_of(columns, array.dtype))
            if not np.isnan(array).all():
                padding = asc.DataCopyPadExtParams(right_padding=pitch_of(columns, array.dtype) - columns)
                asc.data_copy_pad(tensors[name], gm(address), bursts(array), padding)
        tmp = scratch(pipe, np.uint8, tmp_bytes)[:tmp_bytes] if tmp_bytes else None
        asc.pipe_barrier(ALL)
        body(type("Tensors", (), tensors | {"tmp": tmp}))
        asc.pipe_barrier(ALL)
        for (name, array), address in zip(arrays.items(), addresses, strict=True):
            asc.data_copy_pad(gm(address), tensors[name], bursts(array))

    return wb.launch(kernel, *arrays.values()), type("Arrays", (), arrays)


def bursts(array):
    return asc.DataCopyExtParams(len(array), array[0].nbytes, 0, 0, 0)


def blank(shape, dtype):
    return np.full(shape, np.nan, dtype)


def padded(rows, columns, dtype):
    return asc.ShapeInfo((rows, pitch_of(columns, dtype)), (rows, columns))
