import math

import numpy as np
import pytest
from kernels import in_ub

from workbench import asc

REFERENCES = {
    "sigmoid": lambda x: 1 / (1 + math.exp(-x)),
    "sinh": math.sinh,
    "tanh": math.tanh,
    "log": math.log,
}


@pytest.mark.parametrize(("dtype", "bar"), [(np.float16, 1e-3), (np.float32, 1e-4)])
@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("form", [lambda w: (), lambda w: (512,), lambda w: (w,), lambda w: (w, 512)])
def test_accuracy_in_place(name, dtype, bar, form):
    x = np.geomspace(1e-4, 9, 512).astype(dtype)
    x[::2] *= 1 if name == "log" else -1
    run, got, _ = in_ub(lambda t, w: getattr(asc, name)(t, t, *form(w)), x, np.zeros(256, np.uint8))
    np.testing.assert_allclose(got.astype(float), [REFERENCES[name](v) for v in x.tolist()], rtol=bar)
    assert not run.findings


@pytest.mark.parametrize(("name", "expected"), [("sigmoid", [0, 0, 0.5, 1, 1]), ("tanh", [-1, -1, 0, 1, 1])])
def test_far_ends(name, expected):
    run, got = in_ub(lambda t: getattr(asc, name)(t, t, 5), np.float16([-np.inf, -6e4, 0, 6e4, np.inf]))
    assert got.tolist() == expected
    assert not run.findings
