"""`workbench lab`: open the chapters in JupyterLab."""

import argparse
import importlib.util
import os
import sys
from pathlib import Path

from ..messages import say
from . import chapters
from .init import folder_argument, write_chapters

_DEFAULT_FOLDER = Path("workbench-chapters")


def summary() -> str:
    return say("lab-command/summary", "write the chapters and open them in JupyterLab")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [DIR] [JupyterLab options]"
    parser.epilog = say(
        "lab-command/epilog",
        "Options after DIR go to JupyterLab, as in: workbench lab --no-browser --port 8890",
    )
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
    folder = None if args.folder else chapters.in_checkout(Path.cwd())
    if folder is None:
        folder = args.folder or _default_folder()
        write_chapters(folder)
    sys.stdout.flush()
    _start_jupyterlab(folder.resolve(), args.options)
    return 0


def _default_folder() -> Path:
    """A learner who is already in a folder of chapters means that one, not a new copy inside it."""
    return Path() if Path(chapters.TOUR).is_file() else _DEFAULT_FOLDER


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
