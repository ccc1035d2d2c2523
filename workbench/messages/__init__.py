"""All that the workbench says: whole sentences, each with an id, which gettext can translate.

`say` words one message. A `Mistake` holds the message and the hint of one finding. The modules beside this
one hold the mistakes that calls name, and each check keeps its own beside its rule.
"""

from .spelling import cpp_call, cpp_field, in_cpp, spelled, spelled_field
from .templates import Mistake, Statement, say, say_count

__all__ = [
    "Mistake",
    "Statement",
    "cpp_call",
    "cpp_field",
    "in_cpp",
    "say",
    "say_count",
    "spelled",
    "spelled_field",
]
