import numpy as np
import pytest
from cube_kernels import P, fractals, placed, settle, up, whole_numbers
from kernels import found, gm

import workbench as wb
from workbench import asc

START_UP = 23  # the cycles of an Mmad beyond its steps


def sparse_matrix(rng, k, n):
    """B itself, and with rows along k its stored numbers and their indices."""
    whole, stored, indices = np.zeros((n, k), np.int8), whole_numbers(rng, (n, k // 2), "int8", 100), []
    for row, group in np.ndindex(n, k // 4):
        first, second = sorted(rng.choice(4, 2, replace=False))
        whole[row, [4 * group + first, 4 * group + second]] = stored[row, 2 * group : 2 * group + 2]
        indices += [first, second - 1]
    return whole.T, stored, np.array(indices, np.uint8).reshape(n, -1)


def product(a, b, index, c, shape, times=1, with_indices=True):
    m, k, n = shape
    left, right, result = placed(asc.int8, P.A2, 8192), placed(asc.int8, P.B2), placed(asc.int32, P.CO1)
    b1, index1 = placed(asc.int8, P.B1, 8192), placed(asc.uint8, P.B1, 2048, 8192)
    count = gm(b).get_size() // 512
    asc.load_data(left, gm(a), asc.LoadData2DParams(0, gm(a).get_size() // 512, 1))
    asc.data_copy(b1[512:], gm(b), count * 512)
    asc.data_copy(index1[128:], gm(index), count * 128)
    settle()
    if with_indices:
        asc.load_data_with_sparse(right, b1, index1, asc.LoadData2DParams(1, count))
    else:
        asc.load_data(right, b1, asc.LoadData2DParams(1, count, 1))
    for time in range(times):
        settle()
        asc.mmad_with_sparse(result, left, right, asc.MmadParams(m, n, k, cmatrix_init_val=time == 0))
    settle()
    asc.fixpipe(gm(c), result, asc.FixpipeParamsV220(n, m, up(m), n))


def multiplied(a, stored, indices, **options):
    packed = (fractals(indices, True).reshape(-1, 4) @ [1, 4, 16, 64]).astype(np.uint8)
    c = np.zeros((len(a), len(stored)), np.int32)
    shape = *a.shape, len(stored)
    return wb.launch(product, fractals(a), fractals(stored, True), packed, c, shape, **options), c


@pytest.mark.parametrize(("m", "k", "n", "times"), [(16, 64, 16, 1), (40, 128, 48, 2), (5, 100, 20, 1)])
def test_against_the_product_with_all_zeros_in_place(m, k, n, times):
    rng = np.random.default_rng(m)
    a, (b, stored, indices) = whole_numbers(rng, (m, k), "int8", 100), sparse_matrix(rng, k, n)
    run, c = multiplied(a, stored, indices, times=times)
    assert np.array_equal(c, times * (a.astype(int) @ b))
    assert not found(run)
    assert run.busy_cycles("M") == times * (up(m) // 16 * up(n) // 16 * up(k, 64) // 64 + START_UP)


def test_indices_that_are_missing_or_do_not_exist():
    rng = np.random.default_rng(0)
    a, (_, stored, indices) = whole_numbers(rng, (16, 64), "int8"), sparse_matrix(rng, 64, 16)
    assert found(multiplied(a, stored, indices, with_indices=False)[0]) == ["error uninitialized"]
    indices[3, 5] = 3
    assert found(multiplied(a, stored, indices)[0]) == ["error field-range"]
