"""Mistakes with flags and barriers."""

from .templates import Mistake, Phrase, Statement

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
    "{call} waits for all {blocks} blocks, and {chip} runs only {cores} at once. The others "
    "cannot start until these end, so the chip would hang.",
    "Launch at most {cores} blocks.",
)
BARRIER_MISSED = Mistake(
    "flag/barrier-missed",
    "block {waiting} waits at this {api.sync_all}, and block {ended} ends without reaching it. The chip would hang.",
    "Every block must call {api.sync_all} the same number of times, even one with no work.",
)
_WAITER = Phrase("deadlock/waiter", "core {cores} in {call} at {place}")
_WAITERS = Phrase("deadlock/waiters", "cores {cores} in {call} at {place}")
_ALL_WAIT = Mistake(
    "flag/deadlock",
    "every core is waiting, so the chip would hang: {waiters}.",
    "Each waits for a flag that another would set only after its own wait. Set before you wait, on one side at least. "
    "In mode 2, a cube core goes on only when all of its vector cores have set the flag.",
)
_OTHERS_ENDED = Mistake(
    "flag/deadlock-ended",
    "these cores wait for ever, as all the others have ended: {waiters}. The chip would hang.",
    "Give every wait a set with the same id, also on a core with no work. A cube core's wait needs a set from each "
    "of its vector cores.",
)


def deadlock(places: list[tuple[str, str, str]], ended: int) -> Statement:
    """Each place is a waiting core, its call and its line. Cores that wait at one line are named together."""
    by_line: dict[tuple[str, str], list[str]] = {}
    for core, call, place in places:
        by_line.setdefault(("sync_all" if call == "sync_wait" else call, place), []).append(core)
    waiters = [
        (_WAITER if len(cores) == 1 else _WAITERS)(cores=", ".join(cores), call=call, place=place)
        for (call, place), cores in by_line.items()
    ]
    return (_OTHERS_ENDED if ended else _ALL_WAIT)(waiters="; ".join(waiters))
