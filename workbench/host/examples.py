"""The examples that come with the package."""

from pathlib import Path

from ..messages import say

_PACKAGE = Path(__file__).resolve().parents[1]


def example(name: str) -> Path:
    """The path of a C++ example that comes with the package, or of the nbgrader `course`. Copy it before you edit it."""
    folder = _PACKAGE / "examples"
    known = [
        path.relative_to(folder).as_posix() for path in (*folder.glob("[A-Z]*"), *folder.glob("kernels/*"))
    ]
    known += [f"programs/{path.name}" for path in folder.glob("programs/*")]
    known.append("course")
    if name not in known:
        raise ValueError(
            say(
                "example/unknown",
                "there is no example {name!r}; choose from {choices}",
                name=name,
                choices=", ".join(sorted(known)),
            )
        )
    return folder / name
