"""Uses that are right in many kernels and a common mistake in others. They are told only if the result is wrong."""

from ....checks.doubts import Doubts
from ....machine.core import Core
from ....machine.memory import Memory, ceil_div
from ...tensors import Tensor
from ..formats import CubeFormat
from . import mistakes
from .product import Block, Product


class _AddedTo(set[tuple[Memory, int]]):
    """The places in GM where a block has been added."""


def about_sequence(core: Core, product: Product, block: Block) -> None:
    """A kernel that takes blocks one by one must know their widths, and their order."""
    plan, (m, n, _), doubts = product.plan, product.share, core.launch.state(Doubts)
    if block.n < plan.base_n and block.m > 1:
        doubts.add(core, mistakes.SHORT_BLOCK, "uninitialized", width=block.n, base_n=plan.base_n)
    if ceil_div(m, plan.base_m) > 1 and ceil_div(n, plan.base_n) > 1:
        if plan.iterate_order:
            doubts.add(core, mistakes.ORDER_N_FIRST, step=plan.step_m)
        elif plan.step_n > 1:
            doubts.add(core, mistakes.ORDER_GROUPED, step=plan.step_n)


def about_transposes(core: Core, product: Product) -> None:
    """For 16-bit types one plan serves both ways round, so the host's word is only a clue to how an input is stored."""
    for operand in product.plan.transposed:
        if not product.inputs[operand][1]:
            setter = f"set_tensor_{operand.lower()}"
            core.launch.state(Doubts).add(core, mistakes.HOST_TRANSPOSED, operand=operand, setter_call=setter)


def about_offsets(core: Core, product: Product, c: Tensor) -> None:
    """Where a share lies in C says where its parts of A and B must start, if all three are whole matrices in ND."""
    kinds = product.declared.a, product.declared.b, product.declared.c
    is_whole = product.share[2] == product.k_a == product.k_b and not product.k_c
    if not is_whole or any(kind.memory != "GM" or kind.format is not CubeFormat.ND for kind in kinds):
        return
    row, column = divmod(_offset(c) % (product.m * product.n), product.n)
    for operand, first, length in (("A", row, product.m), ("B", column, product.n)):
        stored = product.stored[operand]
        needed = first if stored.k_is_down else first * stored.pitch
        given = _offset(stored.tensor) % (length * product.k_a)
        if given != needed:
            facts = {"row": row, "column": column, "needed": needed, "given": given}
            core.launch.state(Doubts).add(core, mistakes.OFFSETS_APART, "", operand=operand, **facts)


def _offset(tensor: Tensor) -> int:
    """In elements, from the start of its array."""
    return (tensor._start - tensor._buffer.start) // tensor.dtype.itemsize


def about_adding(core: Core, target: Tensor, count: int) -> None:
    """The first block to be added at a place should find zeros there."""
    storage, start, added_to = target._buffer.storage, target._start, core.launch.state(_AddedTo)
    if (storage, start) not in added_to and storage.data[start : start + count * target.dtype.itemsize].any():
        core.launch.state(Doubts).add(core, mistakes.NOT_ZEROED, array=target._buffer.name)
    added_to.add((storage, start))
