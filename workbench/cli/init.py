"""`workbench init`: write the chapters to a folder."""

import argparse
import os
from pathlib import Path

from ..messages import languages, say
from . import chapters


def summary() -> str:
    return say("init/summary", "write the chapters to a folder, keeping any file there")


def folder_argument(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError(say("init/empty-name", "the folder name is empty"))
    return Path(os.path.expanduser(text))


def language_argument(text: str) -> str:
    language = languages.named(text)
    if language is None:
        choices = ", ".join(languages.LANGUAGES)
        raise argparse.ArgumentTypeError(
            say(
                "init/unknown-language",
                "there is no language {name!r}; choose from {choices}",
                name=text,
                choices=choices,
            )
        )
    return language


def add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language",
        metavar="|".join(languages.LANGUAGES),
        type=language_argument,
        help=say(
            "init/language-help", "English or Simplified Chinese (default: WORKBENCH_LANGUAGE, or else en)"
        ),
    )


def choose_language(args: argparse.Namespace, folder: Path) -> str:
    """The flag decides, then the environment, then the language that the folder was written in."""
    from_environment = languages.named(os.environ.get(languages.VARIABLE))
    language = args.language or from_environment or languages.of_folder(folder) or "en"
    if language != languages.current():
        languages.choose(language)
    return language


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_language(parser)
    parser.add_argument(
        "folder",
        metavar="DIR",
        type=folder_argument,
        help=say("init/folder-help", "created if it does not exist"),
    )


def execute(args: argparse.Namespace) -> int:
    write_chapters(args.folder, choose_language(args, args.folder))
    return 0


def write_chapters(folder: Path, language: str) -> None:
    written, kept = chapters.write(folder, language)
    for name in written:
        print(say("init/wrote", "wrote {file}", file=folder / name))
    for name in kept:
        print(say("init/kept", "kept  {file} (already there)", file=folder / name))
