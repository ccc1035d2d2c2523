"""The parameter structs of Ascend C. Each field knows the range that the chip keeps it in."""

from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

from .call import ranged

U8, U16, U32 = 2**8 - 1, 2**16 - 1, 2**32 - 1


def _upto(high: int, default: int = 0) -> Any:
    return field(default=default, metadata={"high": high})


@cache
def _limits(kind: type) -> list[tuple[str, int]]:
    return [(f.name, f.metadata["high"]) for f in fields(kind) if "high" in f.metadata]


def check(params: Any, kind: Any) -> None:
    """Fields may be set one by one, so their ranges are checked by the call that uses them."""
    if not isinstance(params, kind):
        raise TypeError(f"expected an asc.{kind.__name__}, not {params!r}")
    for name, high in _limits(kind):
        value = getattr(params, name)
        if type(value) is not int or not 0 <= value <= high:
            setattr(params, name, ranged(value, f"{kind.__name__}.{name}", high))


@dataclass(slots=True)
class DataCopyParams:
    """Bursts for data_copy, in units of 32 B. The strides are gaps, from one burst's end to the next."""

    block_count: int = _upto(4095, 1)
    block_len: int = _upto(U16)
    src_stride: int = _upto(U16)
    dst_stride: int = _upto(U16)
