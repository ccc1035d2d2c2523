"""A new operator's kernel: it passes one input on to every output, tile by tile."""

from .prototype import MOST_QUEUES, Prototype, Tensor
from .words import ATTRIBUTE_KINDS, FLOATS, RESERVED, filled


def queued_inputs(op: Prototype) -> list[Tensor]:
    """The inputs that get a queue, as far as there are any."""
    first = sorted(op.inputs, key=lambda each: each is not op.source)[:MOST_QUEUES]
    return [each for each in op.inputs if each in first]


def buffer_count(op: Prototype) -> int:
    return 2 if 2 * max(len(op.inputs), len(op.outputs)) <= MOST_QUEUES else 1


def _type(tensor: Tensor) -> str:
    return f"DTYPE_{tensor.label.upper()}"


def _parameter(tensor: Tensor) -> str:
    """A name that may be a keyword, a macro or one of the kernel's own gets a suffix."""
    label = tensor.label
    is_taken = label in RESERVED or label.endswith(("Gm", "Length", "Addr", "_t"))
    return f"{label}Addr" if is_taken or (label[0].isupper() and len(label) > 1) else label


def _walks_lists(op: Prototype) -> bool:
    """Whether each tensor of the source has one of an output to go to."""
    has_list_output = any(each.param_type == "dynamic" for each in op.outputs)
    return op.source is not None and op.source.param_type == "dynamic" and has_list_output


def _binding(op: Prototype, tensor: Tensor, length: str) -> list[str]:
    label, address = tensor.label, _parameter(tensor)
    if tensor.param_type == "dynamic":
        return [f"{label}Length = BindItem({label}Gm, {address}, {'item' if _walks_lists(op) else 0});"]
    bind = f"{label}Gm.SetGlobalBuffer((__gm__ {_type(tensor)}*){address}, {label}Length);"
    if tensor.param_type == "optional":
        return [
            f"{label}Length = {address} == nullptr ? 0 : {length};",
            f"if ({label}Length > 0) {{",
            f"    {bind}",
            "}",
        ]
    return [f"{label}Length = {length};", bind]


def _bindings(op: Prototype) -> list[str]:
    lines = [line for each in op.inputs for line in _binding(op, each, f"plan.{each.name}Length")]
    lines.append(f"length = {op.source.name}Length;" if op.source else "length = plan.length;")
    length = "(item == 0 ? length : 0)" if _walks_lists(op) else "length"
    return lines + [line for each in op.outputs for line in _binding(op, each, length)]


def _computation(op: Prototype) -> list[str]:
    lines = ["// Each tensor above has `count` elements to work on, as in Abs(to, from, count)."]
    numbers = [f"plan.{each.name}Attr" for each in op.attributes if ATTRIBUTE_KINDS[each.kind].field]
    if numbers:
        lines.append(f"// The attributes: {', '.join(numbers)}.")
    for each in op.outputs:
        if op.source:
            lines.append(f"PassOn({each.label}Local, {op.source.label}Local, count);")
        else:
            words = f"(count * sizeof({_type(each)}) + 1) / 2"
            lines.append(f"Duplicate({each.label}Local.ReinterpretCast<uint16_t>(), uint16_t(0), {words});")
    return lines


def _helpers(op: Prototype) -> list[str]:
    names = []
    if op.source:
        names.append("copy")
        if any(each.types != op.source.types for each in op.outputs):
            names.append("convert")
    if _has_lists(op):
        names.append("list")
    return "".join(map(filled, names)).splitlines()


def _has_lists(op: Prototype) -> bool:
    return any(each.param_type == "dynamic" for each in op.inputs + op.outputs)


def _work(op: Prototype) -> list[str]:
    arguments = ", ".join(map(_parameter, op.inputs + op.outputs))
    if not (op.source and _walks_lists(op)):
        return [f"kernel.Bind({arguments});", "kernel.Process();"]
    return [
        f"for (uint32_t item = 0; item < ListTensorDesc((__gm__ void*){_parameter(op.source)}).GetSize(); ++item) {{",
        f"    kernel.Bind({arguments}, item);",
        "    kernel.Process();",
        "}",
    ]


def _copy(call: str, tensor: Tensor) -> str:
    return f"{call}({tensor.label}Queue, {tensor.label}Gm, {tensor.label}Length, offset, count);"


def _local(call: str, tensor: Tensor) -> str:
    return (
        f"LocalTensor<{_type(tensor)}> {tensor.label}Local = {tensor.label}Queue.{call}<{_type(tensor)}>();"
    )


def kernel_text(op: Prototype) -> str:
    inputs, outputs, tensors = queued_inputs(op), op.outputs, op.inputs + op.outputs
    parameters = ", ".join(f"GM_ADDR {_parameter(each)}" for each in tensors)
    return filled(
        "kernel",
        name=op.name,
        file=op.file,
        includes=['#include "kernel_operator_list_tensor_intf.h"'] if _has_lists(op) else [],
        helpers=_helpers(op),
        buffers=[
            f"pipe.InitBuffer({each.label}Queue, plan.buffers, plan.tileSize * sizeof({_type(each)}));"
            for each in inputs + outputs
        ],
        parameters=parameters,
        bind_parameters=f"{parameters}, uint32_t item" if _walks_lists(op) else parameters,
        bindings=_bindings(op),
        loads=[_copy("CopyIn", each) for each in inputs],
        stores=[_copy("CopyOut", each) for each in outputs],
        take=[
            *(_local("DeQue", each) for each in inputs),
            *(_local("AllocTensor", each) for each in outputs),
        ],
        computation=_computation(op),
        give=[
            *(f"{each.label}Queue.EnQue({each.label}Local);" for each in outputs),
            *(f"{each.label}Queue.FreeTensor({each.label}Local);" for each in inputs),
        ],
        members=[
            f"uint64_t {', '.join(f'{each.label}Length' for each in tensors)};",
            *(f"GlobalTensor<{_type(each)}> {each.label}Gm;" for each in tensors),
            *(f"TQue<TPosition::VECIN, 1> {each.label}Queue;" for each in inputs),
            *(f"TQue<TPosition::VECOUT, 1> {each.label}Queue;" for each in outputs),
        ],
        work=_work(op),
    )


def reference(op: Prototype, source: Tensor, variable: str) -> str:
    """What the kernel computes, as `check --ref` takes it. `variable` is the source's name there."""
    results = []
    for output in op.outputs:
        pairs = list(zip(source.types, output.types, strict=True))
        form = "{}"
        if all(given != "BOOL" and made == "BOOL" for given, made in pairs):
            form = "{} != 0"
        elif any(given in FLOATS for given, _ in pairs) and all("INT" in made for _, made in pairs):
            form = "np.trunc({})"
        if source.param_type != "dynamic":
            result = form.format(variable)
            results.append(f"[{result}]" if output.param_type == "dynamic" else result)
        elif output.param_type != "dynamic":
            results.append(form.format(f"{variable}[0]"))
        else:
            results.append(variable if form == "{}" else f"[{form.format('each')} for each in {variable}]")
    return ", ".join(results)
