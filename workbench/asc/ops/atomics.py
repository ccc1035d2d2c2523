"""Atomic mode, in which a copy to GM combines its values with those that are there."""

from typing import Any

import numpy as np

from ...machine.arguments import element_type
from ...machine.core import Core
from ...machine.dtypes import Array, DType, bfloat16, float32, half, int8, int16, int32
from ...machine.faults import Fault
from ...machine.memory import Region
from ...machine.shadow import Taint, worst
from ...messages import Mistake
from ..call import enter
from .declare import Form, instruction
from .support import require_910b

_OPERATIONS = {"add": np.add, "max": np.maximum, "min": np.minimum}
_TYPES = (half, bfloat16, float32, int8, int16, int32)
_TYPES_ON_310B = (half, float32, int16, int32)
_TYPED = Form("", template="class T", computed={"dtype": "wb::type_name<T>()"})

_NO_ATOMIC = Mistake("dtype/atomic-add", "{chip} has no atomic copies of {dtype}.", "It has {types}.")
_PART_OF_AN_ELEMENT = Mistake(
    "dtype/atomic-part",
    "this copy writes {nbytes} B at a time, which is no whole number of the atomic mode's {dtype}.",
    "Give {api.set_atomic_type} the type of the data, or call {api.set_atomic_none} first.",
)


def combined(core: Core, target: Region, values: Array, taint: Taint) -> tuple[Array, Taint]:
    """What an atomic copy of these values leaves in GM."""
    assert core.atomic is not None
    operation, dtype = core.atomic
    if target.burst % dtype.itemsize:
        raise Fault(_PART_OF_AN_ELEMENT(nbytes=target.burst, dtype=dtype))
    before, old_taint = core.read(target, dtype)
    after = _OPERATIONS[operation](before, values.ravel().view(dtype.dtype))
    return after, worst(old_taint, None if taint is None else taint.reshape(len(after), -1).max(axis=1))


def _atomic_type(core: Core, dtype: Any) -> DType:
    kind = element_type(dtype)
    types = _TYPES_ON_310B if core.chip.family == "310B" else _TYPES
    if kind not in types:
        raise Fault(_NO_ATOMIC(chip=core.chip, dtype=kind, types=", ".join(map(str, types))))
    return kind


@instruction(_TYPED)
def set_atomic_add(dtype: Any) -> None:
    """From now on, copies to GM add to what is there. Nothing clears it first."""
    core = enter()
    core.atomic = "add", _atomic_type(core, dtype)


@instruction(_TYPED)
def set_atomic_max(dtype: Any) -> None:
    """From now on, copies to GM keep the larger of the old value and the new. Nothing clears GM first."""
    core = enter()
    require_910b(core, "set_atomic_max")
    core.atomic = "max", _atomic_type(core, dtype)


@instruction(_TYPED)
def set_atomic_min(dtype: Any) -> None:
    """From now on, copies to GM keep the smaller of the old value and the new. Nothing clears GM first."""
    core = enter()
    require_910b(core, "set_atomic_min")
    core.atomic = "min", _atomic_type(core, dtype)


@instruction(_TYPED)
def set_atomic_type(dtype: Any) -> None:
    """Change the type that atomic copies compute in. This does not switch them on."""
    core = enter()
    kind = _atomic_type(core, dtype)
    if core.atomic:
        core.atomic = core.atomic[0], kind


@instruction()
def set_atomic_none() -> None:
    """Copies to GM overwrite again."""
    enter().atomic = None


@instruction()
def disable_dma_atomic() -> None:
    """The newer name of `set_atomic_none`."""
    set_atomic_none()
