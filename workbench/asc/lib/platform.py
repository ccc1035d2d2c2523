"""The chip, as a host sees it."""

from ...host import chips
from ...host.planning import planning
from ...machine.memory import ceil_div


class PlatformAscendC:
    """The figures of a chip that a host plans with."""

    def __init__(self, chip: str | chips.Chip = "910B1") -> None:
        self.chip = chips.chip(chip)

    def get_core_num_aic(self) -> int:
        """The number of cube cores."""
        return self.chip.cube_cores

    def get_core_num_aiv(self) -> int:
        """The number of vector cores."""
        return self.chip.vector_cores

    def calc_tsch_num_blocks(self, slice_num: int, aic_core_num: int, aiv_core_num: int) -> int:
        """The blocks to launch for so many shares, or 0 if the chip has too few. Give 0 for cores that go unused."""
        if not 0 < aic_core_num <= aiv_core_num:
            return slice_num
        in_group = aiv_core_num // aic_core_num
        groups = ceil_div(slice_num, in_group)
        return 0 if in_group == 2 and groups > aic_core_num else groups

    def calc_tsch_block_dim(self, slice_num: int, aic_core_num: int, aiv_core_num: int) -> int:
        """The older name of `calc_tsch_num_blocks`."""
        return self.calc_tsch_num_blocks(slice_num, aic_core_num, aiv_core_num)

    def __repr__(self) -> str:
        return f"<platform {self.chip}>"


def get_ascendc_platform(chip: str | chips.Chip | None = None) -> PlatformAscendC:
    """By default the chip of the operator whose host function is running, or else the 910B1."""
    state = planning.get()
    return PlatformAscendC(chip or (state.chip if state else "910B1"))
