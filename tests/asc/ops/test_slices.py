from dataclasses import replace

import numpy as np
import pytest
from kernels import ALL, found, gm, random, scratch

import workbench as wb
from workbench import asc
from workbench.asc import SliceInfo

X = random((4, 5, 100), np.float32)


def there_and_back(dense, picked, shapes=None, chip="910B1"):
    """Copy a slice of X into UB, then out both as it lies there and to where it came from."""
    packed, back = np.zeros(1024, np.float32), np.zeros_like(X)

    def kernel(x, packed, back):
        local, x, back = scratch(asc.TPipe(), asc.float32, 1024), gm(x), gm(back)
        for tensor, shape in zip((local, x, back), shapes or (), strict=False):
            tensor.set_shape_info(asc.ShapeInfo(shape))
        asc.duplicate(local, 0, 1024)
        asc.pipe_barrier(ALL)
        asc.data_copy(local, x, dense, picked, len(picked))
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(packed), local, 1024)
        asc.data_copy(back, local, slice_list1=picked, slice_list2=dense, dim_value=len(picked))

    return wb.launch(kernel, X, packed, back, chip=chip), packed, back


def slices(gap):
    picked = [SliceInfo(3, 34 + gap, gap, 2, 100), SliceInfo(0, 4, 1, 1, 5), SliceInfo(1, 3, 1, 1, 4)]
    return [SliceInfo(0, 31, 0, 2, 32), SliceInfo(0, 2, 0, 1, 3), SliceInfo(0, 1, 0, 1, 2)], picked


@pytest.mark.parametrize("by_shape_info", [False, True])
@pytest.mark.parametrize(("gap", "copies"), [(8, 6), (7, 12)])
def test_a_slice_of_three_axes(gap, copies, by_shape_info):
    lists, shapes = slices(gap), None
    if by_shape_info:
        lists = [[replace(each, shape_value=0) for each in given] for given in lists]
        shapes = (32, 3, 2), (100, 5, 4), (100, 5, 4)
    run, packed, back = there_and_back(*lists, shapes)
    where = np.ix_([1, 3], [0, 2, 4], np.r_[3:19, 19 + gap : 35 + gap])
    wanted = np.zeros_like(X)
    wanted[where] = X[where]
    assert found(run) == ["warning unwritten-output"]  # `back`, outside the slice
    assert packed.tolist() == X[where].ravel().tolist() + [0] * (1024 - 192)
    assert (back == wanted).all()
    assert sum(each.op == "data_copy" for each in run.blocks[0].instructions) == 2 * copies + 1


@pytest.mark.parametrize(
    ("side", "axis", "change", "words"),
    [
        (1, 0, {"end_index": 43}, "not a whole number of bursts"),
        (1, 1, {"end_index": 6}, "axis of length 5"),
        (1, 1, {"burst_len": 2}, "must be 1"),
        (1, 1, {"stride": 0}, "Both must pick the same amount"),
        (0, 0, {"stride": 4, "end_index": 35, "shape_value": 40}, "gaps of 16 B"),
        (1, 0, {"shape_value": 0}, "has no shape"),
        (1, 2, {"start_index": 2, "end_index": 4}, "out-of-bounds"),
    ],
)
def test_a_bad_slice(side, axis, change, words):
    lists = slices(8)
    lists[side][axis] = replace(lists[side][axis], **change)
    with pytest.raises(wb.KernelError, match=words):
        there_and_back(*lists)


def test_the_310b_has_no_slices():
    with pytest.raises(wb.KernelError, match="has no data_copy with SliceInfo"):
        there_and_back(*slices(8), chip="310B1")
