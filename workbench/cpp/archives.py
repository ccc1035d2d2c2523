"""The entries of a ZIP or a tar archive. Nothing is unpacked to disk."""

from __future__ import annotations

import bz2
import gzip
import lzma
import posixpath
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..messages import say

MAX_TAR = 2 * 2**30  # a tar has no index, so all of it must be decompressed to find the sources
MAX_TAR_ENTRIES = 200_000

_LONGEST_READ = 64 * 2**20  # more than any source that is read, so only a tar's header can ask for it
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1  # flags of a ZIP entry
_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)


class ProjectError(ValueError):
    """The files cannot be read as a project."""


@dataclass(frozen=True)
class Entry:
    """A file of a project. `read` gives at most so many bytes."""

    read: Callable[[int], bytes]
    is_link: bool = False


@contextmanager
def entries_of(path: Path, head: bytes) -> Iterator[dict[str, Entry]]:
    """The files by normalised name, in the order in which they are stored. `head` is the archive's first 512 B."""
    is_zip = head.startswith(b"PK") and not _is_plain_tar(head)
    try:
        with _zip_entries(path) if is_zip else _tar_entries(path, head) as entries:
            yield entries
    except ProjectError:
        raise
    except NotImplementedError as error:
        raise ProjectError(
            say(
                "project/cannot-unpack",
                "{path} cannot be unpacked ({error}). Unpack it, and give the folder",
                path=path,
                error=error,
            )
        ) from None
    except (*_DAMAGE, RecursionError) as error:
        fields = {"path": path, "error": error}
        if is_zip:
            raise ProjectError(say("project/damaged", "{path} is a damaged ZIP: {error}", **fields)) from None
        raise ProjectError(say("project/damaged-tar", "{path} is a damaged tar: {error}", **fields)) from None


def _normalised(path: Path, name: str) -> str:
    """An entry that leads outside is refused, read or not: it would harm whoever unpacks the archive."""
    name = name.replace("\\", "/")
    if re.match(r"/|[A-Za-z]:", name) or ".." in name.split("/"):
        raise ProjectError(
            say(
                "project/escaping-entry",
                "{path} is refused: its entry {name!r} would land outside its folder",
                path=path,
                name=name,
            )
        )
    return posixpath.normpath(name)


def _decoded(name: bytes) -> str | None:
    """Windows in Chinese writes names in GBK, and other systems in UTF-8."""
    for encoding in ("utf-8", "gb18030"):
        try:
            return name.decode(encoding).partition("\0")[0]
        except UnicodeError:
            continue
    return None


@contextmanager
def _zip_entries(path: Path) -> Iterator[dict[str, Entry]]:
    with zipfile.ZipFile(path) as archive:

        def read(member: zipfile.ZipInfo, limit: int) -> bytes:
            if member.flag_bits & _ENCRYPTED:
                raise ProjectError(
                    say("project/encrypted", "{path} is encrypted. Make a ZIP without a password", path=path)
                )
            with archive.open(member) as stream:
                return stream.read(limit)

        entries = {}
        for member in archive.infolist():
            stored = member.filename
            if not member.flag_bits & _UTF8_NAME:  # zipfile has read it as code page 437
                stored = _decoded(member.orig_filename.encode("cp437")) or stored
            name = _normalised(path, stored)
            if not stored.endswith(("/", "\\")):
                entries[name] = Entry(partial(read, member), stat.S_ISLNK(member.external_attr >> 16))
        yield entries


def _is_plain_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar"


def _too_large(path: Path) -> ProjectError:
    return ProjectError(
        say(
            "project/too-large",
            "{path} is refused: it unpacks to more than {most:,} MiB or {entries:,} entries. "
            "Leave out build folders and data, or make a ZIP",
            path=path,
            most=MAX_TAR // 2**20,
            entries=MAX_TAR_ENTRIES,
        )
    )


class _Bounded:
    """A tar's bytes, of which tarfile may neither hold nor skip too many."""

    def __init__(self, path: Path, stream: Any) -> None:
        self._path, self._stream = path, stream
        self.tell = stream.tell

    def read(self, size: int) -> Any:
        if not 0 <= size <= _LONGEST_READ or self.tell() > MAX_TAR:
            raise _too_large(self._path)
        return self._stream.read(size)

    def seek(self, position: int) -> Any:
        if position > MAX_TAR:
            raise _too_large(self._path)
        return self._stream.seek(position)


@contextmanager
def _tar_entries(path: Path, head: bytes) -> Iterator[dict[str, Entry]]:
    openers = [opener for magic, opener in _COMPRESSIONS.items() if head.startswith(magic)]
    if _is_plain_tar(head):
        openers = [open]
    if not openers:
        raise ProjectError(
            say(
                "project/not-a-zip",
                "{path} is neither a folder nor a ZIP or tar.gz. Give the one with op_host/ and op_kernel/",
                path=path,
            )
        )
    with openers[0](path, "rb") as unpacked:
        stream: Any = _Bounded(path, unpacked)
        archive = tarfile.TarFile(fileobj=stream, encoding="utf-8")

        def read(member: tarfile.TarInfo, limit: int) -> bytes:
            file = archive.extractfile(member)
            return file.read(min(limit, member.size)) if file else b""

        entries = {}
        for count, member in enumerate(archive, 1):
            if count > MAX_TAR_ENTRIES:
                raise _too_large(path)
            stored = member.name.encode("utf-8", "surrogateescape")
            name = _normalised(path, _decoded(stored) or stored.decode("utf-8", "replace"))
            if member.isfile() or member.issym() or member.islnk():
                entries[name] = Entry(partial(read, member), not member.isfile())
        while stream.read(2**20):  # the checksum comes at the very end
            pass
        yield entries
