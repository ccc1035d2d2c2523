"""Freeing a long trace in a browser.

Instructions point at those that they waited for, so to free one may free a chain of thousands, each within the
last. Python cuts that short before its stack is full, but it cannot see how little stack a browser has.
"""

import weakref
from collections.abc import Iterable

from ..machine.trace import BlockTrace, Instruction
from ..system import unavailable


def _unchain(instructions: list[Instruction]) -> None:
    for instruction in instructions:
        instruction.after, instruction.scalar, instruction.waited_for = (), None, None


def free_one_by_one(blocks: Iterable[BlockTrace]) -> None:
    """When one of these blocks goes, its instructions first let go of each other."""
    if unavailable.IN_BROWSER:
        for block in blocks:
            weakref.finalize(block, _unchain, block.instructions)
