"""Which cores a C++ kernel runs on: what its entry declares, or else what its code shows.

The qualifiers and macros leave markers in the preprocessed text. See include/wb_cores.h.
"""

import re
from dataclasses import dataclass, field

from ..asc.ops.kernel_types import KernelType
from ..checks.findings import Finding
from ..machine.launch import Grouping
from ..machine.source import Site
from ..messages import Mistake, say
from .diagnostics import Sources
from .gaps import bare_code

UNKNOWN_TYPE = Mistake(
    "unsupported/kernel-type",
    "{name} is none of the kernel types that the emulator knows, so the kernel runs as if it declared none.",
    "The types are {known}.",
    severity="warning",
)
CUBE_ONLY_TOO_LATE = Mistake(
    "matmul/cube-only-too-late",
    "ASCENDC_CUBE_ONLY is defined after the Matmul header was included, so it has no effect. "
    "The Matmul object works in mixed mode, where GetBlockIdx counts two vector cores for each block.",
    'Define it above #include "lib/matmul_intf.h".',
    severity="warning",
)
VECTOR_WORK_SKIPPED = Mistake(
    "matmul/vector-work-skipped",
    "under ASCENDC_CUBE_ONLY no vector core gets past REGIST_MATMUL_OBJ, so the vector work after it never runs.",
    "Leave out ASCENDC_CUBE_ONLY, or put the macro and the product under `if ASCEND_IS_AIC`.",
)

# What the vendor's compiler defines in its build for each kind of core.
KIND_MACROS = {"vector": ("__DAV_C220_VEC__", "__DAV_VEC__"), "cube": ("__DAV_C220_CUBE__", "__DAV_CUBE__")}

_QUALIFIERS = {
    "vector": KernelType.AIV_ONLY,
    "cube": KernelType.AIC_ONLY,
    "0_1": KernelType.MIX_AIV_1_0,
    "1_0": KernelType.MIX_AIC_1_0,
    "1_1": KernelType.MIX_AIC_1_1,
    "1_2": KernelType.MIX_AIC_1_2,
}
_NAMED = {f"KERNEL_TYPE_{member.name}": member for member in KernelType}
_QUALIFIER = re.compile(r"\bwb_cores_(\w+)")
_TASK_TYPE = re.compile(r"\bwb_task_type\s*\{([^{},]*),([^{}]*)\}")
_REGISTRATION = re.compile(r"\bwb_matmul_mode\s*\{\s*(\w+)\s*,([^{}]*)\}")
_ENTRY = re.compile(r"\bwb_global\b[^;{}()]*?(\w+)\s*\([^;{}]*\)\s*\{")
_ASKS_KIND = re.compile(r"\b(?:ASCEND_IS_\w+|g_coreType|__DAV_\w+)\b")
_CUBE_WORK = re.compile(r"\b(?:Mmad|Fixpipe|Matmul|MatmulImpl)\b")
_BARE_ENGINE = re.compile(r"\bMatmulImpl\s*<|\bASCENDC_CUBE_ONLY\b[\s\S]*\bMatmulType\s*<")
_VECTOR_WORK = re.compile(r"::\s*(?:VECIN|VECOUT|VECCALC|LCM)\b|\bTBuf\s*<\s*>")
_FLAGS = re.compile(r"\bCrossCore(?:Set|Wait)Flag\b")
_VECTOR_BRANCH = re.compile(r"g_coreType\s*(?:==\s*[\w:]*AIV|!=\s*[\w:]*AIC)[\s)]*\{?\s*(?!return|[\s{)])")


@dataclass
class Cores:
    """What a kernel's source says about its cores."""

    types: dict[int | None, KernelType] = field(default_factory=dict)  # by tiling key; None is the default
    joins_cores: bool = False  # it has calls that only some types allow
    cube_build: bool = False  # a cube core may run it, and needs a program of its own
    vectors_return: bool = False  # every vector core ends at REGIST_MATMUL_OBJ
    workspace: str = "workspace"  # the parameter that brings the system workspace to a direct launch
    findings: list[Finding] = field(default_factory=list)

    def grouping(self, tiling_key: int) -> Grouping | None:
        """AIV_ONLY is written on many kernels that use SyncAll, so it binds only those that go further."""
        chosen = self.types.get(tiling_key, self.types.get(None))
        if chosen is None or (chosen is KernelType.AIV_ONLY and not self.joins_cores):
            return None
        return chosen.grouping


def without_markers(text: str) -> str:
    """The text for the compiler. Lines keep their numbers."""
    for marker in (_QUALIFIER, _TASK_TYPE, _REGISTRATION):
        text = marker.sub(lambda found: "\n" * found[0].count("\n"), text)
    return text


def read_cores(sources: Sources, text: str, entry: str, site: Site) -> Cores:
    """`text` is preprocessed for a vector core, and `site` is the first line of the entry."""
    files = {name: bare_code(file) for name, file in sources.files.items() if not name.startswith("op_host/")}
    code = "\n".join(files.values())
    head, body, outside = _split_at_entry(text, entry)
    cores = Cores(joins_cores=bool(_FLAGS.search(code)) or "REGIST_MATMUL_OBJ" in code)

    for key, name in _declared(head, outside + body):
        if name in _NAMED:
            cores.types[key] = _NAMED[name]
        else:
            cores.findings.append(Finding.of(UNKNOWN_TYPE(name=name, known=", ".join(_NAMED)), site))

    if marked := re.search(r"\b__kfc_workspace__\b[^,()]*?(\w+)\s*[,)]", code):
        cores.workspace = marked[1]

    registration = _REGISTRATION.search(body)
    if registration and registration[1] == "true":
        before, after = body[: registration.start()], body[registration.end() :]
        cores.vectors_return = before.count("{") - before.count("}") == 1  # the macro's own brace
        if cores.vectors_return and _VECTOR_BRANCH.search(after):
            place = _line_with(sources, files, r"\bREGIST_MATMUL_OBJ\b") or site
            cores.findings.append(Finding.of(VECTOR_WORK_SKIPPED(), place))
    if any(
        mode == "false" and macro.strip() != "ASCENDC_CUBE_ONLY"
        for mode, macro in _REGISTRATION.findall(text)
    ):
        place = _line_with(sources, files, r"#\s*define\s+ASCENDC_CUBE_ONLY\b") or site
        cores.findings.append(Finding.of(CUBE_ONLY_TOO_LATE(), place))

    if not registration and len(_ENTRY.findall(text)) == 1:
        registration = _REGISTRATION.search(outside)
    inferred = _inferred(code, registration[1] if registration else "")
    if inferred is not None and (registration or "REGIST_MATMUL_OBJ" not in code):  # or else a run shows it
        cores.types.setdefault(None, inferred)
    may_have_cubes = cores.joins_cores or any(each.grouping.cubes for each in cores.types.values())
    cores.cube_build = may_have_cubes and bool(_ASKS_KIND.search(code))
    return cores


def _split_at_entry(text: str, name: str) -> tuple[str, str, str]:
    """The entry's head, its body, and the learner's text that lies in no entry."""
    learners = re.search(r'^# [1-9]\d* "[^/<]', text, re.MULTILINE)
    text = bare_code(text[learners.start() :] if learners else text)
    head, body, outside, done = "", "", "", 0
    for found in _ENTRY.finditer(text):
        start = max(text.rfind(mark, 0, found.start()) for mark in ";{}") + 1
        end = _closing_brace(text, found.end())
        outside += text[done:start]
        done = end
        if found[1] == name:
            head, body = text[start : found.end()], text[found.end() : end]
    return head, body, outside + text[done:]


def _closing_brace(text: str, start: int) -> int:
    depth = 1
    for brace in re.finditer("[{}]", text[start:]):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return start + brace.start()
    return len(text)


def _declared(head: str, body: str) -> list[tuple[int | None, str]]:
    """Each tiling key with the name of its type. The macros come after the qualifier, which they override."""
    declared: list[tuple[int | None, str]] = []
    for qualifier in _QUALIFIER.findall(head):
        known = _QUALIFIERS.get(qualifier)
        declared.append((None, f"__mix__({qualifier.replace('_', ', ')})" if known is None else _name(known)))
    for key, given in _TASK_TYPE.findall(body):
        name = given.rpartition("::")[2].strip()
        if number := re.fullmatch(r"[\s(]*(0x[0-9a-f]+|\d+)[ul]*[\s)]*", key, re.IGNORECASE):
            declared.append((int(number[1], 16 if "x" in number[1].lower() else 10), name))
        elif key.strip():
            declared.append(
                (None, say("noun/type-for-key", "{name} for the key {key}", name=name, key=key.strip()))
            )
        else:
            declared.append((None, name))
    return declared


def _name(kernel_type: KernelType) -> str:
    return f"KERNEL_TYPE_{kernel_type.name}"


def _inferred(code: str, cube_only: str) -> KernelType | None:
    """Many a vector kernel starts by sending cube cores home, so a test of the kind alone makes no mixed kernel.

    `cube_only` is what REGIST_MATMUL_OBJ left in its marker, and is empty without one.
    """
    has_cube_side = _ASKS_KIND.search(code) and _CUBE_WORK.search(code)
    if cube_only == "false" or (has_cube_side and _FLAGS.search(code)):
        return KernelType.MIX_AIC_1_2
    if cube_only == "true":
        return KernelType.AIC_ONLY
    if has_cube_side:
        return KernelType.MIX_AIC_1_2 if _VECTOR_WORK.search(code) else KernelType.MIX_AIC_1_0
    return KernelType.AIC_ONLY if _BARE_ENGINE.search(code) else None


def _line_with(sources: Sources, files: dict[str, str], pattern: str) -> Site | None:
    for name, code in files.items():
        if found := re.search(pattern, code):
            return sources.site(name, code.count("\n", 0, found.start()) + 1)
    return None
