"""Run the published points, and rewrite the comparison of model and measurement in docs/fidelity.md."""

import re
from functools import cache
from pathlib import Path

from published import BY_OBJECT, CALLS, FITTED, HELD_OUT, KERNELS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "fidelity.md"
_MODELS = {point.name: cache(point.model) for point in KERNELS}


def errors(point):
    """The model's relative error for a whole kernel: in its time first, and then in each pipe's."""
    model = _MODELS[point.name]()
    return {name: model[name] / measured - 1 for name, measured in point.measured.items()}


def time_errors(role):
    return [abs(next(iter(errors(point).values()))) for point in KERNELS if point.role == role]


def call_errors(role):
    return [abs(point.model() / point.measured - 1) for point in CALLS if point.role == role]


def headline():
    """The one figure that the README quotes."""
    held_out = time_errors(HELD_OUT)
    mean = sum(held_out) / len(held_out)
    return (
        f"On {len(held_out)} published kernels that it was not fitted to, the model's time is off by {mean:.0%} on "
        f"average, and by {max(held_out):.0%} at worst."
    )


def _kernels(role):
    yield "| Id | Kernel | Measured, µs | Error in time | Error in busy time |"
    yield "|---|---|--:|--:|---|"
    for point in KERNELS:
        if point.role == role:
            (first, time), *pipes = errors(point).items()
            busy = ", ".join(f"{pipe} {error:+.0%}" for pipe, error in pipes)
            yield f"| {point.name} | {point.what} | {point.measured[first]:,.1f} | {time:+.1%} | {busy} |"


def _calls():
    yield "| Id | Instruction | Measured, cycles | Error | Role |"
    yield "|---|---|--:|--:|---|"
    for point in CALLS:
        error = point.model() / point.measured - 1
        yield f"| {point.name} | {point.what} | {point.measured:,.0f} | {error:+.1%} | {point.role} |"


def _by_object():
    yield "| Id | With the Matmul object | Measured, µs | Error in time |"
    yield "|---|---|--:|--:|"
    for point in BY_OBJECT:
        yield f"| {point.name} | {point.what} | {point.measured:,.1f} | {point.model() / point.measured - 1:+.1%} |"


def main():
    held_out = call_errors(HELD_OUT)
    singles = (
        f"On the {len(held_out)} single instructions that are held out, the mean error is "
        f"{sum(held_out) / len(held_out):.0%} and the worst {max(held_out):.0%}."
    )
    parts = [[headline()], _kernels(HELD_OUT), ["The fitted kernels:"], _kernels(FITTED), [singles], _calls()]
    parts.append(_by_object())
    text = "\n\n".join("\n".join(part) for part in parts)
    print(text)
    page = re.sub(
        r"(?s)(?<=<!-- table -->\n).*(?=<!-- end -->)", lambda _: f"{text}\n", PAGE.read_text("utf-8")
    )
    PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main()
