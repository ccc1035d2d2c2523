"""The public surface as plain data. `python tests/surface.py` adds what is new to released/surface.json."""

import contextlib
import enum
import inspect
import io
import json
import re
from pathlib import Path

import numpy as np

import workbench as wb
from workbench import asc, cli, exercises

RELEASED = Path(__file__).with_name("released") / "surface.json"
MARKS = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}

# Objects that users get without naming their class, and the members that the docs promise.
MEMBERS = {
    "progress": "solved total chapters",
    "run": "cycles time_us transfers bytes_moved peak_bytes busy_cycles bound_by findings expect verdict passed "
    "save_trace chip outcome summary tiling cores name stopped",
    "finding": "rule severity file line message hint count site",
    "verdict": "matches exact wrong index core tile",
    "error": "finding run",
    "report": "passed run cases",
    "case": "dtype size passed verdict findings",
    "context": "shapes dtypes attrs chip core_count cube_core_count ub_size l1_size l0a_size l0b_size l0c_size "
    "get_tiling_data set_block_dim set_tiling_key set_workspace_size",
    "lab": "controls presets runs error",
    "exercise": "name task starter answer reasoning hint check",
    "result": "passed reason run lab",
    "chip": "name family clock_mhz vector_cores cube_cores split ub l1 l0a l0b l0c l2 device_memory bus_rate "
    "read_rate write_rate fixpipe_rate l0a_rate l0b_rate read_latency write_latency saturates calibrated "
    "assumed capacity cores",
}


def arguments(function):
    """Names in order. `=` ends one that has a default, and `.` starts one that is keyword only."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    words = []
    for parameter in parameters:
        mark = "." if parameter.kind is parameter.KEYWORD_ONLY else MARKS.get(parameter.kind, "")
        default = "" if parameter.default is parameter.empty else "="
        words.append(f"{mark}{parameter.name}{default}")
    return words


def describe(name, value):
    if isinstance(value, enum.EnumType):
        return {f"{name}.{key}={int(member)}": [] for key, member in value.__members__.items()}
    if inspect.ismodule(value):
        found = {}
        for member in value.__all__:
            found |= describe(f"{name}.{member}", getattr(value, member))
        return found
    found = {name: arguments(value) if callable(value) else []}
    if inspect.isclass(value) and issubclass(value, asc.TilingData):
        found[f"{name}.fields"] = list(value.dtype.names or ())
    elif inspect.isclass(value) and not issubclass(value, wb.Run | wb.Finding | Exception):
        for member, function in inspect.getmembers(value, inspect.isfunction):
            if not member.startswith("_"):
                found[f"{name}.{member}"] = arguments(function)
    return found


def samples():
    class Plan(asc.TilingData):
        total: asc.uint32

    made = {"chip": wb.chip(), "exercise": exercises.get("triple"), "progress": exercises.progress()}

    def host(context):
        made["context"] = context
        context.get_tiling_data(Plan)
        context.set_block_dim(1)

    made["report"] = wb.verify(wb.operator(lambda x, y, tiling: None, host), np.abs, [1], ["float16"])
    made["case"], made["run"] = made["report"].cases[0], made["report"].run
    made["finding"], made["verdict"] = made["run"].findings[0], made["run"].verdict
    made["lab"] = wb.lab(made["run"])
    made["result"] = made["exercise"].check(made["exercise"].answer)
    try:
        wb.launch(lambda: asc.wait_flag(asc.HardEvent.MTE2_V))
    except wb.KernelError as error:
        made["error"] = error
    return made


def help_of(*words):
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        cli.main([*words, "--help"])
    return printed.getvalue()


def surface():
    """Every public name, with its arguments."""
    found = describe("wb", wb)
    for kind, sample in samples().items():
        for member in MEMBERS[kind].split():
            value = getattr(sample, member)
            found[f"{kind}.{member}"] = arguments(value) if inspect.ismethod(value) else []
    for command in re.findall(r"^    (\w+) ", help_of(), re.MULTILINE):
        found[f"workbench {command}"] = []
        for flag in re.findall(r"^  (--[\w-]+)", help_of(command), re.MULTILINE):
            found[f"workbench {command} {flag}"] = []
    return found | {f"exercise {name}": [] for name in exercises.names()}


def released():
    return {name: words.split() for name, words in json.loads(RELEASED.read_text("utf-8")).items()}


def breaks(old, new):
    """Why a call that suited the old arguments may not suit the new ones, or None."""
    was, now = ([word.rstrip("=") for word in words if word[0] not in ".*"] for words in (old, new))
    if now[: len(was)] != was:
        return "the order or the names changed"
    names = {word.strip(".=") for word in new}
    if lost := [word for word in old if word.strip(".=") not in names]:
        return f"{lost[0]} is gone"
    required = {word.lstrip(".") for word in old if not word.endswith("=")}
    if more := [
        word for word in new if word[0] != "*" and word[-1] != "=" and word.lstrip(".") not in required
    ]:
        return f"{more[0]} must now be given"
    return None


if __name__ == "__main__":
    known = released() if RELEASED.exists() else {}
    for name, words in surface().items():
        if name not in known or not breaks(known[name], words):
            known[name] = words
    text = json.dumps({name: " ".join(words) for name, words in sorted(known.items())}, indent=0)
    RELEASED.write_text(text + "\n", "utf-8")
