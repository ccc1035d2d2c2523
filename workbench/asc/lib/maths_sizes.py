"""The scratch of the library's element-wise calls, by the vendor's figures. The kernel's calls go by these too."""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

from ...machine.arguments import whole
from ...machine.costs import REPEAT
from ...machine.faults import Fault
from ...messages import Mistake
from ..call import named
from .declare import Shape, TmpSize, dimensions, host_function
from .platform import PlatformAscendC

F = TypeVar("F", bound=Callable[..., object])

_TYPE_SIZE = Mistake(
    "dtype/type-size",
    "{field.type_size} is {size}, and this call has only types of 2 and of 4 bytes.",
    "Give the bytes of one element: 2 for half, 4 for float.",
)


class Factor(NamedTuple):
    """Scratch for one pass is `max_live_node_count` times the bytes of the data, plus `extra_buf`."""

    max_live_node_count: int
    extra_buf: int = 0


class Sizes(Protocol):
    """The usual signature of a size function. `type_size` is the bytes of one element."""

    def __call__(self, shape: Shape, type_size: int, is_reuse_source: bool = False) -> TmpSize: ...


class Factors(Protocol):
    """The usual signature of a factor function."""

    def __call__(self, type_size: int) -> Factor: ...


def _by_type(type_size: int, for_half: int, for_float: int) -> int:
    if whole(type_size, "type_size") not in (2, 4):
        raise Fault(_TYPE_SIZE(size=type_size))
    return for_half if type_size == 2 else for_float


def _elements(shape: Shape) -> int:
    return math.prod(dimensions(shape))


def _copies(factor: int, shape: Shape, type_size: int) -> TmpSize:
    """Room for so many copies of the data, or at the least of one repeat."""
    return TmpSize(factor * max(_elements(shape) * type_size, REPEAT), factor * REPEAT)


def _exported(function: F, name: str, doc: str) -> F:
    host = host_function()(named(function, name, doc))
    return host  # type: ignore[return-value]


def _sizes(
    call: str, for_half: int, for_float: int, if_reused: int = 0, ending: str = "max_min_tmp_size"
) -> Sizes:
    def sizes(shape: Shape, type_size: int, is_reuse_source: bool = False) -> TmpSize:
        floats = if_reused if is_reuse_source and if_reused else for_float
        return _copies(_by_type(type_size, for_half, floats), shape, type_size)

    return _exported(sizes, f"get_{call}_{ending}", f"The most and the least bytes of scratch for {call}.")


def _factors(call: str, for_half: int, for_float: int) -> Factors:
    def factors(type_size: int) -> Factor:
        return Factor(_by_type(type_size, for_half, for_float))

    doc = f"How many times the bytes of its data {call} takes as scratch, and how many bytes more."
    return _exported(factors, f"get_{call}_tmp_buffer_factor_size", doc)


def _both(call: str, for_half: int, for_float: int, if_reused: int = 0) -> tuple[Sizes, Factors]:
    return _sizes(call, for_half, for_float, if_reused), _factors(call, for_half, for_float)


get_sin_max_min_tmp_size, get_sin_tmp_buffer_factor_size = _both("sin", 8, 3, if_reused=2)
get_cos_max_min_tmp_size, get_cos_tmp_buffer_factor_size = _both("cos", 8, 3, if_reused=2)
get_tan_max_min_tmp_size, get_tan_tmp_buffer_factor_size = _both("tan", 10, 4)
get_asin_max_min_tmp_size, get_asin_tmp_buffer_factor_size = _both("asin", 6, 2)
get_acos_max_min_tmp_size, get_acos_tmp_buffer_factor_size = _both("acos", 6, 2)
get_atan_max_min_tmp_size, get_atan_tmp_buffer_factor_size = _both("atan", 12, 5)
get_sinh_max_min_tmp_size, get_sinh_tmp_buffer_factor_size = _both("sinh", 4, 1)
get_cosh_max_min_tmp_size, get_cosh_tmp_buffer_factor_size = _both("cosh", 6, 2)
get_tanh_max_min_tmp_size, get_tanh_tmp_buffer_factor_size = _both("tanh", 4, 1)
get_asinh_max_min_tmp_size, get_asinh_tmp_buffer_factor_size = _both("asinh", 3, 3)
get_atanh_max_min_tmp_size, get_atanh_tmp_buffer_factor_size = _both("atanh", 4, 1)
get_erf_max_min_tmp_size, get_erf_tmp_buffer_factor_size = _both("erf", 8, 3)
get_erfc_max_min_tmp_size, get_erfc_tmp_buffer_factor_size = _both("erfc", 16, 7)
get_frac_max_min_tmp_size, get_frac_tmp_buffer_factor_size = _both("frac", 4, 0)
get_floor_max_min_tmp_size, get_floor_tmp_buffer_factor_size = _both("floor", 2, 0)
get_ceil_max_min_tmp_size, get_ceil_tmp_buffer_factor_size = _both("ceil", 2, 1)
get_trunc_max_min_tmp_size, get_trunc_tmp_buffer_factor_size = _both("trunc", 2, 1)
get_sign_max_min_tmp_size, get_sign_tmp_buffer_factor_size = _both("sign", 3, 3)
get_log_max_min_tmp_size, get_log_tmp_buffer_factor_size = _both("log", 0, 0)
get_log10_max_min_tmp_size, get_log10_tmp_buffer_factor_size = _both("log10", 0, 0)
get_fmod_max_min_tmp_size, get_fmod_tmp_buffer_factor_size = _both("fmod", 8, 1)
get_xor_max_min_tmp_size, get_xor_tmp_buffer_factor_size = _both("xor", 1, 1)
get_sigmoid_max_min_tmp_size = _sizes("sigmoid", 1, 1)
get_silu_tmp_size = _sizes("silu", 0, 0, ending="tmp_size")
get_swish_tmp_size = _sizes("swish", 0, 0, ending="tmp_size")
get_acosh_tmp_buffer_factor_size = _factors("acosh", 2, 1)
get_log2_tmp_buffer_factor_size = _factors("log2", 2, 0)
get_clamp_tmp_buffer_factor_size = _factors("clamp", 1, 1)


@host_function()
def get_acosh_max_min_tmp_size(shape: Shape, type_size: int, is_reuse_source: bool = False) -> TmpSize:
    """The most and the least bytes of scratch for acosh."""
    factor = _by_type(type_size, 2, 1)
    return TmpSize(type_size * max(factor * _elements(shape), REPEAT), factor * REPEAT)


@host_function()
def get_log2_max_min_tmp_size(shape: Shape, type_size: int, is_reuse_source: bool = False) -> TmpSize:
    """The most and the least bytes of scratch for log2."""
    return _copies(_by_type(type_size, 1, 0), shape, 4)


@host_function()
def get_clamp_max_min_tmp_size(shape: Shape, type_size: int, is_reuse_source: bool = False) -> TmpSize:
    """The most and the least bytes of scratch for clamp_max and clamp_min."""
    least = _by_type(type_size, 128, 64)
    return TmpSize(max(_elements(shape), least), least)


@host_function()
def get_round_max_min_tmp_size(
    platform: PlatformAscendC, shape: Shape, type_size: int, is_reuse_source: bool = False
) -> TmpSize:
    """The most and the least bytes of scratch for round."""
    return _copies(_by_type(type_size, 1, 0), shape, type_size)


@host_function()
def get_round_tmp_buffer_factor_size(platform: PlatformAscendC, type_size: int) -> Factor:
    """How many times the bytes of its data round takes as scratch, and how many bytes more."""
    return Factor(_by_type(type_size, 1, 0))


@host_function()
def get_power_tmp_buffer_factor_size(
    base_is_tensor: bool, exp_is_tensor: bool, type_is_int: bool, type_size: int
) -> Factor:
    """How many times the bytes of its data power takes as scratch, and how many bytes more."""
    for_number = 0 if base_is_tensor and exp_is_tensor else 1
    if type_is_int:
        return Factor(6 + for_number)
    return Factor(_by_type(type_size, 14, 4 + for_number), REPEAT)


def power_sizes(factor: Factor, count: int, type_size: int) -> TmpSize:
    """Power's scratch for so many elements. A pass has at least 64."""
    times, extra = factor
    return TmpSize(times * max(count, 64) * type_size + extra, times * 64 * type_size + extra)


@host_function()
def get_power_max_min_tmp_size(
    shape0: Shape, shape1: Shape, type_is_int: bool, type_size: int, is_reuse_source: bool = False
) -> TmpSize:
    """The most and the least bytes of scratch for power. The shape [1] stands for a number."""
    base_is_tensor, exp_is_tensor = dimensions(shape0) != (1,), dimensions(shape1) != (1,)
    factor = get_power_tmp_buffer_factor_size(base_is_tensor, exp_is_tensor, type_is_int, type_size)
    return power_sizes(factor, _elements(shape0 if base_is_tensor else shape1), type_size)


@host_function()
def get_gelu_max_min_tmp_size(shape: Shape, type_size: int) -> TmpSize:
    """The most and the least bytes of scratch for gelu and faster_gelu."""
    return _copies(_by_type(type_size, 3, 3), shape, 4)


@host_function()
def get_gelu_max_tmp_size(shape: Shape, type_size: int) -> int:
    """The most bytes of scratch that gelu and faster_gelu can use."""
    return get_gelu_max_min_tmp_size(shape, type_size).max


@host_function()
def get_gelu_min_tmp_size(shape: Shape, type_size: int) -> int:
    """The least bytes of scratch that gelu and faster_gelu need."""
    return get_gelu_max_min_tmp_size(shape, type_size).min


@host_function("shape, type_size, max, min, is_reuse_source", name="GetSwiGLUMaxMinTmpSize")
def get_swiglu_max_min_tmp_size(shape: Shape, type_size: int, is_reuse_source: bool = False) -> TmpSize:
    """The most and the least bytes of scratch for swiglu."""
    return _copies(_by_type(type_size, 6, 0), shape, type_size)


@host_function(name="GetSwiGLUTmpBufferFactorSize")
def get_swiglu_tmp_buffer_factor_size(type_size: int) -> Factor:
    """How many times the bytes of its data swiglu takes as scratch, and how many bytes more."""
    return Factor(_by_type(type_size, 6, 0))
