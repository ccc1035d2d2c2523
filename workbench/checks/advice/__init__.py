"""Work that is right but wasteful, ranked by the cycles that mending it would save.

A rule finds its pattern in the busiest block, changes a copy of that block's trace as its hint would change the
kernel, and has the copy timed again. `steps.py` is the copy, and `study.py` turns its time into a saving.
"""

from ...messages import say
from ..base import Check
from ..findings import Finding
from . import buffers, cache, copies, reuse, sharing, units
from .study import Study, Tip

# A copy that one rule would do away with is left alone by the later ones.
_RULES = (
    reuse.fusion,
    reuse.reload,
    copies.copy_loop,
    copies.small_copy,
    copies.gm_alignment,
    cache.l2_overflow,
    cache.same_line,
    units.scalar_loop,
    units.bank_conflict,
    buffers.single_buffer,
    sharing.idle_cores,
    sharing.uneven,
)


def _in_learners_terms(tip: Tip) -> Tip | None:
    """The learner cannot change the inside of a Matmul object, only its plan and the number of cores."""
    if tip.at.parent is None or tip.statement.rule == "idle-cores":
        return tip
    if tip.statement.rule != "reload":
        return None
    hint = say(
        "reload/matmul-plan",
        "Plan for L1 to hold all of K, and for steps along M or N that come back to the same blocks.",
    )
    return tip._replace(statement=tip.statement._replace(hint=hint))


class Advice(Check):
    """Comes last of the checks, and says nothing if the result is in doubt: speed can wait."""

    def launch_ended(self) -> None:
        if any(
            finding.severity == "error" or finding.rule == "unwritten-output" for finding in self.log.listed()
        ):
            return
        if not any(block.end for block in self.launch.blocks):
            return
        study = Study(self.launch, self.traffic)
        tips = [tip for rule in _RULES if (tip := rule(study))]
        tips = [tip for each in tips if (tip := _in_learners_terms(each))]
        for statement, at, saves in sorted(tips, key=lambda tip: tip.saves, reverse=True):
            estimate = say(
                "advice/saves",
                "Mending this would save about {saves:,} of the run's {total:,} cycles.",
                saves=saves,
                total=study.cycles,
            )
            index = study.block.index
            finding = Finding.of(statement.followed_by(estimate), at.site, marks=((index, at),), saves=saves)
            self.log.add(finding, index)
