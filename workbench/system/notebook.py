"""In a browser's notebook, a cell that cannot run says why in one sentence, and Run All goes on.

The variables that it did not get to set are removed, or a later cell would judge their older values. A cell that
needs one of them says the same sentence.
"""

import ast
import dis
from types import ModuleType, TracebackType
from typing import Any

from . import unavailable


def watch(shell: Any) -> None:
    def report(_shell: Any, kind: type, error: BaseException, traceback: TracebackType, **_: Any) -> None:
        if cause := unavailable.behind(error):
            print(cause)
        else:
            shell.showtraceback((kind, error, traceback), running_compiled_code=True)

    def after_cell(outcome: Any) -> None:
        for name in unavailable.unset.keys() & shell.user_ns.keys():
            del unavailable.unset[name]
        error = outcome.error_in_exec if outcome else None
        if error is None or (cause := unavailable.behind(error)) is None:
            return
        line = _line_in_cell(error.__traceback__, shell.user_global_ns)
        for name in {*cause.variables, *_set_from(line, shell.transform_cell(outcome.info.raw_cell))}:
            if not isinstance(shell.user_ns.get(name), ModuleType):  # importing it again would change nothing
                shell.user_ns.pop(name, None)
                unavailable.unset[name] = str(cause)

    shell.set_custom_exc((unavailable.Unavailable, NameError, ModuleNotFoundError, TypeError), report)
    shell.events.register("post_run_cell", after_cell)


def let_controls_wait(shell: Any) -> None:
    """JupyterLite calls a widget's handlers in a way that cannot be suspended, though it awaits their result."""
    from .stacks import able_to_wait  # only a browser can import this

    manager = shell.kernel.comm_manager
    manager.comm_msg = able_to_wait(manager.comm_msg)


def _line_in_cell(traceback: TracebackType | None, variables: dict[str, Any]) -> int:
    while traceback and traceback.tb_frame.f_globals is not variables:
        traceback = traceback.tb_next
    return traceback.tb_lineno if traceback else 0


def _set_from(line: int, cell: str) -> set[str]:
    """The variables that the statement at this line sets, and those after it."""
    tree = ast.parse(cell)
    tree.body = [statement for statement in tree.body if (statement.end_lineno or 0) >= line]
    code = compile(tree, "cell", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    return {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_NAME"}
