"""The `workbench` command."""

import argparse
import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import chapters, check

_DEFAULT_FOLDER = Path("workbench-chapters")


@dataclass(frozen=True)
class _Command:
    summary: str
    add_arguments: Callable[[argparse.ArgumentParser], None]
    run: Callable[[argparse.Namespace], int]
    forwards_options: bool = False  # everything from the first option on arrives as `args.options`


def _folder(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the folder name is empty")
    return Path(os.path.expanduser(text))


def _init_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=_folder, help="created if it does not exist")


def _init(args: argparse.Namespace) -> int:
    _write_chapters(args.folder)
    return 0


def _write_chapters(folder: Path) -> None:
    written, kept = chapters.write(folder)
    for name in written:
        print(f"wrote {folder / name}")
    for name in kept:
        print(f"kept  {folder / name} (already there)")


def _lab_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [DIR] [JupyterLab options]"
    parser.epilog = "Options after DIR go to JupyterLab, as in: workbench lab --no-browser --port 8890"
    parser.add_argument(
        "folder",
        metavar="DIR",
        type=_folder,
        nargs="?",
        help=f"default: notebooks/ inside a checkout, {_DEFAULT_FOLDER}/ elsewhere",
    )


def _lab(args: argparse.Namespace) -> int:
    if importlib.util.find_spec("jupyterlab") is None:
        raise FileNotFoundError(f"JupyterLab is not installed for {sys.executable}: pip install jupyterlab")
    folder = None if args.folder else chapters.in_checkout(Path.cwd())
    if folder is None:
        folder = args.folder or _default_folder()
        _write_chapters(folder)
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


_COMMANDS = {
    "init": _Command("write the chapters to a folder, keeping any file there", _init_arguments, _init),
    "lab": _Command("write the chapters and open them in JupyterLab", _lab_arguments, _lab, True),
    "check": _Command("compare a C++ operator project with NumPy", check.add_arguments, check.run),
}


def _split_options(words: list[str]) -> tuple[list[str], list[str]]:
    """Part our words from forwarded ones. argparse alone would take the 8890 of `--port 8890` for DIR."""
    if words and words[0] in _COMMANDS and _COMMANDS[words[0]].forwards_options:
        for index, word in enumerate(words):
            if word.startswith("-") and word not in ("-h", "--help"):
                return words[:index], words[index + (word == "--") :]
    return words, []


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    parser = argparse.ArgumentParser(prog="workbench", description="Learn Ascend C kernels in Jupyter.")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, command in _COMMANDS.items():
        command.add_arguments(subparsers.add_parser(name, help=command.summary, description=command.summary))
    words, options = _split_options(list(sys.argv[1:] if argv is None else argv))
    args = parser.parse_args(words, argparse.Namespace(options=options))
    try:
        return _COMMANDS[args.command].run(args)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        print(f"workbench {args.command}: error: {cause}", file=sys.stderr)
        return 1
