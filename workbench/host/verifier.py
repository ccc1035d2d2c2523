"""Trying an operator against NumPy at the sizes where kernels break."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..machine.dtypes import DType
from ..messages import say
from ..results.run import Run
from .cases import HIGHEST_RANK, ROUND, awkward_sizes, broadcast_sizes, shapes_of_rank
from .inputs import poisoned, random_array, widened
from .operators import Operator, signature_of
from .progress_bar import in_steps
from .report import Case, Report
from .trials import Data, Trials

__all__ = ["Case", "Report", "poisoned", "random_array", "verify", "widened"]


def verify(
    op: Callable[..., Run],
    reference: Callable[..., Any],
    sizes: Sequence[Any] | Mapping[Any, Sequence[Any]] | None = None,
    dtypes: Sequence[Any] | None = None,
    *,
    low: float = -2,
    high: float = 2,
    rtol: float | None = None,
    atol: float | None = None,
    seed: int = 0,
    attrs: Mapping[str, Any] | None = None,
    list_length: int = 3,
    inputs: Mapping[str, Any] | None = None,
    in_place: Sequence[str] = (),
    ranks: Sequence[int] = (1,),
    broadcasts: bool = False,
    **options: Any,
) -> Report:
    """Run `op(*inputs, *outputs, **options)` on seeded random data, and compare with `reference(*inputs)`.

    A size is a length or a shape for all inputs, or a list with a shape for each. `{dtype: sizes}` pairs
    the two. The outputs take the shapes of the reference's results. By default, all of the operator's dtypes
    are tried at awkward sizes, of each of `ranks`, and with inputs of unlike shapes if it `broadcasts`.
    `inputs` gives some by name: a value, a range `(low, high)`, or a function of `rng`, `shape` and other inputs.
    `in_place` names inputs that the operator changes. The reference returns their new values last.
    `attrs` passes on attributes whose names this function takes for itself, such as `rtol`.
    A dynamic input is `list_length` arrays of its shape, or has a list of shapes. The reference gets it as a
    list, and returns a list for a dynamic output.
    The reference gets those attributes for which it has a parameter.
    """
    options |= attrs or {}
    changed = [in_place] if isinstance(in_place, str) else in_place
    trials = Trials(op, reference, low, high, rtol, atol, seed, list_length, options, inputs or {}, changed)
    batches: list[tuple[Any, Any]] = [(dtypes, sizes)]
    if isinstance(sizes, Mapping) and sizes:
        if dtypes is not None:
            raise ValueError(
                say("verify/dtypes-twice", "sizes names the dtypes already, so leave out dtypes")
            )
        batches = [([dtype], each) for dtype, each in sizes.items()]
    for given in (each for batch in batches for each in batch):
        if given is not None and (isinstance(given, str) or not len(given)):
            raise ValueError(
                say("verify/empty-list", "sizes and dtypes must each be a list with at least one entry")
            )
    report = Report()
    for batch in in_steps(batches):
        try_cases(report, trials, *batch, Defaults(ranks, broadcasts))
    return report


@dataclass(frozen=True)
class Defaults:
    """Which cases to try where no sizes are given."""

    ranks: Sequence[int]
    broadcasts: bool | None  # None leaves it to the operator: see `_try_broadcasting`
    fitted: bool = True  # to the operator's own tile and share

    def __post_init__(self) -> None:
        if not self.ranks or not all(1 <= rank <= HIGHEST_RANK for rank in self.ranks):
            raise ValueError(say("verify/bad-rank", "a rank must be from 1 to {most}", most=HIGHEST_RANK))


def try_cases(
    report: Report,
    trials: Trials,
    dtypes: Sequence[Any] | None,
    sizes: Sequence[Any] | None,
    defaults: Defaults,
) -> None:
    """Add a case to the report for each type and size."""
    for types in in_steps(_signatures(trials.op, dtypes, len(trials.names))):
        if sizes is None:
            _try_defaults(report, trials, types, defaults)
            continue
        for size in in_steps(sizes):
            data = trials.data(types, int(size) if isinstance(size, np.integer) else size)
            report.add(data, trials.run(data))


def _try_defaults(report: Report, trials: Trials, types: tuple[DType, ...], defaults: Defaults) -> None:
    """A reference such as `x.sum(axis=1)` has no result at some ranks. Those are left out, unless all are."""
    errors = []
    ranks = []
    sizes: list[Any] = []
    probe = None
    for rank in sorted(set(defaults.ranks)):
        try:
            data = trials.data(types, ROUND if rank == 1 else shapes_of_rank(rank)[0])
        except (ValueError, IndexError) as error:
            errors.append((rank, error))
            continue
        ranks.append(rank)
        if rank == 1 and defaults.fitted:
            probe = trials.run(data)
        sizes += awkward_sizes(probe, types[0]) if rank == 1 else shapes_of_rank(rank)
    if not ranks:
        raise errors[0][1]
    for rank, cause in errors:
        report.note(say("verify/rank-left-out", "Rank {rank} is left out: {cause}", rank=rank, cause=cause))
    for size in in_steps(sizes):
        data = trials.data(types, size)
        report.add(data, probe if probe and size == ROUND else trials.run(data))
    if defaults.broadcasts is not False:
        rank = next((rank for rank in ranks if rank > 1), 1)
        _try_broadcasting(report, trials, _broadcast_cases(trials, types, rank), defaults.broadcasts)


def _broadcast_cases(trials: Trials, types: tuple[DType, ...], rank: int) -> list[Data]:
    """The cases in which the inputs that follow the shape differ in it, and the reference broadcasts them."""
    full = shapes_of_rank(max(rank, 2))[0]
    try:
        plain = trials.data(types, full).inputs
    except (ValueError, IndexError):
        return []
    following = [place for place, each in enumerate(plain) if getattr(each, "shape", None) == full]
    places = [place for place in following if trials.names[place] not in trials.overwritten]
    if len(following) < 2 or not places:
        return []
    cases = []
    for size in broadcast_sizes(len(plain), places, rank):
        try:
            data = trials.data(types, size)
        except (ValueError, IndexError):
            continue
        as_asked = all(data.inputs[place].shape == size[place] for place in following)
        if as_asked and all(
            getattr(each, "shape", None) == np.broadcast_shapes(*size) for each in data.results
        ):
            cases.append(data)
    return cases


def _try_broadcasting(report: Report, trials: Trials, cases: list[Data], required: bool | None) -> None:
    """Unless it is required, it counts only for an operator that gets a row or a column right."""
    if required and not cases:
        raise ValueError(
            say(
                "verify/nothing-to-broadcast",
                "broadcasting needs two inputs of the case's shape, and a reference that broadcasts them",
            )
        )
    tried = [(data, trials.run(data)) for data in cases]
    if required or any(run.passed for data, run in tried if (1,) not in data.size):
        for data, run in tried:
            report.add(data, run)
    elif tried:
        report.note(
            say(
                "verify/no-broadcasting",
                "With {dtype} it broadcasts neither a row nor a column, so only inputs of one shape count.",
                dtype=cases[0].types[0],
            )
        )


def _signatures(op: Any, wanted: Sequence[Any] | None, count: int) -> list[tuple[DType, ...]]:
    if not isinstance(op, Operator):
        each = ("float16", "float32") if wanted is None else wanted
        return [signature_of(t, len(t) if isinstance(t, tuple) else count + 1) for t in each]
    if wanted is None:
        return op.signatures
    found = []
    for given in wanted:
        one = signature_of(given, len(op.inputs + op.outputs))
        if isinstance(given, tuple) and one in op.signatures:
            found.append(one)
        else:
            found += [signature for signature in op.signatures if signature[0] is one[0]] or [one]
    return found
