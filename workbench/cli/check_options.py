"""The options of `workbench check`, and the reading of their text."""

from __future__ import annotations

import argparse
import contextlib
import math
import re
from typing import Any

from ..host import chips
from ..messages import say

CLASS_TIMEOUT = 120  # seconds
_LONGEST_TIMEOUT = 10**6
Shape = int | tuple[int, ...] | list[Any]  # a list has the shapes of a dynamic input's arrays


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="+",
        metavar="PATH",
        help=say(
            "check/path-help",
            "a folder or archive that holds op_host/ and op_kernel/; for a class, several, or a folder of them",
        ),
    )
    right = parser.add_mutually_exclusive_group(required=True)
    right.add_argument(
        "--ref",
        metavar="EXPR",
        help=say("check/ref-help", "the right result in NumPy, such as 'np.sinh(x)', or FILE.py[:FUNCTION]"),
    )
    right.add_argument(
        "--golden",
        action="append",
        metavar="FILE",
        help=say(
            "check/golden-help", "the right result as a .bin or .npy file; NAME=FILE for each of several"
        ),
    )
    add(
        "--input",
        action="append",
        type=_assignment,
        metavar="NAME=EXPR",
        help=say(
            "check/input-help",
            "an input: a value, a range such as 0..9, an expression, or a .bin or .npy file; repeatable",
        ),
    )
    add(
        "--in-place",
        action="append",
        metavar="[OUTPUT=]INPUT",
        help=say("check/in-place-help", "an input that the kernel changes, or an output in its memory"),
    )
    add(
        "--case",
        action="append",
        metavar="WORDS",
        help=say(
            "check/case-help",
            "a type, shapes and attributes that go together, as in 'float16 x=8x64 y=64 axis=1'; repeatable",
        ),
    )
    add(
        "--shape",
        action="append",
        type=shape_of,
        help=say("check/shape-help", "8x2048, or NAME=8x2048 for one input; repeatable"),
    )
    add(
        "--rank",
        action="append",
        type=_count,
        metavar="N",
        help=say("check/rank-help", "of the default cases; repeatable (default: 1 to 4)"),
    )
    add(
        "--broadcast",
        action="store_const",
        const=True,
        help=say("check/broadcast-help", "require broadcasting (default: if the operator shows any)"),
    )
    add(
        "--no-broadcast",
        action="store_const",
        const=False,
        dest="broadcast",
        help=say("check/no-broadcast-help", "try only inputs of one shape"),
    )
    add(
        "--seed", type=_whole, default=0, metavar="N", help=say("check/seed-help", "of the data (default: 0)")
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
    add("--csv", metavar="FILE", help=say("check/csv-help", "write a row for each submission"))
    add("--json", metavar="FILE", help=say("check/json-help", "the same, with every case"))
    add(
        "--timeout",
        type=_seconds,
        metavar="SECONDS",
        help=say(
            "check/timeout-help",
            "for one project (default: {seconds} in a class, and otherwise none)",
            seconds=CLASS_TIMEOUT,
        ),
    )
    add(
        "--jobs",
        type=_count,
        metavar="N",
        help=say("check/jobs-help", "submissions at a time (default: one for each core)"),
    )
    parser.epilog = say(
        "check/epilog", "Exit status: 0 if all cases pass, 1 if any fails, 2 if nothing could be checked."
    )
    # Without this, argparse takes the values in `--range -1e3 1e3` and `--ref -x` for options.
    parser._negative_number_matcher = re.compile(r"-[^-]")


def shape_of(text: str) -> tuple[str, Shape]:
    name, _, sizes = text.rpartition("=")
    if name and "+" in sizes:
        return name.strip(), [shape_of(part)[1] for part in sizes.split("+")]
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


def _seconds(text: str) -> float:
    if (number := _number(text)) <= 0:
        raise argparse.ArgumentTypeError(say("check/not-positive", "{text} is not above 0", text=text))
    return min(number, _LONGEST_TIMEOUT)


def _whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(say("check/not-whole", "{text!r} is not a whole number", text=text))
    return int(text)


def _count(text: str) -> int:
    if not (number := _whole(text)):
        raise argparse.ArgumentTypeError(say("check/zero", "it must be at least 1"))
    return number


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(say("check/bad-assignment", "{text!r} is not NAME=VALUE", text=text))
    return name.strip(), value
