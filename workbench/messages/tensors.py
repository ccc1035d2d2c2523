"""Mistakes with tensors."""

from .templates import Mistake, Phrase

NO_ATTRIBUTE = Phrase("tensor/attribute", "a {kind} has no attribute {name!r}")
VIEW_STEP = Phrase("argument/view-step", "a view has no step; use a strided {api.data_copy} instead")
NOT_AN_ADDRESS = Phrase(
    "argument/not-an-address",
    "{api.set_global_buffer} takes an array argument of the kernel, plus any offset, not a {kind}",
)
NOT_A_TENSOR = Phrase("argument/not-a-tensor", "{call} takes tensors, not {kind}")
BARE_ADDRESS = Phrase(
    "argument/bare-address",
    "{call} takes tensors, not {kind}; wrap it in a GlobalTensor with {api.set_global_buffer}",
)

UNBOUND_GLOBAL = Mistake(
    "position/unbound-global",
    "this tensor has no memory behind it yet.",
    "Give it some with {api.set_global_buffer}.",
)
UNBOUND_LOCAL = Mistake(
    "position/unbound-local",
    "this tensor has no memory behind it yet.",
    "Give it some with {api.alloc_tensor}, {api.deque} or {api.get}.",
)
OUT_OF_SCALAR_REACH = Mistake(
    "position/scalar-reach",
    "{call} cannot reach {tensor}, which is in {memory}.",
    "The scalar unit reaches only UB and GM.",
)
MIXED_TYPES = Mistake(
    "dtype/mixed",
    "{call} needs one element type, but {first} is {first_type} and {second} is {second_type}.",
    "Only {api.cast} converts between types, from one tensor in UB to another.",
)
MISALIGNED = Mistake(
    "alignment/operand",
    "{call} needs {tensor} to start on a multiple of {align} B in {memory}, "
    "and it starts at address {start:,}, {past} B past one.",
    "The chip would fault. Keep offsets to multiples of {elements} {dtype}.",
)
FREED = Mistake(
    "use-after-free/freed",
    "{call} uses {tensor}, which was freed at {place}. On the chip its buffer may already hold the next tile.",
    "Call {api.free_tensor} once, after the tensor's last use.",
)

MEMORY_OVERFULL = Mistake("capacity/overfull", "the buffers do not fit {memory}.")
PAST_L0 = Mistake(
    "capacity/past-l0",
    "{call} needs {memory} up to byte {end:,}, and {chip} has {capacity:,} B.",
    "Move the tile in several blocks.",
)
VIEW_OUTSIDE = Mistake(
    "out-of-bounds/view",
    "the view [{first}:{last}] lies outside {tensor}, which has {size:,} elements.",
    "The chip would use whatever memory lies there. Offsets count elements, not bytes.",
)
PAST_LOCAL_TENSOR = Mistake(
    "out-of-bounds/local-tensor",
    "{call} reaches element {element:,} of {tensor}, which has {size:,} elements ({nbytes:,} B) from this offset. "
    "The chip would touch whatever lies beyond.",
    "Check the count and the offset, which are in elements. {api.init_buffer} takes bytes: elements x {itemsize} "
    "for {dtype}.",
)
PAST_GLOBAL_TENSOR = Mistake(
    "out-of-bounds/global-tensor",
    "{call} reaches element {element:,} of {tensor}, which has {size:,} elements ({nbytes:,} B) from this offset. "
    "The chip would touch whatever lies beyond.",
    "Check the count and the offset, which are in elements.",
)
SIZE_TOO_LARGE = Mistake(
    "out-of-bounds/set-size",
    "{api.set_size} asks for {size:,} elements, and the buffer of {tensor} has room for {room:,}.",
    "Reserve more bytes with {api.init_buffer}.",
)
BEFORE_ARRAY = Mistake(
    "out-of-bounds/before-array",
    "this address lies {nbytes:,} B before the start of {array}.",
    "Check the offset that is added to it.",
)
PAST_ARRAY = Mistake(
    "out-of-bounds/array",
    "{call} reaches element {element:,} of {array}, which has {size:,} elements. "
    "The chip would touch whatever lies beyond, or fault.",
    "Check this core's offset, the tile's offset and the count. The last tile may need to be shorter.",
)
INTO_SLACK = Mistake(
    "out-of-bounds/slack",
    "{call} passes the end of {array} by {nbytes} B. That stays within the slack that the device's allocator "
    "adds, and is harmless only if the array has an allocation of its own.",
    "Copy only what is left of the array. {api.data_copy_pad} takes any length.",
    "warning",
)
