"""The calls that an error suggests compute what the learner wrote."""

import re

import numpy as np
import pytest

import workbench as wb
from workbench import asc
from workbench.exercises import kit

FLOATS = """a + b; a - b; a * b; a / b; a + 2; 2 + a; a - 2; a - -2; 2 - a; a * 3; 3 * a; a / 4; 4 / a; a ** 2; a ** 0.5; -a
abs(a); np.exp(a); np.log(a); np.sqrt(a); np.square(a); np.maximum(a, b); np.minimum(a, b); np.maximum(a, 1.5)
np.minimum(a, 1.5); np.float32(2) * a; np.subtract(b, a)"""
WHOLE = "a & b; a | b; ~a; a << 2; a >> 1"
CASES = [(each, "float32") for each in re.split("; |\n", FLOATS)] + [
    (each, "int16") for each in WHOLE.split("; ")
]


def launch(code, dtype="float32"):
    def kernel(x, y, z):
        for dst, a, b, count in kit.Stream(x.dtype, 64, inputs=2).tiles(64, z, x, y):
            exec(code, {"asc": asc, "np": np, "a": a, "b": b, "dst": dst, "count": count, "gm": kit.in_gm(x)})

    x, y, z = np.random.default_rng(0).uniform(1, 9, (3, 64)).astype(dtype)
    return wb.launch(kernel, x, y, z), x, y, z


@pytest.mark.parametrize(("expression", "dtype"), CASES)
def test_the_suggested_calls_agree_with_numpy(expression, dtype):
    with pytest.raises(TypeError) as raised:
        launch(expression, dtype)
    run, a, b, result = launch(re.search("Write (.*), where", str(raised.value))[1], dtype)
    assert run.expect(result, eval(expression, {"np": np, "a": a, "b": b})).passed


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("a % b", "% does not work"),
        ("a > 0", "a.get_value(index)"),
        ("a ** 3", "** does not work"),
        ("a + 'text'", "+ does not work"),
        ("np.sum(a)", "np.sum does not work"),
        ("gm + 16", "[offset:]"),
        ("dst[0] = 1", "dst.set_value(index, number)"),
    ],
)
def test_other_operators_say_why_not(code, words):
    with pytest.raises(TypeError, match=re.escape(words)):
        launch(code)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("subs", "asc.adds(dst, src, -number, count)"),
        ("DataCopy", "Did you mean asc.data_copy?"),
        ("get_block_id", "Did you mean asc.get_block_idx"),
        ("VECIN", "asc.TPosition.VECIN"),
        ("qqq", "has no attribute 'qqq'"),
    ],
)
def test_an_unknown_name_gets_the_nearest_and_a_short_traceback(name, words):
    with pytest.raises(AttributeError, match=re.escape(words)) as raised:
        launch(f"asc.{name}")
    assert not [entry for entry in raised.traceback if str(entry.path).startswith(wb.__path__[0] + "/")]
    assert not hasattr(asc, name)
