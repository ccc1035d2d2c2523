"""Plans that could not be made, and telling a host that goes on with one.

Such a plan is all zeros but for a ticket in `mx_type_para`, by which a launch finds the reason and the host's line.
"""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from ..checks.findings import Finding
from ..machine.budget import Sized
from ..machine.execution import Body
from ..machine.faults import Fault
from ..machine.memory import GlobalArray
from ..machine.source import Site
from ..messages import Mistake, Statement, say
from .cube_tiling import TCubeTiling

_MOST_KEPT = 256
_IGNORED = Mistake(
    "host/plan-ignored",
    "{api.get_tiling} returned -1, and the host went on with a plan that is empty. There is no plan because {reason}.",
    "Test the result against -1, and mend what the planner was asked for.",
)


@dataclass(frozen=True)
class Failure:
    """One call of get_tiling that returned -1."""

    reason: str
    site: Site
    ignored: Statement  # worded in the host's language

    def leading_to(self, stop: str) -> Fault:
        """The fault of going on with the plan, and with it the message of the stop that followed."""
        sequel = say("plan/what-followed", "The run then stopped: {stop}", stop=stop)
        return Fault(self.ignored.followed_by(sequel), site=self.site)

    def warning(self) -> Finding:
        """It is no more than that while nothing goes wrong: the kernel may have a way that needs no plan."""
        return replace(Finding.of(self.ignored, self.site), severity="warning")

    def blamed_for(self, body: Body) -> Body:
        """The same kernel, but whatever stops it is put down to the empty plan."""

        def blamed(core: Any) -> Any:
            try:
                return body(core)
            except Sized:
                raise
            except (Fault, ZeroDivisionError) as error:
                raise self.leading_to(str(error)) from None

        return blamed


_failures: dict[bytes, Failure] = {}  # by the bytes of their plans, oldest first


def failed_plan(reason: str, site: Site) -> tuple[TCubeTiling, Failure]:
    """What get_tiling leaves in the struct when it fails."""
    ticket = zlib.crc32(repr((site.file, site.line, reason)).encode()) % 2**30
    plan = TCubeTiling(mx_type_para=-1 - ticket)
    _failures.pop(bytes(plan), None)
    failure = _failures[bytes(plan)] = Failure(reason, site, _IGNORED(reason=reason))
    if len(_failures) > _MOST_KEPT:
        del _failures[next(iter(_failures))]
    return plan, failure


def failure_in(data: bytes) -> Failure | None:
    """The failure whose plan lies somewhere in these bytes."""
    return next((failure for plan, failure in list(_failures.items()) if plan in data), None)


def failure_among(arrays: Iterable[GlobalArray]) -> Failure | None:
    """The same for the tiling data of a launch."""
    return failure_in(b"".join(array.array.tobytes() for array in arrays if array.role == "tiling"))
