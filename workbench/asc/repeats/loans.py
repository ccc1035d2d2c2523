"""While queue calls are owed, the kernel still needs tensors, and must still be told if it uses a freed one."""

from typing import Any

from ...machine.memory import Allocation, Buffer
from ...machine.source import Site
from .taps import Arguments, Keywords


class Loans:
    """Allocations that the queues do not know of yet."""

    def __init__(self) -> None:
        self._latest: dict[Buffer, Allocation] = {}
        self._freed_early: list[Allocation] = []  # real ones, from before the first call that is owed

    def follow(self, call: str, answer: Any, args: Arguments, keywords: Keywords, site: Site) -> None:
        """Do for the kernel's tensors what this call of a queue would have done."""
        if call == "alloc_tensor":
            queue, buffer = args[0], answer._buffer
            answer._allocation = self._latest[buffer] = Allocation(queue, queue._buffers.index(buffer), site)
        elif call == "deque":
            answer._allocation = self._latest.get(answer._buffer) or answer._buffer.holder
        elif call == "free_tensor":
            tensor = keywords["tensor"] if keywords else args[1]
            tensor._allocation.freed_at = site
            if tensor._allocation is tensor._buffer.holder:
                self._freed_early.append(tensor._allocation)

    def rewind(self) -> None:
        """Before the owed calls are made, which will free these again."""
        for allocation in self._freed_early:
            allocation.freed_at = None

    def settle(self) -> None:
        """After they are made, each loan that the kernel still holds takes the place of the real allocation."""
        for buffer, loan in self._latest.items():
            if real := buffer.holder:
                loan.state, loan.since, buffer.holder = real.state, real.since, loan
                for tensor, _ in real.queue._waiting:  # type: ignore[attr-defined]
                    if tensor._allocation is real:
                        tensor._allocation = loan
