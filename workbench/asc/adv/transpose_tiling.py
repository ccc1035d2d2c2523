"""What the host tells `confusion_transpose`, and the rules that both hold it to."""

from typing import Any

from ...host.structs import TilingData
from ...machine.arguments import member
from ...machine.dtypes import uint32
from ...machine.faults import Fault
from ...messages import Mistake
from ..ops.missing import unsupported
from ..ops.transposes import TransposeType
from .declare import LibraryTiling

_SIDES = Mistake(
    "alignment/transpose-sides",
    "TRANSPOSE_ND2ND_ONLY needs sides that are multiples of 16, and the matrix is {rows:,} x {columns:,}.",
    "Pad the matrix, and fill the tiling with {api.get_transpose_tiling_info}.",
)


@LibraryTiling()
class ConfusionTransposeTiling(TilingData):
    """Its fields mean something else for each kind of transpose. For a plain one, 1 and 2 are the rows and columns."""

    param0: uint32  # type: ignore[valid-type]
    param1: uint32  # type: ignore[valid-type]
    param2: uint32  # type: ignore[valid-type]
    param3: uint32  # type: ignore[valid-type]
    param4: uint32  # type: ignore[valid-type]
    param5: uint32  # type: ignore[valid-type]
    param6: uint32  # type: ignore[valid-type]
    param7: uint32  # type: ignore[valid-type]
    param8: uint32  # type: ignore[valid-type]
    param9: uint32  # type: ignore[valid-type]
    param10: uint32  # type: ignore[valid-type]
    param11: uint32  # type: ignore[valid-type]
    param12: uint32  # type: ignore[valid-type]
    param13: uint32  # type: ignore[valid-type]
    param14: uint32  # type: ignore[valid-type]
    param15: uint32  # type: ignore[valid-type]
    param16: uint32  # type: ignore[valid-type]
    param17: uint32  # type: ignore[valid-type]


def require_plain_transpose(kind: Any) -> None:
    if member(TransposeType, kind) is not TransposeType.TRANSPOSE_ND2ND_ONLY:
        raise unsupported(f"TransposeType::{member(TransposeType, kind).name}")


def transposable(rows: int, columns: int) -> tuple[int, int]:
    """The sides of a matrix, checked."""
    if not rows or not columns or rows % 16 or columns % 16:
        raise Fault(_SIDES(rows=rows, columns=columns))
    return int(rows), int(columns)
