"""The arguments of the element-wise calls, and the decorator that makes a public call of a formula."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

from ....machine.arguments import ArgumentError, ranged
from ....machine.dtypes import DType, float32, half
from ....messages import Mistake, nouns, say
from ...call import named
from ...lib.maths_sizes import Sizes
from ...ops.declare import Form
from ...ops.vector import require_same
from ...tensors import LocalTensor, Tensor
from ..calls import current_call, library_call
from .formula import Formula, apply

FLOATS = (half, float32)
TEMPLATE = "class Named = void, is_reuse_source"
TmpOrCount = LocalTensor | int | None

_UNEQUAL = Mistake(
    "out-of-bounds/unequal-sources",
    "without a count, {call} needs sources of one size. {first} has {first_size:,} elements, "
    "and {second} has {second_size:,}.",
    "Give a count.",
)


class Unary(Protocol):
    """The signature of a call on one tensor. `tmp` and `count` may come in either order, or be left out."""

    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        tmp: TmpOrCount = None,
        count: TmpOrCount = None,
        is_reuse_source: bool = False,
        *,
        temp_buffer: LocalTensor | None = None,
    ) -> None: ...


def forms(operands: str, *endings: str, template: str = TEMPLATE) -> list[Form]:
    """The C++ overloads that end in these ways. By default, those with and without `tmp` and `count`."""
    overloads = []
    for ending in endings or ("", "count", "tmp", "tmp, count"):
        typed = ending.replace("count", "count: wb::Int").replace("tmp", "tmp: wb::In")
        # Without a count, the call goes by the sizes that its sources have in the program.
        leading = operands if "count" in ending else operands.replace("wb::In", "wb::Sized")
        overloads.append(Form(f"{leading}, {typed}", template))
    return overloads


def scratch_and_count(
    types: tuple[DType, ...], dst: LocalTensor, sources: list[LocalTensor], *optional: TmpOrCount
) -> tuple[LocalTensor | None, int]:
    """Check the operands, and tell the optional arguments apart: C++ has the scratch first, and pyasc the count."""
    core, op = current_call()
    require_same(core, op, types, dst, *sources)
    tensors: list[Any] = [each for each in optional if isinstance(each, Tensor)]
    counts = [each for each in optional if each is not None and not isinstance(each, Tensor)]
    if len(tensors) > 1 or len(counts) > 1:
        raise ArgumentError(
            say(
                "argument/scratch-and-count",
                "after its operands, {call} takes at most one tensor as temporary space, and one count",
                call=op,
            )
        )
    tmp = tensors[0] if tensors else None
    return tmp, ranged(counts[0], nouns.COUNT) if counts else sources[0].get_size()


def require_one_size(first: LocalTensor, second: LocalTensor, *optional: TmpOrCount) -> None:
    """Two sources are equally long, unless the optional arguments hold a count."""
    core, op = current_call()
    has_count = any(each is not None and not isinstance(each, Tensor) for each in optional)
    if not has_count and first.get_size() != second.get_size():
        names: dict[str, Any] = {"first": first._name(), "second": second._name()}
        sizes: dict[str, Any] = {"first_size": first.get_size(), "second_size": second.get_size()}
        core.remark(_UNEQUAL.rule, lambda: _UNEQUAL(call=op, **names, **sizes))


def unary(
    sizes: Sizes, *endings: str, reuses_source: bool = False, **traits: Any
) -> Callable[[Callable[..., None]], Unary]:
    """Make a public call of `steps(y, x, *work, n)`. `endings` are as for `forms`, and `traits` those of a Formula.

    With `reuses_source`, x itself can be the first work tensor, if the caller gives it up.
    """

    def export(steps: Callable[..., None]) -> Unary:
        usual = Formula(steps, len(inspect.signature(steps).parameters) - 3, **traits)
        reusing = replace(usual, steps=lambda y, x, *rest: steps(y, x, x, *rest), work=usual.work - 1)

        def call(
            dst: LocalTensor,
            src: LocalTensor,
            tmp: TmpOrCount = None,
            count: TmpOrCount = None,
            is_reuse_source: bool = False,
            *,
            temp_buffer: LocalTensor | None = None,
        ) -> None:
            tmp, count = scratch_and_count(FLOATS, dst, [src], tmp, count, temp_buffer)
            formula = reusing if reuses_source and is_reuse_source and src.dtype is float32 else usual
            apply(formula, dst, [src], tmp, count, sizes([count], src.dtype.itemsize, is_reuse_source))

        overlap = "dst may be src." if usual.may_overlap else "No two tensors may overlap."
        doc = f"{steps.__doc__}\n\nWithout a count, all of src. Without `tmp`, the rest of UB. {overlap} Types: half, float."
        named(call, steps.__name__, doc).__module__ = steps.__module__
        # Whoever asks for the source, as `asc.sin??` does, is shown the formula.
        vars(call).update(__signature__=inspect.signature(call), __wrapped__=steps)
        return library_call(*forms("dst, src: wb::In", *endings))(call)

    return export
