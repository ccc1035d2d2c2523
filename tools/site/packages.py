"""The site's Python: Pyodide, the wheels, and the lock file by which it finds them."""

import hashlib
import io
import json
import re
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

RUNTIME = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")
LOCK = "pyodide-lock.json"

# What a kernel never reads: front-end extensions, test suites, and a second copy of the chapters.
_UNUSED = re.compile(
    r"[^/]+\.data/|[^/]+/(labextension|nbextension)/|numpy/(.*/)?tests/|jedi/third_party/(django-stubs|typeshed/stubs)/"
    r"|workbench/notebooks/"
)


def _slimmed(wheel: Path) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(wheel) as source, zipfile.ZipFile(packed, "w") as target:
        unused = {name for name in source.namelist() if _UNUSED.match(name)}
        if not unused:
            return wheel.read_bytes()
        for entry in source.infolist():
            if entry.filename not in unused:
                target.writestr(entry, source.read(entry))
    return packed.getvalue()


def _add(wheel: Path, folder: Path) -> dict[str, Any]:
    """Copy a wheel, and return its entry. Its address follows its content, so no browser keeps a stale one."""
    content = _slimmed(wheel)
    digest = hashlib.sha256(content).hexdigest()
    target = folder / digest[:12] / wheel.name
    target.parent.mkdir()
    target.write_bytes(content)
    name, version = wheel.name.split("-")[:2]
    return {
        "name": name.lower().replace("_", "-"),
        "version": version,
        "file_name": target.relative_to(folder).as_posix(),
        "sha256": digest,
        "install_dir": "site",
        "package_type": "package",
        "depends": [],
        "imports": [],
    }


def write(folder: Path, pyodide: Path, wheels: Sequence[Path]) -> list[str]:
    """Fill `folder`, and return the names of the packages, all of which a kernel loads as it starts."""
    folder.mkdir(parents=True)
    for name in RUNTIME:
        shutil.copyfile(pyodide / name, folder / name)
    entries = [_add(wheel, folder) for wheel in wheels]
    lock = json.loads((pyodide / LOCK).read_text("utf-8"))
    lock["packages"] = {entry["name"]: entry for entry in entries}
    (folder / LOCK).write_text(json.dumps(lock, indent=1), "utf-8")
    return list(lock["packages"])
