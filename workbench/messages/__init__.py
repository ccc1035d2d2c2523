"""All that the workbench says: whole sentences, each with an id, which gettext can translate.

`say` words one message. A `Mistake` holds the message and the hint of one finding. The modules beside this
one hold the words of the core. Everything else keeps its own beside the code that says them.
"""

from .spelling import cpp_call, cpp_field, in_cpp, speaking_cpp, spelled, spelled_field
from .templates import Mistake, Phrase, Statement, say, say_count, translate, translate_keys

__all__ = [
    "Mistake",
    "Phrase",
    "Statement",
    "cpp_call",
    "cpp_field",
    "in_cpp",
    "say",
    "say_count",
    "speaking_cpp",
    "spelled",
    "spelled_field",
    "translate",
    "translate_keys",
]
