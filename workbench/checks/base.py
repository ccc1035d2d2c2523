"""What every check is."""

from collections.abc import Callable, Hashable

from ..machine.launch import Launch
from ..machine.memory import Region
from ..machine.observer import Observer
from ..machine.trace import BlockTrace, Instruction
from ..messages import Statement
from .findings import Finding, Log
from .traffic import Traffic


class Check(Observer):
    """One rule, or a few that belong together. It is made for one launch, and keeps what it needs to itself."""

    def __init__(self, launch: Launch, log: Log, collect_traffic: Callable[[], Traffic]) -> None:
        self.launch, self.log = launch, log
        self._collect_traffic = collect_traffic
        self.launch_started()

    def launch_started(self) -> None:
        """Set up whatever the check remembers."""

    @property
    def traffic(self) -> Traffic:
        """Every access to GM, once the launch has ended. The checks share one copy."""
        return self._collect_traffic()

    def report(
        self,
        statement: Statement,
        block: BlockTrace,
        at: Instruction,
        region: Region,
        subject: Hashable = None,
    ) -> None:
        """Add a finding about one instruction. Findings at one line count as one, unless their subjects differ."""
        finding = Finding.of(statement, at.site, marks=((block.index, at),), region=region)
        self.log.add(finding, block.index, subject)
