"""Run the published points, and rewrite the table of model against measured in docs/fidelity.md."""

import re
from pathlib import Path

from published import Point, others, targets

PAGE = Path(__file__).resolve().parents[1] / "docs" / "fidelity.md"


def table(points: list[Point]) -> tuple[list[str], list[float]]:
    lines = ["| Id | What | Unit | Measured | Model | Error | Role |", "|---|---|---|--:|--:|--:|---|"]
    errors = []
    for point in points:
        model = point.model()
        errors.append(model / point.measured - 1)
        figures = f"{point.measured:,.1f} | {model:,.1f} | {errors[-1]:+.1%}"
        lines.append(f"| {point.name} | {point.what} | {point.unit} | {figures} | {point.role} |")
    return lines, [abs(error) for error in errors]


def main() -> None:
    lines, errors = table(list(targets(full=True)))
    mean = sum(errors) / len(errors)
    summary = (
        f"Over these {len(errors)} points the mean error is {mean:.1%}, and the worst is {max(errors):.1%}."
    )
    text = "\n".join([*lines, "", summary, "", "Further points:", "", *table(list(others()))[0]])
    print(text)
    page = re.sub(
        r"(?s)(?<=<!-- table -->\n).*(?=<!-- end -->)", lambda _: f"{text}\n", PAGE.read_text("utf-8")
    )
    PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main()
