"""The words of msopgen's JSON, and what C++ makes of them."""

from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

_INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
_REALS = ["float16", "float", "double", "bf16", *_INTEGERS]

TYPES = {name: name.upper() for name in [*_REALS, "bool", "complex64", "complex128"]} | {
    "half": "FLOAT16",
    "fp16": "FLOAT16",
    "float32": "FLOAT",
    "fp32": "FLOAT",
    "bfloat16": "BF16",
    "float64": "DOUBLE",
}
TYPE_GROUPS = {
    "numbertype": [*_REALS, "complex64", "complex128"],
    "basictype": [*_REALS, "complex64", "complex128"],
    "realnumbertype": _REALS,
    "indexnumbertype": ["int32", "int64"],
}
FLOATS = ("FLOAT16", "FLOAT", "DOUBLE", "BF16")
FORMATS = [
    "ND",
    "NCHW",
    "NHWC",
    "NC1HWC0",
    "NCDHW",
    "NDHWC",
    "NCL",
    "FRACTAL_NZ",
    "FRACTAL_Z",
    "HWCN",
    "NDC1HWC0",
]


class AttributeKind(NamedTuple):
    method: str  # of the OpDef
    nothing: Any  # the default, where the JSON has none
    field: str = ""  # its type in a tiling struct, if it is one number


ATTRIBUTE_KINDS = {
    "int": AttributeKind("Int", 0, "int64_t"),
    "float": AttributeKind("Float", 0.0, "float"),
    "bool": AttributeKind("Bool", False, "bool"),
    "string": AttributeKind("String", ""),
    "list_int": AttributeKind("ListInt", []),
    "list_float": AttributeKind("ListFloat", []),
    "list_bool": AttributeKind("ListBool", []),
    "list_list_int": AttributeKind("ListListInt", []),
}

# C++'s keywords, and the names that the headers and the templates need for themselves.
RESERVED = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t class compl
    concept const const_cast constexpr continue decltype default delete do double dynamic_cast else enum explicit
    export extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr
    operator or or_eq private protected public register reinterpret_cast requires return short signed sizeof static
    static_assert static_cast struct switch template this thread_local throw true try typedef typeid typename typeof
    union unsigned using virtual void volatile wchar_t while xor xor_eq
    half linux unix errno stdin stdout stderr main std wb block_idx block_num
    workspace tiling plan kernel pipe item length
    OpDef Input Output Attr AICore REQUIRED OPTIONAL DYNAMIC NULL EOF
""".split()  # noqa: SIM905


def filled(template: str, **fields: str | list[str]) -> str:
    """A file of templates/. A list's lines are all indented as its field is, and an empty list leaves no line."""
    lines = []
    for line in (files(__package__) / "templates" / f"{template}.txt").read_text("utf-8").splitlines():
        indent, _, name = line.partition("$")
        if isinstance(value := fields.get(name), list):
            lines += [(indent + each).rstrip() for each in value]
        else:
            lines.append(Template(line).substitute(fields))
    return "\n".join(lines) + "\n"
