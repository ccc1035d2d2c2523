"""Real Ascend C that the emulator lacks. Using it stops the run with `unsupported`, by name."""

import sys
from collections.abc import Iterable
from typing import Any, NoReturn

from ...machine.faults import Fault
from ...messages import Mistake, say
from ..call import enter
from .suggestions import folded, instead_of

# By their C++ names. The Python spelling is the same in snake case. A name counts only while `asc` lacks it.
FUNCTIONS = """
    SoftmaxFlash SoftmaxGrad BatchNorm GroupNorm DeepNorm
    Lgamma Digamma FasterGeluV2 GeGLU ReGlu TopK
    Sort Sort32 MrgSort MrgSort4 Concat Extract ProposalConcat ProposalExtract RpSort16
    Pad UnPad Scatter Gatherb SelectWithBytesMask DropOut
    AscendQuant AscendDequant AscendAntiQuant AddDeqRelu AddReluCast SubReluCast MulCast
    BilinearInterpolation SetSaturationFlag SetFmatrix Gemm Conv2D
""".split()  # noqa: SIM905
CPP_ONLY = """
    IMPL_OP_OPTILING
    DataCopyEnhancedParams
""".split()  # noqa: SIM905
UNSUPPORTED = Mistake(
    "unsupported/missing",
    "{what} is real Ascend C that this emulator lacks.",
    "The gap is ours, not your mistake. docs/fidelity.md lists what is left out.",
)


_KNOWN = {folded(name) for name in FUNCTIONS}


def unsupported(what: str) -> Fault:
    """The fault for a feature that is left out."""
    return Fault(UNSUPPORTED(what=what))


def lacking(mistake: Mistake, **fields: Any) -> Fault:
    """The same fault, where one form of a call is left out and `mistake` says which."""
    hint = UNSUPPORTED(what="").hint
    return Fault(mistake(hint=hint, **fields))


def lacked_in_cpp(implemented: Iterable[str]) -> set[str]:
    """The C++ names on these lists, but for those that `asc` has under one of the given names."""
    present = {folded(name) for name in implemented}
    return {name for name in (*FUNCTIONS, *CPP_ONLY) if folded(name) not in present}


def _no_such_name(name: str) -> str:
    package = vars(sys.modules["workbench.asc"])  # it imports this module, and may be half made
    exported = {known: package[known] for known in package.get("__all__", ())}
    if not name.startswith("_") and (advice := instead_of(name, exported)):
        return say("asc/near-miss", "asc has no {name!r}. {advice}", name=name, advice=advice)
    return say("asc/no-attribute", "module 'workbench.asc' has no attribute {name!r}", name=name)


def stand_in(name: str) -> Any:
    """What `asc.<name>` gives for a name that is not defined."""
    if name.startswith("_") or folded(name) not in _KNOWN:
        raise AttributeError(_no_such_name(name), name=name)

    def call(*args: Any, **kwargs: Any) -> NoReturn:
        enter()
        raise unsupported(name)

    return call
