"""Addresses in the learner's terms."""

from ..machine.memory import Buffer, GlobalArray
from ..messages import Phrase

_ELEMENT = Phrase("place/element", "element {first} of {name}")
_ELEMENTS = Phrase("place/elements", "elements {first}..{last} of {name}")
_BYTE = Phrase("place/byte", "byte {first} of {name}")
_BYTES = Phrase("place/bytes", "bytes {first}..{last} of {name}")


def describe(buffer: Buffer, start: int, end: int) -> str:
    """A range of addresses as elements of an array, or as bytes of a buffer."""
    if isinstance(buffer, GlobalArray):
        size, one, many = buffer.dtype.itemsize, _ELEMENT, _ELEMENTS
    else:
        size, one, many = 1, _BYTE, _BYTES
    first, last = (start - buffer.start) // size, (end - 1 - buffer.start) // size
    phrase = one if first == last else many
    return phrase(first=first, last=last, name=buffer.name)
