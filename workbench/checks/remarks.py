"""Mistakes that a call sees for itself, and that the chip would let pass."""

from collections.abc import Callable

from ..machine.memory import Region
from ..machine.source import Site
from ..machine.trace import BlockTrace
from ..messages import Statement
from .base import Check
from .findings import Finding


class Remarks(Check):
    def remark(
        self, block: BlockTrace, site: Site, rule: str, word: Callable[[], Statement], region: Region | None
    ) -> None:
        if not self.log.again(rule, site, block.index):
            finding = Finding.of(word(), site, region=region)
            self.log.add(finding, block.index)
            self.log.mark(finding, block, len(block.instructions))
