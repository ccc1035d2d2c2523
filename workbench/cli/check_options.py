"""The options of `workbench check`, and the reading of their text."""

from __future__ import annotations

import argparse
import contextlib
import math
import re
from typing import Any

from ..host import chips
from ..messages import say

Shape = int | tuple[int, ...] | list[Any]  # a list has the shapes of a dynamic input's arrays


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "path",
        metavar="PATH",
        help=say("check/path-help", "a folder or ZIP that holds op_host/ and op_kernel/"),
    )
    add(
        "--ref",
        required=True,
        metavar="EXPR",
        help=say("check/ref-help", "the right result in NumPy, such as 'np.sinh(x)'"),
    )
    add(
        "--shape",
        action="append",
        type=_shape,
        help=say("check/shape-help", "8x2048, or NAME=8x2048 for one input; repeatable"),
    )
    add(
        "--list-length",
        type=int,
        default=3,
        metavar="N",
        help=say(
            "check/list-length-help",
            "arrays in a DYNAMIC input (default: 3); --shape NAME=8x4+2x4 gives each its own shape",
        ),
    )
    add(
        "--dtype",
        action="append",
        help=say("check/dtype-help", "of the first input; repeatable (default: all that it takes)"),
    )
    add(
        "--range",
        nargs=2,
        type=_number,
        default=(-2, 2),
        metavar=("LOW", "HIGH"),
        help=say("check/range-help", "default: -2 2"),
    )
    add(
        "--tolerance",
        type=_tolerance,
        metavar="T",
        help=say("check/tolerance-help", "sets --rtol and --atol (default: by dtype)"),
    )
    add("--rtol", type=_tolerance, metavar="T", help=say("check/rtol-help", "relative tolerance"))
    add("--atol", type=_tolerance, metavar="T", help=say("check/atol-help", "absolute tolerance"))
    add("--op", metavar="NAME", help=say("check/op-help", "which operator, if the project has several"))
    add(
        "--chip",
        help=say("check/chip-help", "{chips} (default: from AddConfig)", chips=", ".join(chips.CHIPS)),
    )
    add(
        "--attr",
        action="append",
        type=_assignment,
        metavar="NAME=VALUE",
        help=say("check/attr-help", "an attribute; repeatable"),
    )
    add("--html", metavar="FILE", help=say("check/html-help", "also write a report with the figures"))
    parser.epilog = say(
        "check/epilog", "Exit status: 0 if all cases pass, 1 if any fails, 2 if nothing could be checked."
    )
    # Without this, argparse takes the values in `--range -1e3 1e3` and `--ref -x` for options.
    parser._negative_number_matcher = re.compile(r"-[^-]")


def _shape(text: str) -> tuple[str, Shape]:
    name, _, sizes = text.rpartition("=")
    if name and "+" in sizes:
        return name.strip(), [_shape(part)[1] for part in sizes.split("+")]
    words = re.split(r"\s*[xX×*,]\s*", sizes.strip("()[], "))
    if not all(word.isdecimal() and int(word) for word in words):
        raise argparse.ArgumentTypeError(
            say("check/bad-shape", "{text!r} is not a shape such as 16400, 8x2048 or x=8x2048", text=text)
        )
    if re.fullmatch(r"\d{1,3}(,\d{3})+", sizes.strip()):
        raise argparse.ArgumentTypeError(
            say(
                "check/ambiguous-shape",
                "{text!r} is ambiguous: write {length} or {shape}",
                text=text,
                length="".join(words),
                shape="x".join(words),
            )
        )
    return name.strip(), int(words[0]) if len(words) == 1 else tuple(map(int, words))


def _number(text: str) -> float:
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise argparse.ArgumentTypeError(say("check/bad-number", "{text!r} is not a finite number", text=text))


def _tolerance(text: str) -> float:
    if (number := _number(text)) < 0:
        raise argparse.ArgumentTypeError(say("check/negative", "{text} is negative", text=text))
    return number


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(say("check/bad-assignment", "{text!r} is not NAME=VALUE", text=text))
    return name.strip(), value
