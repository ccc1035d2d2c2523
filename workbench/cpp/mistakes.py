"""The findings that only C++ can have. They are never said of Python, so they spell the API as C++ does."""

from ..messages import Mistake

# The toolchain

NO_COMPILER = Mistake(
    "compile/no-compiler",
    "there is no C++ compiler on PATH.",
    "Install g++ 11 or newer: `sudo apt install g++`, on macOS `xcode-select --install`, and on Windows use WSL. "
    "Or name one in CXX. Python kernels need none.",
)
BAD_CXX = Mistake(
    "compile/bad-cxx",
    "CXX names {command}, which is no compiler on PATH.",
    "Install g++ 11 or newer: `sudo apt install g++`, on macOS `xcode-select --install`, and on Windows use WSL. "
    "Or name one in CXX. Python kernels need none.",
)
COMPILER_TIMEOUT = Mistake(
    "compile/timeout", "the compiler took over {seconds} s.", "Look for a runaway template."
)
NO_ADDRESS_SPACE = Mistake(
    "limit/address-space",
    "the system would not map the arrays into the C++ program's memory.",
    "The code is not at fault. Raise the limit that `ulimit -v` shows, or use smaller arrays.",
)

# Building

COMPILER_ERROR = Mistake("compile/error", "{text}", "This is the compiler's own message.")
COMPILER_ERRORS = Mistake(
    "compile/errors", "{text}", "This is the compiler's own message. Further errors may follow from this one."
)
NO_SUCH_FORM = Mistake("compile/no-such-form", "{text}", "The forms of {name} are: {forms}.")
LACKED_FORM = Mistake(
    "unsupported/cpp-form",
    "Ascend C has a form of {name} with {count}, and this emulator lacks it.",
    "If you meant that form, the gap is ours. The forms here are: {forms}.",
)
WIDE_PUNCTUATION = Mistake(
    "compile/wide-punctuation",
    "this line has the full-width or typographic {wide} (U+{code:04X}), where C++ needs the ASCII {narrow}",
    "Switch the input method to English, and type it again. Such marks may stand only in comments and strings.",
)
LINKER_ERROR = Mistake("compile/linker", "{text}", "Define it in this file, or in a header that it includes.")
UNDEFINED = Mistake(
    "compile/undefined",
    "{name} is declared but never defined.",
    "Define it in this file, or in a header that it includes.",
)
SPECIALISED_IN_CLASS = Mistake(
    "compile/specialised-in-class",
    "g++ does not take an explicit specialisation inside a class.",
    "Move it below the class, use `if constexpr`, or build with CXX=clang++.",
)
NO_ENTRY = Mistake(
    "compile/no-entry", "there is no __global__ function.", "Write one, or choose one with entry='name'."
)
SEVERAL_ENTRIES = Mistake(
    "compile/several-entries",
    "there are several entries: {names}.",
    "Write one, or choose one with entry='name'.",
)
TEMPLATE_ENTRY = Mistake(
    "compile/template-entry", "{name} is a template.", "Give its arguments: entry='{name}<half>'."
)

# Tiling structs

NO_TILING_STRUCT = Mistake(
    "compile/no-tiling-struct",
    "GET_TILING_DATA has no struct to read.",
    "Put REGISTER_TILING_DEFAULT(YourStruct); in the entry.",
)
TILING_VIRTUAL = Mistake(
    "compile/tiling-virtual",
    "a tiling struct may have nothing virtual, which hides a pointer to host code in it.",
    "Only the struct's bytes travel. Use numbers, bool, arrays and structs.",
)
TILING_OWNS_MEMORY = Mistake(
    "compile/tiling-owns-memory",
    "a tiling struct may hold no class that owns memory through a pointer, such as a vector.",
    "Only the struct's bytes travel. Use numbers, bool, arrays and structs.",
)
TILING_POINTER = Mistake(
    "compile/tiling-pointer",
    "a tiling struct may hold no pointer or reference (or union), since a host address means nothing on the device.",
    "Only the struct's bytes travel. Use numbers, bool, arrays and structs.",
)
TILING_NOT_A_POINTER = Mistake(
    "compile/matmul-tiling",
    "REGIST_MATMUL_OBJ takes the address of each TCubeTiling, and was given the struct itself.",
    "Write & in front of it.",
)
TILING_DEFAULTS = Mistake(
    "uninitialized/tiling-defaults",
    "this struct has default values, which are ignored: a tiling struct starts as zeros.",
    "Set every field here.",
    severity="warning",
)
TILING_FIELD_WRAPS = Mistake(
    "field-range/cpp-tiling-field",
    "tiling field {name} is set to {value:,}, which a {kind} cannot hold. The kernel would see it wrapped.",
    "Give the field a wider type.",
)
TILING_TOO_SHORT = Mistake(
    "dtype/cpp-tiling-too-short",
    "the kernel reads {name} as another type of {read} B, and the host wrote {written} B.",
    "Use one struct on both sides. With the macros, call SaveToBuffer and SetDataSize.",
)

# Operator projects

NO_HOST_FILE = Mistake(
    "compile/no-host-file", "op_host holds no .cpp file.", "The OpDef and the tiling function belong there."
)
NO_KERNEL_FILE = Mistake(
    "compile/no-kernel-file", "op_kernel holds no .cpp file.", "The kernel belongs in op_kernel/{entry}.cpp."
)
OPERATOR_COUNT = Mistake(
    "compile/operator-count",
    "op_host declares {count} operators: {names}.",
    "A project needs a class that is registered with OP_ADD.",
)
ENTRY_ARGUMENTS = Mistake(
    "compile/entry-arguments",
    "the entry takes {taken} arguments, and the OpDef gives it {given}.",
    "It must take ({names}), all GM_ADDR.",
)
ENTRY_ORDER = Mistake(
    "host/entry-order",
    "the entry's parameters are in another order than its arguments, so {name} is given {given}.",
    "Arguments go by position, not by name. The order is ({names}).",
    severity="warning",
)
NOT_THE_TILING = Mistake(
    "dtype/not-the-tiling",
    "the tiling data is read from the argument {name}.",
    "It is the entry's last parameter. Arguments go by position, not by name, in the order ({names}).",
)
NO_TILING_FUNCTION = Mistake(
    "host/no-tiling-function",
    "the OpDef names no tiling function.",
    "Add AICore().SetTiling(optiling::TilingFunc), or register one with IMPL_OP_OPTILING.",
)
TILING_FAILED = Mistake(
    "host/tiling-failed", "the tiling function returned a failure for these inputs.", "See what it checks."
)
BLOCK_COUNT = Mistake(
    "field-range/cpp-block-count",
    "the block count is {blocks:,}, and must be from 1 to {most:,}.",
    "Check what the tiling function gives to SetBlockDim.",
)
SCALAR_TYPE = Mistake(
    "dtype/cpp-scalar",
    "{call} is given a number of type {given} for a tensor of {wanted}. "
    "The vendor's compiler deduces one type from both, and refuses the call.",
    "Cast the number to the tensor's type, or name that type, as in {call}<T>(...).",
)
HUGE_WORKSPACE = Mistake(
    "limit/cpp-workspace", "the workspace is {nbytes:,} B, and the emulator allows 1 GiB.", "Check its size."
)

# The calls of a kernel

BAD_ARGUMENT = Mistake("dtype/cpp-argument", "{error}.", "Check the arguments of this call.")
ARGUMENT_WRAPS = Mistake(
    "field-range/cpp-argument",
    "argument {name} is {given}, which its type in the kernel turns into {received}.",
    "Give the parameter a wider type.",
)
STRAY_POINTER = Mistake(
    "out-of-bounds/stray-pointer",
    "this points at no argument of the kernel: it is null, local, or far out of bounds.",
    "Check the pointer and the offset given to SetGlobalBuffer.",
)
BEFORE_ARRAY = Mistake(
    "out-of-bounds/pointer-before-array",
    "this address lies {distance:,} B before the start of {name}.",
    "Check the offset that is added to it.",
)
BEFORE_BUFFER = Mistake(
    "out-of-bounds/view-before-buffer", "this view starts before {name} does.", "Check its offset."
)
NO_MEMORY = Mistake(
    "position/cpp-no-memory",
    "a tensor in this call has no memory behind it yet.",
    "Give it some with SetGlobalBuffer, AllocTensor, DeQue or Get.",
)
NO_SUCH_FLAG = Mistake(
    "flag/no-such-pair", "the chip has no flag {event}.", "A flag joins two different pipes."
)
OTHER_DEPTH = Mistake(
    "position/in-place-queue",
    "this form of {call} does not go with a queue of depth {depth}.",
    "A queue of depth 0 fills in the tensor that it is given. Any other queue takes none, and returns one.",
)
NO_START_HANDLE = Mistake(
    "position/no-start-handle",
    "InitBufHandle places a buffer of a queue that has not been told how many it has.",
    "Call InitStartBufHandle first.",
)
NO_SUBS = Mistake(
    "position/no-subs",
    "{chip} has no Subs, which came with later chips.",
    "Use Adds with the negated scalar.",
)

# A program that does not finish. Where a crash has no line of its own, it gets that of the last call.

FAILED_ASSERT = Mistake(
    "crash/assert",
    "ASSERT({condition}) failed on block {block}.",
    "The chip skips ASSERT, and would go on regardless. Check the values that lead here.",
)
FAILED_DEVICE_ASSERT = Mistake(
    "crash/device-assert",
    "{macro}({condition}) failed on block {block}.",
    "It stops the kernel on the chip too, unless the build switches it off. Check the values that lead here.",
)
ENDED_EARLY = Mistake(
    "crash/ended-early",
    "the program ended before its work was done, after the call at this line.",
    "Look for a call of exit, or a store through a stray pointer.",
)
ENDLESS = Mistake(
    "limit/no-call",
    "the code has run for {seconds:g} s without a single Ascend C call.",
    "Look for a loop that never ends.",
)
DIVISION_HERE = Mistake(
    "crash/division",
    "the code crashed here, with an integer division by zero (SIGFPE).",
    "Check the divisors, such as a tile count that came out as 0.",
)
DIVISION_LATER = Mistake(
    "crash/division-later",
    "the code crashed after the call at this line, with an integer division by zero (SIGFPE).",
    "Check the divisors, such as a tile count that came out as 0.",
)
ABORT_HERE = Mistake(
    "crash/abort",
    "the code crashed here, with a failed assert or an uncaught exception (SIGABRT).",
    "Its own message, if any, is printed above.",
)
ABORT_LATER = Mistake(
    "crash/abort-later",
    "the code crashed after the call at this line, with a failed assert or an uncaught exception (SIGABRT).",
    "Its own message, if any, is printed above.",
)
BAD_POINTER_HERE = Mistake(
    "crash/bad-pointer",
    "the code crashed here, with a bad pointer or index, or endless recursion ({signal}).",
    "Check plain pointers and array indices.",
)
BAD_POINTER_LATER = Mistake(
    "crash/bad-pointer-later",
    "the code crashed after the call at this line, with a bad pointer or index, or endless recursion ({signal}).",
    "Check plain pointers and array indices.",
)
