"""The instructions that made one element of an output, found by walking its block's trace backwards."""

from collections.abc import Iterator

import numpy as np

from ..checks.batches import Batch, by_stretch, singles
from ..machine.dtypes import Array
from ..machine.forms import LaneWise
from ..machine.memory import Memory, Region
from ..machine.trace import BlockTrace, Instruction


def provenance(block: BlockTrace, element: Region) -> list[Instruction]:
    """All that the element's value passed through, in program order. It is lost where a scalar carries it."""
    wanted: dict[Memory, Array] = {
        element.buffer.storage: element.addresses()
    }  # whose writers are still to find
    made = []
    for instruction in _backwards(block, wanted):
        target = instruction.writes[0]
        sought = wanted.get(target.buffer.storage)
        if sought is None or not len(sought) or sought[0] >= target.end or sought[-1] < target.start:
            continue
        written = target.addresses()
        hit = np.isin(written, sought)
        if hit.any():
            made.append(instruction)
            if not instruction.atomic:
                wanted[target.buffer.storage] = np.setdiff1d(sought, written[hit])
            for storage, addresses in _sources(instruction, hit):
                wanted[storage] = np.union1d(wanted.get(storage, addresses), addresses)
    return made[::-1]


def _backwards(block: BlockTrace, wanted: dict[Memory, Array]) -> Iterator[Instruction]:
    """The block's instructions from the last. Of a batch, only the single stores to bytes that are wanted by then."""

    def is_wanted(batch: Batch, addresses: Array) -> Array:
        sought = wanted.get(batch.element.buffer.storage, np.empty(0))
        return np.searchsorted(sought, addresses) < np.searchsorted(sought, addresses + batch.element.burst)

    for item in reversed(list(by_stretch(each for each in block.instructions if each.writes))):
        if isinstance(item, Instruction):
            yield item
        else:
            yield from reversed([single for single, _, _ in singles(item, is_wanted)])


def _sources(instruction: Instruction, hit: Array) -> Iterator[tuple[Memory, Array]]:
    """The bytes that went into those written bytes that are `hit`: all that were read, unless the form tells more."""
    form = instruction.form
    for number, source in enumerate(instruction.reads):
        addresses = source.addresses()
        if form is None and len(addresses) == len(hit):
            addresses = addresses[hit]
        elif isinstance(form, LaneWise) and number < form.sources:
            elements = hit.reshape(form.grid.count, -1).any(axis=1)
            addresses = addresses.reshape(form.grid.count, -1)[elements].ravel()
        yield source.buffer.storage, addresses
