"""The element-wise operations, as a table. Every result is rounded to its tensor's type."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np

from ...machine.dtypes import Array, bfloat16, float32, half, int16, int32, uint16, uint32
from ..call import enter, named
from ..tensors import LocalTensor
from .declare import instruction
from .lanes import Mask
from .vector import Operation, elementwise
from .vector_params import BinaryRepeatParams, UnaryRepeatParams

_FLOATS = (half, float32)
_NUMBERS = (half, float32, int16, int32)
_BITS = (int16, uint16)
_INTEGERS = (int16, uint16, int32, uint32)
_SLOW = (4, 2)
OPERATIONS: dict[str, Operation] = {}
F = TypeVar("F")


class Unary(Protocol):
    """The signature of an operation on one tensor. It ends with a count, or with the repeat form."""

    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        count: Mask | None = None,
        repeat_times: int | None = None,
        repeat_params: UnaryRepeatParams | None = None,
        is_set_mask: bool = True,
        *,
        mask: Mask | None = None,
    ) -> None: ...


class Binary(Protocol):
    """The signature of an operation on two tensors. It ends with a count, or with the repeat form."""

    def __call__(
        self,
        dst: LocalTensor,
        src0: LocalTensor,
        src1: LocalTensor,
        count: Mask | None = None,
        repeat_times: int | None = None,
        repeat_params: BinaryRepeatParams | None = None,
        is_set_mask: bool = True,
        *,
        mask: Mask | None = None,
    ) -> None: ...


class WithScalar(Protocol):
    """The signature of an operation on a tensor and a number. It ends as `Unary` does."""

    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        scalar: Any,
        count: Mask | None = None,
        repeat_times: int | None = None,
        repeat_params: UnaryRepeatParams | None = None,
        is_set_mask: bool = True,
        *,
        mask: Mask | None = None,
    ) -> None: ...


def _named(function: F, operation: Operation, formula: str) -> F:
    OPERATIONS[operation.name] = operation
    doc = (
        f"dst = {formula}, for the first `count` elements, or for the lanes of `mask` in each repeat. "
        f"Types: {', '.join(map(str, operation.types))}."
    )
    return named(function, operation.name, doc)


def _unary(formula: str, operation: Operation) -> Unary:
    @instruction()
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        count: Mask | None = None,
        repeat_times: int | None = None,
        repeat_params: UnaryRepeatParams | None = None,
        is_set_mask: bool = True,
        *,
        mask: Mask | None = None,
    ) -> None:
        elementwise(
            enter(),
            operation,
            dst,
            (src,),
            (UnaryRepeatParams, count, mask, repeat_times, repeat_params, is_set_mask),
        )

    return _named(call, operation, formula)


def _binary(formula: str, operation: Operation) -> Binary:
    @instruction()
    def call(
        dst: LocalTensor,
        src0: LocalTensor,
        src1: LocalTensor,
        count: Mask | None = None,
        repeat_times: int | None = None,
        repeat_params: BinaryRepeatParams | None = None,
        is_set_mask: bool = True,
        *,
        mask: Mask | None = None,
    ) -> None:
        elementwise(
            enter(),
            operation,
            dst,
            (src0, src1),
            (BinaryRepeatParams, count, mask, repeat_times, repeat_params, is_set_mask),
        )

    return _named(call, operation, formula)


def _with_scalar(formula: str, operation: Operation) -> WithScalar:
    @instruction()
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        scalar: Any,
        count: Mask | None = None,
        repeat_times: int | None = None,
        repeat_params: UnaryRepeatParams | None = None,
        is_set_mask: bool = True,
        *,
        mask: Mask | None = None,
    ) -> None:
        elementwise(
            enter(),
            operation,
            dst,
            (src,),
            (UnaryRepeatParams, count, mask, repeat_times, repeat_params, is_set_mask),
            scalar,
        )

    return _named(call, operation, formula)


def _wide(function: Callable[..., Array]) -> Callable[..., Array]:
    """Computed in float64 and rounded once, so that every machine gets the same bits."""
    return lambda *operands: function(*[operand.astype(np.float64) for operand in operands])


def _nine_bits(values: Array) -> Array:
    fraction, exponent = np.frexp(values)
    rounded: Array = np.ldexp(np.rint(fraction * 512), exponent - 9)
    return rounded


def _fused_mul_add(src0: Array, src1: Array, dst: Array) -> Array:
    """In half the product is rounded before the sum, as in the reference's worked example."""
    product = src0 * dst if dst.dtype == np.float16 else src0.astype(np.float64) * dst
    total: Array = product.astype(np.float64) + src1
    return total


def _fused_mul_add_relu(src0: Array, src1: Array, dst: Array) -> Array:
    return np.maximum(_fused_mul_add(src0, src1, dst), 0)


def _shift_left(values: Array, bits: Array) -> Array:
    """A signed number keeps its sign bit, and loses the bits below that."""
    limits = np.iinfo(values.dtype)
    shifted: Array = (np.left_shift(values, bits) & limits.max) | (values & limits.min)
    return shifted


add = _binary("src0 + src1", Operation("add", np.add, _NUMBERS, clamps=True))
sub = _binary("src0 - src1", Operation("sub", np.subtract, _NUMBERS, clamps=True))
mul = _binary("src0 * src1", Operation("mul", np.multiply, _NUMBERS, clamps=True))
div = _binary("src0 / src1", Operation("div", np.divide, _FLOATS, _SLOW))
max = _binary("the larger of src0 and src1", Operation("max", np.maximum, _NUMBERS))
min = _binary("the smaller of src0 and src1", Operation("min", np.minimum, _NUMBERS))
add_relu = _binary(
    "src0 + src1, or 0 where negative",
    Operation("add_relu", lambda a, b: np.maximum(a + b, 0), (*_FLOATS, int16), clamps=True, on_310b=_FLOATS),
)
sub_relu = _binary(
    "src0 - src1, or 0 where negative",
    Operation("sub_relu", lambda a, b: np.maximum(a - b, 0), (*_FLOATS, int16), clamps=True, on_310b=_FLOATS),
)
mul_add_dst = _binary(
    "src0 * src1 + dst",
    Operation(
        "mul_add_dst",
        _wide(lambda a, b, d: a * b + d),
        _FLOATS,
        (2, 2),
        accumulates=True,
        widens=True,
        clamps=True,
        on_310b=_FLOATS + _INTEGERS,
    ),
)
fused_mul_add = _binary(
    "src0 * dst + src1",
    Operation("fused_mul_add", _fused_mul_add, _FLOATS, (2, 2), accumulates=True),
)
fused_mul_add_relu = _binary(
    "src0 * dst + src1, or 0 where negative",
    Operation("fused_mul_add_relu", _fused_mul_add_relu, _FLOATS, (2, 2), accumulates=True),
)
mul_add_relu = _binary(
    "src0 * dst + src1, or 0 where negative",
    Operation("mul_add_relu", _fused_mul_add_relu, _FLOATS, (2, 2), accumulates=True),
)

bitwise_and = _binary("src0 & src1", Operation("bitwise_and", np.bitwise_and, _BITS))
bitwise_or = _binary("src0 | src1", Operation("bitwise_or", np.bitwise_or, _BITS))
bitwise_not = _unary("~src", Operation("bitwise_not", np.invert, _BITS))
shift_left = _with_scalar(
    "src << scalar, keeping any sign bit", Operation("shift_left", _shift_left, _INTEGERS, shifts=True)
)
shift_right = _with_scalar("src >> scalar", Operation("shift_right", np.right_shift, _INTEGERS, shifts=True))

adds = _with_scalar("src + scalar", Operation("adds", np.add, _NUMBERS, clamps=True))
muls = _with_scalar("src * scalar", Operation("muls", np.multiply, _NUMBERS, clamps=True))
maxs = _with_scalar("the larger of src and scalar", Operation("maxs", np.maximum, _NUMBERS))
mins = _with_scalar("the smaller of src and scalar", Operation("mins", np.minimum, _NUMBERS))
leaky_relu = _with_scalar(
    "src, times scalar where negative",
    Operation("leaky_relu", lambda x, a: np.where(x < 0, x * a, x), _FLOATS),
)
axpy = _with_scalar(
    "dst + scalar * src",
    Operation("axpy", _wide(lambda x, y, a: a * x + y), _FLOATS, accumulates=True, widens=True),
)

exp = _unary("e ** src", Operation("exp", _wide(np.exp), _FLOATS, _SLOW))
ln = _unary("the natural logarithm of src", Operation("ln", _wide(np.log), _FLOATS, _SLOW))
sqrt = _unary("the square root of src", Operation("sqrt", _wide(np.sqrt), _FLOATS, _SLOW))
abs = _unary("the magnitude of src", Operation("abs", np.abs, _FLOATS, on_310b=(*_FLOATS, int16)))
relu = _unary(
    "src, or 0 where negative", Operation("relu", lambda x: np.maximum(x, 0), (half, float32, int32))
)
reciprocal = _unary(
    "1 / src, to 9 significant bits", Operation("reciprocal", _wide(lambda x: _nine_bits(1 / x)), _FLOATS)
)
rsqrt = _unary(
    "1 / sqrt(src), to 9 significant bits",
    Operation("rsqrt", _wide(lambda x: _nine_bits(1 / np.sqrt(x))), _FLOATS),
)

_DUPLICATE = Operation("duplicate", lambda value: value, (*_NUMBERS, bfloat16, uint16, uint32))


@instruction()
def duplicate(
    dst: LocalTensor,
    scalar: Any,
    count: Mask | None = None,
    repeat_times: int | None = None,
    dst_block_stride: int | None = None,
    dst_repeat_stride: int | None = None,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
) -> None:
    """Fill the first `count` elements, or the lanes of `mask` in each repeat, with one number."""
    strides = None
    if dst_block_stride is not None or dst_repeat_stride is not None:
        strides = (dst_block_stride, dst_repeat_stride)
    elementwise(enter(), _DUPLICATE, dst, (), (None, count, mask, repeat_times, strides, is_set_mask), scalar)
