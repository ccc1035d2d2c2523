"""What a learner has solved and which hints they have seen, kept in one small file.

    {"version": 1, "solved": ["triple"], "hints": {"cosh": 2}}

Several chapters may be open at once, so the file is read again before each use and each change.
"""

import contextlib
import json
import os
import secrets
import stat
from pathlib import Path
from typing import Any

from ..messages import say

FILE_NAME = ".workbench-progress.json"
VERSION = 1


class Record:
    """Never raises, and replaces only a file that it could read in full. `trouble` says why it cannot save."""

    def __init__(self, path: Path | None) -> None:
        """With no path, it lasts as long as the process."""
        self.path = path
        self.trouble = ""
        self._unsaved_solved: set[str] = set()
        self._unsaved_hints: dict[str, int] = {}

    def solved(self) -> set[str]:
        return set(self._current()["solved"])

    def hints_seen(self, name: str) -> int:
        return self._current()["hints"].get(name, 0)

    def note_solved(self, name: str) -> None:
        if name not in self.solved() or self._unsaved_solved:
            self._unsaved_solved.add(name)
            self._save()

    def note_hints(self, name: str, seen: int) -> None:
        if seen > self.hints_seen(name):
            self._unsaved_hints[name] = seen
            self._save()

    def _current(self) -> dict[str, Any]:
        return self._with_unsaved(self._read() or _empty())

    def _with_unsaved(self, stored: dict[str, Any]) -> dict[str, Any]:
        hints = dict(stored["hints"])
        for name, seen in self._unsaved_hints.items():
            hints[name] = max(seen, hints.get(name, 0))
        return stored | {"solved": sorted({*stored["solved"], *self._unsaved_solved}), "hints": hints}

    def _read(self) -> dict[str, Any] | None:
        """What the file holds, or None if it is there and not ours to change."""
        if not (self._unsaved_solved or self._unsaved_hints):
            self.trouble = ""
        if self.path is None or not os.path.exists(self.path):
            return _empty()
        try:
            stored = json.loads(self.path.read_bytes()) if self.path.is_file() else None
        except (OSError, ValueError, RecursionError):
            stored = None
        version = stored.get("version") if isinstance(stored, dict) else None
        if isinstance(version, int) and version > VERSION:
            self.trouble = say(
                "progress/newer",
                "Progress is not being saved: {file} is from a newer version of the workbench.",
                file=self.path,
            )
        elif version == VERSION and _is_sound(stored):
            return stored
        else:
            self.trouble = say(
                "progress/damaged",
                "Progress is not being saved: {file} cannot be read. Mend it, or move it away.",
                file=self.path,
            )
        return None

    def _save(self) -> None:
        stored = self._read()
        if self.path is None or stored is None:
            return
        try:
            _replace(self.path, json.dumps(self._with_unsaved(stored), indent=1) + "\n")
        except OSError:
            self.trouble = say(
                "progress/unwritable",
                "Progress is not being saved: {file} cannot be written.",
                file=self.path,
            )
        else:
            self.trouble = ""
            self._unsaved_solved.clear()
            self._unsaved_hints.clear()


def default_path() -> Path | None:
    """The file in the working folder, which in Jupyter is the notebook's. Tests and nbval get none."""
    given = os.environ.get("WORKBENCH_PROGRESS")
    under_test = "PYTEST_CURRENT_TEST" in os.environ or "PYTEST_VERSION" in os.environ
    if given == "" or (given is None and under_test):
        return None
    try:
        return Path(os.path.expanduser(given or FILE_NAME)).absolute()
    except OSError:  # the working folder is gone
        return None


def _empty() -> dict[str, Any]:
    return {"version": VERSION, "solved": [], "hints": {}}


def _is_sound(stored: Any) -> bool:
    solved, hints = stored.get("solved"), stored.get("hints")
    if not (isinstance(solved, list) and isinstance(hints, dict)):
        return False
    counts_are_sound = all(type(seen) is int and seen >= 0 for seen in hints.values())
    return counts_are_sound and all(isinstance(name, str) for name in solved)


def _replace(path: Path, text: str) -> None:
    """Write a file whole or not at all. Renaming would get round a read-only file, so that is refused first."""
    path = Path(os.path.realpath(path))
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & stat.S_IWUSR):
        raise PermissionError(path)
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("x", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
