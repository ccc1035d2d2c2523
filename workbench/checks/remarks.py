"""Mistakes that a call sees for itself, and that the chip would let pass."""

from collections.abc import Callable
from typing import Any

from ..machine.core import Core
from ..machine.memory import Region
from ..machine.source import Site
from ..machine.trace import BlockTrace
from ..messages import Mistake, Statement
from .base import Check
from .findings import Finding


class Doubts:
    """Remarks that are harmless in many kernels, and so are told only if this one's result is wrong."""

    def __init__(self) -> None:
        self.noted: dict[tuple[Mistake, Site], tuple[Statement, int]] = {}

    def add(self, core: Core, mistake: Mistake, **fields: Any) -> None:
        if (mistake, core.site) not in self.noted:
            self.noted[mistake, core.site] = mistake(**fields), core.block


class Remarks(Check):
    def launch_ended(self) -> None:
        for (mistake, site), (statement, block) in self.launch.state(Doubts).noted.items():
            self.log.suspects.add(Finding.of(statement, site), block, mistake)

    def remark(
        self, block: BlockTrace, site: Site, rule: str, word: Callable[[], Statement], region: Region | None
    ) -> None:
        if not self.log.again(rule, site, block.index):
            finding = Finding.of(word(), site, region=region)
            self.log.add(finding, block.index)
            self.log.mark(finding, block, len(block.instructions))
