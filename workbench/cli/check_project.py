"""Checking one project."""

from __future__ import annotations

import argparse
import contextlib
import io
import os
from pathlib import Path
from typing import Any

from ..host import chips
from ..host.verifier import verify
from ..messages import say
from .check_cases import attributes_of, require_known_dtypes, require_lists_to_be_dynamic, sizes_of
from .check_reference import reference_of

_KEPT_OUTPUT = 20_000  # characters of what the learner's code prints


class Printed(io.StringIO):
    """Keeps the start of what is printed, and says if there was more."""

    def write(self, text: str) -> int:
        room = _KEPT_OUTPUT - self.tell()
        if room >= 0:
            super().write(text[:room])
            if len(text) > room:
                note = say("check/output-cut", "[output cut after {most:,} characters]", most=_KEPT_OUTPUT)
                super().write(f"\n{note}\n")
        return len(text)


def verify_project(args: argparse.Namespace) -> int:
    from ..cpp import load_operator  # the other commands need no C++ bridge

    if not args.path:
        raise ValueError(say("check/empty-path", "PATH is empty"))
    page = None if args.html is None else Path(os.path.expanduser(args.html))
    if page:
        from ..figures import report as html  # loads Plotly

        html.require_writable(page)
    chip = {} if args.chip is None else {"chip": chips.chip(args.chip)}
    with contextlib.redirect_stdout(Printed()) as printed:
        op: Any = load_operator(args.path, op=args.op)
        require_known_dtypes(args.dtype or [], op)
        require_lists_to_be_dynamic(args.shape or [], op)
        attributes = attributes_of(args.attr or [], op.attributes)
        report = verify(
            op,
            reference_of(args.ref, op, op.attributes | attributes),
            args.shape and sizes_of(args.shape, op.inputs),
            args.dtype,
            low=args.range[0],
            high=args.range[1],
            rtol=args.tolerance if args.rtol is None else args.rtol,
            atol=args.tolerance if args.atol is None else args.atol,
            attrs=attributes | chip,
            list_length=args.list_length,
        )
    operator = f"{op.__name__}({', '.join(op.inputs)})"
    if report.run:
        title = say(
            "check/title-with-chip",
            "{operator} against {reference}, on {chip}",
            operator=operator,
            reference=args.ref,
            chip=report.run.chip,
        )
    else:
        title = say("check/title", "{operator} against {reference}", operator=operator, reference=args.ref)
    print(f"{title}\n{report!r}", flush=True)
    if page:
        html.write(page, title, report, printed.getvalue())
        print()
        print(say("check/wrote", "wrote {page}", page=page))
    elif printed.getvalue():
        print()
        print(
            say("check/output-left-out", "What the operator printed is left out here; --html FILE shows it.")
        )
    return 0 if report.passed else 1
