"""`workbench check`: `verify` in a terminal, for operator projects in C++."""

from __future__ import annotations

import argparse
import io
import sys

from ..messages import say
from ..results.errors import KernelError
from .check_options import add_arguments
from .check_project import verify_project

__all__ = ["add_arguments", "execute", "summary"]


def summary() -> str:
    return say("check/summary", "compare a C++ operator project with NumPy")


def execute(args: argparse.Namespace) -> int:
    """The exit status. 1 means that the operator is wrong, so whatever else goes wrong is 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has ✓ and ✗
    try:
        return verify_project(args)
    except KeyboardInterrupt:
        return 130
    except KernelError as error:
        message = say("check/not-built", "{path} cannot be built\n{error}", path=args.path, error=error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except (ValueError, TypeError) as error:
        message = str(error)
    except Exception as error:
        message = f"{type(error).__name__}: {error}"
    print(say("check/error", "workbench check: error: {cause}", cause=message), file=sys.stderr)
    return 2
