"""Choosing the chip of a launch."""

from dataclasses import fields, replace
from numbers import Integral
from typing import Any

from ..machine.chips import CHIPS, Chip
from ..messages import engine as words


def chip(base: str | Chip = "910B1", /, **changes: Any) -> Chip:
    """A preset by name, or a chip derived from one: `chip("910B1", ub=64 * 1024)`."""
    if not isinstance(base, Chip):
        key = str(base).upper().removeprefix("ASCEND")
        if key not in CHIPS:
            raise ValueError(words.UNKNOWN_CHIP(name=base, choices=", ".join(CHIPS)))
        base = CHIPS[key]
    if not changes:
        return base
    kinds = {field.name: field.type for field in fields(Chip) if field.name not in ("calibrated", "assumed")}
    for name, value in changes.items():
        if name not in kinds:
            raise TypeError(words.UNKNOWN_FIGURE(name=name, choices=", ".join(kinds)))
        if kinds[name] is int:
            if not isinstance(value, Integral) or int(value) <= 0:
                raise ValueError(words.BAD_FIGURE(name=name, value=value))
            changes[name] = int(value)
    label = f"{base.name} ({', '.join(f'{name}={value}' for name, value in changes.items())})"
    assumed = base.assumed | (changes.keys() - {"name"})
    return replace(base, **{"name": label, **changes}, calibrated=False, assumed=assumed)
