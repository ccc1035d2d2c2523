"""`workbench lab`: open the chapters in JupyterLab."""

import argparse
import importlib.util
import os
import sys
from pathlib import Path

from ..messages import languages, say
from . import chapters
from .init import add_language, choose_language, folder_argument, write_chapters

_DEFAULT_FOLDER = Path("workbench-chapters")
_JUPYTER = Path(__file__).resolve().parents[1] / "jupyter"


def summary() -> str:
    return say("lab-command/summary", "write the chapters and open them in JupyterLab")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [--language en|zh] [DIR] " + say(
        "lab-command/options", "[JupyterLab options]"
    )
    parser.epilog = say(
        "lab-command/epilog",
        "Options after DIR go to JupyterLab, as in: workbench lab --no-browser --port 8890",
    )
    add_language(parser)
    parser.add_argument(
        "folder",
        metavar="DIR",
        type=folder_argument,
        nargs="?",
        help=say(
            "lab-command/folder-help",
            "default: notebooks/ inside a checkout, {folder}/ elsewhere",
            folder=_DEFAULT_FOLDER,
        ),
    )


def execute(args: argparse.Namespace) -> int:
    if importlib.util.find_spec("jupyterlab") is None:
        raise FileNotFoundError(
            say(
                "lab-command/no-jupyterlab",
                "JupyterLab is not installed for {python}: pip install jupyterlab",
                python=sys.executable,
            )
        )
    language = choose_language(args, args.folder or Path())
    languages.choose(language)  # the kernels follow, whatever their folder says
    folder = None if args.folder or language != "en" else chapters.in_checkout(Path.cwd())
    if folder is None:
        folder = args.folder or _default_folder(language)
        write_chapters(folder, language)
    if language != "en":
        _translate_jupyterlab(language)
    sys.stdout.flush()
    _start_jupyterlab(folder.resolve(), args.options)
    return 0


def _default_folder(language: str) -> Path:
    """A learner who is already in a folder of chapters in this language means that one, not a new copy inside it."""
    if Path(chapters.TOUR).is_file() and (languages.of_folder(Path()) or "en") == language:
        return Path()
    return _DEFAULT_FOLDER if language == "en" else Path(f"{_DEFAULT_FOLDER}-{language}")


def _translate_jupyterlab(language: str) -> None:
    """Make it the default language of the menus. A choice in JupyterLab's own settings still wins."""
    folders = [os.environ.get("JUPYTER_CONFIG_PATH"), str(_JUPYTER / language)]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, folders))


def _start_jupyterlab(folder: Path, options: list[str]) -> None:
    """Serve `folder` from this process, so that Ctrl-C and the exit status are JupyterLab's own."""
    from jupyterlab.labapp import LabApp

    default_url = "--LabApp.default_url"
    if not any(option.startswith(default_url) for option in options):
        options = [f"{default_url}=/lab/tree/{chapters.TOUR}", *options]
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in options:
        options = ["--allow-root", *options]  # in a container, root is often the only user
    os.chdir(folder)
    LabApp.launch_instance(argv=[str(folder), *options])
