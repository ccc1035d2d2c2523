"""The edits that let the host launch a kernel. They work on preprocessed text, and none of them moves a line.

A kernel's body is renamed, and its name goes to a stub with the same signature. So the compiler itself works out
template arguments, overloads and conversions. `k<<<n>>>(x)` becomes `k(x), launch(n)`. See include/wb_program.h.
"""

import re
from typing import NamedTuple

from ..rewrite import _MARKER, _STRING, _in_learners_code

_HEAD = re.compile(r"\bwb_global\b[^;{}()]*?(\w+)\s*(<[^;{}()]*>\s*)?\(")
_LAUNCH = re.compile(rf"{_STRING}|(?<!operator)<<\s*<(?P<slots>[^;]*?)>>\s*>\s*\(")
_MAIN = re.compile(rf"{_STRING}|(?P<head>\b(?:int|int32_t|auto)\s+main\s*\([^;{{}}]*\{{)")
_BRACKET = re.compile(rf"{_STRING}|[(){{}}]")
_DIRECTIVE = re.compile(r"^#.*$", re.MULTILINE)
_NAMED = re.compile(r"(.*[\w>*&.]\s*[\s*&.])(\w+)\s*(?:\[[^\]]*\]\s*)?", re.DOTALL)
_NO_TYPES = {"const", "volatile", "struct", "enum"}
_NO_NAMES = {"int", "char", "short", "long", "const", "__restrict", "__restrict__"}


class Definition(NamedTuple):
    """A kernel of the program."""

    name: str
    parameters: list[str]
    file: str
    line: int


def _closing(code: str, start: int) -> int:
    """Where the bracket that is open at `start` closes."""
    depth = 1
    for found in _BRACKET.finditer(code, start):
        depth += {"(": 1, "{": 1, ")": -1, "}": -1}.get(found[0], 0)
        if not depth:
            return found.start()
    return len(code)


def _place(code: str, offset: int) -> tuple[str, int]:
    """The file and line of an offset."""
    *_, marker = _MARKER.finditer(code, 0, offset)
    return marker[1], int(marker[0].split()[1]) + code.count("\n", marker.end(), offset)


def _one_line(code: str) -> str:
    return _DIRECTIVE.sub("", code).replace("\n", " ").strip()


def _items(text: str) -> list[str]:
    """The parts of a list of parameters."""
    items, depth, start = [], 0, 0
    for mark in re.finditer(r"<<|[<>(){},]", text):
        depth += {"<": 1, "(": 1, "{": 1, ">": -1, ")": -1, "}": -1}.get(mark[0], 0)
        if mark[0] == "," and depth <= 0:
            items.append(text[start : mark.start()])
            start = mark.end()
    return [item.strip() for item in (*items, text[start:]) if item.strip() not in ("", "void")]


def _with_name(parameter: str, spare: str) -> tuple[str, str]:
    """A parameter's declaration and its name. One that has no name gets the spare one."""
    declaration, *default = re.split(r"(?<![=!<>])=(?!=)", parameter, maxsplit=1)
    found = _NAMED.fullmatch(declaration)
    if found and found[2] not in _NO_NAMES and not _NO_TYPES.issuperset(found[1].split()):
        return parameter, found[2]
    return " = ".join([f"{declaration} {spare}", *default]), spare


def _stub(head: str, name: str, parameters: list[tuple[str, str]], number: int) -> str:
    """`head` is all that stands before the kernel's name."""
    head, instance = re.sub(r"\bwb_(?:global|aicore)\b", "", head), ""
    if template := re.match(r"\s*template\s*<(.*)>", head):
        named = [_with_name(item, f"wb_unnamed{place}") for place, item in enumerate(_items(template[1]))]
        arguments = [f"{own}..." if "..." in text else own for text, own in named]
        head = f"template <{', '.join(text for text, _ in named)}>{head[template.end() :]}"
        instance = f"<{', '.join(arguments)}>"
    names = [own for _, own in parameters]
    types = ", ".join(f"decltype({own})" for own in names)
    values = ", ".join(["__builtin_return_address(0)", *names])
    return (
        f" {head} {name}({', '.join(text for text, _ in parameters)}) {{"
        f" constexpr void (*wb_body)({types}) = &wb_entry_{name}{instance};"
        f" ::wb::Stub<{number}, wb_body>::call({values}); }}"
    )


def _with_stubs(code: str, kernels: list[Definition]) -> str:
    pieces, done = [], 0
    for found in _HEAD.finditer(code):
        closing = _closing(code, found.end())
        opening = re.compile(r"[;{]").search(code, closing)
        if found.start() < done or opening is None or opening[0] == ";":
            continue
        name, end = found[1], _closing(code, opening.end()) + 1
        pieces += [code[done : found.start(1)], "wb_entry_", code[found.start(1) : end]]
        done = end
        if found[2]:  # a specialisation, which the template's own stub reaches
            continue
        start = max(code.rfind(mark, 0, found.start()) for mark in ";{}") + 1
        items = _items(_one_line(code[found.end() : closing]))
        parameters = [_with_name(item, f"argument{place}") for place, item in enumerate(items)]
        names = [own.removeprefix("wb_") for _, own in parameters]
        kernel = Definition(name, names, *_place(code, found.start(1)))
        if kernel not in kernels:  # a header may bring it to several files
            kernels.append(kernel)
        pieces.append(_stub(_one_line(code[start : found.start(1)]), name, parameters, kernels.index(kernel)))
    return re.sub(r"\bwb_global\b", "", "".join([*pieces, code[done:]]))


def _with_launches(code: str) -> str:
    pieces, done = [], 0
    for found in _LAUNCH.finditer(code):
        if found["slots"] is None or found.start() < done:
            continue
        end = _closing(code, found.end()) + 1
        file, line = _place(code, found.start())
        line_ends = re.sub(r"^(?!# \d).*$", "", f" {found[0]}", flags=re.MULTILINE)
        launch = f', ::wb::launch({{"{file}", {line}}}, {_one_line(found["slots"])})'
        pieces += [code[done : found.start()], line_ends, "(", code[found.end() : end], launch]
        done = end
    return "".join([*pieces, code[done:]])


def launchable(text: str, kernels: list[Definition]) -> tuple[str, tuple[str, int] | None]:
    """The text to compile, and the place of its main if it has one. Its kernels join the list."""
    mains = []

    def enter_main(found: re.Match[str]) -> str:
        if found["head"] is None:
            return found[0]
        mains.append(_place(found.string, found.start()))
        return f"{found[0]} ::wb::enter_main();"

    def edit(code: str) -> str:
        return _MAIN.sub(enter_main, _with_launches(_with_stubs(code, kernels)))

    return _in_learners_code(text, edit), next(iter(mains), None)
