"""A new operator's tiling struct and host file."""

import re
from typing import Any

from .kernel import buffer_count, queued_inputs
from .prototype import Attribute, Prototype, Tensor
from .words import ATTRIBUTE_KINDS, filled

_PLAIN_CHARACTER = re.compile(r"[A-Za-z0-9 _.,:=+-]")
_BITS_NOT_IN_THE_NAME = {"FLOAT": 32, "DOUBLE": 64, "BOOL": 8}


def _literal(value: Any, kind: str) -> str:
    if kind.startswith("list_"):
        return "{" + ", ".join(_literal(each, kind.removeprefix("list_")) for each in value) + "}"
    if kind == "string":
        characters = map(chr, value.encode())
        return '"' + "".join(c if _PLAIN_CHARACTER.match(c) else f"\\{ord(c):03o}" for c in characters) + '"'
    if kind == "bool":
        return "true" if value else "false"
    return f"{float(value)!r}f" if kind == "float" else str(value)


def _widest(tensor: Tensor) -> int:
    """In bytes."""
    return max(_BITS_NOT_IN_THE_NAME.get(kind) or int(re.sub(r"\D", "", kind)) for kind in tensor.types) // 8


def _accessor(op: Prototype, tensor: Tensor, what: str, item: str = "0") -> str:
    """GetInput... counts the tensors that are present, so it serves only where all are required."""
    index = op.inputs.index(tensor)
    if all(each.param_type == "required" for each in op.inputs):
        return f"context->GetInput{what}({index})"
    if tensor.param_type == "dynamic":
        return f"context->GetDynamicInput{what}({index}, {item})"
    return f"context->Get{tensor.param_type.title()}Input{what}({index})"


def _attribute_line(index: int, attribute: Attribute) -> str:
    kind = ATTRIBUTE_KINDS[attribute.kind]
    if kind.field:
        return f"plan->{attribute.name}Attr = *context->GetAttrs()->Get{kind.method}({index});"
    getters = {"String": "GetStr", "ListBool": "GetAttrPointer<gert::TypedContinuousVector<bool>>"}
    getter = getters.get(kind.method, f"Get{kind.method}")
    return f"// The attribute {attribute.name} is context->GetAttrs()->{getter}({index})."


def _assignments(op: Prototype) -> list[str]:
    lines = [
        f"plan->{each.name}Length = LengthOf({_accessor(op, each, 'Shape')});"
        for each in op.inputs
        if each.param_type != "dynamic"
    ]
    lines += [_attribute_line(index, each) for index, each in enumerate(op.attributes)]
    if op.source is None:
        return [*lines, "const uint64_t length = plan->length = LengthOf(context->GetOutputShape(0));"]
    if op.source.param_type == "dynamic":
        return [*lines, f"const uint64_t length = LengthOf({_accessor(op, op.source, 'Shape')});"]
    return [*lines, f"const uint64_t length = plan->{op.source.name}Length;"]


def _for_each_output(op: Prototype, statements: list[str]) -> list[str]:
    """One statement for each output, with `@` for its index. A dynamic one has as many indices as tensors."""
    if all(each.param_type == "required" for each in op.outputs):
        return [statement.replace("@", str(index)) for index, statement in enumerate(statements)]
    lines = []
    for index, (output, statement) in enumerate(zip(op.outputs, statements, strict=True)):
        place = f"{output.label}Place"
        lines += [
            f"const auto* {place} = context->GetIrOutputInstanceInfo({index});",
            f"for (size_t item = 0; item < {place}->GetInstanceNum(); ++item) {{",
            "    " + statement.replace("@", f"{place}->GetInstanceStart() + item"),
            "}",
        ]
    return lines


def _shapes(op: Prototype) -> list[str]:
    if op.source is None:
        return _for_each_output(op, ["*context->GetOutputShape(@) = gert::Shape({1});"] * len(op.outputs))
    lines = []
    if op.source.param_type == "optional":
        lines = [f"if ({_accessor(op, op.source, 'Shape')} == nullptr) {{", "    return GRAPH_FAILED;", "}"]
    items = ["item" if each.param_type == "dynamic" else "0" for each in op.outputs]
    shapes = [_accessor(op, op.source, "Shape", item) for item in items]
    return lines + _for_each_output(op, [f"*context->GetOutputShape(@) = *{shape};" for shape in shapes])


def _type_of(op: Prototype, output: Tensor) -> str | None:
    """None if only the OpDef's lists can tell."""
    for each in op.inputs:
        if each.types == output.types and each.param_type != "optional":
            return _accessor(op, each, "DataType")
    return f"DT_{output.types[0]}" if len(set(output.types)) == 1 else None


def _infer_types(op: Prototype) -> list[str]:
    types = [_type_of(op, each) for each in op.outputs]
    if None in types:
        return []
    body = _for_each_output(op, [f"context->SetOutputDataType(@, {kind});" for kind in types])
    head = f"static graphStatus Infer{op.name}Type(gert::InferDataTypeContext* context) {{"
    return ["", head, *(f"    {line}" for line in body), "    return GRAPH_SUCCESS;", "}"]


def _definition(op: Prototype) -> list[str]:
    lines = []
    for call, tensors in (("Input", op.inputs), ("Output", op.outputs)):
        for each in tensors:
            types = ", ".join(f"ge::DT_{kind}" for kind in each.types)
            formats = ", ".join(f"ge::FORMAT_{layout}" for layout in each.formats)
            lines += [
                f'{call}("{each.name}")',
                f"    .ParamType({each.param_type.upper()})",
                f"    .DataType({{{types}}})",
                f"    .Format({{{formats}}});",
            ]
    for attribute in op.attributes:
        value = f"{ATTRIBUTE_KINDS[attribute.kind].method}({_literal(attribute.default, attribute.kind)})"
        lines.append(f'Attr("{attribute.name}").AttrType({attribute.param_type.upper()}).{value};')
    lines.append(f"SetInferShape(ge::Infer{op.name}Shape);")
    if _infer_types(op):
        lines.append(f"SetInferDataType(ge::Infer{op.name}Type);")
    return lines


def tiling_text(op: Prototype) -> str:
    fields = [f"uint64_t {each.name}Length;" for each in op.inputs if each.param_type != "dynamic"]
    if op.source is None:
        fields.append("uint64_t length;")
    for attribute in op.attributes:
        if kind := ATTRIBUTE_KINDS[attribute.kind].field:
            fields.append(f"{kind} {attribute.name}Attr;")
    return filled("tiling", name=op.name, fields=fields)


def host_text(op: Prototype) -> str:
    return filled(
        "host",
        name=op.name,
        file=op.file,
        buffers=str(buffer_count(op)),
        nbytes=str(sum(map(_widest, queued_inputs(op) + op.outputs))),
        assignments=_assignments(op),
        shapes=_shapes(op),
        infer_types=_infer_types(op),
        definition=_definition(op),
    )
