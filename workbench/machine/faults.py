"""What stops a kernel."""

from ..messages import Statement
from .source import Site


class Fault(BaseException):
    """Something that would hang or fault the chip. A kernel's `except Exception` cannot hide it.

    It belongs to the line of the call being made, unless `site` names another.
    """

    def __init__(
        self, rule: Statement | str, message: str = "", hint: str = "", site: Site | None = None
    ) -> None:
        self.statement = rule if isinstance(rule, Statement) else Statement(rule, "error", message, hint)
        if isinstance(rule, Statement):
            message, hint, rule = rule.message, rule.hint, rule.rule
        super().__init__(message)
        self.rule, self.message, self.hint, self.site = rule, message, hint, site
