"""Built programs, kept by content. A damaged one counts as absent, and a folder that cannot be written is bypassed."""

import atexit
import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

_KEPT_BUILDS = 300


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


def find(key: str) -> tuple[Path, str] | None:
    """The program that was kept under this key, and its warnings."""
    folders = [usual_folder()]
    if _spare_folder.cache_info().currsize:
        folders.append(_spare_folder())
    for folder in folders:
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
