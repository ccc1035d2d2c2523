"""The library's element-wise calls, with references from NumPy and `math`, and a way to run one."""

import math

import numpy as np
from kernels import ALL, gm, scratch

import workbench as wb
from workbench import asc

host = asc.lib.host
ANY = (-np.inf, np.inf)
HALF = (-65504, 65504)
FINITE = (-3e38, 3e38)
POSITIVE = (1e-45, np.inf)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


# By name: the reference, and the range that the vendor documents.
UNARY = {
    "sigmoid": (sigmoid, ANY),
    "sin": (np.sin, HALF),
    "cos": (np.cos, HALF),
    "tan": (np.tan, HALF),
    "asin": (np.arcsin, (-1, 1)),
    "acos": (np.arccos, (-1, 1)),
    "atan": (np.arctan, ANY),
    "sinh": (np.sinh, ANY),
    "cosh": (np.cosh, ANY),
    "tanh": (np.tanh, ANY),
    "asinh": (np.arcsinh, HALF),
    "acosh": (np.arccosh, (1, 65504)),
    "atanh": (np.arctanh, (-0.9999, 0.9999)),
    "erf": (np.vectorize(math.erf), ANY),
    "erfc": (np.vectorize(math.erfc), ANY),
    "floor": (np.floor, ANY),
    "ceil": (np.ceil, ANY),
    "round": (np.rint, ANY),
    "trunc": (np.trunc, ANY),
    "frac": (lambda x: np.modf(x)[0], FINITE),
    "sign": (np.sign, ANY),
    "log": (np.log, POSITIVE),
    "log2": (np.log2, POSITIVE),
    "log10": (np.log10, POSITIVE),
    "gelu": (lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))), FINITE),
    "faster_gelu": (lambda x: x * sigmoid(1.702 * x), FINITE),
    "silu": (lambda x: x * sigmoid(x), FINITE),
}


def sizes_of(name, count, type_size):
    if name.endswith("gelu"):
        return host.get_gelu_max_min_tmp_size([count], type_size)
    if name == "round":
        return host.get_round_max_min_tmp_size(host.get_ascendc_platform(), [count], type_size, False)
    if name == "silu":
        return host.get_silu_tmp_size([count], type_size, False)
    return getattr(host, f"get_{name}_max_min_tmp_size")([count], type_size, False)


def computed(call, *sources, room=None, tile=4096):
    """`call(dst, *sources, tmp, count)` on each tile, with `room` bytes as tmp. Returns the run and the result."""
    size, dtype = len(sources[0]), sources[0].dtype
    arrays = [np.resize(source, size + -size % 16) for source in sources]
    result = np.zeros_like(arrays[0])

    def kernel(out, *addresses):
        pipe = asc.TPipe()
        dst, *tensors = (scratch(pipe, dtype, tile) for _ in range(1 + len(addresses)))
        tmp = scratch(pipe, asc.uint8, room)[:room] if room else None
        for start in range(0, len(result), tile):
            count = min(tile, len(result) - start)
            for tensor, address in zip(tensors, addresses, strict=True):
                asc.data_copy(tensor, gm(address)[start:], count)
            asc.pipe_barrier(ALL)
            call(dst, *tensors, tmp, count)
            asc.pipe_barrier(ALL)
            asc.data_copy(gm(out)[start:], dst, count)

    return wb.launch(kernel, result, *arrays), result[:size]


def call_of(name):
    if name == "silu":
        return lambda dst, src, tmp, count: asc.silu(dst, src, count)
    return getattr(asc, name)


def assert_close(got, expected):
    """Within the workbench's default tolerance, of the reference as the type can hold it."""
    bar = 1e-3 if got.dtype == np.float16 else 1e-4
    with np.errstate(over="ignore"):
        rounded = expected.astype(got.dtype)
    np.testing.assert_allclose(got.astype(float), np.where(np.isinf(rounded), rounded, expected), bar, bar)
