"""The planners of a C++ host. Each is a Python planner here, which the program knows by its number."""

import copy
from typing import Any

from ..asc.lib.matmul_tiling import NO_PLAN, MultiCoreMatmulTiling
from ..asc.lib.platform import PlatformAscendC
from ..asc.ops.missing import UNSUPPORTED
from ..checks.findings import Finding
from ..host import chips
from ..host.cube_tiling import TCubeTiling
from ..host.failed_plans import Failure
from ..machine.faults import Fault
from ..machine.source import Site
from ..messages import Mistake, Statement, spelled
from . import mistakes

_BAD_ARGUMENT = Mistake(
    "host/planner-argument",
    "{call} cannot take its arguments: {error}.",
    "Name the value. The numbers of matmul_tiling::DataType are not all those of ge::DataType.",
)


class _Planner(MultiCoreMatmulTiling):
    """A planner whose calls come from lines of C++."""

    site: Site
    said: list[Statement]

    def _site(self) -> Site:
        return self.site

    def _warn(self, statement: Statement) -> None:
        self.said.append(statement)

    def _lacks(self, what: str) -> BaseException:
        return Fault(UNSUPPORTED(what=spelled(what) if what.islower() else what))


class Planners:
    """Each public method but `cause_of` answers the request of its name, which was made at `site`."""

    def __init__(self, chip: chips.Chip, warnings: list[Finding]) -> None:
        self._chip, self._warnings = chip, warnings
        self._planners: list[_Planner] = []
        self._plan = TCubeTiling()  # the latest
        self._failure: Failure | None = None  # of that plan

    def make(self, site: Site, is_multi_core: bool, *sizes: int) -> int:
        """A new planner. The sizes are those of a PlatformInfo, where 0 leaves the chip's own."""
        given = zip(("l1", "l0c", "ub", "l0a", "l0b"), sizes, strict=False)
        chip = chips.chip(self._chip, **{name: size for name, size in given if size})
        planner = _Planner(PlatformAscendC(chip))
        if not is_multi_core:
            planner.set_dim(1)
        self._planners.append(planner)
        return len(self._planners) - 1

    def copy(self, site: Site, number: int) -> int:
        planner = copy.copy(self._planners[number])
        planner._axes = copy.deepcopy(planner._axes)
        planner._declarations = dict(planner._declarations)
        self._planners.append(planner)
        return len(self._planners) - 1

    def call(self, site: Site, number: int, method: str, *arguments: Any) -> Any:
        planner = self._planners[number]
        planner.site, planner.said = site, []
        try:
            result = getattr(planner, method)(*arguments)
        except TypeError as error:
            raise Fault(_BAD_ARGUMENT(call=method, error=error)) from None
        self._warnings += [Finding.of(each, site) for each in planner.said if each.severity == "warning"]
        return result

    def item(self, site: Site, number: int, method: str, index: int) -> int:
        """One number of a result that has several, or -1 if there is no result."""
        result = self.call(site, number, method)
        return int(result[index]) if result else -1

    def plan(self, site: Site, number: int) -> int:
        status = self.call(site, number, "get_tiling", self._plan)
        self._failure = self._planners[number]._failure
        return int(status)

    def field(self, site: Site, index: int) -> int:
        """One field of the latest plan."""
        return int(getattr(self._plan, (TCubeTiling.dtype.names or ())[index]))

    def cause_of(self, fault: Fault) -> Fault:
        """What to report when the host stops: a plan that has just failed explains its giving up, or its tripping."""
        if self._failure is None or fault.statement.rule == "unsupported":
            return fault
        if fault.statement.id == mistakes.TILING_FAILED.id:
            return Fault(NO_PLAN(reason=self._failure.reason), site=self._failure.site)
        return self._failure.leading_to(fault.statement.message)
