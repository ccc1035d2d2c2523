"""What a kernel declares about a Matmul object: its operands' types, and its config."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ....machine.arguments import ArgumentError, element_type, member
from ....machine.dtypes import DType, bfloat16, float32, half, int8, int32
from ....machine.faults import Fault
from ...enums import QuantModes, TPosition
from ...ops.missing import lacking
from ..formats import CubeFormat, LayoutMode
from . import mistakes

_IN_UB = (TPosition.VECIN, TPosition.VECOUT, TPosition.VECCALC)
_FORMATS = {
    "A": (CubeFormat.ND, CubeFormat.NZ, CubeFormat.VECTOR),
    "B": (CubeFormat.ND, CubeFormat.NZ),
    "C": (CubeFormat.ND, CubeFormat.NZ, CubeFormat.ND_ALIGN),
    "bias": (CubeFormat.ND,),
}
_FLOAT_RESULTS = (float32, half, bfloat16)
_RESULTS = {
    half: (*_FLOAT_RESULTS, int8),
    bfloat16: (*_FLOAT_RESULTS, int8),
    float32: _FLOAT_RESULTS,
    int8: (int32, half, int8),
}
# From the type in L0C and that of C: how Fixpipe converts. The last three need a scale, or else one for each column.
_CONVERSIONS = {
    (float32, half): (QuantModes.F322F16, None),
    (float32, bfloat16): (QuantModes.F322BF16, None),
    (float32, int8): (QuantModes.QF322B8_PRE, QuantModes.VQF322B8_PRE),
    (int32, half): (QuantModes.DEQF16, QuantModes.VDEQF16),
    (int32, int8): (QuantModes.REQ8, QuantModes.VREQ8),
}


class MatmulType:
    """Where an operand lies, in which format, and of which type. `is_trans` allows it to be given transposed."""

    def __init__(
        self,
        position: TPosition,
        format: CubeFormat,
        dtype: Any,
        is_trans: bool = False,
        layout: LayoutMode = LayoutMode.NONE,
    ) -> None:
        self.position, self.format = member(TPosition, position), member(CubeFormat, format)
        self.dtype, self.is_trans = element_type(dtype), bool(is_trans)
        self.layout = member(LayoutMode, layout)

    @property
    def memory(self) -> str:
        return "UB" if self.position in _IN_UB else "GM"

    def __repr__(self) -> str:
        return f"MatmulType({self.position}, {self.format}, {self.dtype}, is_trans={self.is_trans})"


@dataclass(frozen=True)
class MatmulConfig:
    """Norm copies one base block at a time into L1, and MDL a packet of several."""

    do_multi_data_load: bool = False
    intrinsics_check: bool = False  # allows rows of more than 65,535 elements


def get_normal_config(intrinsics_limit: bool = False, **_options: Any) -> MatmulConfig:
    """The Norm config. Further options are accepted, and have no effect."""
    return MatmulConfig(False, intrinsics_limit)


def get_mdl_config(intrinsics_limit: bool = False, **_options: Any) -> MatmulConfig:
    """The MDL config. Further options are accepted, and have no effect."""
    return MatmulConfig(True, intrinsics_limit)


CFG_NORM, CFG_MDL = get_normal_config(), get_mdl_config()


class Declaration(NamedTuple):
    """All that is fixed when a Matmul object is made."""

    a: MatmulType
    b: MatmulType
    c: MatmulType
    bias: MatmulType
    config: MatmulConfig

    @property
    def sum_type(self) -> DType:
        """What L0C holds."""
        return int32 if self.a.dtype is int8 else float32

    @property
    def bias_types(self) -> tuple[DType, ...]:
        return (int32,) if self.a.dtype is int8 else (float32, half)

    @property
    def conversions(self) -> tuple[QuantModes, QuantModes | None]:
        """Fixpipe's mode, and if that takes a scale, its mode for a scale in each column."""
        return _CONVERSIONS.get((self.sum_type, self.c.dtype), (QuantModes.NoQuant, None))


def require_possible(declared: Declaration) -> None:
    """Stop at a declaration that the vendor's compiler would refuse, or that the emulator lacks."""
    if not isinstance(declared.config, MatmulConfig):
        raise ArgumentError(mistakes.NOT_A_CONFIG(given=declared.config))
    for (operand, formats), kind in zip(_FORMATS.items(), declared, strict=False):
        if not isinstance(kind, MatmulType):
            raise ArgumentError(mistakes.NOT_A_TYPE(operand=operand, given=kind))
        if kind.position not in (TPosition.GM, *_IN_UB):
            raise lacking(mistakes.POSITION_LACKING, operand=operand, position=kind.position)
        if kind.layout is not LayoutMode.NONE:
            raise lacking(mistakes.BATCH_LACKING)
        if kind.format not in formats and operand != "bias":  # which may only have inherited C's
            raise Fault(mistakes.NO_FORMAT(operand=operand, format=kind.format, choices=_listed(formats)))
    a, b, c = declared.a.dtype, declared.b.dtype, declared.c.dtype
    if a is not b or a not in _RESULTS:
        raise Fault(mistakes.NO_INPUTS(a=a, b=b, choices=_listed(_RESULTS)))
    if c not in _RESULTS[a]:
        raise Fault(mistakes.NO_RESULT(a=a, c=c, choices=_listed(_RESULTS[a])))


def _listed(choices: Any) -> str:
    return ", ".join(map(str, choices))
