"""Which submissions the paths of `workbench check` stand for, and what each is called."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

# Those that cannot be unpacked count too, so that their owners get a row that says so.
_ARCHIVES = (".zip", ".tar.gz", ".tgz", ".tar", ".tar.bz2", ".tar.xz", ".rar", ".7z")
_NOT_WORK = ("__MACOSX", "__pycache__")


class Submission(NamedTuple):
    name: str
    path: str


class Roll(NamedTuple):
    submissions: list[Submission]
    left_out: list[str]  # the other files in a class's folder


def _entries(folder: Path) -> list[Path]:
    return sorted(
        entry for entry in folder.iterdir() if not entry.name.startswith(".") and entry.name not in _NOT_WORK
    )


def _is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_ARCHIVES) and not os.path.isdir(path)


def _holds_sources(folder: Path) -> bool:
    return any("op_kernel" in folders for _, folders, _ in os.walk(folder))


def _work_in(entry: Path) -> list[Path]:
    """A course's site may give each student a folder, with an archive in it."""
    if os.path.isdir(entry) and not _holds_sources(entry):
        return sorted(path for path in entry.rglob("[!.]*") if _is_archive(path)) or [entry]
    return [entry]


def _members(folder: Path, for_marks: bool) -> list[Path]:
    """The submissions in a class's folder. A project has none, even with an archive of itself beside it."""
    if not os.path.isdir(folder) or any((folder / part).is_dir() for part in ("op_host", "op_kernel")):
        return []
    entries = [entry for entry in _entries(folder) if _is_archive(entry) or os.path.isdir(entry)]
    members = [work for entry in entries for work in _work_in(entry)]
    archives = [member for member in members if _is_archive(member)]
    projects = [member for member in members if _holds_sources(member)]
    if len(projects) == 1:
        others = [each for each in archives if not each.name.startswith(f"{projects[0].name}.")]
        return members if len(others) > 1 or (others and for_marks) else []
    return members if archives or (projects and for_marks) else []


def _readable(names: Sequence[str]) -> list[str]:
    """A ZIP from Windows in Chinese unpacks to names in GBK. A short one can pass for UTF-8, but not for Chinese."""
    has_gbk = any("\udc80" <= letter <= "\udcff" for name in names for letter in name)

    def read(part: str) -> str:
        is_broken = any("\udc80" <= letter <= "\udcff" for letter in part)
        if is_broken or (has_gbk and max(part, default="") < "\u0800"):
            try:
                return os.fsencode(part).decode("gb18030")
            except UnicodeError:
                return os.fsencode(part).decode("utf-8", "replace")
        return part

    return ["/".join(map(read, name.split("/"))) for name in names]


def roll_of(paths: Sequence[str], for_marks: bool, may_be_one_project: bool = False) -> Roll | None:
    """None if the paths are one project, and no marks are asked for.

    With `may_be_one_project`, a folder of folders is taken for one project with several operators.
    """
    found: list[Path] = []
    left_out: list[Path] = []
    is_class = for_marks or len(paths) > 1
    for text in filter(None, paths):
        path = Path(os.path.abspath(os.path.expanduser(text)))
        # Among several paths each is one submission, whatever its owner has packed beside the sources.
        is_alone = len(paths) == 1
        members = _members(path, for_marks and not may_be_one_project) if is_alone else _work_in(path)
        if members and is_alone:
            is_class = True
            left_out += [
                entry for entry in _entries(path) if not (_is_archive(entry) or os.path.isdir(entry))
            ]
        found += members or [path]
    if not (is_class and found):
        return None
    found = list(dict.fromkeys(found))
    top = os.path.commonpath([path.parent for path in found])
    # The slash also keeps a student number such as 007 from becoming 7 in a spreadsheet.
    names = [os.path.relpath(path, top) + ("/" if os.path.isdir(path) else "") for path in found]
    submissions = sorted(map(Submission, _readable(names), map(str, found)))
    return Roll(submissions, _readable([path.name for path in left_out]))
