"""The scratch that the vendor asks for in each call on rows. The calls enforce it, and the host's functions give it."""

from bisect import bisect_right
from typing import NamedTuple

from ...machine.memory import DATA_BLOCK, round_up

FLOAT = 4  # bytes
_FOLD = 64  # floats for each row, in which its strips are combined


class Demand(NamedTuple):
    """Floats of scratch: so many for each row of a pass, and so many in any case."""

    per_row: int
    fixed: int = 0
    fewest_rows: int = 1
    dense: bool = False  # a pass also keeps one float for each of its rows, in whole data blocks

    def bytes_for(self, rows: int) -> int:
        floats = self.fixed + rows * self.per_row
        if self.dense:
            floats += round_up(rows, 8)
        return FLOAT * floats

    @property
    def least(self) -> int:
        return self.bytes_for(self.fewest_rows)

    def rows_in(self, nbytes: int, most: int) -> int:
        """How many rows a pass can take with so much scratch, up to `most`."""
        return bisect_right(range(1, most + 1), nbytes, key=self.bytes_for)


def softmax_demand(pitch: int, statistic_size: int) -> Demand:
    return Demand(DATA_BLOCK // statistic_size + pitch + _FOLD)


def flash_demand(
    rows: int, pitch: int, size: int, statistic_size: int, is_basic: bool, is_dense: bool
) -> Demand:
    """Float data is worked on where it lies, so it needs no room for a copy of its rows."""
    is_basic = is_basic and pitch % 64 == 0
    block = DATA_BLOCK // statistic_size
    per_row = block + _FOLD
    if size != FLOAT:
        per_row += pitch if is_basic else pitch + block
    if is_basic and pitch == 1024:
        per_row += _FOLD
    if is_dense:  # each pass must start on a data block of the statistics
        return Demand(per_row, fewest_rows=min(DATA_BLOCK // size, rows))
    return Demand(per_row, fewest_rows=8 if is_basic else 1)


def rmsnorm_demand(pitch: int, size: int) -> Demand:
    return Demand(pitch if size == FLOAT else 2 * pitch, dense=True)


def layernorm_copies(size: int, reuse_source: bool) -> int:
    """How many float copies of a pass the vendor's LayerNorm keeps."""
    return 2 if reuse_source and size == FLOAT else 3


def layernorm_demand(rows: int, pitch: int, size: int, reuse_source: bool) -> Demand:
    return Demand(layernorm_copies(size, reuse_source) * round_up(pitch, 8), fixed=2 * round_up(rows, 8))


def rstd_demand(rows: int, pitch: int) -> Demand:
    return Demand(2 * pitch, fixed=round_up(rows, 8))


def rstd_least(rows: int, pitch: int, size: int) -> int:
    """In bytes. The minimum also has room for float copies of a half gamma and beta, or for one more float a row."""
    dense, copies = round_up(rows, 8), 2 if size == FLOAT else 4
    return FLOAT * (dense + max(dense, copies * pitch))
