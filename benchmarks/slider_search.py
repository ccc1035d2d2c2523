"""Find the slowest position of a lab's controls. This runs inside the chapter's kernel."""

import json
from pathlib import Path
from typing import Any

from measuring import seconds

from workbench.labs.live import Lab

Position = tuple[int, ...]  # the index of each control


def slowest(lab: Lab) -> dict[str, Any]:
    """Try the presets and each control's ends, then climb from the slowest, one control at a time."""
    controls = list(lab.controls.values())
    times: dict[Position, float] = {}

    def here() -> Position:
        return tuple(control.index for control in controls)

    def visit(position: Position) -> float:
        with lab._held():
            for control, index in zip(controls, position, strict=True):
                control.index = index
        return seconds(lab._update)

    def neighbours(position: Position, number: int) -> list[Position]:
        count = len(controls[number].options)
        indices = (
            (0, count - 1) if hasattr(controls[number], "readout") else range(count)
        )  # a slider, or a menu
        return [(*position[:number], index, *position[number + 1 :]) for index in indices]

    def worst_after(positions: list[Position]) -> Position:
        for position in positions:
            if position not in times:
                times[position] = visit(position)
        return max(times, key=times.__getitem__)

    default, presets = here(), []
    for button in lab.presets.values():
        button.click()
        presets.append(here())
    ends = [position for number in range(len(controls)) for position in neighbours(default, number)]
    worst, before = worst_after([default, *presets, *ends]), None
    while worst != before:
        before = worst
        for number in range(len(controls)):
            worst = worst_after(neighbours(worst, number))
    duration = sorted([times[worst], visit(worst), visit(worst)])[1]
    return {
        "setting": ", ".join(f"{name}={control.label}" for name, control in lab.controls.items()),
        "seconds": duration,
        "drawing": seconds(lab._draw, lab._head, None),
        "default": times[default],
        "tried": len(times),
    }


def save(widgets: list[Any], path: str) -> None:
    labs = [widget for widget in widgets if isinstance(widget, Lab) and widget.controls]
    Path(path).write_text(json.dumps([slowest(lab) for lab in labs]))
