"""Copies that are too many, too small, or off the lines by which GM is served."""

from collections import defaultdict
from itertools import pairwise

from ...machine.chips import KIB
from ...machine.forms import LaneWise
from ...machine.trace import MTE2, Instruction, S, V
from ...messages import Mistake
from .steps import Step, burst_cycles, least_cycles, port_cycles, write_back_cycles
from .study import Stream, Study, Tip, in_gm, on_chip, stream_of

_LARGE = 16 * KIB  # from here on, a copy's start-up hardly counts
_SMALL = _LARGE // 2
_LOOP = 4  # copies in a row

COPY_LOOP = Mistake(
    "copy-loop/strided",
    "a loop moves {copies:,} evenly spaced pieces of {array}, of {each:,} B, with one copy for each.",
    "Move them in one copy, with {field.block_count} and the strides of DataCopyParams: see 09_tuning.",
    "advice",
)
SMALL_COPIES = Mistake(
    "small-copy/many",
    "copies of {each:,} B spend much of their time starting up, and {memory} has room for {larger:,} B at a time.",
    "Use tiles {factor} times as large, or take that many rows in one copy: see 09_tuning.",
    "advice",
)
OFF_THE_LINE = Mistake(
    "gm-alignment/straddles",
    "this copy's bursts of {burst:,} B in {array} start off a multiple of 512 B, so GM serves {served:,} B "
    "for its {nbytes:,}.",
    "Start every share, tile and row on a multiple of 512 B, padding the rows if need be: see 09_tuning.",
    "advice",
)


def copy_loop(study: Study) -> Tip | None:
    steps, loops = list(study.steps), _loops(study)
    if not loops:
        return None
    for loop in loops:
        for place in range(loop[0], loop[-1] + 1):
            step, copy = steps[place], steps[place].instruction
            if not copy.bus:  # a barrier between two of the copies
                steps[place] = step.dropped()
                continue
            least = least_cycles(copy) if place == loop[0] else burst_cycles(copy)
            step = step._replace(cost=max(least, port_cycles(study.chip, copy, copy.bus)))
            steps[place] = step if place < loop[1] else step._replace(issue=0, after=())
    if not (saves := study.saving(steps)):
        return None
    study.needless.update(stream_of(steps[place].instruction) for loop in loops for place in loop)
    first = steps[max(loops, key=len)[0]].instruction
    whole = _whole_loop(study.streams[stream_of(first)], first)
    return Tip(
        COPY_LOOP(copies=len(whole), array=in_gm(first).buffer.name, each=first.nbytes), whole[0], saves
    )


def _loops(study: Study) -> list[list[int]]:
    """The places of evenly spaced copies that have only barriers and other such copies between them."""
    loops: list[list[int]] = []
    growing: dict[Stream, list[int]] = {}
    steps = study.steps
    for place, step in enumerate(steps):
        copy = step.instruction
        if not copy.bus:
            if copy.op != "pipe_barrier":
                growing.clear()
            continue
        stream = stream_of(copy)
        if copy.form or in_gm(copy).offsets is not None or stream in study.needless:
            continue
        if growing and next(iter(growing))[1] != step.pipe:
            growing.clear()
        loop = growing.get(stream)
        if loop and _in_step([steps[earlier].instruction for earlier in loop[-2:]] + [copy]):
            loop.append(place)
        else:
            growing[stream] = [place]
            loops.append(growing[stream])
    return [loop for loop in loops if len(loop) >= _LOOP]


def _in_step(copies: list[Instruction]) -> bool:
    """Whether one strided copy could stand for these."""
    first = copies[0]
    if any(
        on_chip(copy).buffer is not on_chip(first).buffer or copy.nbytes != first.nbytes for copy in copies
    ):
        return False
    pitches = {
        (in_gm(b).start - in_gm(a).start, on_chip(b).start - on_chip(a).start) for a, b in pairwise(copies)
    }
    return len(pitches) == 1 and min(pitches.pop()) >= first.nbytes


def _whole_loop(stream: list[Instruction], member: Instruction) -> list[Instruction]:
    """The sample may hold only a part of a loop."""
    first = stream.index(member)
    last = first + 1
    while first and _in_step(stream[first - 1 : first + 2]):
        first -= 1
    while last + 1 < len(stream) and _in_step(stream[last - 1 : last + 2]):
        last += 1
    return stream[first : last + 1]


def small_copy(study: Study) -> Tip | None:
    small = {
        stream: copies
        for stream, copies in study.streams.items()
        if len(copies) > 1 and copies[0].nbytes <= _SMALL and stream not in study.needless
    }
    if not small:
        return None
    most = max(small.values(), key=lambda copies: (len(copies), copies[0].nbytes))
    growing = {copy for copies in small.values() for copy in copies}
    element_wise = _is_element_wise(study)
    factor = min(_LARGE // most[0].nbytes, len(most), _room_to_grow(study, small, element_wise))
    factor = 2 ** (factor.bit_length() - 1)
    best, best_factor = study.unchanged, 1
    while factor > 1:  # the largest tiles are not always the best, since fewer of them overlap less
        cycles = _with_larger_tiles(study, growing, factor, len(most), element_wise)
        if cycles >= best and best_factor > 1:
            break
        if cycles < best:
            best, best_factor = cycles, factor
        factor //= 2
    if not (saves := study.worth(study.gain(best))):
        return None
    each, memory = most[0].nbytes, on_chip(most[0]).buffer.memory
    statement = SMALL_COPIES(each=each, memory=memory, larger=each * best_factor, factor=best_factor)
    return Tip(statement, most[0], saves)


def _is_element_wise(study: Study) -> bool:
    """Whether a larger tile needs no more calls than a small one. Work that goes row by row does."""
    if study.block.kind != "vector" or any(step.accesses for step in study.steps):
        return False
    work = [step.instruction for step in study.steps if step.pipe == V]
    return all(isinstance(each.form, LaneWise) and "reduce" not in each.op for each in work)


def _room_to_grow(study: Study, small: dict[Stream, list[Instruction]], element_wise: bool) -> int:
    """By what factor the buffers of these copies could grow, and with them any scratch of the same tiles."""
    largest: dict[object, int] = defaultdict(int)
    for copies in small.values():
        for copy in copies[:8]:  # enough to meet every buffer of a queue
            largest[on_chip(copy).buffer] = max(largest[on_chip(copy).buffer], copy.nbytes)
    each = max(largest.values())
    needed: dict[str, int] = defaultdict(int)
    for buffer in study.block.buffers:
        if buffer in largest or element_wise:
            needed[buffer.memory] += min(
                buffer.nbytes, 4 * each
            )  # a float tile may stand beside one of bytes
    return min(1 + study.room(memory) // nbytes for memory, nbytes in needed.items() if nbytes)


def _with_larger_tiles(
    study: Study, growing: set[Instruction], factor: int, tiles: int, element_wise: bool
) -> float:
    """The time of the steps if `factor` of them shared each start-up."""
    steps = []
    for step in study.steps:
        instruction, pipe, issue, cost, latency, on_bus, after, accesses = step
        if instruction in growing:
            carried = _carried(instruction, factor)
            cost = max(port_cycles(study.chip, instruction, carried), least_cycles(instruction) / factor)
            on_bus *= carried / instruction.bus
        elif instruction.bus or not element_wise:
            steps.append(step)
            continue
        elif pipe == S:
            cost /= factor
        steps.append(Step(instruction, pipe, issue / factor, cost, latency / factor, on_bus, after, accesses))
    cycles = study.time(steps)
    in_turn = 0.0
    for step in steps:
        in_turn += (max(step.cost, step.bus * study.crowd) if step.bus else step.cost) + step.latency
    overlapped = max(
        in_turn - cycles, 0
    )  # the first and the last tile overlap with nothing, and they have grown
    return cycles + overlapped * (factor - 1) / tiles


def _carried(copy: Instruction, factor: int) -> float:
    """Its share of the bytes that GM serves for the larger copy, which straddles a line no more often."""
    return copy.nbytes + (copy.bus - copy.nbytes) / factor


def gm_alignment(study: Study) -> Tip | None:
    steps, lost = [], {}
    for step in study.steps:
        copy = step.instruction
        if copy.bus > copy.nbytes and stream_of(copy) not in study.needless:
            lost[copy] = copy.bus - copy.nbytes
            cost = max(least_cycles(copy), port_cycles(study.chip, copy, copy.nbytes))
            written_back = write_back_cycles(study.chip, copy)
            on_bus = (step.bus - written_back) * copy.nbytes / copy.bus + written_back
            steps.append(step._replace(cost=cost, bus=on_bus))
        else:
            steps.append(step)
    if not lost or not (saves := study.saving(steps)):
        return None
    worst = max(lost, key=lambda copy: (lost[copy], copy.pipe_id == MTE2))
    region = in_gm(worst)
    statement = OFF_THE_LINE(
        burst=region.burst, array=region.buffer.name, served=worst.bus, nbytes=worst.nbytes
    )
    return Tip(statement, worst, saves)
