import numpy as np
import pytest
from kernels import found, in_ub, random, stopped_in_ub

from workbench import asc

KIND = asc.TransposeType
SQUARE = random((16, 16))


def blocks(tensor, pitch):
    return [tensor[i * pitch :] for i in range(16)]


def test_a_square_may_be_transposed_in_place():
    run, got = in_ub(lambda s: asc.transpose(s, s), SQUARE)
    assert (found(run), got.tolist()) == ([], SQUARE.T.ravel().tolist())
    words, params = SQUARE.view(np.uint16), asc.TransposeParamsExt(h_size=16, w_size=16)
    assert in_ub(lambda s: asc.transpose(s, s, s, params), words)[1].tolist() == words.T.ravel().tolist()
    assert found(in_ub(lambda s: asc.transpose(s[16:], s), random(272))[0]) == ["error overlap"]


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
@pytest.mark.parametrize("channels", [1, 3, 17])
def test_nchw_and_nhwc(dtype, channels):
    x, unit = random((2, channels, 4, 8), dtype, high=100), 1024 if dtype is np.int8 else 512
    for kind, given, wanted, nbytes in [
        (KIND.TRANSPOSE_NCHW2NHWC, x, x.transpose(0, 2, 3, 1), (channels + 2) * unit),
        (KIND.TRANSPOSE_NHWC2NCHW, x.transpose(0, 2, 3, 1), x, (2 * channels + 1) * unit),
    ]:
        params = asc.TransposeParamsExt(2, channels, 4, 8, kind)

        def body(d, s, t, params=params):
            asc.transpose(d, s, t, params)
            asc.duplicate(t.reinterpret_cast(asc.half), 0, t.get_size() // 2)

        run, got, *_ = in_ub(body, np.zeros_like(x), given, np.zeros(nbytes, np.uint8))
        assert (found(run), got.tolist()) == ([], wanted.ravel().tolist())
        finding = stopped_in_ub(body, np.zeros_like(x), given, np.zeros(nbytes - 32, np.uint8))
        assert f"at least {nbytes:,} B" in str(finding)


@pytest.mark.parametrize(
    ("params", "rule"),
    [
        (asc.TransposeParamsExt(), "field-range"),
        (asc.TransposeParamsExt(1, 1, 16, 16), "dtype"),
        (asc.TransposeParamsExt(1, 2, 3, 3, KIND.TRANSPOSE_NCHW2NHWC), "alignment"),
        (asc.TransposeParamsExt(1, 1, 16, 16, KIND.TRANSPOSE_ND2ND_ONLY), "field-range"),
    ],
)
def test_what_transpose_refuses(params, rule):
    assert stopped_in_ub(lambda d, s, t: asc.transpose(d, s, t, params), SQUARE, SQUARE, SQUARE).rule == rule


@pytest.mark.parametrize("dtype", [np.float16, np.int32])
def test_16_rows_become_columns(dtype):
    block = 32 // np.dtype(dtype).itemsize
    x, params = random((16, 3 * block), dtype, high=999), asc.TransDataTo5HDParams(False, False, 3, 16, 1)
    run, got, _ = in_ub(
        lambda d, s: asc.trans_data_to_5hd(blocks(d, block), blocks(s, 3 * block), params), x * 0, x
    )
    assert (found(run), got.tolist()) == ([], x.T.ravel().tolist())


def test_bytes_go_by_half_blocks():
    x, params = random((16, 32), np.int8, high=99), asc.TransDataTo5HDParams(False, True)
    got = in_ub(lambda d, s: asc.trans_data_to_5hd(blocks(d, 32), blocks(s, 32), params), x * 0, x)[1]
    assert got.tolist() == np.hstack([x[:, 16:].T, x[:, :16] * 0]).ravel().tolist()


def test_a_single_repeat_is_moved_by_its_strides():
    x, params = random((17, 16)), asc.TransDataTo5HDParams(src_rep_stride=1)
    got = in_ub(lambda d, s: asc.trans_data_to_5hd(blocks(d, 16), blocks(s, 16), params), SQUARE, x)[1]
    assert got.tolist() == x[1:].T.ravel().tolist()


def test_lists_may_span_buffers_and_hold_addresses():
    def body(top, bottom):
        places = blocks(top, 8)[::2] + blocks(bottom, 8)[::2]
        asc.trans_data_to_5hd(places, list(range(0, 512, 32)), asc.TransDataTo5HDParams(), asc.half)

    run, top, bottom = in_ub(body, SQUARE[:8], SQUARE[8:])
    assert (found(run), [*top, *bottom]) == ([], SQUARE.T.ravel().tolist())


def test_bad_lists():
    params = asc.TransDataTo5HDParams()
    stray = stopped_in_ub(
        lambda s: asc.trans_data_to_5hd(blocks(s, 16), [9984] * 16, params, asc.half), SQUARE
    )
    assert "address 9,984" in str(stray)
    assert (
        stopped_in_ub(lambda s: asc.trans_data_to_5hd(blocks(s, 8), blocks(s, 16), params), SQUARE).rule
        == "alignment"
    )
    shifted, _ = in_ub(
        lambda s: asc.trans_data_to_5hd(blocks(s[16:], 16), blocks(s, 16), params), random(272)
    )
    assert found(shifted) == ["error overlap"]
    with pytest.raises(TypeError, match="lists of 16 tensors"):
        in_ub(lambda s: asc.trans_data_to_5hd([s], [s], params), SQUARE)
