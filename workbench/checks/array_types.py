"""An array of one type that the kernel takes for another. Bytes carry no type, so the chip would not notice."""

from ..machine.faults import Fault
from ..machine.trace import BlockTrace
from ..messages import Mistake
from .base import Check
from .findings import Finding

OTHER_TYPE = Mistake(
    "dtype/array",
    "{array} is an array of {given}, and the kernel takes its bytes for {used}.",
    "Pass an array of {used}, or build the kernel for {given}.",
    "warning",
)


class ArrayTypes(Check):
    """Kernels do this on purpose to move or mask bits, so it is only a suspect."""

    def block_ended(self, block: BlockTrace, fault: Fault | None) -> Fault | None:
        for array in self.launch.arrays:
            is_raw = array.role in ("workspace", "tiling") or array.dtype.name == "uint8"
            if array.used_as and array.dtype not in array.used_as and not is_raw:
                used, site = next(iter(array.used_as.items()))
                if not self.log.suspects.knows("dtype", site, array):
                    statement = OTHER_TYPE(array=array.name, given=array.dtype, used=used)
                    self.log.suspects.add(Finding.of(statement, site), block.index, array)
        return fault
