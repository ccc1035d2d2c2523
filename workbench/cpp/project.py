"""Reading a learner's C++ from a folder, a ZIP or one file, as people save it. Nothing is written."""

from __future__ import annotations

import codecs
import lzma
import os
import posixpath
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ..messages import say

MAX_UNPACKED = 256 * 2**20  # all that a ZIP says it holds
MAX_SOURCES = 32 * 2**20  # the source text really read

_FOLDERS = ("op_host", "op_kernel")
_SUFFIXES = (".cpp", ".cc", ".cxx", ".c", ".asc", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".tpp")
_BUILD_FOLDER = re.compile(r"build|build[_-]out|cmake-build-.*|CMakeFiles|_CPack_Packages")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n\0]+)"', re.MULTILINE)
# Code pasted from a web page or typed in Chinese has spaces that clang++ accepts and g++ does not.
_INVISIBLE = str.maketrans("\u00a0\u3000", "  ", "\ufeff")
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1  # flags of a ZIP entry
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeError, OSError)


class ProjectError(ValueError):
    """The files cannot be read as a project."""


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
    """The sources of the one project, with op_host/ and op_kernel/, in a folder or a ZIP."""
    path = Path(os.path.expanduser(path))
    if not path.exists():
        raise _absent(path)
    if not path.is_dir():
        return _read_zip(path)
    try:
        return _gather(path, _walk(path), lambda name, limit: _head(path / name, limit))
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


def _gather(origin: Path, names: Iterable[str], read: Callable[[str, int], bytes]) -> Project:
    paths = sorted(tuple(name.split("/")) for name in names if name.lower().endswith(_SUFFIXES))
    paths = [parts for parts in paths if not any(map(_is_ignored, parts))]
    root = _root(origin, paths)
    files, room = {}, MAX_SOURCES
    for parts in paths:
        inside = parts[len(root) :]
        if parts[: len(root)] == root and not _is_built(inside[:-1]):
            data = read("/".join(parts), room + 1)
            room = _room_after(room, data, origin)
            files["/".join(inside)] = decode(data)
    return Project(files, origin.joinpath(*root))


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


def _read_zip(path: Path) -> Project:
    try:
        signature = _head(path, 2) if path.is_file() else b""
    except OSError as error:
        raise _unreadable(path, error) from None
    if signature != b"PK":
        raise ProjectError(
            say(
                "project/not-a-zip",
                "{path} is neither a folder nor a ZIP. Give the one with op_host/ and op_kernel/",
                path=path,
            )
        )
    try:
        with zipfile.ZipFile(path) as archive:
            entries = _entries(path, archive)

            def read(name: str, limit: int) -> bytes:
                if entries[name].flag_bits & _ENCRYPTED:
                    raise ProjectError(
                        say(
                            "project/encrypted",
                            "{path} is encrypted. Make a ZIP without a password",
                            path=path,
                        )
                    )
                with archive.open(entries[name]) as stream:
                    return stream.read(limit)

            return _gather(path, entries, read)
    except NotImplementedError as error:
        raise ProjectError(
            say(
                "project/cannot-unpack",
                "{path} cannot be unpacked ({error}). Unpack it, and give the folder",
                path=path,
                error=error,
            )
        ) from None
    except ProjectError:
        raise
    except (*_DAMAGE, ValueError) as error:
        raise ProjectError(
            say("project/damaged", "{path} is a damaged ZIP: {error}", path=path, error=error)
        ) from None


def _entries(path: Path, archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """The files by normalised name, once every entry has been found harmless."""
    if (size := sum(entry.file_size for entry in archive.infolist())) > MAX_UNPACKED:
        raise ProjectError(
            say(
                "project/too-large",
                "{path} is refused: it unpacks to {size:,} bytes, past the limit of {most} MiB. "
                "Leave out build folders and data",
                path=path,
                size=size,
                most=MAX_UNPACKED // 2**20,
            )
        )
    entries = {}
    for entry in archive.infolist():
        name = _name(entry).replace("\\", "/")
        if re.match(r"/|[A-Za-z]:", name) or ".." in name.split("/"):
            raise ProjectError(
                say(
                    "project/escaping-entry",
                    "{path} is refused: its entry {name!r} would land outside its folder",
                    path=path,
                    name=name,
                )
            )
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise ProjectError(
                say(
                    "project/linked-entry",
                    "{path} is refused: its entry {name!r} is a symbolic link, which could lead outside its folder",
                    path=path,
                    name=name,
                )
            )
        if not name.endswith("/"):
            entries[posixpath.normpath(name)] = entry
    return entries


def _name(entry: zipfile.ZipInfo) -> str:
    """zipfile reads an unmarked name as code page 437. Windows in Chinese writes GBK, and macOS UTF-8."""
    if not entry.flag_bits & _UTF8_NAME:
        for encoding in ("utf-8", "gb18030"):
            try:
                return entry.orig_filename.encode("cp437").decode(encoding).partition("\0")[0]
            except UnicodeError:
                continue
    return entry.filename
