"""Whether a compiler's error is about real Ascend C that the emulator lacks, and so is no mistake of the learner's."""

import re

from .. import asc
from ..asc.ops import missing
from ..messages import Statement, say, say_count
from . import mistakes, vendor_names
from .forms import argument_counts, declared_words, forms_of, split_arguments

_LACKED_BY_ASC = missing.lacked_in_cpp(asc.__all__)
_NAMES = {*missing.FUNCTIONS, *missing.CPP_ONLY, *vendor_names.NAMES}
# As g++ and clang++ word it.
_UNKNOWN = re.compile(
    r"not (?:been )?declared|not a member|does not name|undeclared|no declaration of|depend on a template parameter"
    r"|no (?:member|template|type) named|unknown type|expected (?:a )?namespace"
)
_NO_FORM = re.compile(
    r"no matching (?:member )?(?:function for call to|constructor for initialization of) '(.*)'"
    r"|too (?:few|many) arguments to function '(.*)'"
)
_TENSOR_OPERATOR = re.compile(
    r"no match for 'operator(?:[-+*/&|<>]|[<>=!]=)'|invalid operands to binary expression"
)
_DEFINING = (
    r"\b(?:struct|class|enum|using|define|namespace|void|auto|bool|half|float|u?int\w*|graphStatus)\s+"
)
_NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'""", re.DOTALL)


def bare_code(text: str) -> str:
    """C++ without its comments and literals. Lines keep their numbers."""
    return _NOT_CODE.sub(lambda found: " " + "\n" * found[0].count("\n"), text)


def defines(code: str, name: str) -> bool:
    """Whether the learner has a function, type or macro of this name."""
    return bool(re.search(rf"{_DEFINING}{name}\b", code))


def _is_lacked(name: str, code: str) -> bool:
    """A name that the learner defines somewhere is their own, even if the vendor has it too."""
    is_real = name in _NAMES or re.fullmatch(vendor_names.FAMILIES, name)
    return bool(is_real) and name not in declared_words() and not defines(code, name)


def _unknown_name(error: str, code: str) -> str | None:
    words = re.findall(r"\w+", " ".join(re.findall(r"'([^']*)'", error.partition("; did you mean")[0])))
    for owner in words:
        for member in vendor_names.MEMBERS.get(owner, "").split():
            if member in words:
                return f"{owner}::{member}"
    if "member" in error and not re.search(
        r"(?:of|in|namespace) '(?:AscendC|ge|matmul|matmul_tiling|optiling|ops)(?:::Std)?'", error
    ):
        return None  # a member of some class, whatever else has that name
    if re.search(r"\bstd::|'std'", error):
        return None
    return next((word for word in words if _is_lacked(word, code)), None)


def failed_call(error: str) -> tuple[str, int | None] | None:
    """The function of which no form fits, and how many arguments it was given if the error lists them."""
    found = _NO_FORM.search(re.sub(r" \(aka '[^']*'\)| \[with [^\]]*\]", "", error))
    if not found:
        return None
    callee, bracket, arguments = (found[1] or found[2]).partition("(")
    while (flat := re.sub(r"<[^<>]*>", "", callee)) != callee:
        callee = flat
    name = re.findall(r"\w+", callee.partition("<")[0])[-1]
    listed = bracket and found[1]
    return name, len(split_arguments(arguments.rpartition(")")[0])) if listed else None


def _lacked_form(error: str, notes: list[str], code: str) -> Statement | None:
    call = failed_call(error)
    if not call or defines(code, call[0]):
        return None
    name, count = call
    if name in _LACKED_BY_ASC:
        return missing.UNSUPPORTED(what=name)
    if count is None and (provided := re.search(r"(\d+) (?:was |were )?provided", " ".join(notes))):
        count = int(provided[1])
    if count and count in vendor_names.ARGUMENT_COUNTS.get(name, ()) and count not in argument_counts(name):
        arguments = say_count("noun/arguments", "{count} argument", "{count} arguments", count)
        return mistakes.LACKED_FORM(name=name, count=arguments, forms="; ".join(forms_of(name)))
    return None


def lacked(error: str, notes: list[str], line: str, code: str) -> Statement | None:
    """What is lacking, in words. `line` is the line of the error, and `code` all of the learner's bare code."""
    # A macro may stand for any syntax, so the error need not name it.
    for macro in re.findall(r"\b[A-Z]+_[A-Z0-9_]+\b", bare_code(line)):
        if "expected" in error and _is_lacked(macro, code):
            return missing.UNSUPPORTED(what=macro)
    if _UNKNOWN.search(error):
        name = _unknown_name(error, code)
        return missing.UNSUPPORTED(what=name) if name else None
    if _TENSOR_OPERATOR.search(error):
        operands = re.sub(r" [({]aka '[^']*'[)}]", "", error)
        if operands.count("LocalTensor<") == 2:
            what = say("unsupported/tensor-operator", "an operator between two LocalTensors")
            return missing.UNSUPPORTED(what=what)
    return _lacked_form(error, notes, code)
