"""Find the chapters that come with the package, and write them out for a learner."""

import io
import os
import shutil
import tomllib
from pathlib import Path

from ..messages import languages, say
from .translating import translated_chapter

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


def _files(language: str) -> dict[Path, bytes]:
    """All that a folder of chapters holds, by name."""
    source = shipped()
    files = {}
    for original in sorted(source.rglob("*")):
        name = original.relative_to(source)
        if original.is_dir() or any(part.startswith((".", "__pycache__")) for part in name.parts):
            continue
        files[name] = original.read_bytes()
        if language != "en" and name.suffix == ".ipynb":
            files[name] = translated_chapter(files[name], language)
    if language != "en":
        files[Path(languages.SETTINGS)] = f'language = "{language}"\n'.encode()
    return files


def write(destination: Path, language: str = "en") -> tuple[list[Path], list[Path]]:
    """Write the chapters to `destination`. Return the files written, and those kept as they were."""
    written, kept = [], []
    for name, content in _files(language).items():
        target = destination / name
        if os.path.lexists(target):
            kept.append(name)
        else:
            _create(target, content)
            written.append(name)
    return written, kept


def _create(target: Path, content: bytes) -> None:
    """Write a new file, leaving no half-written one that a later run would keep."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:
        raise NotADirectoryError(
            say("chapters/not-a-folder", "{file} exists and is not a folder", file=error.filename)
        ) from None
    writer = target.open("xb")
    try:
        with writer:
            shutil.copyfileobj(io.BytesIO(content), writer)
    except BaseException:
        target.unlink()
        raise
