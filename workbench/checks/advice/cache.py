"""Reads that get in each other's way in L2."""

from ...machine import bus
from ...machine.memory import Buffer
from ...machine.trace import MTE2, BlockTrace, Instruction
from ...messages import Mistake
from ..traffic import Access, spans, union
from .steps import Step, least_cycles, port_cycles, write_back_cycles
from .study import Study, Tip, in_gm, stream_of

_ONCE = 1.1  # an array counts as read once up to this many times its bytes

SAME_LINE = Mistake(
    "same-line/in-step",
    "{cores} cores read the same lines of {array} at the same time, and GM serves them in turn.",
    "Let each core start at another piece, by {api.get_block_idx}(), and wrap round: see 09_tuning.",
    "advice",
)
READ_AGAIN = Mistake(
    "l2-overflow/read-again",
    "{nbytes:,} B of {array} come from HBM although they had been in L2, because the work outgrows its {l2:,} B.",
    "Cut the work into parts that fit L2, and finish with each before the next: see 09_tuning.",
    "advice",
)
CROWDED_OUT = Mistake(
    "l2-overflow/read-once",
    "what is read only once ({arrays}) fills L2, and pushes {nbytes:,} B of results out to HBM.",
    "Keep it out of L2, with {api.set_l2_cache_hint} and CACHE_MODE_DISABLE: see 09_tuning.",
    "advice",
)


def same_line(study: Study) -> Tip | None:
    contended = [step.instruction for step in study.steps if step.instruction.contended]
    contended = [copy for copy in contended if stream_of(copy) not in study.needless]
    if not contended:
        return None
    readers = {array: _in_step(study, array) for array in {in_gm(copy).buffer for copy in contended}}
    eased = dict.fromkeys(copy for copy in contended if readers[in_gm(copy).buffer] > 1)
    steps = [
        step._replace(bus=step.bus / bus._SAME_LINE) if step.instruction in eased else step
        for step in study.steps
    ]
    if not eased or not (saves := study.saving(steps)):
        return None
    worst = max(eased, key=lambda copy: copy.nbytes)
    array = in_gm(worst).buffer
    return Tip(SAME_LINE(cores=readers[array], array=array.name), worst, saves)


def _in_step(study: Study, array: Buffer) -> int:
    """How many cores start at the same piece of an array, or 0 if there are too few pieces to give each its own."""
    starts: dict[BlockTrace, int] = {}
    loads = [each for each in study.traffic[array.storage] if each.region.buffer is array and not each.writes]
    for access in loads:
        starts.setdefault(access.block, access.region.start)
    readers = {access.block.core for access in loads if access.region.start == starts[study.block]}
    cores = {block.core for block, start in starts.items() if start == starts[study.block]}
    pieces = {copy.reads[0].start for copy in _loads(study, array)}
    return len(cores) if len(pieces) >= len(readers) else 0


def l2_overflow(study: Study) -> Tip | None:
    if sum(array.nbytes for array in study.arrays) <= study.chip.l2:
        return None
    uses: dict[Buffer, list[Access]] = {}
    for accesses in study.traffic.values():
        for access in accesses:
            if access.instruction.bus and not access.region.bypasses_l2:
                uses.setdefault(access.region.buffer, []).append(access)
    tips = [tip for tip in (_read_again(study, uses), _crowded_out(study, uses)) if tip]
    return max(tips, key=lambda tip: tip.saves, default=None)


def _footprint(accesses: list[Access]) -> int:
    """How many different bytes they touch."""
    if not accesses:
        return 0
    starts, ends = union(*spans(accesses)[:2])
    return int((ends - starts).sum())


def _written_back(uses: dict[Buffer, list[Access]]) -> int:
    return sum(access.instruction.written_back for accesses in uses.values() for access in accesses)


def _loads(study: Study, array: Buffer) -> list[Instruction]:
    return [
        copy
        for stream, copies in study.streams.items()
        if stream[1:] == (MTE2, array) and stream not in study.needless
        for copy in copies
    ]


def _read_again(study: Study, uses: dict[Buffer, list[Access]]) -> Tip | None:
    """Cut to fit, the work would miss each byte only the first time, and not at all if it wrote that byte first."""
    needless, kept = {}, {}
    for array, accesses in uses.items():
        missed = sum(access.instruction.missed for access in accesses)
        if not missed or not _loads(study, array):
            continue
        written_first = min(accesses, key=lambda access: access.instruction.start).writes
        first_time = 0 if written_first else _footprint(accesses)
        if missed > first_time * _ONCE:
            needless[array], kept[array] = missed - first_time, first_time / missed
    if not needless:
        return None
    steps = [
        _with_fewer_misses(study, step, kept[in_gm(step.instruction).buffer])
        if step.pipe == MTE2 and step.bus and in_gm(step.instruction).buffer in kept
        else step
        for step in study.steps
    ]
    if not (saves := study.saving(steps)):
        return None
    array = max(needless, key=needless.__getitem__)
    last = max(_loads(study, array), key=lambda copy: (copy.missed > 0, copy.seq))
    return Tip(READ_AGAIN(nbytes=needless[array], array=array.name, l2=study.chip.l2), last, saves)


def _with_fewer_misses(study: Study, step: Step, kept: float) -> Step:
    chip, copy = study.chip, step.instruction
    before = copy.missed / copy.nbytes
    missed = before * kept
    written_back = write_back_cycles(chip, copy)
    slower = chip.l2_rate / chip.bus_rate - 1  # a miss, against a hit
    return step._replace(
        cost=max(least_cycles(copy), port_cycles(chip, copy, copy.bus, missed)),
        latency=missed * chip.read_latency + (1 - missed) * chip.l2_latency,
        bus=(step.bus - written_back) * (1 + missed * slower) / (1 + before * slower) + written_back,
    )


def _crowded_out(study: Study, uses: dict[Buffer, list[Access]]) -> Tip | None:
    """With the inputs kept out, L2 would write back only as much as the rest outgrows it by."""
    written_back = _written_back(uses)
    if not written_back:
        return None
    footprints = {array: _footprint(accesses) for array, accesses in uses.items()}
    once = [
        array
        for array, accesses in uses.items()
        if not any(access.writes for access in accesses)
        and sum(access.instruction.nbytes for access in accesses) <= footprints[array] * _ONCE
        and _loads(study, array)
    ]
    if not once:
        return None
    staying = sum(nbytes for array, nbytes in footprints.items() if array not in once)
    spared = written_back - max(staying - study.chip.l2, 0)
    # Write-backs come in bursts, to whichever core happens to ask, so every copy is relieved of an even share.
    share = spared * bus._WRITE_BACK / study.chip.bus_rate / study.bus_cycles
    if not (saves := study.worth(study.gain(study.time_on_lighter_bus(1 - share)))):
        return None
    first = _loads(study, max(once, key=footprints.__getitem__))[0]
    return Tip(CROWDED_OUT(arrays=", ".join(array.name for array in once), nbytes=spared), first, saves)
