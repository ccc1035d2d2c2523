"""What to write instead, for those who treat a tensor as a NumPy array or guess the name of a call."""

from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from enum import EnumMeta
from typing import Any, NoReturn

from ...messages import say

# By the form of an expression, the calls that compute it. `a` and `b` are tensors, and `n` is a number.
_CALLS = {
    "a + b": ["add(dst, {a}, {b}, count)"],
    "a - b": ["sub(dst, {a}, {b}, count)"],
    "a * b": ["mul(dst, {a}, {b}, count)"],
    "a / b": ["div(dst, {a}, {b}, count)"],
    "a & b": ["bitwise_and(dst, {a}, {b}, count)"],
    "a | b": ["bitwise_or(dst, {a}, {b}, count)"],
    "a + n": ["adds(dst, {a}, {n}, count)"],
    "n + a": ["adds(dst, {a}, {n}, count)"],
    "a - n": ["adds(dst, {a}, {minus_n}, count)"],
    "n - a": ["muls(dst, {a}, -1, count)", "adds(dst, dst, {n}, count)"],
    "a * n": ["muls(dst, {a}, {n}, count)"],
    "n * a": ["muls(dst, {a}, {n}, count)"],
    "a / n": ["muls(dst, {a}, 1 / {n}, count)"],
    "n / a": ["duplicate(dst, {n}, count)", "div(dst, dst, {a}, count)"],
    "a << n": ["shift_left(dst, {a}, {n}, count)"],
    "a >> n": ["shift_right(dst, {a}, {n}, count)"],
    "a ** 2": ["mul(dst, {a}, {a}, count)"],
    "a ** 0.5": ["sqrt(dst, {a}, count)"],
    "a maximum b": ["max(dst, {a}, {b}, count)"],
    "a minimum b": ["min(dst, {a}, {b}, count)"],
    "a maximum n": ["maxs(dst, {a}, {n}, count)"],
    "a minimum n": ["mins(dst, {a}, {n}, count)"],
    "negative a": ["muls(dst, {a}, -1, count)"],
    "invert a": ["bitwise_not(dst, {a}, count)"],
    "absolute a": ["abs(dst, {a}, count)"],
    "exp a": ["exp(dst, {a}, count)"],
    "log a": ["ln(dst, {a}, count)"],
    "sqrt a": ["sqrt(dst, {a}, count)"],
    "square a": ["mul(dst, {a}, {a}, count)"],
}
_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "**"}  # by NumPy's names

# Calls that one might expect and that the chip lacks, and what does their work.
INSTEAD = {
    "subs": "asc.adds(dst, src, -number, count)",
    "divs": "asc.muls(dst, src, 1 / number, count)",
    "neg": "asc.muls(dst, src, -1, count)",
    "negative": "asc.muls(dst, src, -1, count)",
    "square": "asc.mul(dst, src, src, count)",
    "subtract": "asc.sub(dst, src0, src1, count)",
    "multiply": "asc.mul(dst, src0, src1, count)",
    "divide": "asc.div(dst, src0, src1, count)",
    "maximum": "asc.max(dst, src0, src1, count)",
    "minimum": "asc.min(dst, src0, src1, count)",
    "fill": "asc.duplicate(dst, number, count)",
    "zeros": "asc.duplicate(dst, 0, count)",
    "memcpy": "asc.data_copy(dst, src, count)",
}


def folded(name: str) -> str:
    """What the Python and the C++ spelling of a name have in common."""
    return name.replace("_", "").lower()


def did_you_mean(name: str, known: Iterable[str], prefix: str = "") -> str:
    """A question that offers the known names most like this one. Empty if none is near."""
    spellings = {folded(each): each for each in known if not each.startswith("_")}
    near = get_close_matches(folded(name), spellings, n=2, cutoff=0.7)
    if folded(name) in spellings:
        near = [folded(name)]
    names = [prefix + spellings[each] for each in near]
    if len(names) == 2:
        return say("slip/two-names", "Did you mean {first} or {second}?", first=names[0], second=names[1])
    if names:
        return say("slip/one-name", "Did you mean {name}?", name=names[0])
    return ""


def instead_of(name: str, exported: Mapping[str, Any]) -> str:
    """What to write for a name that `asc` lacks, given all that it has. Empty if nothing is near."""
    if name.lower() in INSTEAD:
        return say("slip/other-call", "Write {code} instead.", code=INSTEAD[name.lower()])
    for kind in exported.values():
        if isinstance(kind, EnumMeta) and name in kind.__members__:
            return did_you_mean(name, [name], f"asc.{kind.__name__}.")
    return did_you_mean(name, [each for each in exported if each != "adv"], "asc.")


def _refusal(operation: str, *operands: Any) -> TypeError:
    """The error for an operation on tensors, with the calls that would do it."""
    tensors = [operand for operand in operands if isinstance(operand, WithoutArithmetic)]
    if outside := [tensor for tensor in tensors if tensor._buffer.memory == "GM"]:
        return TypeError(
            say(
                "slip/arithmetic-in-gm",
                "{tensor} is in GM, where nothing computes. Bring it into UB with asc.data_copy first. "
                "To start further in, slice the tensor with [offset:].",
                tensor=outside[0]._name(),
            )
        )
    if calls := _calls_for(operation, operands):
        return TypeError(
            say(
                "slip/arithmetic",
                "a tensor is only a place in memory, and has no arithmetic of its own. "
                "Write {code}, where dst is the tensor that takes the result.",
                code="; ".join(calls),
            )
        )
    return TypeError(
        say(
            "slip/no-such-arithmetic",
            "a tensor is only a place in memory, so {operation} does not work on it. Use a call of asc, such as "
            "asc.add(dst, src0, src1, count), or read one element with {tensor}.get_value(index).",
            operation=operation,
            tensor=tensors[0]._name() if tensors else "tensor",
        )
    )


def _calls_for(operation: str, operands: tuple[Any, ...]) -> list[str]:
    letters, fields = [], {}
    for operand in operands:
        if isinstance(operand, WithoutArithmetic):
            letter = "b" if "a" in fields else "a"
            fields[letter] = operand._name()
        elif hasattr(operand, "__float__") and getattr(operand, "ndim", 0) == 0:
            letter = str(operand) if operation == "**" else "n"
            fields |= {"n": str(operand), "minus_n": str(0 - operand)}
        else:
            return []
        letters.append(letter)
    form = f"{operation} {letters[0]}" if len(letters) == 1 else f" {operation} ".join(letters)
    return [f"asc.{call.format(**fields)}" for call in _CALLS.get(form, [])]


def _refused(operation: str, reflected: bool = False) -> Callable[..., Any]:
    def method(*operands: Any) -> NoReturn:
        raise _refusal(operation, *(reversed(operands) if reflected else operands))

    return method


class WithoutArithmetic:
    """Makes each of Python's operators, and each NumPy function, raise a TypeError that names the right call."""

    __slots__ = ()
    _buffer: Any

    def _name(self) -> str:
        raise NotImplementedError

    __add__, __radd__ = _refused("+"), _refused("+", reflected=True)
    __sub__, __rsub__ = _refused("-"), _refused("-", reflected=True)
    __mul__, __rmul__ = _refused("*"), _refused("*", reflected=True)
    __truediv__, __rtruediv__ = _refused("/"), _refused("/", reflected=True)
    __pow__, __rpow__ = _refused("**"), _refused("**", reflected=True)
    __floordiv__, __mod__, __matmul__ = _refused("//"), _refused("%"), _refused("@")
    __and__, __or__, __lshift__, __rshift__ = _refused("&"), _refused("|"), _refused("<<"), _refused(">>")
    __lt__, __le__, __gt__, __ge__ = _refused("<"), _refused("<="), _refused(">"), _refused(">=")
    __neg__, __abs__, __invert__ = _refused("negative"), _refused("absolute"), _refused("invert")

    def __array_ufunc__(self, function: Any, method: str, *operands: Any, **options: Any) -> NoReturn:
        raise _refusal(_SIGNS.get(function.__name__, function.__name__), *operands)

    def __array_function__(self, function: Any, *details: Any) -> NoReturn:
        raise _refusal(f"np.{function.__name__}", self)

    def __setitem__(self, where: Any, value: Any) -> NoReturn:
        raise TypeError(
            say(
                "slip/item-assignment",
                "{tensor} cannot be assigned to with []. A call fills the tensor that it names first, as in "
                "asc.data_copy({tensor}, src, count). For one element, write {tensor}.set_value(index, number).",
                tensor=self._name(),
            )
        )
