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


def matmul_object(a: np.ndarray, b: np.ndarray, c: np.ndarray, tile: int) -> None:
    """ReLU of a float64 product, in base blocks of `tile` x 256 x 64."""
    a, b = a.astype(float), b.astype(float)
    for top in range(0, len(a), tile):
        for left in range(0, b.shape[1], 256):
            block = np.zeros((tile, 256))
            for k in range(0, len(b), 64):
                block += a[top : top + tile, k : k + 64] @ b[k : k + 64, left : left + 256]
            c[top : top + tile, left : left + 256] = np.maximum(block, 0)
