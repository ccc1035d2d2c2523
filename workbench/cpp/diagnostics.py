"""From the compiler's output to one finding at the learner's line."""

import posixpath
import re
from collections.abc import Mapping

from .. import asc
from ..asc.ops import missing
from ..checks.findings import Finding
from ..machine.source import Site, caller_site
from ..results.errors import BuildError, KernelError, host_error

_LINE = re.compile(r"^(.+?):(\d+):(?:\d+:)?\s+(?:(?:fatal )?(error|warning|note): )?(.*)$", re.MULTILINE)
_UNKNOWN = re.compile(
    r"not (?:been )?declared|not a member|does not name|undeclared"
    r"|no (?:member|template|type) named|unknown type|no matching"
)
_LACKED = missing.lacked_in_cpp(asc.__all__)
_PLAINER = {
    r" \{aka '[^']*'\}| \(aka '[^']*'\)| \[with [^\]]*\]|AscendC::|wb_entry_|wb_own_|wb_(?=printf|[yj][01n]|gamma)": "",
    r"wb::Narrow<10>": "half",
    r"wb::Narrow<7>": "bfloat16_t",
    r"(?:const )?wb::Tensor&?|wb::In\b": "tensor",
    r"wb::Int\b": "integer",
    r"wb::Number\b": "number",
}
_HINTS = {
    "wb_tiling_type": (
        "GET_TILING_DATA has no struct to read.",
        "Put REGISTER_TILING_DEFAULT(YourStruct); in the entry.",
    ),
    "explicit specialization in non-namespace scope": (
        "g++ does not take an explicit specialisation inside a class.",
        "Move it below the class, use `if constexpr`, or build with CXX=clang++.",
    ),
}


class Sources:
    """The learner's files, by the relative names under which the compiler sees them."""

    def __init__(self, files: Mapping[str, str], origin: str) -> None:
        self.files, self._origin = files, origin
        self._lines = {name: text.split("\n") for name, text in files.items()}
        self._sites: dict[tuple[str, int], Site | None] = {}

    def site(self, file: str, line: int) -> Site | None:
        """None for a line of our own headers."""
        if (file, line) not in self._sites:
            name = posixpath.normpath(file)
            known = name in self._lines
            self._sites[file, line] = (
                Site(posixpath.join(self._origin, name), line, self._lines[name]) if known else None
            )
        return self._sites[file, line]

    def match(self, path: str, line: int) -> Site | None:
        """The same for a path from debugging information, which has some folder in front."""
        return next((self.site(name, line) for name in self.files if path.endswith(f"/{name}")), None)


def build_error(site: Site | None, message: str, hint: str, rule: str = "compile") -> KernelError:
    return host_error(Finding(rule, "error", site or caller_site(), message, hint), BuildError)


def compile_error(sources: Sources, output: str) -> KernelError:
    rows = [(sources.site(file, int(line)), kind, text) for file, line, kind, text in _LINE.findall(output)]
    errors = [index for index, (_, kind, _) in enumerate(rows) if kind == "error"]
    if not errors:  # the linker's
        undefined = re.search(r"undefined reference to .(.*).$", output, re.MULTILINE)
        text = f"{undefined[1]} is declared but never defined." if undefined else output.strip()[-400:]
        return build_error(None, text, "Define it in this file, or in a header that it includes.")
    for index in errors:
        site, _, text = rows[index]
        names = re.findall(r"\w+", text.partition("; did you mean")[0].partition("(")[0])
        lacked = next((name for name in names if name in _LACKED), None)
        if lacked and _UNKNOWN.search(text):
            fault = missing.unsupported(lacked)
            return build_error(site, fault.message, fault.hint, fault.rule)

    # An error inside our headers belongs to the learner's line that led there: g++ names it before, and clang after.
    site, _, text = rows[errors[0]]
    nearby = [row[0] for row in rows[: errors[0]] if not row[1]][::-1] + [row[0] for row in rows[errors[0] :]]
    site = site or next(filter(None, nearby), None)
    if reason := re.search(r"wb-tiling: ([^\"]*)", text):
        return build_error(
            site, f"{reason[1]}.", "Only the struct's bytes travel. Use numbers, bool, arrays and structs."
        )
    for symptom, (message, hint) in _HINTS.items():
        if symptom in text:
            return build_error(site, message, hint)
    for noise, plain in _PLAINER.items():
        text = re.sub(noise, plain, text)
    more = " Further errors may follow from this one." * (len(errors) > 1)
    return build_error(site, text[:400], f"This is the compiler's own message.{more}")


def warnings_of(sources: Sources, output: str) -> list[Finding]:
    """What builds here, and would not with the vendor's compiler."""
    rows = _LINE.findall(output)
    sites = (
        sources.site(file, int(line))
        for file, line, kind, text in rows
        if kind == "warning" and "wb-narrow" in text
    )
    message = "this is scalar arithmetic on half or bfloat16_t, which the vendor's compiler rejects."
    return [
        Finding("dtype", "warning", site, message, "Cast to float first.")
        for site in dict.fromkeys(sites)
        if site
    ]
