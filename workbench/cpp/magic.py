"""The `%%ascendc` cell magic."""

import shlex
import sys
from typing import Any

from ..host.tracebacks import at_learners_line
from ..machine.source import python_site
from ..messages import say
from .kernel import CppKernel, from_text


@at_learners_line
def ascendc(line: str, cell: str) -> CppKernel:
    """`%%ascendc [variable] [NAME=value ...]` builds the cell. The variable is by default named after the entry."""
    shell: Any = sys.modules["IPython"].get_ipython()
    words = shlex.split(line)
    defines = dict(word.removeprefix("-D").split("=", 1) for word in words if "=" in word)
    names = [word for word in words if "=" not in word]
    if len(names) > 1 or not all(name.isidentifier() for name in names):
        raise ValueError(
            say(
                "cpp/magic-line",
                "%%ascendc takes one variable name and NAME=value pairs, not {line!r}",
                line=line,
            )
        )
    frame = sys._getframe()
    while frame.f_back and not shell.compile.format_code_name(frame.f_code.co_filename):
        frame = frame.f_back
    label = python_site(frame.f_code.co_filename, 0).file if frame.f_back else "cell"
    variable = names[0] if names else None
    text = f"\n{cell}"  # the magic's own line counts
    kernel = from_text(text, label, defines, variable)
    shell.user_ns[variable or kernel.__name__] = kernel
    return kernel
