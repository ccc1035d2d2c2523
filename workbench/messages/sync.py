"""Mistakes with flags and barriers."""

from .templates import Mistake

NO_SUCH_PIPE = {
    "vector": Mistake(
        "position/vector-pipe",
        "a vector core of {chip} lacks a pipe of {event}.",
        "Vector cores have S, V, MTE2 and MTE3. Cube cores have all but V.",
    ),
    "cube": Mistake(
        "position/cube-pipe",
        "a cube core of {chip} lacks a pipe of {event}.",
        "Vector cores have S, V, MTE2 and MTE3. Cube cores have all but V.",
    ),
}
SET_TWICE = Mistake(
    "flag/set-twice",
    "flag {event} (id {id}) was set at {place} and not awaited since. A flag is one bit, so on the chip a later "
    "wait can hang.",
    "Put a {api.wait_flag} between the two, or use another id.",
)
NEVER_SET = Mistake(
    "flag/never-set",
    "nothing has set flag {event} (id {id}), so the chip would wait for ever.",
    "Call {api.set_flag} with the same event and id first. A loop's first pass needs one before the loop.",
)
NO_IDS = Mistake(
    "flag/no-ids", "all {count} ids of {event} are taken.", "Give ids back with {api.release_event_id}."
)
SCALAR_BARRIER = Mistake(
    "flag/scalar-barrier",
    "the chip has no barrier for PIPE_S.",
    "Remove it: the scalar pipe keeps its own order.",
)
TOO_MANY_BLOCKS = Mistake(
    "flag/too-many-blocks",
    "{api.sync_all} waits for all {blocks} blocks, and {chip} runs only {cores} at once. The others "
    "cannot start until these end, so the chip would hang.",
    "Launch at most {cores} blocks.",
)
BARRIER_MISSED = Mistake(
    "flag/barrier-missed",
    "block {waiting} waits at this {api.sync_all}, and block {ended} ends without reaching it. The chip would hang.",
    "Every block must call {api.sync_all} the same number of times, even one with no work.",
)
