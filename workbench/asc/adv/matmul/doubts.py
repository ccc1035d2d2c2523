"""Uses that are right in many kernels and a common mistake in others. They are told only if the result is wrong."""

from ....checks.doubts import Doubts
from ....machine.core import Core
from ....machine.memory import Memory, ceil_div
from ...tensors import Tensor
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


def about_adding(core: Core, target: Tensor, count: int) -> None:
    """The first block to be added at a place should find zeros there."""
    storage, start, added_to = target._buffer.storage, target._start, core.launch.state(_AddedTo)
    if (storage, start) not in added_to and storage.data[start : start + count * target.dtype.itemsize].any():
        core.launch.state(Doubts).add(core, mistakes.NOT_ZEROED, array=target._buffer.name)
    added_to.add((storage, start))
