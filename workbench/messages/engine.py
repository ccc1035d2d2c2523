"""What the engine says: about chips, the arguments of a launch and of a call, and its own limits."""

from .templates import Mistake, Phrase

# Chips
NOT_ON_CHIP = Phrase("chip/memory", "{memory!r} is not an on-chip memory; choose from {choices}")
UNKNOWN_CHIP = Phrase("chip/name", "unknown chip {name!r}; the presets are {choices}")
UNKNOWN_FIGURE = Phrase("chip/figure", "a chip has no figure called {name!r}; it has {choices}")
BAD_FIGURE = Phrase("chip/value", "{name} must be a positive whole number, not {value!r}")

# The arrays of a launch
NOT_AN_ARRAY = Phrase(
    "array/kind",
    "argument {name} is a {kind}, and global memory must be a NumPy array, "
    "such as np.array({name}, dtype=np.float16). Pass plain settings as numbers or tuples",
)
FOREIGN_DTYPE = Phrase(
    "array/dtype", "argument {name} has dtype {dtype}, which the chip lacks; it has {choices}"
)
NOT_CONTIGUOUS = Phrase(
    "array/contiguous",
    "argument {name} is not contiguous, so it cannot be global memory as it is; "
    "pass np.ascontiguousarray({name}), and read any results from that copy",
)
READ_ONLY = Phrase(
    "array/read-only",
    "{site}: the kernel writes to argument {name}, which is a read-only array; "
    "pass a writable one, such as np.empty_like(...)",
)

# The arguments of a call
OUTSIDE_KERNEL = Phrase(
    "argument/outside-kernel",
    "this call works only inside a running kernel; launch one with kernel[cores](...)",
)
NOT_WHOLE = Phrase("argument/not-whole", "{name} must be a whole number, not {value!r}")
FRACTION = Phrase(
    "argument/fraction", "{name} must be a whole number, not {value!r}; divide with // rather than /"
)
NOT_A_MEMBER = Phrase("argument/not-a-member", "expected an asc.{kind}, such as {example}, not {value!r}")
NOT_A_NUMBER = Phrase("argument/not-a-number", "expected a number, not {value!r}")
TOO_MUCH = Mistake(
    "field-range/too-much",
    "{name} is {number:,}, and the chip takes only {low:,} to {high:,}.",
    "In C++ the value would wrap without a word. Split the work into several calls.",
)
OUT_OF_RANGE = Mistake(
    "field-range/other",
    "{name} is {number:,}, and the chip takes only {low:,} to {high:,}.",
    "C++ would not complain of it. Check how it is computed, and in what unit.",
)
UNKNOWN_TYPE = Mistake(
    "dtype/unknown", "{dtype!r} is not an element type of the chip.", "Use one of {choices}, as in asc.half."
)

# Tiling data
NOT_TILING = Phrase(
    "argument/not-tiling", "{api.get_tiling_data} takes a TilingData class, then the kernel's tiling argument"
)
OTHER_STRUCT = Mistake(
    "dtype/other-struct",
    "the host wrote {written} ({written_bytes} B), and the kernel reads it as another type, {read} ({read_bytes} B). "
    "The bytes carry no type, so the chip would misread them in silence.",
    "Use one struct on both sides. Even a base and its derived struct are different types.",
)
NO_STRUCT_HERE = Mistake(
    "out-of-bounds/struct",
    "{struct} takes {nbytes} B, which {array} does not hold at this address.",
    "Pass the struct itself as the kernel's argument.",
)

# The emulator's limits
LIMIT = Mistake(
    "limit/calls",
    "the kernel has made {limit:,} calls, which is this launch's limit, and has not ended.",
    "Look for a loop that never ends. If the work really is this long, use larger tiles, or raise "
    "the limit with wb.launch(..., limit=).",
)
SIZED = Mistake("limit/sized", "this launch ran only far enough to see if its buffers fit.")
MIXED_KERNEL = Mistake(
    "unsupported/mixed-kernel",
    "this block uses both UB and the cube's memories, which on {chip} sit in different cores, and the kernel "
    "declares no type.",
    "Declare the kernel type MIX_AIC_1_2, and give each kind of core its own branch. The vendor's compiler can infer "
    "that type, and this emulator cannot.",
)
CORE_KINDS = {"cube": Phrase("noun/cube-kind", "cube"), "vector": Phrase("noun/vector-kind", "vector")}
WRONG_CORE = Mistake(
    "position/wrong-core",
    "{call} uses {memory}, and this kernel's type gives it only {kind} cores, which lack that. The work would never run.",
    "Declare a mixed kernel type, such as MIX_AIC_1_2. With a Matmul object, leave out the cube-only mode.",
)
TOO_MANY_GROUPS = Mistake(
    "flag/too-many-groups",
    "a mixed kernel's blocks must all run at once, and {chip} has {most} groups of cores for these {blocks} blocks.",
    "Launch at most {most} blocks. Each has {vectors} vector cores, so a plan for n of those needs "
    "n / {vectors} blocks, rounded up.",
)
