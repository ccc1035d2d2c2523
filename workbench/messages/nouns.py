"""The names of things, which fill the fields of sentences."""

from .templates import Phrase

# Arguments
ADDRESS = Phrase("noun/address", "the address")
BUFFER_COUNT = Phrase("noun/buffer-count", "the number of buffers")
BUFFER_SIZE = Phrase("noun/buffer-size", "the size of a buffer in bytes")
BYTE_OFFSET = Phrase("noun/byte-offset", "the offset")
COUNT = Phrase("noun/count", "the count")
DEPTH = Phrase("noun/depth", "the depth")
EVENT_ID = Phrase("noun/event-id", "the event id")
INDEX = Phrase("noun/index", "an index")
MASK = Phrase("noun/mask", "the mask")
MASK_WORDS = Phrase("noun/mask-low", "word 0 of the mask"), Phrase("noun/mask-high", "word 1 of the mask")
OFFSET = Phrase("noun/offset", "an offset")
PATTERN = Phrase("noun/pattern", "the pattern")
SHIFT = Phrase("noun/shift", "the shift")
SIZE = Phrase("noun/size", "the size")
VIEW_END = Phrase("noun/view-end", "the end of a view")
WIDE_PADDING = Phrase("noun/wide-padding", "the {field.padding_value} of a 64-bit type")

# Places
CUBE_CORE = Phrase("noun/cube-core", "{group} (cube)")
LINE = Phrase("noun/line", "line {line}")

# What an unsound value can reach
GATHER_OFFSETS = Phrase("noun/gather-offsets", "the offsets of a {api.gather}")
GATHER_PATTERN = Phrase("noun/gather-pattern", "the pattern of a {api.gather_mask}")
IN_GM = Phrase("noun/in-gm", "{name} in GM")
REDUCTION = Phrase("noun/reduction", "a reduction")
SUM = Phrase("noun/sum", "a sum")
SCALAR = Phrase("noun/scalar", "a scalar")
