"""What stops a kernel."""

from ..messages import Statement
from .memory import Region
from .source import Site


class Fault(BaseException):
    """Something that would hang or fault the chip. A kernel's `except Exception` cannot hide it.

    It belongs to the line of the call being made, unless `site` names another.
    """

    def __init__(self, statement: Statement, site: Site | None = None, region: Region | None = None) -> None:
        super().__init__(statement.message)
        self.statement, self.site = statement, site
        self.region = region  # the bytes concerned
        self.block: int | None = None  # filled in as it leaves the block that it stopped
