"""What the site is made from. pip and npm fetch it once, and again when a pin changes."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = HERE.parents[1] / "build" / "site-supplies"

PYODIDE = "pyodide@314.0.8"
TARGET = ["--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14"]  # that Pyodide's


class SiteError(Exception):
    """Why the site cannot be built."""


def call(*command: str | Path, folder: Path | None = None, **variables: str) -> None:
    """Run a tool, and show what it said only if it fails."""
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise SiteError(f"this failed: {' '.join(map(str, command))}\n{done.stdout}")


def _kept(name: str, pins: str, fetch: Callable[[Path], None]) -> Path:
    """A folder of the cache. Its stamp is written last, so an interrupted fetch starts afresh."""
    folder, stamp = CACHE / name, CACHE / f"{name}.stamp"
    wanted = hashlib.sha256(f"{folder}\n{pins}".encode()).hexdigest()
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # another build may be fetching
        if not (folder.is_dir() and stamp.is_file() and stamp.read_text() == wanted):
            print(f"Fetching the site's {name} ...", flush=True)
            stamp.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            fetch(folder)
            stamp.write_text(wanted)
    return folder


def tools() -> Path:
    """The Python of an environment that has JupyterLite."""
    pins = HERE / "requirements.txt"

    def fetch(folder: Path) -> None:
        call(sys.executable, "-m", "venv", "--without-pip", folder)
        pip = [sys.executable, "-m", "pip", "--python", str(folder / "bin/python")]
        call(*pip, "install", "--no-compile", "-r", pins, PYTHONPATH="")

    return _kept("tools", sys.version + pins.read_text(), fetch) / "bin/python"


def wheels() -> list[Path]:
    pins = HERE / "wheels.txt"

    def fetch(folder: Path) -> None:
        options = [*TARGET, "--only-binary", ":all:", "--no-deps"]
        call(sys.executable, "-m", "pip", "download", *options, "-r", pins, "-d", folder)

    return sorted(_kept("wheels", f"{TARGET}{pins.read_text()}", fetch).glob("*.whl"))


def pyodide() -> Path:
    """The folder of Pyodide's npm package, which has Python and no wheels."""

    def fetch(folder: Path) -> None:
        npm = shutil.which("npm")
        if npm is None:
            raise SiteError(
                "npm is needed to fetch Pyodide. Install Node.js: on Debian, `sudo apt install npm`."
            )
        call(npm, "pack", "--ignore-scripts", PYODIDE, folder=folder)
        with tarfile.open(next(folder.glob("*.tgz"))) as archive:
            for member in archive:
                if content := archive.extractfile(member):
                    (folder / Path(member.name).name).write_bytes(content.read())

    return _kept("pyodide", PYODIDE, fetch)
