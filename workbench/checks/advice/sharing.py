"""Work that is shared badly among the cores."""

from ...machine.memory import ceil_div
from ...machine.trace import MTE2, S
from ...messages import Mistake
from .steps import time
from .study import LEAST_CYCLES, LEAST_SHARE, Study, Tip, in_gm

_STARTING_CORES = 2.5  # microseconds that a chip takes to start all its cores, which the model leaves out
_NEARLY = 1.05  # fewer cores are advised if they take no more than this times as long

IDLE_CORES = Mistake(
    "idle-cores/of-chip",
    "the work falls on {working} of the {cores} cores of {chip}.",
    "Share it evenly among {better} cores, by {api.get_block_idx}(): see 01_add and 09_tuning.",
    "advice",
)
IDLE_BLOCKS = Mistake(
    "idle-cores/of-launch",
    "the work falls on {working} of the {blocks} blocks.",
    "Share it evenly among {better} cores, by {api.get_block_idx}(): see 06_tiling and 09_tuning.",
    "advice",
)
LAST_WAVE = Mistake(
    "last-wave/few-blocks",
    "{blocks:,} blocks run on {cores} cores in {waves} waves, and the last wave keeps only {last} of them busy.",
    "Launch {cores} blocks, and share the work evenly among them: see 09_tuning.",
    "advice",
)
UNEVEN = Mistake(
    "uneven-shares/busiest",
    "core {core} has {ratio:.1f} times the mean work of the {cores} cores, and the run lasts until it is done.",
    "Deal the work out evenly, in smaller pieces if need be: see 09_tuning.",
    "advice",
)


def idle_cores(study: Study) -> Tip | None:
    if study.block not in study.working:
        return None
    chip, working, launched = study.chip, _cores_at_work(study), len(study.work_by_core)
    available = chip.cores(study.block.kind)
    pieces = round(_full_shares(study) * _pieces(study))
    most = _fewest_as_good(pieces, available)
    if most <= working:
        return None
    gain = _gain_by_pieces(study, pieces, most)
    if gain - _gain(study, working) < LEAST_SHARE * study.cycles:  # even shares would do as well
        return None
    better = most
    for fewer in (most * 2 // 3, most // 2, most // 3):  # past the bus's rate, more cores only wait
        if fewer <= working:
            break
        if study.cycles - _gain_by_pieces(study, pieces, fewer) > (study.cycles - gain) * _NEARLY:
            break
        better = fewer
    least = _STARTING_CORES * chip.clock_mhz if better > launched else LEAST_CYCLES
    if not (saves := study.worth(gain, least)):
        return None
    if working < launched:
        statement = IDLE_BLOCKS(working=len(study.working), blocks=len(study.blocks), better=better)
    else:
        statement = IDLE_CORES(working=working, cores=available, chip=chip, better=better)
    return Tip(statement, study.block.instructions[0], saves)


def uneven(study: Study) -> Tip | None:
    """`last-wave` and `uneven-shares` tell of the same wait, so only one of them speaks."""
    cores, blocks = _cores_at_work(study), len(study.blocks)
    if study.block not in study.working or not (saves := study.worth(_gain(study, cores))):
        return None
    if any(each.op == "sync_all" for each in study.block.by_pipe[S]):  # one core may be summing up for all
        return None
    waves, last = ceil_div(blocks, cores), blocks % cores
    ratio = cores / _full_shares(study)
    from_waves = waves * cores / blocks
    in_waves = blocks > len(study.work_by_core)
    if in_waves and last and from_waves**2 >= ratio:  # they explain more of it than the blocks' sizes do
        statement = LAST_WAVE(blocks=blocks, cores=cores, waves=waves, last=last)
    else:
        statement = UNEVEN(core=study.block.core, ratio=ratio, cores=cores)
    return Tip(statement, study.block.instructions[0], saves)


def _cores_at_work(study: Study) -> int:
    """If some core has two blocks with work, then every core counts: an idle one has only drawn empty blocks."""
    cores = len({block.core for block in study.working})
    return len(study.work_by_core) if len(study.working) > cores else cores


def _fewest_as_good(pieces: int, cores: int) -> int:
    """The fewest cores among which none has more pieces than it would among this many."""
    return ceil_div(pieces, ceil_div(pieces, cores))


def _full_shares(study: Study) -> float:
    """All the work, counted in shares as large as that of the busiest core."""
    return sum(study.work_by_core.values()) / study.work_by_core[study.block.core]


def _pieces(study: Study) -> float:
    """Into how many parts the busiest core's work plainly falls."""
    return _tiles(study) * study.work_by_core[study.block.core] / study.work[study.block]


def _tiles(study: Study) -> int:
    """The tiles of the block's largest array."""
    tiles = [{in_gm(copy).start: copy.nbytes for copy in copies} for copies in study.streams.values()]
    if not tiles:
        return sum(step.accesses for step in study.steps) // 64 or 1
    pieces = len(max(tiles, key=lambda each: sum(each.values())))
    if study.block.kind == "cube":  # steps along k add up to one result
        results = sum(len(copies) for (_, pipe, _), copies in study.streams.items() if pipe != MTE2)
        return max(min(pieces, results), 1)
    return pieces


def _gain_by_pieces(study: Study, pieces: int, cores: int) -> float:
    """What this many cores would save, if no piece is cut."""
    return _gain(study, pieces / ceil_div(pieces, cores))


def _gain(study: Study, cores: float) -> float:
    """What even shares on this many cores would save."""
    share = _full_shares(study) / cores  # of what the busiest core does now
    if share > 1 - LEAST_SHARE:
        return 0
    cycles, edges = time(study.steps, study.crowd / share)
    whole = cycles * study.scale
    per_piece = whole / _pieces(study)
    filling = max(edges - per_piece, 0)  # each core fills and drains its pipes, however little it does
    return study.cycles - max((whole - filling) * share + filling, study.cycles * share)
