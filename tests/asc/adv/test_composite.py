import math

import numpy as np
import pytest
from kernels import found, in_ub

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
def test_accuracy(name, dtype, bar, form):
    x = np.geomspace(1e-4, 9, 512).astype(dtype)
    x[::2] *= 1 if name == "log" else -1
    run, got, *_ = in_ub(
        lambda d, t, w: getattr(asc, name)(d, t, *form(w)), x * 0, x, np.zeros(256, np.uint8)
    )
    np.testing.assert_allclose(got.astype(float), [REFERENCES[name](v) for v in x.tolist()], rtol=bar)
    assert not run.findings


@pytest.mark.parametrize(("name", "expected"), [("sigmoid", [0, 0, 0.5, 1, 1]), ("tanh", [-1, -1, 0, 1, 1])])
def test_far_ends(name, expected):
    x = np.float16([-np.inf, -6e4, 0, 6e4, np.inf])
    run, got, _ = in_ub(lambda d, t: getattr(asc, name)(d, t, 5), x, x)
    assert got.tolist() == expected
    assert not run.findings


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("operands", ["aa", "aba", "abb"])
def test_no_two_operands_may_overlap(name, operands):
    def body(a, b):
        getattr(asc, name)(*[{"a": a, "b": b}[letter] for letter in operands], 64)

    x = np.ones(64, np.float32)
    assert found(in_ub(body, x, x)[0]) == ["error overlap"]
