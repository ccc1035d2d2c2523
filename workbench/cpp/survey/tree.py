"""A preprocessed text as libclang's syntax tree, and the questions that are asked of its nodes."""

import ctypes
import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

from clang.cindex import Cursor, CursorKind, Diagnostic, SourceLocation, Type, TypeKind, conf

from .parsing import BASE_NAME, MARKER, NAME, parse

_NUMBERS = {
    TypeKind.BOOL: "bool",
    TypeKind.FLOAT: "float",
    TypeKind.DOUBLE: "double",
    TypeKind.LONGDOUBLE: "double",
}
_SIGNED = {TypeKind.CHAR_S, TypeKind.SCHAR, TypeKind.SHORT, TypeKind.INT, TypeKind.LONG, TypeKind.LONGLONG}
_UNSIGNED = {
    TypeKind.CHAR_U,
    TypeKind.UCHAR,
    TypeKind.USHORT,
    TypeKind.UINT,
    TypeKind.ULONG,
    TypeKind.ULONGLONG,
}
_HALVES = {"wb::Narrow<10>": "half", "wb::Narrow<7>": "bfloat16_t"}
_SCOPES = {CursorKind.NAMESPACE, CursorKind.LINKAGE_SPEC, CursorKind.STRUCT_DECL, CursorKind.CLASS_DECL}

CASTS = {CursorKind.CSTYLE_CAST_EXPR, CursorKind.CXX_STATIC_CAST_EXPR, CursorKind.CXX_FUNCTIONAL_CAST_EXPR}
IMPLICIT = CursorKind.UNEXPOSED_EXPR  # what the compiler puts round an expression, such as a conversion
FUNCTIONS = {
    CursorKind.FUNCTION_DECL,
    CursorKind.CXX_METHOD,
    CursorKind.CONSTRUCTOR,
    CursorKind.DESTRUCTOR,
    CursorKind.CONVERSION_FUNCTION,
}

# The Python bindings leave these out.
_evaluate = ctypes.CFUNCTYPE(ctypes.c_void_p, Cursor)(("clang_Cursor_Evaluate", conf.lib))
_as_integer = ctypes.CFUNCTYPE(ctypes.c_longlong, ctypes.c_void_p)(
    ("clang_EvalResult_getAsLongLong", conf.lib)
)


class Unit:
    """Offsets in the tree are offsets in the text."""

    def __init__(self, scratch: Path, folders: list[str]) -> None:
        self.text = text = (scratch / "text").read_bytes()
        self.is_kernel = b"&wb_entry_" in text  # or else an operator's host code
        self.is_program = b"::wb::Stub<" in text  # which has any number of kernels
        self._markers = list(MARKER.finditer(text))
        self._starts = [marker.end() for marker in self._markers]
        self._tree = parse(text, scratch, folders)

    def entry(self) -> Cursor:
        """The function whose address the last line of the text takes."""
        file = self._tree.get_file(NAME)
        location = SourceLocation.from_offset(self._tree, file, self.text.rindex(b"&wb_entry_") + 1)
        function = Cursor.from_location(self._tree, location).referenced
        if kind(function) not in FUNCTIONS:
            raise LookupError(self.between(location.offset, len(self.text)))
        return function

    def launched_entries(self) -> Iterator[Cursor]:
        """A whole program's kernels, a template once for each instantiation that the host's code leads to."""
        waiting, seen = list(self.plain_functions()), []
        while waiting:
            function = waiting.pop()
            if function in seen:
                continue
            seen.append(function)
            if function.spelling.startswith("wb_entry_"):
                yield function
                continue
            for node in function.walk_preorder():
                is_name = kind(node) in (CursorKind.DECL_REF_EXPR, CursorKind.CALL_EXPR)
                if is_name and kind(node.referenced) in FUNCTIONS:
                    definition = node.referenced.get_definition()
                    if definition is not None and self.is_learners(definition):
                        waiting.append(definition)

    def plain_functions(self, scope: Cursor | None = None) -> Iterator[Cursor]:
        """All the learner's functions that are no templates."""
        for node in (self._tree.cursor if scope is None else scope).get_children():
            if kind(node) in _SCOPES and self.is_learners(node):
                yield from self.plain_functions(node)
            elif kind(node) in FUNCTIONS and node.is_definition() and self.is_learners(node):
                yield node

    def place(self, location: SourceLocation) -> tuple[str, int]:
        """The file and line. The file is "" in a system header, absolute in ours, and relative in the learner's."""
        if location.file is not None and location.file.name == BASE_NAME:
            return BASE_NAME, 0
        if location.file is None or location.file.name != NAME:
            return "", 0
        marker = self._markers[bisect_right(self._starts, location.offset) - 1]
        line = int(marker[1]) + self.text.count(b"\n", marker.end() + 1, location.offset)
        return marker[2].decode("unicode_escape").encode("latin-1").decode("utf-8", "replace"), line

    def is_system(self, node: Cursor) -> bool:
        return not self.place(node.location)[0]

    def is_learners(self, node: Cursor) -> bool:
        return _is_learners(self.place(node.location)[0])

    def between(self, start: int, end: int) -> str:
        return MARKER.sub(b"", self.text[start:end]).decode("utf-8", "replace").strip()

    def source(self, node: Cursor) -> str:
        return self.between(node.extent.start.offset, node.extent.end.offset)

    def operator(self, node: Cursor) -> str:
        """The sign of a built-in operator with two operands."""
        left, right = node.get_children()
        return self.between(left.extent.end.offset, right.extent.start.offset)

    def _own_errors(self) -> Iterator[Diagnostic]:
        for each in self._tree.diagnostics:
            if each.severity >= Diagnostic.Error and _is_learners(self.place(each.location)[0]):
                yield each

    def errors(self) -> str:
        return "\n".join(f"error: {each.spelling}" for each in self._own_errors())

    def misread_names(self) -> set[str]:
        """The names at which libclang stumbled, as when a function of the learner's has the name of one of libc's."""
        starts = (each.location.offset for each in self._own_errors())
        return {re.split(r"\W", self.between(start, start + 80))[0] for start in starts}


def _is_learners(file: str) -> bool:
    return bool(file) and not file.startswith(("/", "<"))


def kind(node: Cursor | None) -> CursorKind | None:
    """None also for the few kinds that the bindings have no name for."""
    try:
        return None if node is None else node.kind
    except ValueError:
        return None


def number_type(type_: Type) -> str:
    """Such as "uint16_t", "half" or "double". Empty for what is no number."""
    plain = type_.get_canonical()
    try:
        family = plain.kind
    except ValueError:
        return ""
    if family in _SIGNED:
        return f"int{plain.get_size() * 8}_t"
    if family in _UNSIGNED:
        return f"uint{plain.get_size() * 8}_t"
    return _NUMBERS.get(family) or _HALVES.get(plain.spelling.removeprefix("const "), "")


def operand(node: Cursor) -> Cursor | None:
    """What a cast or an implicit node encloses."""
    children = list(node.get_children())
    if children and (kind(node) in CASTS or (kind(node) == IMPLICIT and len(children) == 1)):
        return children[-1]
    return None


def as_written(node: Cursor) -> Cursor:
    """An expression without its brackets, and without what the compiler put round it."""
    while kind(node) in (IMPLICIT, CursorKind.PAREN_EXPR) and len(children := list(node.get_children())) == 1:
        node = children[0]
    return node


def is_constant(node: Cursor) -> bool:
    """Whether the compiler can work out this number."""
    return bool(_evaluate(node))


def constant_integer(node: Cursor) -> int | None:
    """The value of an integer or a bool, if the compiler can work it out."""
    result = _evaluate(node) if number_type(node.type).startswith(("bool", "int", "uint")) else None
    return _as_integer(result) if result else None


def template_of(node: Cursor) -> Cursor | None:
    """What a class or a function was instantiated from."""
    return conf.lib.clang_getSpecializedCursorTemplate(node)
