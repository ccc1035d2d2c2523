"""Find the chapters that come with the package, and write them out for a learner."""

import os
import shutil
import tomllib
from pathlib import Path

from ..messages import say

TOUR = "00_tour.ipynb"

_DISTRIBUTION = "ascendc-workbench"
_PACKAGE = Path(__file__).resolve().parents[1]


def in_checkout(start: Path) -> Path | None:
    """Return `notebooks/` of the checkout of this project that holds `start`, if one does."""
    for folder in (start, *start.parents):
        try:
            settings = tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))
            name = settings["project"]["name"]
        except (OSError, ValueError, KeyError, TypeError):
            continue
        if name == _DISTRIBUTION and (folder / "notebooks").is_dir():
            return folder / "notebooks"
    return None


def shipped() -> Path:
    """Return the folder of the original chapters: in the package, or beside it in an editable install."""
    for folder in (_PACKAGE / "notebooks", _PACKAGE.parent / "notebooks"):
        if (folder / TOUR).is_file():
            return folder
    raise FileNotFoundError(
        say(
            "chapters/missing",
            "the chapters are missing from {package}; install the package again",
            package=_PACKAGE,
        )
    )


def write(destination: Path) -> tuple[list[Path], list[Path]]:
    """Copy the chapters to `destination`. Return the files written, and those kept as they were."""
    source = shipped()
    written, kept = [], []
    for original in sorted(source.rglob("*")):
        name = original.relative_to(source)
        if original.is_dir() or any(part.startswith((".", "__pycache__")) for part in name.parts):
            continue
        target = destination / name
        if os.path.lexists(target):
            kept.append(name)
        else:
            _create(target, original)
            written.append(name)
    return written, kept


def _create(target: Path, original: Path) -> None:
    """Copy to a new file, leaving no half-written one that a later run would keep."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:
        raise NotADirectoryError(
            say("chapters/not-a-folder", "{file} exists and is not a folder", file=error.filename)
        ) from None
    with original.open("rb") as reader:
        writer = target.open("xb")
        try:
            with writer:
                shutil.copyfileobj(reader, writer)
        except BaseException:
            target.unlink()
            raise
