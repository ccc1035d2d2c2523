"""Kernels and scaffolding that several test modules share."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import workbench as wb
from workbench import asc

VECIN, VECOUT, VECCALC = asc.TPosition.VECIN, asc.TPosition.VECOUT, asc.TPosition.VECCALC
ALL = asc.PipeID.PIPE_ALL


def random(shape, dtype=np.float16, seed=0, low=-2, high=2):
    return np.random.default_rng(seed).uniform(low, high, shape).astype(dtype)


def gm(address, size=None):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address, size)
    return tensor


def queue(pipe, position, nbytes, buffers=1, depth=1):
    made = asc.TQue(position, depth)
    pipe.init_buffer(made, buffers, nbytes)
    return made


def scratch(pipe, dtype, count):
    buffer = asc.TBuf(VECCALC)
    pipe.init_buffer(buffer, count * np.dtype(dtype).itemsize)
    return buffer.get(dtype)


@asc.jit
def add(x, y, z, size, tile, buffers):
    share = size // asc.get_block_num()
    x_gm, y_gm, z_gm = (gm(address + asc.get_block_idx() * share, share) for address in (x, y, z))
    pipe = asc.TPipe()
    in_x, in_y, out_z = asc.TQue(VECIN, 1), asc.TQue(VECIN, 1), asc.TQue(VECOUT, 1)
    for each in (in_x, in_y, out_z):
        pipe.init_buffer(each, buffers, tile * x.dtype.sizeof())
    for offset in range(0, share - tile + 1, tile):
        x_local, y_local = in_x.alloc_tensor(x.dtype), in_y.alloc_tensor(x.dtype)
        asc.data_copy(x_local, x_gm[offset:], tile)
        asc.data_copy(y_local, y_gm[offset:], tile)
        in_x.enque(x_local)
        in_y.enque(y_local)

        x_local, y_local = in_x.deque(x.dtype), in_y.deque(x.dtype)
        z_local = out_z.alloc_tensor(x.dtype)
        asc.add(z_local, x_local, y_local, tile)
        out_z.enque(z_local)
        in_x.free_tensor(x_local)
        in_y.free_tensor(y_local)

        z_local = out_z.deque(x.dtype)
        asc.data_copy(z_gm[offset:], z_local, tile)
        out_z.free_tensor(z_local)


def run_add(size=16384, tile=128, buffers=2, cores=8, dtype="float16", chip="910B1"):
    x, y = random(size, dtype, 1), random(size, dtype, 2)
    z = np.full_like(x, np.nan)
    return wb.launch(add, x, y, z, size, tile, buffers, cores=cores, chip=chip).expect(z, x + y)


def in_ub(body, *arrays, chip="910B1"):
    """Run `body` on copies of the arrays in UB. Returns the run, and what the copies hold afterwards."""
    padded = [np.concatenate([a.ravel(), np.zeros(-a.nbytes % 32 // a.itemsize, a.dtype)]) for a in arrays]

    def kernel(*addresses):
        pipe = asc.TPipe()
        tensors = [scratch(pipe, array.dtype, array.size) for array in padded]
        for tensor, address in zip(tensors, addresses, strict=True):
            asc.data_copy(tensor, gm(address), tensor.get_size())
        asc.pipe_barrier(ALL)
        body(*tensors)
        asc.pipe_barrier(ALL)
        for tensor, address in zip(tensors, addresses, strict=True):
            asc.data_copy(gm(address), tensor, tensor.get_size())

    run = wb.launch(kernel, *padded, chip=chip)
    return run, *(after[: before.size] for before, after in zip(arrays, padded, strict=True))


def stops(rule, kernel, *args, **options):
    """The finding of a launch that must stop with this rule, at the line marked `# <-`."""
    with pytest.raises(wb.KernelError) as caught:
        wb.launch(kernel, *args, **options)
    finding = caught.value.finding
    assert finding.rule == rule, finding
    assert finding.site.text.endswith("# <-"), finding
    return finding


def found(run):
    """The severity and rule of each error and warning."""
    return [f"{each.severity} {each.rule}" for each in run.findings if each.severity != "advice"]


def stopped_in_ub(body, *arrays, chip="910B1"):
    """The finding with which `in_ub` must stop."""
    with pytest.raises(wb.KernelError) as caught:
        in_ub(body, *arrays, chip=chip)
    return caught.value.finding


def compiler():
    """The C++ compiler. Without one the test is skipped, except in CI."""
    found = shutil.which(os.environ.get("CXX", "g++")) or shutil.which("clang++")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no C++ compiler: install g++ or clang++")
    return found


def chapter(name, until):
    """The variables of a chapter, once its cells have run up to the one that holds `until`."""
    cells = json.loads((Path(__file__).parents[1] / "notebooks" / f"{name}.ipynb").read_text("utf-8"))[
        "cells"
    ]
    variables = {"display": repr}
    for number, source in enumerate("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"):
        exec(compile(source, f"{name}[{number}]", "exec"), variables)
        if until in source:
            return variables
    raise LookupError(until)
