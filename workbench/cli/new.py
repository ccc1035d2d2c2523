"""`workbench new`: write an operator project that runs, with a marked place for the computation."""

import argparse
import json
import keyword
import os
import shlex
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from ..messages import say
from .init import folder_argument
from .starter.host import host_text, tiling_text
from .starter.kernel import kernel_text, reference
from .starter.prototype import Prototype, prototypes

_DEFAULT_TYPES = "float16,float32"
_LONGEST_JSON = 2**20  # bytes


def summary() -> str:
    return say("new/summary", "write a C++ operator project to start from")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "source",
        metavar="JSON|NAME",
        help=say("new/source-help", "msopgen's JSON file, or a name such as MySinh"),
    )
    add(
        "folder",
        metavar="DIR",
        type=folder_argument,
        help=say("new/folder-help", "no file in it is overwritten"),
    )
    add(
        "--input",
        action="append",
        metavar="NAME[:TYPES]",
        help=say(
            "new/input-help", "such as x:float16,float32; repeatable (default types: the first input's)"
        ),
    )
    add("--output", action="append", metavar="NAME[:TYPES]", help=say("new/output-help", "as --input"))
    add(
        "--attr",
        action="append",
        metavar="NAME:TYPE[=DEFAULT]",
        help=say("new/attr-help", "such as alpha:float=0.5; repeatable"),
    )


def _from_options(args: argparse.Namespace) -> Any:
    """What the JSON would have said."""
    if not (args.input and args.output) or args.source.lower().endswith(".json"):
        raise ValueError(say("new/usage", "give a JSON file alone, or a name with both --input and --output"))
    usual_types = args.input[0].partition(":")[2] or _DEFAULT_TYPES

    def tensors(words: list[str]) -> list[dict[str, str]]:
        parts = (word.partition(":") for word in words)
        return [{"name": name, "type": types or usual_types} for name, _, types in parts]

    attributes = []
    for word in args.attr or []:
        declaration, equals, default = word.partition("=")
        name, _, kind = declaration.partition(":")
        param_type = "optional" if equals else "required"
        attributes.append(
            {"name": name, "type": kind or None, "param_type": param_type, "default_value": default}
        )
    return {
        "op": args.source,
        "input_desc": tensors(args.input),
        "output_desc": tensors(args.output),
        "attr": attributes,
    }


def _from_file(source: str) -> Any:
    from ..cpp.project import decode  # the other commands need no C++ bridge

    path = Path(os.path.expanduser(source))
    if not path.is_file():
        raise ValueError(
            say(
                "new/no-file",
                "{path} is no file. If it is the operator's name, add --input and --output",
                path=source,
            )
        )
    if path.stat().st_size > _LONGEST_JSON:
        raise ValueError(say("new/too-long", "{path} is too large for an operator's JSON", path=source))
    try:
        return json.loads(decode(path.read_bytes()))
    except (ValueError, RecursionError) as error:
        raise ValueError(
            say("new/not-json", "{path} is not JSON: {error}", path=source, error=error)
        ) from None


def _files(folder: Path, op: Prototype) -> dict[Path, str]:
    return {
        folder / "op_host" / f"{op.file}.cpp": host_text(op),
        folder / "op_kernel" / f"{op.file}_tiling.h": tiling_text(op),
        folder / "op_kernel" / f"{op.file}.cpp": kernel_text(op),
    }


def _write_all_or_none(files: dict[Path, str]) -> None:
    if present := [path for path in files if os.path.lexists(path)]:
        raise ValueError(
            say(
                "new/exists",
                "{path} is already there, so nothing was written. Give another DIR",
                path=present[0],
            )
        )
    with ExitStack() as undo:
        for path, text in files.items():
            for folder in reversed(path.parents):
                if not folder.is_dir():
                    folder.mkdir()
                    undo.callback(_remove_if_empty, folder)
            with path.open("x", encoding="utf-8", newline="\n") as file:
                undo.callback(path.unlink)
                file.write(text)
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _next_steps(folder: Path, op: Prototype, is_alone: bool) -> None:
    kernel = folder / "op_kernel" / f"{op.file}.cpp"
    print()
    print(
        say("new/next", "Write the computation of {name} at the mark in {file}.", name=op.name, file=kernel)
    )
    if any("COMPLEX" in kind for each in op.inputs + op.outputs for kind in each.types):
        print(say("new/complex", "The emulator has no complex types, and passes over those combinations."))
    if op.source:
        variable = f"{op.source.name}_" if keyword.iskeyword(op.source.name) else op.source.name
        words = ["workbench", "check", str(folder), "--ref", reference(op, op.source, variable)]
        words += [] if is_alone else ["--op", op.name]
        print(say("new/check", "Until then it passes {input} on. Test it with:", input=op.source.name))
        print(f"  {shlex.join(words)}")


def execute(args: argparse.Namespace) -> int:
    try:
        has_options = args.input or args.output or args.attr
        operators = prototypes(_from_options(args) if has_options else _from_file(args.source))
        files = {path: text for op in operators for path, text in _files(args.folder, op).items()}
        _write_all_or_none(files)
    except (ValueError, OSError) as error:
        cause = (
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        )
        print(say("new/error", "workbench new: error: {cause}", cause=cause), file=sys.stderr)
        return 2
    for path in files:
        print(say("new/wrote", "wrote {file}", file=path))
    for op in operators:
        _next_steps(args.folder, op, is_alone=len(list(args.folder.glob("op_host/*.cpp"))) == 1)
    return 0
