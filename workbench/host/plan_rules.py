"""What makes a TCubeTiling legal, whoever filled it in."""

from collections.abc import Iterator

from ..machine.chips import Chip
from ..machine.dtypes import DType
from ..machine.memory import DATA_BLOCK, ceil_div, round_up
from ..messages import Mistake, Statement
from .cube_tiling import TCubeTiling, field_name

FRACTAL = 16  # rows
BIAS_TABLE = 1024  # bytes
SUM_SIZE = 4  # bytes of a number in L0C or in the bias table

_POSITIVE = (
    *("m", "n", "k_a", "k_b"),
    *("single_core_m", "single_core_n", "single_core_k"),
    *("base_m", "base_n", "base_k"),
    *("step_m", "step_n", "step_k_a", "step_k_b"),
)
_CHOICES = {"is_bias": (0, 1), "iterate_order": (0, 1), "db_l0a": (1, 2), "db_l0b": (1, 2), "db_l0c": (1, 2)}
# For A and for B: the base blocks that L1 holds, then those of one packet across K and along K.
_PACKETS = (("depth_a1", "step_m", "step_k_a"), ("depth_b1", "step_n", "step_k_b"))

_NOT_POSITIVE = Mistake(
    "field-range/plan-not-positive",
    "the plan's {name} is {value:,}, and must be above 0.",
    "Fill the plan with {api.get_tiling}, or set every size and step.",
)
_NEITHER = Mistake(
    "field-range/plan-choice",
    "the plan's {name} is {value:,}, and must be {first} or {second}.",
    "Set it to one of those.",
)
_CORES = Mistake(
    "field-range/plan-cores",
    "the plan's {field.used_core_num} is {value:,}, and must be from 1 to {most} on the {chip}.",
    "Give each core a larger share.",
)
_SHARE = Mistake(
    "field-range/plan-share",
    "the plan's {name} is {value:,}, which is more than its {whole} of {length:,}.",
    "One core's share is a part of the whole matrix.",
)
_UNALIGNED = Mistake(
    "alignment/plan-base",
    "the plan's {name} is {value:,}, and must be a multiple of {unit}.",
    "A base block is made of whole fractals. The last block may be short by itself.",
)
_DEPTH = Mistake(
    "field-range/plan-depth",
    "the plan's {name} is {value:,}, and must be {across} x {along} = {packet:,}, or twice that.",
    "L1 holds one or two packets of each operand.",
)
_TOO_LARGE = Mistake(
    "capacity/plan",
    "the plan's base block of {m} x {n} x {k} needs {need:,} B of {memory} for all its buffers, "
    "and there are {room:,} B.",
    "Take a smaller base block, or fewer buffers.",
)
_STEP_BEFORE_K = Mistake(
    "field-range/plan-step",
    "the plan's {across} is {value}, but {along} covers only {covered:,} of K's {k:,}. The MDL config cannot do that.",
    "Let the steps cover K first. Until they do, {across} must be 1.",
)
_PACKETS_APART = Mistake(
    "field-range/plan-packets",
    "the plan cuts K into {a} packets of A and {b} of B. With the MDL config, one count must divide the other.",
    "Make the two steps along K equal.",
)


def why_illegal(
    plan: TCubeTiling,
    chip: Chip,
    dtype: DType,
    *,
    a_transposed: bool = False,
    b_transposed: bool = False,
    bias_size: int = SUM_SIZE,
    mdl: bool = False,
) -> Statement | None:
    """The first rule that a plan breaks for inputs of this type, or None if it is legal."""
    in_data_block = DATA_BLOCK // dtype.itemsize
    unit_k = in_data_block if b_transposed and not a_transposed else FRACTAL
    broken = (
        next(_bad_fields(plan, chip), None)
        or next(_bad_shapes(plan, max(FRACTAL, in_data_block), unit_k), None)
        or next(_overflows(plan, chip, dtype.itemsize, bias_size), None)
    )
    return broken or (next(_bad_packets(plan), None) if mdl else None)


def one_divides_the_other(first: int, second: int) -> bool:
    return max(first, second) % min(first, second) == 0


def _bad_fields(plan: TCubeTiling, chip: Chip) -> Iterator[Statement]:
    for name in _POSITIVE:
        if (value := getattr(plan, name)) <= 0:
            yield _NOT_POSITIVE(name=field_name(name), value=value)
    for name, (first, second) in _CHOICES.items():
        if (value := getattr(plan, name)) not in (first, second):
            yield _NEITHER(name=field_name(name), value=value, first=first, second=second)
    most = max(chip.vector_cores, chip.cube_cores)
    if not 1 <= plan.used_core_num <= most:
        yield _CORES(value=plan.used_core_num, most=most, chip=chip)
    for name, across, along in _PACKETS:
        value = getattr(plan, name)
        packet = getattr(plan, across) * getattr(plan, along)
        if value not in (packet, 2 * packet):
            names = {"name": field_name(name), "across": field_name(across), "along": field_name(along)}
            yield _DEPTH(value=value, packet=packet, **names)


def _bad_shapes(plan: TCubeTiling, unit_n: int, unit_k: int) -> Iterator[Statement]:
    for name, whole, unit in (("single_core_m", "m", FRACTAL), ("single_core_n", "n", unit_n)):
        value, length = getattr(plan, name), getattr(plan, whole)
        if value > round_up(length, unit):  # a share may end with a whole fractal
            yield _SHARE(name=field_name(name), value=value, whole=field_name(whole), length=length)
    for name, unit in (("base_m", FRACTAL), ("base_n", FRACTAL), ("base_k", unit_k)):
        if (value := getattr(plan, name)) % unit:
            yield _UNALIGNED(name=field_name(name), value=value, unit=unit)


def _overflows(plan: TCubeTiling, chip: Chip, size: int, bias_size: int) -> Iterator[Statement]:
    a = plan.base_m * plan.base_k * size
    b = plan.base_n * plan.base_k * size
    bias_length = plan.base_n if plan.is_bias else 0
    for memory, need, room in (
        ("L0A", a * plan.db_l0a, chip.l0a),
        ("L0B", b * plan.db_l0b, chip.l0b),
        ("L0C", plan.base_m * plan.base_n * SUM_SIZE * plan.db_l0c, chip.l0c),
        ("BT", bias_length * SUM_SIZE, BIAS_TABLE),
        ("L1", a * plan.depth_a1 + b * plan.depth_b1 + bias_length * bias_size, chip.l1),
    ):
        if need > room:
            yield _TOO_LARGE(m=plan.base_m, n=plan.base_n, k=plan.base_k, need=need, memory=memory, room=room)


def _bad_packets(plan: TCubeTiling) -> Iterator[Statement]:
    k = plan.single_core_k
    counts = []
    for _, across, along in _PACKETS:
        covered = getattr(plan, along) * plan.base_k
        counts.append(ceil_div(k, covered))
        if covered < k and (value := getattr(plan, across)) > 1:
            names = {"across": field_name(across), "along": field_name(along)}
            yield _STEP_BEFORE_K(value=value, covered=covered, k=k, **names)
    if not one_divides_the_other(*counts):
        yield _PACKETS_APART(a=counts[0], b=counts[1])
