"""Mistakes with positions, queues and the TPipe."""

from .templates import Mistake, Phrase

# Positions
A_QUEUE = Phrase("noun/queue", "a queue from {src} to {dst}")
JOIN = Phrase("noun/join", "{src} to {dst}")
GLOBAL_POSITION = Mistake(
    "position/global",
    "position {position} is global memory on {chip}, and the kernel cannot reserve that.",
    "Pass an array to the kernel, and reach it with a GlobalTensor.",
)
NO_SUCH_QUEUE = Mistake(
    "position/no-such-queue", "no queue leads from {src} to {dst}.", "Queues join {joins}."
)

# Queues and TBufs
NO_BUFFERS = Mistake(
    "position/no-buffers",
    "{queue} has no buffers, so the chip would hand out a meaningless address.",
    "Give it some with the TPipe's {api.init_buffer} first.",
)
ODD_OFFSET = Mistake(
    "alignment/tbuf-offset",
    "the offset into {buffer} is {offset:,} B, which is not a multiple of 32 B.",
    "This offset counts bytes. Round it up to a multiple of 32.",
)
PAST_TBUF = Mistake(
    "out-of-bounds/tbuf",
    "{size:,} {dtype} at byte {offset:,} do not fit the {nbytes:,} B of {buffer}.",
    "{api.init_buffer} takes bytes, not elements.",
)
ALREADY_WAITING = Mistake(
    "queue-full/twice",
    "{tensor} is already waiting in {queue}, since {place}.",
    "Give every {api.enque} its {api.deque}.",
)
FULL = Mistake(
    "queue-full/depth",
    "{queue} has depth {depth}, and already holds that many tensors. The chip would lose track of one.",
    "{api.deque} before the next {api.enque}, or declare the queue with a greater depth.",
)
EMPTY = Mistake(
    "queue-empty/deque",
    "{api.deque} finds nothing in {queue}. It never waits for a later {api.enque}, so the chip would "
    "hang or use a stale buffer.",
    "{api.enque} a tensor first. One that is needed several times is dequeued once, and kept.",
)
OTHER_HOP = Mistake(
    "flag/other-hop",
    "{api.deque} from {src} to {dst} waits for a flag that nothing sets: {api.enque} set {event}.",
    "Name the same two positions in {api.enque} and {api.deque}.",
)
OTHER_QUEUE = Mistake(
    "use-after-free/other-queue",
    "{call} hands {tensor} to {queue}, but it belongs to {owner}. The chip would set the wrong flag.",
    "A tensor goes back to the queue that it came from.",
)
HELD = {
    "allocated": Phrase("held/allocated", "{buffer} was allocated at {place}"),
    "enqueued": Phrase("held/enqueued", "{buffer} was enqueued at {place}"),
    "dequeued": Phrase("held/dequeued", "{buffer} was dequeued at {place}"),
}
ALL_HELD = Mistake(
    "no-free-buffer/all-held",
    "every buffer of {queue} is held: {held}. The chip would search for a free one for ever.",
    "Call {api.free_tensor} on every path once a tensor has been used, or give the queue more buffers.",
)
NINTH_BUFFER = Mistake(
    "capacity/event-ids",
    "this is the ninth live buffer at {position} ({listed}). Each needs an event id, and the chip has {ids}.",
    "Use fewer buffers, let inputs share a queue, or call {api.free_all_event} on a queue that is done.",
)

# The TPipe
SECOND_TPIPE = Mistake(
    "position/second-tpipe",
    "a TPipe is already live, from {place}. On the chip the two would hand out the same addresses.",
    "Make one TPipe and pass it around, or call {api.destroy}() on the first.",
)
INIT_ARGUMENTS = Phrase(
    "argument/init-buffer", "{api.init_buffer} takes (queue, number of buffers, bytes each) or (tbuf, bytes)"
)
TOO_MANY_BUFFERS = Mistake(
    "capacity/buffer-count",
    "this makes {total} buffers, and a kernel may have {most}, queues and TBufs together.",
    "Use fewer buffers: cut one TBuf up with {api.get_with_offset}.",
)
