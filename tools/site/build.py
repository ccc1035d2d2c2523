"""Build the course as a static JupyterLite site, which asks nothing of any other host. See docs/site.md."""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import packages
import supplies
from supplies import HERE, SiteError, call

ROOT = HERE.parents[1]
sys.path.insert(0, str(ROOT))

from workbench.cli import chapters  # noqa: E402
from workbench.messages import languages  # noqa: E402

JUPYTER = ROOT / "workbench" / "jupyter"
MARK = "workbench-site.json"  # lists what a build wrote, and so may be replaced by the next
KERNEL = "@jupyterlite/pyodide-kernel-extension"
KERNEL_WHEELS = ("ipykernel-*", "piplite-*", "pyodide_kernel-*", "widgetsnbextension-4*")
AUTOSAVE_SECONDS = 5


def _read(path: Path) -> Any:
    return json.loads(path.read_text("utf-8"))


def _write(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=1), "utf-8")


def _configure(folder: Path, **settings: Any) -> None:
    """Add to the settings of the page in this folder, and of those below it."""
    config = _read(folder / "jupyter-lite.json")
    config["jupyter-config-data"].update(settings)
    _write(folder / "jupyter-lite.json", config)


def _files_in(folder: Path) -> list[str]:
    found = [path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()]
    return sorted(path.relative_to(folder).as_posix() for path in found)


def require_ours(site: Path) -> None:
    """Refuse a folder that holds anything but an earlier build."""
    if not os.path.lexists(site):
        return
    if site.is_symlink() or not site.is_dir():
        raise SiteError(f"{site} is not a plain folder. Move it away, or name another.")
    try:
        ours = {MARK, *_read(site / MARK)["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        ours = set()
    if others := [name for name in _files_in(site) if name not in ours]:
        raise SiteError(
            f"{site} holds {others[0]}, which no build wrote. Move it away, or name another folder."
        )


def _add_jupyterlite(site: Path, work: Path) -> None:
    """JupyterLab, its extensions, its language pack and the chapters."""
    for language in languages.LANGUAGES:
        chapters.write(work / "files" / language, language)
    options = {
        "apps": ["lab"],
        "federated_extensions": [str(JUPYTER / "labextensions" / "ascendc-workbench")],
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
        "output_dir": str(site),
    }
    _write(work / "jupyter_lite_config.json", {"LiteBuildConfig": options})
    call(supplies.tools(), "-m", "jupyterlite_core", "build", folder=work, PYTHONPATH="")


def _add_python(site: Path, work: Path) -> list[str]:
    call(supplies.tools(), "-m", "hatchling", "build", "-t", "wheel", "-d", work / "dist", folder=ROOT)
    wheels = [*supplies.wheels(), *(work / "dist").glob("*.whl")]
    for pattern in KERNEL_WHEELS:
        wheels += (site / "extensions" / KERNEL / "static" / "pypi").glob(pattern)
    return packages.write(site / "pyodide", supplies.pyodide(), wheels)


def _add_pages(site: Path, preloaded: list[str]) -> None:
    """The root page, and JupyterLab twice: `lab/` is English, and `lab-zh/` is Chinese.

    JupyterLite opens the `path` of an address only on a page whose name starts with "lab".
    """
    shutil.copyfile(HERE / "index.html", site / "index.html")
    page = site / "lab" / "index.html"
    links = (HERE / "languages.html").read_text("utf-8")
    html = page.read_text("utf-8").replace("</body>", f"{links}</body>")
    page.write_text(html.replace("</head>", '<link rel="icon" href="../lab/favicon.ico"></head>'), "utf-8")
    shutil.copytree(site / "lab", site / "lab-zh")

    defaults = _read(JUPYTER / "settings" / "overrides.d" / "ascendc-workbench.json")
    defaults["@jupyterlab/docmanager-extension:plugin"] = {"autosaveInterval": AUTOSAVE_SECONDS}
    kernel = {
        "pyodideUrl": "./pyodide/pyodide.mjs",
        "disablePyPIFallback": True,
        "loadPyodideOptions": {"packages": preloaded},
    }
    _configure(
        site,
        appName="Ascend C Workbench",
        exposeAppInBrowser=True,
        settingsOverrides=defaults,
        litePluginSettings={f"{KERNEL}:kernel": kernel},
    )
    # Over plain HTTP a kernel sees no files, so it cannot read its language from its folder.
    in_chinese = {"packages": preloaded, "env": {languages.VARIABLE: "zh"}}
    _configure(
        site / "lab-zh",
        appUrl="/lab-zh",
        workspace="zh",
        settingsOverrides=_read(JUPYTER / "zh" / "labconfig" / "default_setting_overrides.json"),
        litePluginSettings={f"{KERNEL}:kernel": {"loadPyodideOptions": in_chinese}},
    )


def build(site: Path) -> None:
    """An earlier site stays as it is until the new one is whole."""
    site = site.absolute()
    require_ours(site)
    supplies.pyodide()  # a missing npm is reported before any long wait
    with tempfile.TemporaryDirectory(prefix="workbench-site-") as scratch:
        work, new = Path(scratch, "work"), Path(scratch, "site")
        _add_jupyterlite(new, work)
        _add_pages(new, _add_python(new, work))
        (new / ".nojekyll").touch()  # or GitHub Pages would leave out names that start with _
        _write(new / MARK, {"files": _files_in(new)})
        require_ours(site)
        if site.exists():
            shutil.rmtree(site)
        shutil.move(new, site)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=ROOT / "site", help="default: site/")
    site = parser.parse_args().folder
    try:
        build(site)
    except (SiteError, OSError) as error:
        sys.exit(f"The site was not built: {error}")
    print(f"The site is in {site}. To try it: python3 -m http.server --bind 127.0.0.1 --directory {site}")


if __name__ == "__main__":
    main()
