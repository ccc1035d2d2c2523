"""What a call notices that is harmless in many kernels, and so is told only if this one goes wrong."""

from typing import Any

from ..machine.core import Core
from ..machine.source import Site
from ..messages import Mistake
from .base import Check
from .findings import Finding


class Doubts:
    """Calls note them here: `launch.state(Doubts)`."""

    def __init__(self) -> None:
        self.noted: dict[tuple[Mistake, Site], tuple[Finding, int, str]] = {}

    def add(self, core: Core, mistake: Mistake, explains: str = "", **fields: Any) -> None:
        """`explains` is a rule whose findings may follow from this. They are then shown under it."""
        if (mistake, core.site) not in self.noted:
            self.noted[mistake, core.site] = Finding.of(mistake(**fields), core.site), core.block, explains


class Doubted(Check):
    def launch_ended(self) -> None:
        for (mistake, _), (doubt, block, explains) in self.launch.state(Doubts).noted.items():
            for finding in self.log.listed():
                if finding.rule == explains and finding.cause is None and not finding.consequences:
                    doubt.explain(finding)
            log = self.log if doubt.consequences else self.log.suspects
            log.add(doubt, block, mistake)
