"""A walk from the kernel's entry through all the learner's code that it reaches, noting what the chip cannot do."""

import re
from typing import Any

from clang.cindex import Cursor, CursorKind, Type, TypeKind

from .tree import (
    CASTS,
    FUNCTIONS,
    IMPLICIT,
    Unit,
    as_written,
    constant_integer,
    is_constant,
    kind,
    number_type,
    operand,
    template_of,
)

_HALVES = ("half", "bfloat16_t")
_REALS = ("float", *_HALVES)
_ARITHMETIC = ("+", "-", "*", "/", "+=", "-=", "*=", "/=")
_HEAP = {
    "malloc",
    "calloc",
    "realloc",
    "free",
    "aligned_alloc",
    "posix_memalign",
    "operator new",
    "operator delete",
}
_BUILT_IN = {"sqrt", "abs"}  # the vendor's compiler has these itself, without `std::`
# What the standard library does at compile time, by the name of the function or of its class.
_NO_CALL = {"forward", "numeric_limits", "integral_constant", "initializer_list"}
_NEVER_RUN = {
    CursorKind.CXX_UNARY_EXPR,  # sizeof, alignof and noexcept
    CursorKind.STATIC_ASSERT,
    CursorKind.TYPE_ALIAS_DECL,
    CursorKind.TYPEDEF_DECL,
    CursorKind.ENUM_DECL,
    CursorKind.STRUCT_DECL,  # the functions of these three are entered where they are called
    CursorKind.CLASS_DECL,
    CursorKind.LAMBDA_EXPR,
    CursorKind.PARM_DECL,
}
_FORBIDDEN = {
    CursorKind.CXX_DELETE_EXPR: ("heap", "delete"),
    CursorKind.CXX_DYNAMIC_CAST_EXPR: ("run-time-type", "dynamic_cast"),
    CursorKind.CXX_TYPEID_EXPR: ("run-time-type", "typeid"),
    CursorKind.CXX_THROW_EXPR: ("exception", "throw"),
    CursorKind.CXX_TRY_STMT: ("exception", "try"),
}


class DeviceCode:
    """Each of `facts` is a case, a file, a line, and the fields of its sentence."""

    def __init__(self, unit: Unit) -> None:
        self.facts: list[tuple[str, str, int, dict[str, Any]]] = []
        self.functions: list[Cursor] = []  # all that were reached, a template once for each instantiation
        self._unit = unit
        self._callers: list[Cursor] = []
        self._classes: set[str] = set()
        self._widened_by_us: list[range] = []  # expressions that are double only through libc's sqrt
        self._misread = unit.misread_names()

    def _note(self, case: str, node: Cursor, **fields: Any) -> None:
        if self._unit.is_learners(node):
            self.facts.append((case, *self._unit.place(node.location), fields))

    def enter(self, function: Cursor) -> None:
        definition = function.get_definition()
        if definition is None or definition in self.functions:
            return
        self.functions.append(definition)
        self._callers.append(definition)
        for child in definition.get_children():
            # Other expressions here belong to the signature, as in decltype(...).
            if kind(child) == CursorKind.COMPOUND_STMT or kind(definition) == CursorKind.CONSTRUCTOR:
                self._visit(child)
        self._callers.pop()

    def _visit(self, node: Cursor) -> None:
        what = kind(node)
        if what in _NEVER_RUN:
            return
        children = list(node.get_children())
        if what == CursorKind.CALL_EXPR:
            if node.spelling == "check" and self._unit.source(node).startswith("::wb::"):
                return  # the chip never compiles what is inside an ASSERT
            self._call(node)
        elif what in (CursorKind.DECL_REF_EXPR, CursorKind.MEMBER_REF_EXPR):
            if kind(node.referenced) in FUNCTIONS:
                self._use(node.referenced, node)
            children = children if what == CursorKind.MEMBER_REF_EXPR else []  # template arguments
        elif what in (CursorKind.VAR_DECL, CursorKind.FIELD_DECL):
            children = self._initialiser(node, children)
            self._object(node.type, node)
        elif what in (CursorKind.IF_STMT, CursorKind.CONDITIONAL_OPERATOR):
            children = self._live_branches(children)
        elif what == CursorKind.CASE_STMT:
            children = children[1:]
        elif what == CursorKind.CXX_NEW_EXPR:
            if not re.match(r"(::)?\s*new\s*\((?!\s*(std::)?nothrow)", self._unit.source(node)):  # in place
                self._note("heap", node, name="new")
        elif what in _FORBIDDEN:
            case, name = _FORBIDDEN[what]
            self._note(case, node, name=name)
        elif what in (CursorKind.BINARY_OPERATOR, CursorKind.COMPOUND_ASSIGNMENT_OPERATOR):
            self._arithmetic(node, *children)
        elif (what in CASTS or what == IMPLICIT) and (inner := operand(node)) is not None:
            self._conversion(node, inner)
            if what in CASTS:
                self._cast(node, inner)
            children = [inner]
        for child in children:
            self._visit(child)

    def _initialiser(self, variable: Cursor, children: list[Cursor]) -> list[Cursor]:
        """What of a declaration is worked out at run time: not its type, its length, or a constant's value."""
        head = self._unit.between(variable.extent.start.offset, variable.location.offset)
        if "constexpr" in head.split():
            return []
        if variable.type.is_const_qualified() and is_constant(variable):
            return []
        last = [child for child in children[-1:] if child.extent.end.offset > variable.location.offset]
        return [child for child in last if not self._is_length(child)]

    def _is_length(self, node: Cursor) -> bool:
        end = node.extent.end.offset
        return self._unit.between(end, end + 40).startswith("]")

    def _live_branches(self, children: list[Cursor]) -> list[Cursor]:
        """A constant condition leaves one branch, as it does in the vendor's compiler."""
        holds = constant_integer(children[0])
        if holds is None:
            return children
        if holds:
            return children[1:2]
        return children[2:] or self._lone_else(children)

    def _lone_else(self, children: list[Cursor]) -> list[Cursor]:
        """An instantiated `if constexpr` may have lost its first branch, and kept the second."""
        condition, *branches = children
        start = condition.extent.end.offset
        return [b for b in branches if self._unit.between(start, b.extent.start.offset).endswith("else")]

    # Functions and classes

    def _call(self, call: Cursor) -> None:
        function = call.referenced
        if kind(function) not in FUNCTIONS:
            return
        arguments = list(call.get_arguments())
        if kind(function) == CursorKind.CONSTRUCTOR:  # no other node names it
            self._use(function, call)
            self._object(call.type, call)
            if number_type(call.type) in _HALVES and len(arguments) == 1:
                self._conversion(call, arguments[0])
        elif function.spelling.removeprefix("operator") in _ARITHMETIC and len(arguments) == 2:
            self._half_arithmetic(call, *arguments)

    def _use(self, function: Cursor, node: Cursor) -> None:
        if self._unit.is_system(function):
            self._library(function, node)
        elif self._unit.is_learners(function) and not _is_generated(function):
            name = self._name(function)
            if not _is_marked(function):
                self._note("host-lambda" if name == "operator()" else "host-function", node, name=name)
            if any(function.canonical == caller.canonical for caller in self._callers):
                self._note("recursion", node, name=name)
            self.enter(function)

    def _name(self, function: Cursor) -> str:
        name: str = function.spelling.removeprefix("wb_own_")
        owner = function.semantic_parent
        if name == "operator()" and owner.spelling.isidentifier():
            return f"{owner.spelling}::{name}"
        return name

    def _library(self, function: Cursor, node: Cursor) -> None:
        name, owner = function.spelling, function.semantic_parent
        written = self._unit.source(node).removeprefix("::")
        is_member = kind(function) != CursorKind.FUNCTION_DECL
        if name in _NO_CALL or owner.spelling in _NO_CALL or name.startswith("__") or name in self._misread:
            return
        if name == "move" and len(list(function.get_arguments())) == 1:
            return
        if is_member and (_is_generated(function) or owner.spelling == "tuple"):  # a tuple may be Std::tuple
            return
        if written.startswith(("AscendC::", "Std::")) or (
            name in _BUILT_IN and not written.startswith("std")
        ):
            return
        header = function.location.file.name if function.location.file else ""
        if name in _HEAP:
            self._note("heap", node, name=name)
        elif is_member:
            self._note("library", node, name=f"std::{owner.spelling.removeprefix('basic_')}")
        else:
            shown = f"std::{name}" if written.startswith("std") else name
            self._note("maths" if re.search(r"math[^/]*$", header) else "library", node, name=shown)

    def _object(self, type_: Type, node: Cursor) -> None:
        """What making an object of a learner's class brings with it, although no line says so."""
        type_ = type_.get_canonical()
        while type_.kind == TypeKind.CONSTANTARRAY:
            type_ = type_.element_type
        record = type_.get_declaration()
        if type_.kind != TypeKind.RECORD or type_.spelling in self._classes:
            return
        if not self._unit.is_learners(record):
            return
        self._classes.add(type_.spelling)
        for member in members_of(record):
            what = kind(member)
            if what == CursorKind.CXX_BASE_SPECIFIER:
                if re.search(r"\bvirtual\b", self._unit.source(member)):
                    self._note("virtual", member, name=member.type.spelling)
                self._object(member.type, member)
            elif what in FUNCTIONS and member.is_virtual_method():
                self._note("virtual", member, name=member.spelling)
            elif what == CursorKind.DESTRUCTOR:
                self._use(member, node)
        for field in type_.get_fields():
            self._visit(field)
            self._default_constructor(field)

    def _default_constructor(self, field: Cursor) -> None:
        """That of a member whose class has no other."""
        record = field.type.get_canonical().get_declaration()
        if field.type.get_canonical().kind == TypeKind.RECORD and self._unit.is_learners(record):
            constructors = [each for each in members_of(record) if kind(each) == CursorKind.CONSTRUCTOR]
            if len(constructors) == 1 and constructors[0].is_default_constructor():
                self._use(constructors[0], field)

    # Numbers

    def _type(self, node: Cursor) -> str:
        """The type on the chip. There, the built-in sqrt gives no double."""
        name = number_type(node.type)
        if name != "double":
            return name
        if re.search(r"(?<!std::)\b(sqrt|abs)\s*\(", self._unit.source(node)):
            self._widened_by_us.append(range(node.extent.start.offset, node.extent.end.offset))
        return "" if any(node.extent.start.offset in span for span in self._widened_by_us) else name

    def _conversion(self, node: Cursor, inner: Cursor) -> None:
        source, target = self._type(inner), self._type(node)
        if source and target and source != target and "double" in (source, target) and not is_constant(inner):
            self._note("double", node)

    def _cast(self, node: Cursor, inner: Cursor) -> None:
        """Floating and unsigned types may meet, as in `1.0f / count`. Only a written cast between them is refused."""
        inner = as_written(inner)
        if kind(inner) == CursorKind.CALL_EXPR and kind(inner.referenced) == CursorKind.CONSTRUCTOR:
            inner = as_written(next(inner.get_arguments(), inner))  # our half is a class
        source, target = self._written_type(inner), self._type(node)
        is_unsigned = any(name.startswith(("uint", "bool")) for name in (source, target))
        if is_unsigned and (source in _REALS or target in _REALS) and not is_constant(inner):
            self._note("unsigned-cast", node, source=source, target=target)

    def _written_type(self, node: Cursor) -> str:
        """The type of an expression before our wrappers turned it into a float."""
        node = as_written(node)
        while kind(node) == CursorKind.CALL_EXPR and node.spelling.startswith("operator "):
            [member] = node.get_children()
            node = as_written(next(member.get_children()))
        type_ = node.type.get_canonical()
        if type_.get_declaration().spelling == "Reference":
            return number_type(type_.get_template_argument_type(0))
        return self._type(node)

    def _arithmetic(self, node: Cursor, left: Cursor, right: Cursor) -> None:
        sign = self._unit.operator(node)
        if sign not in _ARITHMETIC or is_constant(node):
            return
        target, source = self._type(left), self._type(right)
        if "double" in (target, source) and target and source:
            self._note("double", node)
        else:
            self._half_arithmetic(node, left, right)

    def _half_arithmetic(self, node: Cursor, left: Cursor, right: Cursor) -> None:
        """Beside a float, a half is widened first, so only the other pairs are worked out in 16 bits."""
        types = {self._written_type(left), self._written_type(right)}
        if types & set(_HALVES) and not types & {"float", "double", ""}:
            self._note("half-arithmetic", node)


def members_of(record: Cursor) -> list[Cursor]:
    """libclang lists no members for an instantiated class, so those of its template stand in."""
    members = list(record.get_children())
    template = None if members else template_of(record)
    return members if template is None else list(template.get_children())


def _is_generated(function: Cursor) -> bool:
    """The compiler wrote it, for host and device alike."""
    return bool(
        function.is_default_method() or function.spelling == "__invoke" or _is_lambda_pointer(function)
    )


def _is_lambda_pointer(function: Cursor) -> bool:
    is_conversion = kind(function) == CursorKind.CONVERSION_FUNCTION
    return is_conversion and not function.semantic_parent.spelling.isidentifier()


def _is_marked(function: Cursor) -> bool:
    """Whether any declaration of it says __aicore__."""
    declarations = (function, function.canonical, function.get_definition(), template_of(function))
    return function.spelling.startswith("wb_entry_") or any(
        kind(child) == CursorKind.ANNOTATE_ATTR
        for declaration in declarations
        if declaration is not None
        for child in declaration.get_children()
    )
