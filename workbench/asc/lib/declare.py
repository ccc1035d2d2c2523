"""Host functions that are written once, in Python, and that C++ host code can call too.

Write the function in any module of `asc/lib`, and run `make generate`. That exports it from `asc.lib.host`, and
declares it in the namespace AscendC of a C++ host, whose calls are then answered by the Python function.

    @host_function()
    def get_sum_max_min_tmp_size(n: int, type_size: int, is_reuse_source: bool) -> TmpSize: ...
    # void GetSumMaxMinTmpSize(n, typeSize, isReuseSource, uint32_t& max, uint32_t& min)

The annotations give the C++ types, and defaults carry over:

    int, bool, float              the same
    Shape                         ge::Shape, which is also AscendC::TensorShape
    DType                         ge::DataType
    PlatformAscendC               platform_ascendc::PlatformAscendC
    an enum                       the same, if it is under @Enumeration() in `asc/lib`
    a struct under @LibraryTiling optiling::X& or AscendC::tiling::X&, which the function fills in place

A result of None, int or bool is returned as void, uint32_t or bool. Each field of a NamedTuple becomes a `uint32_t&`
after the last argument, but for a bool field, which is returned. Where C++ has another order, give it as a form, which
names parameters and fields. Each form is one overload:

    @host_function("shape, type_size, max, min, is_reuse_source", name="GetSwiGLUMaxMinTmpSize")

To refuse an argument, raise a `Fault`, as `ranged` and `dimensions` do. It is reported at the caller's line.
A function that a table makes needs its `__name__` and `__module__` set, and a name in that module.

A library's tiling struct is a `TilingData` under `@LibraryTiling()`, in `asc/adv`. It is exported from `asc`, C++ has
it in both styles, and an `@instruction` can take it: annotate the parameter with the class.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

from ...machine.arguments import ArgumentError, ranged
from ...machine.faults import Fault
from ...messages import cpp_call, say
from ...results.errors import stop
from ..ops.declare import exported

P = ParamSpec("P")
R = TypeVar("R")
Shape = Sequence[int]


class TmpSize(NamedTuple):
    """Bytes of scratch: the most that a call can use, and the least that it needs."""

    max: int
    min: int


@dataclass(frozen=True)
class HostFunction:
    """A host function, and its C++ side."""

    function: Callable[..., Any]
    forms: tuple[str, ...]
    cpp_names: tuple[str, ...]


HOST_FUNCTIONS: dict[str, HostFunction] = {}


def host_function(
    *forms: str, name: str = "", also_called: tuple[str, ...] = ()
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Export a host function. `name` is its C++ name, where that is not the Python one in camel case."""

    def declare(function: Callable[P, R]) -> Callable[P, R]:
        @wraps(function)
        def from_python(*args: P.args, **kwargs: P.kwargs) -> R:
            try:
                return function(*args, **kwargs)
            except Fault as fault:
                raise stop(fault.statement) from None

        cpp_names = (name or cpp_call(function.__name__), *also_called)
        HOST_FUNCTIONS[function.__name__] = HostFunction(function, forms, cpp_names)
        return exported(from_python)

    return declare


def dimensions(shape: Shape) -> tuple[int, ...]:
    """A shape that a caller gave, checked."""
    try:
        given = list(shape)
    except TypeError:
        raise ArgumentError(
            say("host/no-shape", "a shape is a list of lengths, such as [8, 64], not {value!r}", value=shape)
        ) from None
    return tuple(ranged(length, "shape", 2**32 - 1) for length in given)
