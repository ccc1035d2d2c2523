"""The peer: the same work in JAX Pallas, in TPU interpret mode with race detection, on the CPU."""

from typing import Any

import jax
import numpy as np
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu

jax.config.update("jax_platforms", "cpu")


def _call(kernel: Any, inputs: list[np.ndarray], output: np.ndarray, specs: list[Any], tile: int) -> None:
    call = pl.pallas_call(
        kernel,
        jax.ShapeDtypeStruct(output.shape, output.dtype),
        grid=(len(output) // tile,),
        in_specs=specs[:-1],
        out_specs=specs[-1],
        interpret=pltpu.InterpretParams(detect_races=True),
    )
    output[:] = call(*inputs)


def add(x: np.ndarray, y: np.ndarray, z: np.ndarray, tile: int) -> None:
    def kernel(x_ref: Any, y_ref: Any, z_ref: Any) -> None:
        z_ref[...] = x_ref[...] + y_ref[...]

    _call(kernel, [x, y], z, [pl.BlockSpec((tile,), lambda i: (i,))] * 3, tile)


def matmul(a: np.ndarray, b: np.ndarray, c: np.ndarray, tile: int) -> None:
    def kernel(a_ref: Any, b_ref: Any, c_ref: Any) -> None:
        c_ref[...] = jax.numpy.dot(a_ref[...], b_ref[...], preferred_element_type=c.dtype)

    a_rows, c_rows = (pl.BlockSpec((tile, width), lambda i: (i, 0)) for width in b.shape)
    _call(kernel, [a, b], c, [a_rows, pl.BlockSpec(b.shape, lambda _: (0, 0)), c_rows], tile)
