"""The aclnn_<name>.h of each operator that a program calls. The vendor's build generates them too."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ...messages import say
from ..diagnostics import Sources
from ..gaps import bare_code
from ..operator import CppOperator
from ..parts import Parts, snake_case
from ..project import ProjectError, read_operator
from .sources import PathName

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]aclnn_(\w+)\.h[">]', re.MULTILINE)
_ATTRIBUTE_TYPES = {
    "Int": "int64_t",
    "Float": "double",
    "Bool": "bool",
    "String": "const char*",
    "ListInt": "const aclIntArray*",
    "ListFloat": "const aclFloatArray*",
    "ListBool": "const aclBoolArray*",
}
_HEADER = """#pragma once
inline aclnnStatus aclnn{name}GetWorkspaceSize({parameters}, uint64_t* wb_size, aclOpExecutor** wb_executor, WB_HERE) {{
    return ::wb::prepare_operator(wb_site, "{name}", wb_size, (void**)wb_executor, {arguments});
}}
inline aclnnStatus aclnn{name}(void* wb_workspace, uint64_t wb_size, aclOpExecutor* wb_executor,
                               aclrtStream wb_stream, WB_HERE) {{
    return ::wb::Call(wb_site)("run_operator", "{name}", ::wb::address(wb_workspace), wb_size, ::wb::address(wb_executor),
                               ::wb::address(wb_stream));
}}"""


class Slot(NamedTuple):
    """A parameter of aclnn<Op>GetWorkspaceSize."""

    name: str
    cpp_type: str
    is_tensor: bool
    optional: bool


def slots_of(op: CppOperator) -> list[Slot]:
    """Inputs, attributes, then outputs. An output that is an input is not given again."""
    inputs: list[Slot] = []
    outputs: list[Slot] = []
    for each in op._parameters:
        if not each.same_as:
            cpp_type = "const aclTensorList*" if each.dynamic else "const aclTensor*"
            (outputs if each.is_output else inputs).append(Slot(each.name, cpp_type, True, each.optional))
    attributes = []
    for name, attribute in op._declared.attributes.items():
        if attribute.kind not in _ATTRIBUTE_TYPES:
            raise ProjectError(
                say(
                    "aclnn/attribute-kind",
                    "{name} is a {kind}, and the emulator's aclnn has no such attributes",
                    name=name,
                    kind=attribute.kind,
                )
            )
        attributes.append(Slot(name, _ATTRIBUTE_TYPES[attribute.kind], False, attribute.default is not None))
    return [*inputs, *attributes, *outputs]


def operator_headers(operators: Iterable[CppOperator]) -> dict[str, str]:
    headers = {}
    for op in operators:
        named = [(slot.cpp_type, f"wb_{place}") for place, slot in enumerate(slots_of(op))]
        parameters = ", ".join(f"{kind} {name}" for kind, name in named)
        arguments = ", ".join(f"::wb::or_null({name})" if "acl" in kind else name for kind, name in named)
        text = _HEADER.format(name=op.__name__, parameters=parameters, arguments=arguments)
        headers[f"aclnn_{snake_case(op.__name__)}.h"] = text
    return headers


def called_operators(program: Sources, project: PathName | None) -> list[CppOperator]:
    """The project's operators whose headers the program includes."""
    code = "\n".join(program.files.values())
    own = {name.rpartition("/")[2] for name in program.files}
    stems = [stem for stem in dict.fromkeys(_INCLUDE.findall(code)) if f"aclnn_{stem}.h" not in own]
    if project is None:
        if stems and "GetWorkspaceSize" in bare_code(code):
            raise ProjectError(
                say(
                    "aclnn/no-project",
                    "aclnn_{stem}.h is generated from an operator project. Give its folder with --project DIR, "
                    "or in Python with project=",
                    stem=stems[0],
                )
            )
        return []
    files = read_operator(project)
    sources = Sources(files.files, str(files.origin))
    names = {snake_case(name): name for name in Parts(sources).operators()}
    if not names.keys() & stems:
        raise ProjectError(
            say(
                "aclnn/not-included",
                "the program includes none of the headers that {path} generates: {headers}",
                path=project,
                headers=", ".join(f"aclnn_{stem}.h" for stem in names),
            )
        )
    return [CppOperator(sources, None, names[stem]) for stem in stems if stem in names]
