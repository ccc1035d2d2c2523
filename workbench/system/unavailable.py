"""Work that Python in a browser cannot do. It is nobody's mistake, so it must never end in a cross."""

import sys

from ..messages import Phrase

IN_BROWSER = sys.platform == "emscripten"

CPP = Phrase(
    "unavailable/cpp",
    "This needs a C++ compiler, which a browser does not have: run it on Binder or with `make lab`.",
)
BFLOAT16 = Phrase(
    "unavailable/bfloat16",
    "This needs bfloat16 from the package ml_dtypes, which is missing here: run it on Binder or with `make lab`.",
)
THREADS = Phrase(
    "unavailable/threads",
    "This kernel's cores wait for each other, which this browser cannot do: "
    "run it in a recent Chrome or Edge, on Binder or with `make lab`.",
)


class Unavailable(BaseException):
    """It is no Exception, so that nothing that judges a kernel takes it for the kernel's failure."""

    def __init__(self, sentence: Phrase | str, variables: tuple[str, ...] = ()) -> None:
        """`variables` are those that the work was to set, if no assignment shows them."""
        super().__init__(str(sentence))
        self.variables = variables


# The notebook's variables that are not set because their cell could not run, each with the sentence that says why.
unset: dict[str, str] = {}


def require_processes() -> None:
    """Call this before any work on C++."""
    if IN_BROWSER:
        raise Unavailable(CPP)


def behind(error: BaseException | None) -> Unavailable | None:
    """What cannot be done here, if that is the true cause of an error."""
    if isinstance(error, Unavailable):
        return error
    if isinstance(error, NameError) and error.name in unset:
        return Unavailable(unset[error.name])
    if isinstance(error, ModuleNotFoundError) and error.name == "ml_dtypes":
        return Unavailable(BFLOAT16)
    if isinstance(error, TypeError) and str(error) == "data type 'bfloat16' not understood":
        return Unavailable(BFLOAT16)
    return None
