"""How the trace holds a long scalar loop, and how to get its single accesses back.

In a stretch of scalar accesses with no other call between them, each takes the same time and waits for nothing. So
the trace keeps one `Batch` for each line and tensor. Whatever only sums cycles, or asks which bytes were touched, may
take it for an ordinary instruction. asc/ops/stretches.py makes them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import lru_cache
from itertools import groupby

import numpy as np

from ..machine.costs import SCALAR_ACCESS
from ..machine.dtypes import Array
from ..machine.memory import Region
from ..machine.trace import Instruction, S

Addresses = range | Array  # where some accesses start, in program order
_MOST_KEPT = 4096  # regions of one buffer


@lru_cache(maxsize=64)
def _shared(keys: bytes) -> Array:
    """One array for all stretches that go alike."""
    return np.frombuffer(keys, np.uint8)


class Interleaving:
    """What the batches of one stretch share. They follow each other in the trace, the last to end coming last."""

    __slots__ = ("batches", "keys")

    def __init__(self, keys: Array) -> None:
        self.keys = _shared(keys.tobytes())  # for each access in program order, the key of its batch
        self.batches: list[Batch] = []


class Batch(Instruction):
    """Accesses like `model`, an earlier instruction, at other addresses. Its region has each of their bytes once."""

    __slots__ = (
        "_addresses",
        "altered",
        "before",
        "count",
        "element",
        "interleaving",
        "key",
        "model",
        "polled",
    )

    def __init__(
        self, model: Instruction, element: Region, addresses: Addresses, interleaving: Interleaving, key: int
    ) -> None:
        self.model, self.interleaving, self.key, self.count = model, interleaving, key, len(addresses)
        self.element = (
            element  # the model's region, which tells the buffer, the type and the size of each access
        )
        regions, self._addresses = self._stored_form(addresses)
        reads, writes = ((), regions) if model.writes else (regions, ())
        super().__init__(model.op, S, reads, writes, self.count * SCALAR_ACCESS)
        # Only for stores to GM that other cores may meet. Each has a row for each access.
        self.before: Array | None = None  # the bytes that it replaced
        self.altered: Array | None = None  # a bit for each byte that it changed
        self.polled: tuple[int, ...] = ()  # addresses whose reads turned out to be a wait: see polling.py
        interleaving.batches.append(self)

    def addresses(self) -> Array:
        """Where each access starts, in program order."""
        return spelled_out(self._addresses)

    def positions(self) -> Array:
        """How many accesses of the stretch came before each."""
        return np.flatnonzero(self.interleaving.keys == self.key)

    def _stored_form(self, addresses: Addresses) -> tuple[tuple[Region], Addresses]:
        """Its regions and its addresses. Batches that take the same even steps through a buffer share both."""
        if not isinstance(addresses, range):
            return (self._region_of(addresses),), addresses.astype(np.min_scalar_type(int(addresses.max())))
        kept, key = self.element.buffer.regions, (addresses, self.element.dtype.name)
        form = kept.get(key) or ((self._region_of(addresses),), addresses)
        if len(kept) < _MOST_KEPT:
            kept[key] = form
        return form

    def _region_of(self, addresses: Addresses) -> Region:
        if isinstance(addresses, range) and addresses.step == self.element.burst:
            return self._region(addresses.start, addresses.stop - addresses.start)
        addresses = spelled_out(addresses)
        starts = addresses if (addresses[1:] > addresses[:-1]).all() else np.unique(addresses)
        first, size = int(starts[0]), self.element.burst
        if (np.diff(starts) == size).all():
            return self._region(first, size * len(starts))
        return self._region(first, size, starts - first)

    def _region(self, start: int, burst: int, offsets: Array | None = None) -> Region:
        region = Region(self.element.buffer, start, burst, offsets)
        region.dtype = self.element.dtype
        return region

    def single(self, address: int, position: int) -> Instruction:
        """One access as the instruction that it would have been. Its `seq` is that of the stretch's first batch."""
        first, single = self.interleaving.batches[0], copy(self.model)
        regions = (self._region(address, self.element.burst),)
        single.reads, single.writes = ((), regions) if self.writes else (regions, ())
        single.seq, single.start = first.seq, first.start + position * SCALAR_ACCESS
        single.end, single.after, single.awaited, single.waited_for = (
            single.start + SCALAR_ACCESS,
            (),
            0,
            None,
        )
        return single


def compact(addresses: Array) -> Addresses:
    """Most loops go in even steps."""
    if len(addresses) > 1 and (step := addresses.item(1) - addresses.item(0)):
        steps = addresses[1:] - addresses[:-1]
        if steps[1:].tobytes() == steps[:-1].tobytes():
            return range(addresses.item(0), addresses.item(-1) + step, step)
    return addresses


def spelled_out(addresses: Addresses) -> Array:
    if isinstance(addresses, range):
        return np.arange(addresses.start, addresses.stop, addresses.step, dtype=np.int64)
    return addresses.astype(np.int64)


def count_of(instructions: Iterable[Instruction]) -> int:
    """How many instructions these stand for."""
    return sum([each.count if type(each) is Batch else 1 for each in instructions])


def last_end(instruction: Instruction) -> int:
    """When it was complete. A batch's own times say only how long its accesses take together."""
    if type(instruction) is not Batch:
        return instruction.end
    first = instruction.interleaving.batches[0]
    return first.start + (int(instruction.positions()[-1]) + 1) * SCALAR_ACCESS


def by_stretch(instructions: Iterable[Instruction]) -> Iterator[Instruction | list[Batch]]:
    """The same instructions, with the batches of each stretch together in a list."""
    for interleaving, group in groupby(instructions, lambda each: getattr(each, "interleaving", None)):
        if interleaving is None:
            yield from group
        else:
            yield [each for each in group if isinstance(each, Batch)]


def singles(
    batches: list[Batch], is_wanted: Callable[[Batch, Array], Array] | None = None
) -> Iterator[tuple[Instruction, Batch, int]]:
    """The accesses of one stretch in program order, each with its batch and its row there.

    `is_wanted` is given a batch and its addresses, and says which of them to keep.
    """
    found = []
    for batch in batches:
        addresses = batch.addresses()
        rows = np.flatnonzero(is_wanted(batch, addresses)) if is_wanted else np.arange(batch.count)
        if len(rows):
            columns = batch.positions()[rows].tolist(), addresses[rows].tolist(), rows.tolist()
            found += [
                (position, address, row, batch) for position, address, row in zip(*columns, strict=True)
            ]
    for position, address, row, batch in sorted(found):  # no two have the same position
        yield batch.single(address, position), batch, row


def numbered_writes(
    instructions: Iterable[Instruction], is_wanted: Callable[[Region], bool]
) -> Iterator[tuple[Instruction, Region, Array | int]]:
    """Each wanted write, and how many came before it. A batch's region then has a burst and a number for each access."""
    wanted = (each for each in instructions if any(map(is_wanted, each.writes)))
    so_far = 0
    for item in by_stretch(wanted):
        if isinstance(item, Instruction):
            for region in filter(is_wanted, item.writes):
                yield item, region, so_far
                so_far += 1
            continue
        in_order = np.sort(np.concatenate([batch.positions() for batch in item]))
        for batch in item:
            start = batch.writes[0].start
            region = Region(batch.element.buffer, start, batch.element.burst, batch.addresses() - start)
            yield batch, region, so_far + np.searchsorted(in_order, batch.positions())
        so_far += len(in_order)
