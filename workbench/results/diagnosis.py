"""Likely causes of wrong numbers that no rule explains. Each rests on what went into the first wrong element."""

from collections.abc import Iterator

from ..checks.findings import Finding
from ..machine.forms import Fractals, Product
from ..machine.memory import DATA_BLOCK, Region
from ..machine.trace import BlockTrace, Instruction, M
from ..messages import Mistake
from .verdict import Verdict

NINE_BITS = Mistake(
    "precision/nine-bits",
    "{call} keeps only 9 significant bits, so it is off by up to 0.2%. It went into {element}, which is off "
    "by {error:.2%}.",
    "Divide with {api.div}, which is exact to the last bit. For a root, take {api.sqrt} first.",
    "warning",
)
PRODUCT_LOST = Mistake(
    "overwritten/product",
    "this {api.mmad} starts C afresh, and throws away the product from {place} before anything has read it.",
    "Set {field.cmatrix_init_val} only on the very first step of a sum: see 04_cube.",
    "warning",
)
LOADED_AS_OTHER = Mistake(
    "layout/loaded-as-other",
    "{api.mmad} reads fractals of {dtype}, 16 x {columns}, and they were laid out for {other} at {place}.",
    "Use one element type from GM to L0.",
    "warning",
)
OTHER_WIDTH = Mistake(
    "layout/other-width",
    "most elements are wrong, and {api.mmad} reads {dtype}, whose fractals are 16 x {columns} and not 16 x 16. "
    "Strides or a layout that were worked out for half are a likely cause.",
    "Count fractals along k in steps of {columns}, and transpose with {api.load_data_with_transpose}.",
    "warning",
)

_APPROXIMATE = ("reciprocal", "rsqrt")
_LARGEST_ROUNDING = (
    0.05  # a relative error above this is more than 9 bits explain, even after a few more steps
)


def likely_causes(verdict: Verdict, block: BlockTrace, made_by: list[Instruction]) -> list[Finding]:
    findings = [*_nine_bits(verdict, made_by), *_lost_product(block, made_by)]
    findings = findings or list(_element_width(verdict, made_by))
    for finding in findings:
        finding.blocks.add(block.index)
        finding.marks = tuple((block.index, instruction) for _, instruction in finding.marks)
    return findings


def _at(
    instruction: Instruction, mistake: Mistake, earlier: Instruction | None = None, /, **fields: object
) -> Finding:
    place = earlier.site.beside(instruction.site) if earlier else ""
    statement = mistake(hint="", place=place, **fields)
    return Finding.of(
        statement, instruction.site, other=earlier.site if earlier else None, marks=((0, instruction),)
    )


def _nine_bits(verdict: Verdict, made_by: list[Instruction]) -> Iterator[Finding]:
    error = abs(verdict.got - verdict.expected) / (abs(verdict.expected) or 1)
    rough = [instruction for instruction in made_by if instruction.op in _APPROXIMATE]
    if rough and error < _LARGEST_ROUNDING:
        yield _at(
            rough[0], NINE_BITS, call=rough[0].op, element=f"{verdict.name}[{verdict.index}]", error=error
        )


def _lost_product(block: BlockTrace, made_by: list[Instruction]) -> Iterator[Finding]:
    fresh = {i for i in made_by if isinstance(i.form, Product) and not i.form.accumulates}
    unread: list[Instruction] = []  # the Mmads whose results nothing has read
    for instruction in block.instructions if fresh else ():
        for region in instruction.reads:
            unread = [mmad for mmad in unread if not _touches(mmad, region)]
        if instruction.pipe_id == M:
            lost = [mmad for mmad in unread if _touches(mmad, instruction.writes[0])]
            if lost and instruction in fresh:
                yield _at(instruction, PRODUCT_LOST, lost[-1])
                return
            unread = [mmad for mmad in unread if mmad not in lost] + [instruction]


def _touches(mmad: Instruction, region: Region) -> bool:
    result = mmad.writes[0]
    return region.buffer.storage is result.buffer.storage and result.shared(region) is not None


def _element_width(verdict: Verdict, made_by: list[Instruction]) -> Iterator[Finding]:
    mmad = next((instruction for instruction in made_by if instruction.pipe_id == M), None)
    if mmad is None or not isinstance(mmad.form, Product):
        return
    dtype = mmad.form.dtype
    columns = DATA_BLOCK // dtype.itemsize
    for load in made_by:
        if (
            isinstance(load.form, Fractals)
            and load.form.transposed
            and load.form.dtype.itemsize != dtype.itemsize
        ):
            yield _at(mmad, LOADED_AS_OTHER, load, dtype=dtype, columns=columns, other=load.form.dtype)
            return
    if dtype.itemsize != 2 and 2 * verdict.wrong > verdict.size:
        yield _at(mmad, OTHER_WIDTH, dtype=dtype, columns=columns)
