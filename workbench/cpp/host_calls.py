"""What any host may ask, be it a tiling function or a program's main: the platform, the planners and the library."""

from typing import Any

from ..asc.lib.platform import PlatformAscendC
from ..machine.chips import Chip
from ..machine.faults import Fault
from ..machine.source import Site
from . import host_library, mistakes
from .host_enums import ELEMENT_TYPES, CoreMemType, SocVersion
from .host_planners import Planners

_KEPT_BACK = 256  # bytes of UB, and of L1, that the 910B's platform leaves out of its answer


class HostCalls:
    """A part of a Child."""

    site: Site
    _chip: Chip
    _planners: Planners
    _results: dict[str, Any]  # of the latest host function

    def on_planner(self, request: str, *items: Any) -> Any:
        """The calls of wb_planners.h."""
        return getattr(self._planners, request)(self.site, *items)

    # The calls of wb_host_library.h

    def on_host_function(self, name: str, *names_and_items: Any) -> None:
        self._results = host_library.answer(self._chip, name, *names_and_items)

    def on_host_result(self, name: str) -> int:
        return int(self._results[name])

    def on_host_tiling_word(self, name: str, at: int) -> int:
        return int.from_bytes(bytes(self._results[name])[at : at + 8], "little")

    # The platform, and the tiling macros

    def on_type_size(self, number: int) -> int:
        return ELEMENT_TYPES[number].itemsize if number in ELEMENT_TYPES else -1

    def on_memory_size(self, memory: int) -> int:
        kept_back = _KEPT_BACK if self._chip.family == "910B" else 0
        sizes = {
            CoreMemType.L0_A: self._chip.l0a,
            CoreMemType.L0_B: self._chip.l0b,
            CoreMemType.L0_C: self._chip.l0c,
            CoreMemType.L1: self._chip.l1 - kept_back,
            CoreMemType.L2: self._chip.l2,
            CoreMemType.UB: self._chip.ub - kept_back,
            CoreMemType.HBM: self._chip.device_memory,
        }
        return sizes[CoreMemType(memory)]

    def on_cores(self, kind: str) -> int:
        return self._chip.cores(kind)

    def on_groups(self, slices: int, cube_cores: int, vector_cores: int) -> int:
        return PlatformAscendC(self._chip).calc_tsch_num_blocks(slices, cube_cores, vector_cores)

    def on_soc(self) -> int:
        return SocVersion.ASCEND910B if self._chip.family == "910B" else SocVersion.ASCEND310B

    def on_too_wide(self, name: str, value: int, kind: str) -> None:
        raise Fault(mistakes.TILING_FIELD_WRAPS(name=name, value=value, kind=kind))
