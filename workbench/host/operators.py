"""Operators: a host function that plans for the shapes at hand, and the kernel that carries the plan out."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any, TypeVar

import numpy as np

from ..machine import dtypes
from ..machine.arguments import whole
from ..machine.chips import Chip
from ..machine.dtypes import Array, DType
from ..machine.launch import MAX_BLOCKS
from ..messages import Mistake, Phrase, say
from ..results.errors import KernelError, stop
from ..results.run import Run
from .arrays import require_array
from .kernel import Kernel, launch
from .lists import ArrayList, checked_list, each_array
from .planning import planning_for
from .setting import Setting
from .structs import TilingData
from .tracebacks import at_learners_line

T = TypeVar("T", bound=TilingData)

_SECOND_STRUCT = Mistake(
    "dtype/second-struct",
    "the tiling data is {first} already, not another type, {second}.",
    "An operator sends one struct. Nest the two in a third.",
)
_BLOCK_COUNT = Mistake(
    "field-range/block-count",
    "the block count is {number:,}, and must be from 1 to {most:,}.",
    "Check how it is computed.",
)
_TILING_KEY = Mistake(
    "field-range/tiling-key",
    "the tiling key is {number:,}, and must be from 0 to {most:,}.",
    "Check how it is computed.",
)
_WORKSPACE_SIZE = Mistake(
    "field-range/workspace-size",
    "the workspace size is {number:,}, and must be from 0 to {most:,}.",
    "Check how it is computed.",
)
_LARGEST_KEY = 2**64 - 1
_LARGEST_WORKSPACE = 2**32

outputs_are_references = ContextVar("outputs_are_references", default=False)


@contextmanager
def against_references() -> Iterator[None]:
    """Here outputs have the right shapes, so an operator's own inference can be held against them."""
    token = outputs_are_references.set(True)
    try:
        yield
    finally:
        outputs_are_references.reset(token)


def _shape_of(given: Array | ArrayList) -> Any:
    return [array.shape for array in given] if isinstance(given, ArrayList) else given.shape


def type_of(given: Array | ArrayList) -> DType | None:
    """The element type of an operator's argument. An empty list has none."""
    return next((dtypes.find(array.dtype) for array in each_array([given])), None)


def _list_of_one_type(name: str, given: Any) -> ArrayList:
    if not isinstance(given, list | tuple):
        raise TypeError(
            say(
                "operator/not-a-list",
                "{name} is dynamic, so it takes a list of arrays, not a {kind}",
                name=name,
                kind=type(given).__name__,
            )
        )
    arrays = checked_list(name, given)
    types = dict.fromkeys(str(type_of(array)) for array in arrays)
    if len(types) > 1:
        raise TypeError(
            say(
                "operator/list-types",
                "the arrays of {name} must have one type, and have {types}",
                name=name,
                types=", ".join(types),
            )
        )
    return arrays


class TilingContext:
    """What a host function is told, and what it decides. `shapes` and `dtypes` list inputs, then outputs.

    A dynamic one has a list of shapes, and the type of its first array.
    """

    def __init__(self, arrays: Sequence[Array | ArrayList], chip: Chip, attrs: dict[str, Any]) -> None:
        self.shapes = [_shape_of(array) for array in arrays]
        self.dtypes = [type_of(array) for array in arrays]
        self.attrs = attrs
        self.chip = chip
        self.core_count, self.cube_core_count = chip.vector_cores, chip.cube_cores
        self.ub_size, self.l1_size = chip.ub, chip.l1
        self.l0a_size = chip.l0a
        self.l0b_size = chip.l0b
        self.l0c_size = chip.l0c
        self._tiling: Any = None
        self._blocks = self._key = self._workspace = 0

    def get_tiling_data(self, struct: type[T]) -> T:
        """The struct to fill in. It starts as zeros."""
        if not (isinstance(struct, type) and issubclass(struct, TilingData)):
            raise TypeError(
                say(
                    "operator/not-a-struct",
                    "{api.get_tiling_data} takes a subclass of asc.TilingData, not {struct!r}",
                    struct=struct,
                )
            )
        if self._tiling is None:
            self._tiling = struct()
        if type(self._tiling) is not struct:
            raise stop(_SECOND_STRUCT(first=type(self._tiling).__name__, second=struct.__name__))
        return self._tiling

    def set_block_dim(self, blocks: int) -> None:
        """How many blocks to launch."""
        blocks = whole(blocks, Phrase("noun/block-count", "the block count"))
        if not 1 <= blocks <= MAX_BLOCKS:
            raise stop(_BLOCK_COUNT(number=blocks, most=MAX_BLOCKS))
        self._blocks = blocks

    def set_tiling_key(self, key: int) -> None:
        """Which variant of the kernel to run: see `asc.tiling_key_is`."""
        key = whole(key, Phrase("noun/tiling-key", "the tiling key"))
        if not 0 <= key <= _LARGEST_KEY:
            raise stop(_TILING_KEY(number=key, most=_LARGEST_KEY))
        self._key = key

    def set_workspace_size(self, nbytes: int) -> None:
        """Bytes of scratch GM, which the kernel gets as its `workspace` argument."""
        nbytes = whole(nbytes, Phrase("noun/workspace-size", "the workspace size"))
        if not 0 <= nbytes <= _LARGEST_WORKSPACE:
            raise stop(_WORKSPACE_SIZE(number=nbytes, most=_LARGEST_WORKSPACE))
        self._workspace = nbytes


class Operator(Kernel):
    """`op(*inputs, *outputs, chip=, **attributes)` plans, launches, and returns the Run."""

    inputs: list[str]
    outputs: list[str]
    dynamic: Sequence[str] = ()  # the inputs and outputs that are lists of arrays
    attributes: Mapping[str, Any] = MappingProxyType({})  # the defaults of those that it declares
    signatures: list[tuple[DType, ...]]  # the combinations of types that it takes, inputs first

    @at_learners_line
    def __call__(self, *arrays: Any, **options: Any) -> Run:
        if "cores" in options:
            self[options["cores"]]
        return launch(self, *arrays, **options)

    def __getitem__(self, cores: Any) -> Any:
        raise TypeError(
            say(
                "operator/chooses-cores",
                "the tiling function of {name} chooses the cores; call it as {usage}",
                name=self.__name__,
                usage=self._usage(),
            )
        )

    def _usage(self) -> str:
        return f"op({', '.join(self.inputs + self.outputs)})"

    def _named(self, arrays: Sequence[Any], optional: Sequence[str] = ()) -> dict[str, Any]:
        names = self.inputs + self.outputs
        if len(arrays) != len(names):
            raise TypeError(
                say(
                    "operator/array-count",
                    "{name} takes {wanted} arrays, inputs first, not {given}: {usage}",
                    name=self.__name__,
                    wanted=len(names),
                    given=len(arrays),
                    usage=self._usage(),
                )
            )
        named = {
            name: a for name, a in zip(names, arrays, strict=True) if a is not None or name not in optional
        }
        for name, array in named.items():
            if name in self.dynamic:
                named[name] = _list_of_one_type(name, array)
            else:
                require_array(name, array)
        return named

    def __repr__(self) -> str:
        types = ", ".join(dict.fromkeys(str(signature[0]) for signature in self.signatures))
        return f"<operator {self.__name__}({', '.join(self.inputs)}) -> {', '.join(self.outputs)}; {types}>"


class _PythonOperator(Operator):
    def __init__(
        self,
        kernel: Any,
        host: Callable[[TilingContext], Any],
        outputs: int,
        types: Sequence[Any],
        dynamic: Sequence[str],
    ) -> None:
        super().__init__(kernel._function if isinstance(kernel, Kernel) else kernel)
        self._host = host
        self._grouping = kernel._grouping if isinstance(kernel, Kernel) else None
        *names, _ = inspect.signature(self._function).parameters or [""]
        self._has_workspace = names[-1:] == ["workspace"]
        if self._has_workspace:
            names.pop()
        if not 1 <= outputs <= len(names):
            raise TypeError(
                say(
                    "operator/signature",
                    "{name} must take (inputs..., {outputs} output(s), [workspace,] tiling)",
                    name=self.__name__,
                    outputs=outputs,
                )
            )
        self.inputs, self.outputs = names[:-outputs], names[-outputs:]
        self.dynamic = [dynamic] if isinstance(dynamic, str) else list(dynamic)
        if unknown := [name for name in self.dynamic if name not in names]:
            raise ValueError(
                say(
                    "operator/unknown-dynamic",
                    "dynamic names {name!r}, but the inputs and outputs are {names}",
                    name=unknown[0],
                    names=", ".join(names),
                )
            )
        self.signatures = [signature_of(each, len(names)) for each in types]

    def _launch(self, args: tuple[Any, ...], kwargs: dict[str, Any], setting: Setting) -> Run:
        arrays = list(self._named(args).values())
        context = TilingContext(arrays, setting.chip, kwargs)
        with planning_for(setting.chip):
            self._host(context)
        if not context._blocks or context._tiling is None:
            missing_call = "get_tiling_data" if context._blocks else "set_block_dim"
            raise ValueError(
                say(
                    "operator/tiling-unfinished",
                    "the tiling function of {name} never called context.{missing_call}",
                    name=self.__name__,
                    missing_call=missing_call,
                )
            )
        setting.cores, setting.tiling_key = context._blocks, context._key
        setting.outputs = list(each_array(arrays[len(self.inputs) :]))
        if self._has_workspace:
            setting.workspace = np.full(context._workspace, 0xFF, np.uint8)
            arrays.append(setting.workspace)
        try:
            run = super()._launch((*arrays, context._tiling), {}, setting)
        except KernelError as error:
            error.run.tiling = context._tiling
            raise
        run.tiling = context._tiling
        return run


def signature_of(types: Any, count: int) -> tuple[DType, ...]:
    """One type for each of an operator's arrays, from a single type or a tuple of them."""
    found = [dtypes.find(each) for each in (types if isinstance(types, tuple | list) else [types] * count)]
    known = tuple(each for each in found if each)
    if len(known) != count:
        raise ValueError(
            say(
                "operator/bad-types",
                "{types!r} is neither an element type, such as 'float16', nor one for each of {count} arrays",
                types=types,
                count=count,
            )
        )
    return known


def operator(
    kernel: Any,
    tiling: Callable[[TilingContext], Any],
    outputs: int = 1,
    dtypes: Sequence[Any] = ("float16", "float32"),
    dynamic: Sequence[str] = (),
) -> Operator:
    """Join `kernel(inputs..., outputs..., [workspace,] tiling)` to its host function, `tiling(context)`.

    `dtypes` is what `verify` tries: each is one type for all arrays, or a tuple with one for each.
    `dynamic` names the inputs and outputs that are lists of arrays.
    """
    return _PythonOperator(kernel, tiling, outputs, dtypes, dynamic)
