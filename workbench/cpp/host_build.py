"""Building the host program of one of a project's operators."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..messages import say
from ..results.errors import BuildError
from . import legality, toolchain
from .archives import ProjectError
from .diagnostics import Sources
from .parts import Parts, snake_case

_MAIN = "\nint main() { wb::plan(); }\n"


def _preprocessed(sources: Sources, files: Sequence[str]) -> str:
    """The matmul planners take long to compile, so only a project that names them gets them."""
    plans_matmul = any("matmul_tiling" in text for text in sources.files.values())
    prelude = '#include "wb_planners.h"' if plans_matmul else ""
    return toolchain.preprocess(sources, sources.files, files, "wb_host.h", prelude)


def chosen_operator(sources: Sources, parts: Parts, wanted: str | None) -> str | None:
    """The OpDef's name for the operator that is wanted. None leaves it to the host program, which has at most one."""
    names = parts.operators()
    if wanted is None and len(names) > 1:  # some may lie under an `#if 0`
        text = _preprocessed(sources, parts.host_files())
        names = sorted(set(re.findall(r"\bwb_operator_(\w+)", text)))
    if wanted is None:
        if len(names) > 1:
            raise ProjectError(
                say(
                    "project/several-operators",
                    "the project holds {count} operators: {names}. "
                    "Choose one with --op {first}, or in Python with op={first!r}",
                    count=len(names),
                    names=", ".join(names),
                    first=names[0],
                )
            )
        return names[0] if len(parts.operators()) > 1 and names else None
    for name in names:
        if wanted in (name, snake_case(name)):
            return name
    raise ProjectError(
        say(
            "project/unknown-operator",
            "the project has no operator {wanted!r}; it has: {names}",
            wanted=wanted,
            names=", ".join(names),
        )
    )


def build_host(sources: Sources, parts: Parts, operator: str | None) -> Path:
    """Another operator's files are left out, so that its mistakes do no harm, unless this one needs them."""
    own, every = parts.host_files(operator), parts.host_files()
    try:
        return _build(sources, parts, own)
    except BuildError:
        if own != every:
            with suppress(BuildError):
                return _build(sources, parts, every)
        raise


def _build(sources: Sources, parts: Parts, files: list[str]) -> Path:
    """The files build fastest as one text. Where their private names clash, each is compiled on its own."""
    try:
        return legality.build_host(sources, _preprocessed(sources, files) + _MAIN)
    except BuildError:
        if len(files) == 1:
            raise
    if stray := parts.stray_copy(files):
        raise stray
    texts = [_preprocessed(sources, [name]) for name in files]
    texts[-1] += _MAIN
    return toolchain.build(sources, *texts)[0]
