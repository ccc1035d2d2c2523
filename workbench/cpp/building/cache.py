"""Built programs and precompiled headers, kept by content. The runtime's object is kept as a header is.

A damaged one counts as absent, and a folder that cannot be written is bypassed.
"""

import atexit
import hashlib
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

_KEPT_BUILDS = 300
_KEPT_HEADERS = 8  # of each sort

_checked: dict[Path, tuple[int, int, int]] = {}


@cache
def _spare_folder() -> Path:
    """For builds that the cache cannot take. It lasts as long as this process."""
    folder = tempfile.mkdtemp(prefix="workbench-builds-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def usual_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.path.abspath(os.environ.get("WORKBENCH_CACHE") or Path(home, "ascendc-workbench")))


def _checksum(program: bytes, warnings: bytes) -> bytes:
    return hashlib.sha256(program + warnings).hexdigest().encode()


def warnings_if_sound(program: Path) -> str | None:
    """The compiler's warnings for a program that is whole and can be run. Its log starts with a checksum of both."""
    with suppress(OSError):
        checksum, _, warnings = program.with_suffix(".log").read_bytes().partition(b"\n")
        if checksum == _checksum(program.read_bytes(), warnings) and os.access(program, os.X_OK):
            return warnings.decode("utf-8", "replace")
    return None


def _folders() -> list[Path]:
    folders = [usual_folder()]
    if _spare_folder.cache_info().currsize:
        folders.append(_spare_folder())
    return folders


def find(key: str) -> tuple[Path, str] | None:
    """The program that was kept under this key, and its warnings."""
    for folder in _folders():
        program = folder / f"{key}.bin"
        warnings = warnings_if_sound(program)
        if warnings is not None:
            with suppress(OSError):
                os.utime(program)  # the newest are kept
            return program, warnings
    return None


def _store(folder: Path, key: str, built: Path, warnings: str) -> Path:
    """Each file arrives whole or not at all, as another process may be looking."""
    folder.mkdir(parents=True, exist_ok=True)
    program, text = folder / f"{key}.bin", warnings.encode("utf-8", "replace")
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        log = Path(scratch, "log")
        log.write_bytes(_checksum(built.read_bytes(), text) + b"\n" + text)
        os.replace(shutil.copy(built, scratch), program)
        os.replace(log, program.with_suffix(".log"))
    with suppress(OSError):
        builds = sorted(folder.glob("[0-9a-f]" * 32 + ".bin"), key=os.path.getmtime)
        for old in builds[:-_KEPT_BUILDS]:
            old.unlink(missing_ok=True)
            old.with_suffix(".log").unlink(missing_ok=True)
    return program


def keep(key: str, built: Path, warnings: str) -> Path:
    """Copy a new program to where it will stay."""
    with suppress(OSError):
        program = _store(usual_folder(), key, built, warnings)
        if os.access(program, os.X_OK):  # not so on a file system that is mounted noexec
            return program
    return _store(_spare_folder(), key, built, warnings)


def _header_name(key: str, header: Path, suffix: str) -> str:
    """The name holds the checksum, so that both arrive at once. It is a quick one, as a header has many MB."""
    checksum = 0
    with header.open("rb") as file:
        while piece := file.read(1 << 18):
            checksum = zlib.crc32(piece, checksum)
    return f"{key}-{checksum:08x}{suffix}"


def _state(file: Path) -> tuple[int, int, int]:
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _is_sound(key: str, header: Path) -> bool:
    """A header is read again only if it has changed since this process last did."""
    if _checked.get(header) != _state(header):
        if header.name != _header_name(key, header, header.suffix):
            return False
        with suppress(OSError):
            os.utime(header)  # the newest are kept
        _checked[header] = _state(header)
    return True


def find_header(key: str, suffix: str) -> Path | None:
    """The precompiled header that was kept under this key."""
    for folder in _folders():
        with suppress(OSError):
            for header in folder.glob(f"{key}-*{suffix}"):
                if _is_sound(key, header):
                    return header
                discard(header)
    return None


def _store_header(folder: Path, key: str, built: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    header = folder / _header_name(key, built, built.suffix)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        os.replace(shutil.copy(built, scratch), header)
    with suppress(OSError):
        headers = sorted(folder.glob("[0-9a-f]" * 32 + f"-*{built.suffix}"), key=os.path.getmtime)
        for old in headers[:-_KEPT_HEADERS]:
            old.unlink(missing_ok=True)
    return header


def keep_header(key: str, built: Path) -> Path | None:
    """Copy a new precompiled header to where it will stay. None if there is no room, as a build can do without."""
    with suppress(OSError):
        return _store_header(usual_folder(), key, built)
    with suppress(OSError):
        return _store_header(_spare_folder(), key, built)
    return None


@contextmanager
def making(key: str) -> Iterator[None]:
    """Wait while another process or thread makes the header of this key, and then keep the others waiting."""
    import fcntl  # which only systems that can build have

    lock = usual_folder() / f"{key}.lock"
    with ExitStack() as stack:
        with suppress(OSError):
            lock.parent.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(lock.open("w"))
            fcntl.flock(file, fcntl.LOCK_EX)
            stack.callback(fcntl.flock, file, fcntl.LOCK_UN)  # a forked process may hold the file open
            stack.callback(discard, lock)
        yield


def discard(header: Path) -> None:
    with suppress(OSError):
        header.unlink()
