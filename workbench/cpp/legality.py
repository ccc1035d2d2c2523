"""C++ that builds here and not with the vendor's compiler. libclang finds it (see `survey`), and this words it."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..checks.findings import Finding
from ..machine.source import Site
from ..messages import Mistake
from ..results.errors import BuildError
from . import rewrite, toolchain
from .building.surveys import SurveyError, survey_of
from .diagnostics import Sources

_NARROW_TYPE = re.compile(r"int(8|16)_t\b(?!\s*\*)|\bshort\b|signed char")
_MAY_NEED_WATCHES = re.compile(r"int(8|16)_t\s+\w|\bshort\b|signed char")  # a guess, which only saves time

_MISTAKES = (
    Mistake(
        "device-code/host-function",
        "{name} has no __aicore__, so it is a host function, and the vendor's compiler lets no kernel call it.",
        "Write `__aicore__ inline` in front of it.",
    ),
    Mistake(
        "device-code/host-lambda",
        "this lambda has no __aicore__, so it is a host function, and the vendor's compiler lets no kernel call it.",
        "Make it an `__aicore__ inline` function.",
    ),
    Mistake(
        "device-code/maths",
        "{name} belongs to the host's <cmath>, and the vendor's compiler lets no kernel call it.",
        "Use a vector instruction, such as Exp or Ln, or work the value out in the tiling function. "
        "A kernel has sqrt, abs, min and max, without std::.",
    ),
    Mistake(
        "device-code/library",
        "{name} belongs to the host's standard library, and the vendor's compiler lets no kernel use it.",
        "Use tensors, plain arrays and loops. A kernel has sqrt, abs, min and max, without std::.",
    ),
    Mistake(
        "device-code/heap",
        "{name} needs a heap, and a kernel has none.",
        "Take memory from a TBuf or a queue, or use an array of fixed size.",
    ),
    Mistake(
        "device-code/recursion",
        "this call leads back into {name}, and a kernel may not recurse.",
        "Write it as a loop.",
    ),
    Mistake(
        "device-code/virtual",
        "{name} is virtual, and a kernel may use no class with a virtual function or base.",
        "Choose with a template parameter or an `if`.",
    ),
    Mistake(
        "device-code/run-time-type",
        "{name} needs type information at run time, and a kernel has none.",
        "Choose with a template parameter and std::is_same.",
    ),
    Mistake(
        "device-code/exception",
        "{name} needs exceptions, which the vendor's compiler is unlikely to take in a kernel.",
        "Check the condition in the tiling function, or return early.",
        severity="warning",
    ),
    Mistake(
        "dtype/double",
        "this computes in double, or converts to or from it, which the vendor's compiler rejects in a kernel.",
        "Use float, and write 0.5f for 0.5.",
        severity="warning",
    ),
    Mistake(
        "dtype/unsigned-cast",
        "this converts {source} to {target}, and the vendor's compiler rejects casts between floating and unsigned types.",
        "Go through int32_t or int64_t, or convert in the tiling function.",
        severity="warning",
    ),
    Mistake(
        "dtype/half-arithmetic",
        "this is scalar arithmetic on half or bfloat16_t, which the vendor's compiler rejects.",
        "Cast to float first.",
        severity="warning",
    ),
)
_BY_CASE = {mistake.id.partition("/")[2]: mistake for mistake in _MISTAKES}
UNCHECKED = Mistake(
    "unsupported/no-survey",
    "this kernel was not checked for C++ that the vendor's compiler rejects, because libclang failed: {reason}",
    "This is no mistake in the kernel. `pip install --force-reinstall libclang` may mend it.",
    severity="advice",
)
WRAPPED = Mistake(
    "field-range/cpp-wrapped",
    "{value:,} does not fit the {kind}_t that takes it here, and wraps to {kept:,}.",
    "If this is a size, a count or an offset, give it a wider type, such as uint32_t.",
    severity="warning",
)


class _PlainBuild:
    """The build without watches. Most code needs none, so it is made on one core while the survey takes another."""

    def __init__(self, sources: Sources, *texts: str) -> None:
        self._sources, self._texts = sources, texts
        self._error: BuildError | None = None

    def start(self) -> None:
        if not any(map(_MAY_NEED_WATCHES.search, self._sources.files.values())):
            with suppress(BuildError):
                self.program()

    def program(self) -> Path:
        if self._error:
            raise self._error
        try:
            return _build(self._sources, *self._texts)
        except BuildError as error:
            self._error = error
            raise


def build(sources: Sources, text: str, entry: Site) -> tuple[Path, list[Finding]]:
    """The program for a kernel's text, and what the vendor's compiler would say of it."""
    plain = _PlainBuild(sources, text)
    try:
        surveyed, survey = _survey_with_repairs(text, plain.start)
    except SurveyError as error:
        return plain.program(), [Finding.of(UNCHECKED(reason=error), entry)]
    program = _build_watched(sources, surveyed, survey["watches"]) or plain.program()
    facts = survey["facts"]
    if _defines_aicore(sources, text):
        facts = [fact for fact in facts if not fact[0].startswith("host-")]
    return program, _findings(sources, facts)


def build_host(sources: Sources, text: str) -> Path:
    """The program for an operator's host code. It may hold any C++, so only its narrow integers matter."""
    host_files = (code for name, code in sources.files.items() if not re.match(r"op_kernel/.*\.cpp", name))
    if any(map(_NARROW_TYPE.search, host_files)):
        with suppress(SurveyError):
            if watched := _build_watched(sources, text, survey_of(text)["watches"]):
                return watched
    return _build(sources, text)


def build_program(
    sources: Sources, texts: Sequence[str], main: Site
) -> tuple[Path, dict[str, list[Finding]]]:
    """A whole program, and what the vendor's compiler would say of each kernel, or under "" of them all."""
    watched, findings = list(texts), {}
    plain = _PlainBuild(sources, *texts)
    for place, text in enumerate(texts):
        if "&wb_entry_" not in text:
            continue
        try:
            surveyed, survey = _survey_with_repairs(text, plain.start)
        except SurveyError as error:
            findings[""] = [Finding.of(UNCHECKED(reason=error), main)]
            continue
        if survey["watches"]:
            watched[place] = rewrite.with_watches(surveyed, survey["watches"])
        for kernel, facts in survey["kernels"].items():
            if _defines_aicore(sources, text):
                facts = [fact for fact in facts if not fact[0].startswith("host-")]
            findings[kernel] = _findings(sources, facts)
    if watched != list(texts):
        with suppress(BuildError):
            return _build(sources, *watched), findings
    return plain.program(), findings


def _build_watched(sources: Sources, surveyed: str, watches: Sequence[Any]) -> Path | None:
    """None also if the build with watches fails, since the error must be that of the learner's own text."""
    if watches:
        with suppress(BuildError):
            return _build(sources, rewrite.with_watches(surveyed, watches))
    return None


def _build(sources: Sources, *texts: str) -> Path:
    return toolchain.build(sources, *map(rewrite.without_aicore, texts))[0]


def _defines_aicore(sources: Sources, text: str) -> bool:
    """Whether the learner's own macro has replaced ours, which hides what is marked."""
    return "wb_aicore" not in text and any("__aicore__" in file for file in sources.files.values())


def _findings(sources: Sources, facts: Sequence[Any]) -> list[Finding]:
    """One for each rule and line: the first in the table."""
    found: dict[tuple[str, Site], Finding] = {}
    for case, file, line, fields in sorted(facts, key=lambda fact: (*fact[1:3], [*_BY_CASE].index(fact[0]))):
        if site := sources.site(file, line):
            finding = Finding.of(_BY_CASE[case](**fields), site)
            found.setdefault((finding.rule, site), finding)
    return list(found.values())


def _survey_with_repairs(text: str, meanwhile: Callable[[], None]) -> tuple[str, Any]:
    survey = survey_of(text, meanwhile)
    mended = rewrite.repaired(text, survey["errors"])
    return (text, survey) if mended == text else (mended, survey_of(mended))
