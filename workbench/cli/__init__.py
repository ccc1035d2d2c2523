"""The `workbench` command. Each subcommand is a module with `summary`, `add_arguments` and `execute`."""

import argparse
import os
import sys
from collections.abc import Sequence

from ..messages import languages, say
from . import check, init, lab, new, run
from .parsing import Formatter, translated_argparse

_COMMANDS = {"init": init, "lab": lab, "new": new, "run": run, "check": check}


def _language_first(words: list[str]) -> list[str]:
    """`--language` is ours wherever it stands, even among JupyterLab's options."""
    for index, word in enumerate(words):
        if word.partition("=")[0] == "--language":
            end = index + 1 if "=" in word else index + 2
            return [words[0], *words[index:end], *words[1:index], *words[end:]]
    return words


def _split_options(words: list[str]) -> tuple[list[str], list[str]]:
    """Part our words from JupyterLab's, or a program's. argparse alone would take the 8890 of `--port 8890` for DIR."""
    if words[:1] == ["lab"]:
        words = _language_first(words)
        for index, word in enumerate(words):
            if word == "--":
                return words[:index], words[index + 1 :]
            if word.startswith("-") and word.partition("=")[0] not in ("-h", "--help", "--language"):
                return words[:index], words[index:]
    if words[:1] == ["run"] and "--" in words:
        index = words.index("--")
        return words[:index], words[index + 1 :]
    return words, []


def _follow_flag(words: list[str]) -> None:
    """Help and errors are worded before `--language` is parsed, and must follow it too."""
    flags = " ".join(words).replace("--language=", "--language ").split()
    if "--language" in flags[:-1]:
        language = languages.named(flags[flags.index("--language") + 1])
        if language and language != languages.current():
            languages.choose(language)


def _parse(words: list[str], options: list[str], from_environment: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="workbench",
        formatter_class=Formatter,
        description=say("command/summary", "Learn Ascend C kernels in Jupyter."),
    )
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, command in _COMMANDS.items():
        summary = command.summary()
        command.add_arguments(
            subparsers.add_parser(name, help=summary, description=summary, formatter_class=Formatter)
        )
    if from_environment:
        try:
            init.language_argument(from_environment)
        except argparse.ArgumentTypeError as error:
            parser.error(f"{languages.VARIABLE}: {error}")
    return parser.parse_args(words, argparse.Namespace(options=options))


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    words, options = _split_options(list(sys.argv[1:] if argv is None else argv))
    from_environment = os.environ.get(languages.VARIABLE)
    _follow_flag(words)
    with translated_argparse():
        args = _parse(words, options, from_environment)
    try:
        return _COMMANDS[args.command].execute(args)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        print(
            say("command/error", "workbench {command}: error: {cause}", command=args.command, cause=cause),
            file=sys.stderr,
        )
        return 1
