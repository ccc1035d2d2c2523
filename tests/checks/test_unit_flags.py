import numpy as np
import pytest
from kernels import ALL, found, gm

import workbench as wb
from workbench import asc

P = asc.TPosition


def operands(a):
    l1 = asc.LocalTensor(asc.half, P.A1, 0, 256)
    a2, b2 = asc.LocalTensor(asc.half, P.A2, 0, 256), asc.LocalTensor(asc.half, P.B2, 0, 256)
    asc.data_copy(l1, gm(a), 256)
    asc.pipe_barrier(ALL)
    for tensor in (a2, b2):
        asc.load_data(tensor, l1, asc.LoadData2DParams(0, 1, 1))
    asc.pipe_barrier(ALL)
    return a2, b2


def launch(steps, rows=16, pitch=16):
    """Steps such as "m2" and "f3" are Mmads and Fixpipes with that flag. Capitals use a second result."""

    def kernel(a, c):
        a2, b2 = operands(a)
        results = [asc.LocalTensor(asc.float32, P.CO1, address, 256) for address in (0, 1024)]
        for step in steps.split():
            result = results[step.isupper()]
            if step == "all":
                asc.pipe_barrier(ALL)
            elif step == "clear":
                asc.set_fix_pipe_config(result, True)
            elif step[0] in "mM":
                asc.mmad(result, a2, b2, asc.MmadParams(16, 16, 16, int(step[1])))
                asc.pipe_barrier(asc.PipeID.PIPE_M)
            else:
                asc.fixpipe(gm(c), result, asc.FixpipeParamsV220(16, rows, 16, pitch, unit_flag=int(step[1])))
                asc.pipe_barrier(asc.PipeID.PIPE_FIX)

    return wb.launch(kernel, np.ones(256, np.float16), np.zeros((rows - 1) * pitch + 16, np.float32))


@pytest.mark.parametrize("rows", [16, 5])
@pytest.mark.parametrize("steps", ["m3 f3", "m2 m2 m3 f3 m2 m3 f3", "m3 f2 f3 m3 f3", "m3 M3 f3 F3 m3 f3"])
def test_right_flags_need_no_other_synchronisation(steps, rows):
    assert found(launch(steps, rows)) == []


@pytest.mark.parametrize(
    ("steps", "findings"),
    [
        ("m3 m3 f3", ["error flag"]),
        ("m3 f2 m3 f3", ["error flag", "error race"]),
        ("m3 f0", ["error race", "warning flag"]),
        ("m3 all f0", ["warning flag"]),
        ("m3 f2 all clear", []),
        ("m3 f2 all clear m3 f3", []),
        ("m3 M0 f3 F0", ["error race"]),
    ],
)
def test_wrong_flags(steps, findings):
    assert found(launch(steps)) == findings


@pytest.mark.parametrize("steps", ["m0 f3", "m2 m2 f3", "m3 f3 f3", "m3 all clear f3"])
def test_a_fixpipe_that_would_wait_for_ever(steps):
    with pytest.raises(wb.KernelError, match="would hang") as caught:
        launch(steps)
    assert "asc.fixpipe" in caught.value.finding.site.text
    assert ("error race" in found(caught.value.run)) == ("m3" not in steps)


@pytest.mark.parametrize("steps", ["m1", "m3 f1"])
def test_one_is_no_flag(steps):
    with pytest.raises(wb.KernelError, match="only 0, 2 and 3"):
        launch(steps)


def test_the_rows_of_a_fixpipe_may_not_overlap():
    assert found(launch("m3 f3", pitch=15)) == ["error overlap"]


@pytest.mark.parametrize(("pitch", "findings"), [(15, ["error overlap"]), (16, [])])
def test_nor_may_the_strips_of_nd2nz(pitch, findings):
    def kernel(a):
        l1 = asc.LocalTensor(asc.half, P.A1, 0, 512)
        asc.data_copy(l1, gm(a), asc.Nd2NzParams(1, 16, 32, 0, 32, pitch, 1, 0))

    assert found(wb.launch(kernel, np.ones(512, np.float16))) == findings


def test_the_310b_has_a_fixpipe_into_ub():
    def kernel(a, c):
        result, ub = (
            asc.LocalTensor(asc.float32, P.CO1, 0, 256),
            asc.LocalTensor(asc.float32, P.VECIN, 0, 256),
        )
        asc.mmad(result, *operands(a), asc.MmadParams(16, 16, 16))
        asc.pipe_barrier(ALL)
        asc.fixpipe(ub, result, asc.FixpipeParamsV220(16, 16, 16, 16))
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(c), ub, 256)

    a, c = np.arange(256).reshape(16, 16).astype(np.float16), np.zeros((16, 16), np.float32)
    assert found(wb.launch(kernel, a, c, chip="310B1")) == []
    assert np.array_equal(c, a.astype(float) @ a.T.astype(float))
