"""`workbench run`: a whole C++ program, with its own main."""

import argparse
import io
import sys

from ..host import chips
from ..messages import say
from ..results.errors import KernelError
from ..system.unavailable import require_processes


def summary() -> str:
    return say("run/summary", "build a C++ program and run its main")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help=say("run/files-help", "the program's .asc and .cpp files"))
    add(
        "-I",
        dest="include",
        action="append",
        default=[],
        metavar="DIR",
        help=say("run/include-help", "a folder of headers; repeatable"),
    )
    add(
        "-D",
        dest="defines",
        action="append",
        default=[],
        metavar="NAME[=VALUE]",
        help=say("run/define-help", "a macro; repeatable"),
    )
    add(
        "--project",
        metavar="PATH",
        help=say("run/project-help", "the operator project whose aclnn functions it calls"),
    )
    add(
        "--chip",
        default="910B1",
        help=say("run/chip-help", "{chips} (default: 910B1)", chips=", ".join(chips.CHIPS)),
    )
    add(
        "--timeout",
        type=float,
        default=60,
        metavar="SECONDS",
        help=say("run/timeout-help", "for the host's code, without its launches (default: 60)"),
    )
    parser.epilog = say(
        "run/epilog",
        "Words after -- go to main. Exit status: 0 if main returns 0 and no finding is an error, "
        "1 if not, 2 if nothing could be run.",
    )


def _run(args: argparse.Namespace) -> int:
    from ..cpp import run_program  # the other commands need no C++ bridge

    words = (word.partition("=") for word in args.defines)
    defines = {name: value if equals else None for name, equals, value in words}
    result = run_program(
        args.files,
        args.options,
        defines=defines,
        include=args.include,
        chip=args.chip,
        timeout=args.timeout,
        project=args.project,
    )
    if result.output:
        print("" if result.output.endswith("\n") else "\n")
    print(repr(result))
    return 0 if result.passed else 1


def execute(args: argparse.Namespace) -> int:
    """The exit status. 1 means that the program is wrong, so whatever else goes wrong is 2."""
    require_processes()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has ✓ and ✗
    try:
        return _run(args)
    except KeyboardInterrupt:
        return 130
    except KernelError as error:
        message = say(
            "run/not-built", "{path} cannot be built\n{error}", path=" ".join(args.files), error=error
        )
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except (ValueError, TypeError) as error:
        message = str(error)
    except Exception as error:
        message = f"{type(error).__name__}: {error}"
    print(say("run/error", "workbench run: error: {cause}", cause=message), file=sys.stderr)
    return 2
