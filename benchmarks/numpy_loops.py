"""The floor: the same tiles copied in, computed and copied out, with no checks and no trace."""

import numpy as np


def add(x: np.ndarray, y: np.ndarray, z: np.ndarray, tile: int) -> None:
    x_local, y_local, z_local = np.empty((3, tile), x.dtype)
    for start in range(0, x.size, tile):
        x_local[:] = x[start : start + tile]
        y_local[:] = y[start : start + tile]
        np.add(x_local, y_local, out=z_local)
        z[start : start + tile] = z_local


def matmul(a: np.ndarray, b: np.ndarray, c: np.ndarray, tile: int) -> None:
    a_local, b_local = np.empty((tile, a.shape[1]), a.dtype), b.copy()
    for start in range(0, len(a), tile):
        a_local[:] = a[start : start + tile]
        c[start : start + tile] = a_local.astype(c.dtype) @ b_local.astype(c.dtype)
