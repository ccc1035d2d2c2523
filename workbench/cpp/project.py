"""Reading a learner's C++ from a folder, an archive or one file, as people save it. Nothing is written."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..messages import say
from .archives import Entry, ProjectError, entries_of

__all__ = ["Project", "ProjectError", "decode", "read_operator", "read_source"]

MAX_SOURCES = 32 * 2**20  # the source text really read

_FOLDERS = ("op_host", "op_kernel")
_SUFFIXES = (".cpp", ".cc", ".cxx", ".c", ".asc", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".tpp")
_BUILD_FOLDER = re.compile(r"build|build[_-]out|cmake-build-.*|CMakeFiles|_CPack_Packages")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n\0]+)"', re.MULTILINE)
# Code pasted from a web page or typed in Chinese has spaces that clang++ accepts and g++ does not.
_INVISIBLE = str.maketrans("\u00a0\u3000", "  ", "\ufeff")


def _absent(path: str | os.PathLike[str]) -> ProjectError:
    return ProjectError(say("project/absent", "{path} does not exist", path=path))


def _unreadable(path: Path, error: OSError) -> ProjectError:
    return ProjectError(
        say("project/unreadable", "{path} cannot be read: {reason}", path=path, reason=error.strerror)
    )


@dataclass(frozen=True)
class Project:
    """Source texts by relative POSIX path. `origin / relative` names a file in a message."""

    files: dict[str, str]
    origin: Path


def decode(data: bytes) -> str:
    """Source text with LF line ends and no BOM, from UTF-8, UTF-16 or GB18030. Lines keep their numbers."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    else:
        data = data.removeprefix(codecs.BOM_UTF8)
        try:
            text = data.decode()
        except UnicodeError:
            text = _by_line(data)
    return text.translate(_INVISIBLE).replace("\r\n", "\n").replace("\r", "\n")


def _by_line(data: bytes) -> str:
    """GB18030, or a mixture: a GBK file into which someone pasted lines of UTF-8."""
    lines = []
    for line in re.split(rb"\r\n?|\n", data):
        try:
            text = line.decode()
        except UnicodeError:
            text = None
        # Short GBK can pass for UTF-8 by chance, but then as letters below U+0800, not as Chinese.
        if text is None or not (text.isascii() or max(text) >= "\u0800"):
            text = line.removeprefix(codecs.BOM_UTF8).decode("gb18030", "replace")
        lines.append(text)
    return "\n".join(lines)


def read_operator(path: str | os.PathLike[str]) -> Project:
    """The sources of the one project, with op_host/ and op_kernel/, in a folder, a ZIP or a tar."""
    path = Path(os.path.expanduser(path))
    if not path.exists():
        raise _absent(path)
    try:
        if path.is_dir():
            return _gather(path, {name: Entry(partial(_head, path / name)) for name in _walk(path)})
        with entries_of(path, _head(path, 512) if path.is_file() else b"") as entries:
            return _gather(path, entries)
    except OSError as error:
        raise _unreadable(error.filename, error) from None


def read_source(path: str | os.PathLike[str]) -> tuple[Project, str]:
    """One source file with all that its quoted #includes reach, and the key of the file itself."""
    first = Path(os.path.abspath(os.path.expanduser(path)))
    if not first.exists():
        raise _absent(path)
    if not os.path.isfile(first):
        raise ProjectError(say("project/not-a-file", "{path} is not a file", path=path))
    texts: dict[Path, str] = {}
    waiting, room = [first], MAX_SOURCES
    while waiting:
        if (file := waiting.pop()) in texts:
            continue
        try:
            data = _head(file, room + 1)
        except OSError as error:
            raise _unreadable(file, error) from None
        room = _room_after(room, data, first)
        texts[file] = decode(data)
        for name in _INCLUDE.findall(texts[file]):
            if not os.path.isabs(name):  # the compiler finds an absolute one where it is
                places = (os.path.normpath(folder / name) for folder in (file.parent, first.parent))
                waiting += [Path(place) for place in places if os.path.isfile(place)][:1]
    origin = Path(os.path.commonpath([file.parent for file in texts]))
    files = {file.relative_to(origin).as_posix(): text for file, text in texts.items()}
    return Project(files, origin), first.relative_to(origin).as_posix()


def _head(file: Path, limit: int) -> bytes:
    with file.open("rb") as stream:
        return stream.read(limit)


def _room_after(room: int, data: bytes, origin: Path) -> int:
    if len(data) > room:
        raise ProjectError(
            say(
                "project/too-much-source",
                "{path} has more than {most} MiB of source text",
                path=origin,
                most=MAX_SOURCES // 2**20,
            )
        )
    return room - len(data)


def _is_ignored(part: str) -> bool:
    return part.startswith(".") or part == "__MACOSX" or "-checkpoint." in part


def _walk(top: Path) -> list[str]:
    names = []
    for folder, folders, files in os.walk(top, followlinks=True):
        here = Path(folder)
        linked = here != top and here.is_symlink()  # a link's own files count, but it leads no further
        folders[:] = [] if linked else [name for name in folders if not _is_ignored(name)]
        names += [(here / name).relative_to(top).as_posix() for name in files if os.path.isfile(here / name)]
    return names


def _is_built(parts: Iterable[str]) -> bool:
    return any(_BUILD_FOLDER.fullmatch(part) for part in parts)


def _gather(origin: Path, entries: dict[str, Entry]) -> Project:
    """Only the project's sources are read. What else there is does not matter."""
    paths = [tuple(name.split("/")) for name, entry in entries.items() if _may_be_source(name, entry)]
    paths = [parts for parts in paths if not any(map(_is_ignored, parts))]
    root = _root(origin, paths)
    files, room = {}, MAX_SOURCES
    for parts in paths:
        name, inside = "/".join(parts), parts[len(root) :]
        if parts[: len(root)] != root or _is_built(inside[:-1]):
            continue
        if entries[name].is_link:
            raise ProjectError(
                say(
                    "project/linked-entry",
                    "{path} is refused: its entry {name!r} is a link, which could lead outside its folder",
                    path=origin,
                    name=name,
                )
            )
        data = entries[name].read(room + 1)
        room = _room_after(room, data, origin)
        files["/".join(inside)] = decode(data)
    return Project(dict(sorted(files.items())), origin.joinpath(*root))


def _may_be_source(name: str, entry: Entry) -> bool:
    """A link may stand for a whole folder of them."""
    return name.lower().endswith(_SUFFIXES) or (entry.is_link and name.rpartition("/")[2] in _FOLDERS)


def _root(origin: Path, paths: list[tuple[str, ...]]) -> tuple[str, ...]:
    hosts, kernels = (
        {parts[:depth] for parts in paths for depth, part in enumerate(parts) if part == folder}
        for folder in _FOLDERS
    )
    roots = [root for root in sorted(hosts & kernels) if not _is_built(root)] or sorted(hosts & kernels)
    roots = [root for root in roots if not any(root[:depth] in roots for depth in range(len(root)))]
    if len(roots) > 1:
        listed = ["/".join(root) for root in roots[:8]]
        if len(roots) > len(listed):
            listed.append("...")
        raise ProjectError(
            say(
                "project/several",
                "{path} holds {count} operator projects; give just one of them: {listed}",
                path=origin,
                count=len(roots),
                listed=", ".join(listed),
            )
        )
    if roots:
        return roots[0]
    message = say(
        "project/none",
        "{path} holds no operator project: a folder with C++ sources in both op_host/ and op_kernel/",
        path=origin,
    )
    if origin.name in _FOLDERS:
        message += ". " + say("project/go-up", "Give the folder above {folder}/", folder=origin.name)
    elif bool(hosts) != bool(kernels):
        message += ". " + say(
            "project/one-folder", "It has only {folder}/", folder="op_host" if hosts else "op_kernel"
        )
    raise ProjectError(message)
