"""`workbench init`: write the chapters to a folder."""

import argparse
import os
from pathlib import Path

from ..messages import say
from . import chapters


def summary() -> str:
    return say("init/summary", "write the chapters to a folder, keeping any file there")


def folder_argument(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError(say("init/empty-name", "the folder name is empty"))
    return Path(os.path.expanduser(text))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        metavar="DIR",
        type=folder_argument,
        help=say("init/folder-help", "created if it does not exist"),
    )


def execute(args: argparse.Namespace) -> int:
    write_chapters(args.folder)
    return 0


def write_chapters(folder: Path) -> None:
    written, kept = chapters.write(folder)
    for name in written:
        print(say("init/wrote", "wrote {file}", file=folder / name))
    for name in kept:
        print(say("init/kept", "kept  {file} (already there)", file=folder / name))
