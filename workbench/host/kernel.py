"""Kernels, and the two ways to launch one."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Annotated, Any, TypeVar

import numpy as np

from ..machine.budget import DEFAULT_LIMIT
from ..machine.core import Core, running
from ..machine.dtypes import Array
from ..machine.global_memory import GlobalAddress
from ..machine.launch import MAX_BLOCKS, Grouping
from ..machine.source import python_site
from ..messages import say
from ..results.errors import KernelError
from ..results.run import Run
from . import chips
from .arrays import map_arrays, require_array
from .going_on import keeping_going
from .lists import ArrayList, ListAddress, checked_list, each_array, is_array_list, spread_out
from .repeats import Repeats
from .setting import Setting
from .stops import unless_forgiven
from .structs import TilingData
from .tracebacks import at_learners_line

T = TypeVar("T")
ConstExpr = Annotated[T, "known when the kernel is compiled"]


class Kernel:
    """A function that runs on the chip: `kernel[cores](*arguments)` launches it and returns a Run."""

    _default_chip: str | chips.Chip = "910B1"

    _grouping: Grouping | None = None

    _repeats: type[Repeats[Any]] = Repeats  # the package puts in the one that knows the calls of `asc`

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(
                say("launch/not-a-function", "a kernel must be a function, not {given!r}", given=function)
            )
        self._function = function
        self.__name__ = getattr(function, "__name__", "kernel")
        functools.update_wrapper(self, function)

    def __getitem__(self, cores: Any) -> Callable[..., Run]:
        """The first item is the number of blocks. A stream may follow, and is ignored."""
        return functools.partial(
            launch, self, cores=cores[0] if isinstance(cores, tuple) and cores else cores
        )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Inside a kernel, a jitted helper is a plain call."""
        if running.get() is None:
            raise self._cores_missing()
        return self._function(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Kernel:
        """Methods may be jitted too."""
        return self if instance is None else Kernel(self._function.__get__(instance, owner))

    def __repr__(self) -> str:
        return f"<kernel {self.__name__}>"

    def _cores_missing(self) -> TypeError:
        return TypeError(
            say(
                "launch/no-cores",
                "say how many cores to launch {name} on, as in {name}[8](...)",
                name=self.__name__,
            )
        )

    def _launch(self, args: tuple[Any, ...], kwargs: dict[str, Any], setting: Setting) -> Run:
        signature = inspect.signature(self._function)
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            called = f"{self.__name__}({', '.join(signature.parameters)})"
            raise TypeError(
                say("launch/arguments", "{kernel}: {error}", kernel=called, error=error)
            ) from None
        given = {}
        for name, value in bound.arguments.items():
            parameter = signature.parameters[name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                given.update(
                    {f"{name}[{i}]": _admitted(f"{name}[{i}]", item) for i, item in enumerate(value)}
                )
            elif parameter.kind is parameter.VAR_KEYWORD:
                given.update({key: _admitted(key, item) for key, item in value.items()})
            else:
                given[name] = _admitted(name, value, str(parameter.annotation))
        structs = {name: value for name, value in given.items() if isinstance(value, TilingData)}
        given.update({name: np.frombuffer(bytes(struct), np.uint8) for name, struct in structs.items()})
        arrays = map_arrays(spread_out(given))
        for name, value in given.items():
            if isinstance(value, ArrayList):
                arrays[name].role = "list"
                given[name] = ListAddress(arrays[name], value)
            elif isinstance(value, np.ndarray):
                given[name] = GlobalAddress(arrays[name], arrays[name].start, arrays[name].dtype)
        for name, struct in structs.items():
            arrays[name].role, arrays[name].struct = "tiling", type(struct)
        named = {name: given.pop(name) for name in kwargs}

        code = getattr(inspect.unwrap(self._function), "__code__", None)
        entry = python_site(code.co_filename, code.co_firstlineno) if code else python_site(self.__name__, 0)

        def run_block(core: Core) -> None:
            with self._repeats(core).watching():
                self._function(*given.values(), **named)

        return setting.launch(self.__name__, entry, arrays, run_block)


def _admitted(name: str, value: Any, annotation: str = "") -> Any:
    """Refuse what looks like data but cannot be global memory. A silent copy would lose the results."""
    if isinstance(value, np.ndarray | TilingData | ArrayList):
        return value
    if isinstance(value, np.integer):  # NumPy's narrow integers would overflow in offsets
        return int(value)
    is_data = isinstance(value, list) and "list" not in annotation.lower()
    if is_data and is_array_list(value):
        return checked_list(name, value)
    is_data = is_data and all(isinstance(item, int | float | list | np.generic) for item in value)
    if is_data or "GlobalAddress" in annotation or hasattr(value, "__dlpack__"):
        require_array(name, value)
    return value


def jit(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Mark a function as a kernel. Of the compiler's options, `kernel_type` and `matmul_cube_only` have an effect."""
    if function is None:
        return functools.partial(jit, **options)
    kernel = Kernel(function)
    if options.get("matmul_cube_only"):
        kernel._grouping = Grouping(cubes=1, vectors=0, syncs=False)
    kernel._grouping = getattr(options.get("kernel_type"), "grouping", kernel._grouping)
    return kernel


def _positive(value: Any, name: str, high: float) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise TypeError(
            say("launch/not-whole", "{name} must be a whole number, not {value!r}", name=name, value=value)
        )
    if not 1 <= int(value) <= high:
        raise ValueError(
            say(
                "launch/range",
                "{name} must be from 1 to {high:,}, not {value}",
                name=name,
                high=high,
                value=value,
            )
        )
    return int(value)


@at_learners_line
def launch(
    kernel: Kernel | Callable[..., Any],
    /,
    *args: Any,
    cores: int = 1,
    chip: str | chips.Chip | None = None,
    limit: int = DEFAULT_LIMIT,
    outputs: Sequence[Array] = (),
    **kwargs: Any,
) -> Run:
    """Run a kernel as `cores` blocks. NumPy arrays are global memory, and are written in place.

    A list of arrays is one argument, which `asc.ListTensorDesc` reads.
    The chip is by default the 910B1. `limit` caps the calls of the whole launch, which ends an endless loop.
    `outputs` lists arrays that the kernel must write in full.
    """
    if running.get() is not None:
        raise RuntimeError(
            say("launch/nested", "a kernel cannot launch another; call a helper without [cores]")
        )
    kernel = kernel if isinstance(kernel, Kernel) else Kernel(kernel)
    cores, limit = _positive(cores, "cores", MAX_BLOCKS), _positive(limit, "limit", 2**63)
    outputs = [outputs] if isinstance(outputs, np.ndarray) else list(each_array(outputs))
    arguments = list(each_array([*args, *kwargs.values()]))
    if not all(any(output is given for given in arguments) for output in outputs):
        raise ValueError(
            say("launch/outputs", "outputs must list arrays that are among the kernel's arguments")
        )
    setting = Setting(chips.chip(chip or kernel._default_chip), cores, limit, outputs)
    setting.grouping = kernel._grouping
    try:
        return unless_forgiven(functools.partial(kernel._launch, args, kwargs, setting))
    except KernelError as error:
        if keeping_going.get():
            return error.run
        raise
