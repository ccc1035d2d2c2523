import re

import numpy as np

from workbench import asc
from workbench.exercises import kit


def test_the_documented_kernels_work(checkout):
    variables = {"asc": asc}
    for code in re.findall(r"```python\n(.*?)```", (checkout / "docs/kit.md").read_text("utf-8"), re.DOTALL):
        exec(code, variables)
    assert variables["kit"] is kit
    x, y, z = np.random.default_rng(0).uniform(-2, 2, (3, 3001)).astype("float32")
    vector = variables["square_plus"][2](x, y, z, x.size).expect(z, x * x + y)
    a, b = np.random.default_rng(1).integers(-3, 4, (2, 32, 32)).astype("float16")
    c = np.zeros((32, 32), "float32")
    cube = variables["product"][1](a, b, c, 32, 32, 32).expect(c, a.astype(int) @ b.astype(int))
    for run in (vector, cube):
        assert run.passed and all(finding.severity == "advice" for finding in run.findings)
