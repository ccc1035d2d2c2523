"""One core's Matmul objects, for a C++ kernel. All their work is done by `asc.adv.Matmul`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import asc
from ..asc.adv.matmul import Matmul, MatmulConfig, MatmulType, register_matmul
from ..asc.tensors import Tensor
from ..host.cube_tiling import TCubeTiling
from ..machine.execution import EndOfKernel


class Matmuls:
    """The program knows each object by number, and sends its declaration with every call."""

    def __init__(self) -> None:
        self._objects: dict[int, Matmul] = {}
        self.cube_only = False  # objects have been registered in that mode
        self.is_over = False  # this core returned at the macro. If a caller goes on, the objects do nothing
        self.decoders: dict[str, Callable[..., Any]] = {
            "matmul": self._matmul,
            "plan": _plan,
        }

    def _matmul(self, number: int, *declaration: Any) -> Matmul:
        if number not in self._objects:
            *types, multi_data_load, intrinsics_check = declaration
            a, b, c, bias = (MatmulType(*fields) for _, *fields in types)
            self._objects[number] = Matmul(a, b, c, bias, MatmulConfig(multi_data_load, intrinsics_check))
        return self._objects[number]

    def register(self, *arguments: Any, cube_only: bool) -> bool:
        """Whether the core is to return, which the macro does itself."""
        try:
            register_matmul(*arguments, cube_only=cube_only)
        except EndOfKernel:
            self.is_over = True
        self.cube_only = cube_only
        return self.is_over

    def call(self, name: str, matmul: Matmul, *arguments: Any) -> Any:
        return None if self.is_over else getattr(matmul, name)(*arguments)


def _plan(*fields: int) -> TCubeTiling | None:
    """A null pointer comes without fields."""
    if not fields:
        return None
    return TCubeTiling._over(np.ndarray((), TCubeTiling.dtype, np.array(fields, np.int32)))


def sized(tensor: Tensor, size: int) -> Tensor:
    """A tensor in UB, cut to the size that it has in the program."""
    if isinstance(tensor, asc.LocalTensor) and 0 < size < tensor.get_size():
        return tensor[:size]
    return tensor
