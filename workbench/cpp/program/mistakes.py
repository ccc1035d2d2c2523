"""The words for what a program's host code gets wrong."""

from ...messages import Mistake, Phrase

# Building

NO_MAIN = Mistake(
    "compile/no-main",
    "none of the files has a main.",
    "Give the host's file too. To launch a kernel from Python, use wb.compile_cpp.",
)

# Order

READ_TOO_EARLY = Mistake(
    "stream/read-too-early",
    "{name} reads {memory} while {task}, at {place}, may still be writing it. On the chip it can get the old bytes.",
    "Call aclrtSynchronizeStream on that stream first. aclrtMemcpy waits for no stream.",
)
WRITTEN_TOO_EARLY = Mistake(
    "stream/written-too-early",
    "{name} writes {memory} while {task}, at {place}, may still be using it.",
    "Call aclrtSynchronizeStream on that stream first.",
)
FREED_TOO_EARLY = Mistake(
    "stream/freed-too-early",
    "{name} frees {memory} while {task}, at {place}, may still be using it.",
    "Call aclrtSynchronizeStream first. Freeing waits for no stream.",
)
STREAMS_RACE = Mistake(
    "stream/two-streams",
    "{name} uses {memory}, and so does {task}, at {place}, on another stream. One of them writes, and nothing orders them.",
    "Put both on one stream, or join the streams with aclrtRecordEvent and aclrtStreamWaitEvent.",
)
TOUCHED_TOO_EARLY = Mistake(
    "stream/touched-too-early",
    "the host uses {memory} while {task}, at {place}, may still be under way.",
    "Call aclrtSynchronizeStream first.",
)
NEVER_AWAITED = Mistake(
    "stream/never-awaited",
    "the program ends without waiting for {task}, which on the chip may never finish.",
    "Call aclrtSynchronizeStream before main returns.",
    severity="warning",
)
EVENT_NOT_REACHED = Mistake(
    "stream/event-not-reached",
    "aclrtEventElapsedTime needs two events that were recorded, and that the host has waited for.",
    "Call aclrtSynchronizeEvent or aclrtSynchronizeStream first.",
)

# Memory

HOST_POINTER = Mistake(
    "host-memory/host-pointer",
    "{kernel} is given a pointer to the host's memory as {parameter}, and a kernel can reach only the device's.",
    "Allocate with aclrtMalloc, copy the data in with aclrtMemcpy, and pass that pointer. The CPU twin takes GmAlloc's.",
)
FREED_ARGUMENT = Mistake(
    "host-memory/freed-argument",
    "{kernel} is given {memory} as {parameter}, and that was freed at {place}.",
    "Free it after the last launch that uses it has been waited for.",
)
STRAY_ARGUMENT = Mistake(
    "host-memory/stray-argument",
    "{kernel} is given a pointer as {parameter} that lies outside {memory}.",
    "Adding to a typed pointer counts elements, and not bytes.",
)
DEVICE_POINTER = Mistake(
    "host-memory/device-pointer",
    "the host reads or writes {memory} through a pointer, and it can reach only its own memory.",
    "Copy the bytes with aclrtMemcpy.",
)
USED_AFTER_FREE = Mistake(
    "host-memory/used-after-free",
    "this line uses {memory}, which was freed at {place}.",
    "Free it after its last use.",
)
FREED_TWICE = Mistake(
    "host-memory/freed-twice", "{name} frees {memory}, which was freed already at {place}.", "Free it once."
)
NOT_ALLOCATED = Mistake(
    "host-memory/not-allocated",
    "{name} is given a pointer that {maker} did not return.",
    "aclrtFree goes with aclrtMalloc, aclrtFreeHost with aclrtMallocHost, and GmFree with GmAlloc. "
    "Each takes the start of the allocation.",
)
PAST_ALLOCATION = Mistake(
    "host-memory/past-allocation",
    "{name} takes {count:,} B, and from that address there are only {room:,} B of {memory}.",
    "Sizes count bytes. Use the same one for the allocation and for the copy.",
)
INTO_SLACK = Mistake(
    "host-memory/into-slack",
    "{name} takes {count:,} B, and from that address there are only {room:,} B of {memory}. "
    "The allocator's padding hides this on the chip.",
    "Sizes count bytes. Use the same one for the allocation and for the copy.",
    severity="warning",
)
COUNT_PAST_MOST = Mistake(
    "host-memory/count-past-most",
    "{name} is to write {count:,} B, and is told that the destination has {most:,} B. It fails, and writes nothing.",
    "The second argument is the size of the destination, and the fourth is the number of bytes to write.",
)
NULL_POINTER = Mistake(
    "host-memory/null-pointer",
    "{name} is given a null pointer. It fails, and writes nothing.",
    "Allocate first, and check the status that the allocation returns.",
)
EMPTY_ALLOCATION = Mistake(
    "host-memory/empty-allocation",
    "{name} refuses a size of 0, and leaves the pointer as it was.",
    "Allocate only if the size is above 0.",
    severity="warning",
)
TOO_LARGE = Mistake(
    "host-memory/too-large",
    "{name} fails: {size:,} B more would pass the {most:,} B that a program may hold here.",
    "Look for a size that is negative or was never set, or for a loop that does not free.",
)
WRONG_KIND = Mistake(
    "host-memory/wrong-kind",
    "this copy is marked {given}, and its pointers make it {real}. aclrtMemcpy goes by the pointers.",
    "The destination comes first. If the pointers are right, write {real}.",
    severity="warning",
)
WRONG_ASYNC_KIND = Mistake(
    "host-memory/wrong-async-kind",
    "this copy is marked {given}, and its pointers make it {real}. aclrtMemcpyAsync goes by the mark.",
    "The destination comes first. If the pointers are right, write {real}.",
)
NO_SUCH_KIND = Mistake(
    "host-memory/no-such-kind",
    "{name} does not take {given} as the kind of a copy. It fails, and writes nothing.",
    "Use ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST or ACL_MEMCPY_DEVICE_TO_DEVICE.",
)
NEVER_WRITTEN = Mistake(
    "uninitialized/copied-back",
    "this copies {count:,} B of {memory} to the host, and nothing ever wrote {missing:,} of them, from byte {first:,} on. "
    "On the chip they hold whatever was there.",
    "Compare the size of the copy with what the kernel writes, and see that this is the kernel's output.",
    severity="warning",
)
TILING_NEVER_WRITTEN = Mistake(
    "uninitialized/tiling",
    "the kernel reads {size:,} B of tiling data from {name}, and nothing ever wrote {missing:,} of them.",
    "Copy the whole struct to the device with aclrtMemcpy before the launch.",
)

# The runtime's state

NO_DEVICE = Mistake(
    "runtime/no-device",
    "{name} fails, as no device is set.",
    "Call aclrtSetDevice(0) before it, and aclrtResetDevice only at the end.",
)
NO_SUCH_DEVICE = Mistake(
    "runtime/no-such-device", "there is no device {number}: the emulator has one.", "Use device 0."
)
INITIALISED_TWICE = Mistake(
    "runtime/initialised-twice",
    "aclInit was called already, at {place}, so this call fails.",
    "Call it once, at the start.",
    severity="warning",
)
BAD_HANDLE = Mistake(
    "runtime/bad-handle",
    "{name} is given a handle that {maker} did not make, or that has been destroyed. It fails.",
    "Create it first, and destroy it after its last use.",
)
STREAM_IN_SECOND_SLOT = Mistake(
    "runtime/stream-slot",
    "the stream stands in the second slot of <<<>>>, which is not the stream's.",
    "Write <<<blocks, 0, stream>>>.",
)
BLOCK_COUNT = Mistake(
    "runtime/block-count",
    "{kernel} is launched with {blocks:,} blocks, and a launch has from 1 to {most:,}.",
    "Look for a division that rounds down to 0.",
)
NOT_LAUNCHED = Mistake(
    "runtime/not-launched",
    "{kernel} is a kernel, and the host cannot call it as a function.",
    "Launch it: {kernel}<<<blocks, 0, stream>>>(...).",
)
NOT_A_KERNEL = Mistake(
    "runtime/not-a-kernel",
    "what this line launches is no kernel.",
    "Write __global__ in front of the function.",
)
DEVICE_CALL = Mistake(
    "runtime/device-call",
    "the host makes a call that only a kernel can make.",
    "Move it into a __global__ function, and launch that.",
)
NO_SUCH_KERNEL = Mistake(
    "runtime/no-such-kernel",
    "the program has no kernel {kernel} that takes {count} arguments and is no template.",
    "Give the kernel's file too. The number of blocks and the stream come before the kernel's own arguments.",
)

# Endings

FAILED_ASSERT = Mistake("crash/host-assert", "{macro}({condition}) fails on the host.")
CRASHED = Mistake(
    "crash/host",
    "the host's code crashes with {signal}, at this line or after it.",
    "Look for a null or dangling pointer, an index out of range, a division by zero, or an exception that nothing catches.",
)
ENDLESS = Mistake(
    "limit/host",
    "the host's code is still running after {seconds:g} s, not counting its launches.",
    "Look for a loop that never ends. If it only needs longer, raise the timeout.",
)
TOO_MANY_LAUNCHES = Mistake(
    "limit/launches",
    "the program makes more than {most:,} launches.",
    "Look for a loop that never ends. Times here are estimates that repeat, so a benchmark needs few rounds.",
)

# Names of things

DEVICE_MEMORY = Phrase("program/device-memory", "the device memory from {place}")
NAMED_MEMORY = Phrase("program/named-memory", "{name} (the device memory from {place})")
PINNED_MEMORY = Phrase("program/pinned-memory", "the host memory from {place}")
HEAP_MEMORY = Phrase("program/heap-memory", "the host's vector or array")
LAUNCH_OF = Phrase("program/launch-of", "the launch of {kernel}")
