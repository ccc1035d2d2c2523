"""`workbench check`: `verify` in a terminal, for operator projects in C++."""

from __future__ import annotations

import argparse
import io
import sys

from ..messages import say
from ..system.unavailable import require_processes
from .check_class import check_class
from .check_options import add_arguments
from .check_project import cause_of
from .check_single import check_one
from .check_submissions import roll_of

__all__ = ["add_arguments", "execute", "summary"]


def summary() -> str:
    return say("check/summary", "compare a C++ operator project with NumPy")


def execute(args: argparse.Namespace) -> int:
    """The exit status. 1 means that an operator is wrong, so whatever else goes wrong is 2."""
    require_processes()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has ✓ and ✗
    try:
        for_marks = args.csv is not None or args.json is not None
        roll = roll_of(args.paths, for_marks, may_be_one_project=args.op is not None)
        return check_class(args, roll) if roll else check_one(args)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        cause = cause_of(error, args.paths[0])
    print(say("check/error", "workbench check: error: {cause}", cause=cause), file=sys.stderr)
    return 2
