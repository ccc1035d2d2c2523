"""Which memory each position names, and which pipes a queue there joins."""

from ..machine.core import Core
from ..machine.faults import Fault
from ..machine.trace import FIX, MTE1, MTE2, MTE3, M, V
from ..messages import queues as mistakes
from .enums import TPosition as P
from .ops.missing import unsupported

_MEMORIES = {P.VECIN: "UB", P.VECOUT: "UB", P.VECCALC: "UB", P.C2PIPE2GM: "FB"}
_MEMORIES |= {P.A1: "L1", P.B1: "L1", P.A2: "L0A", P.B2: "L0B", P.CO1: "L0C", P.C1: "L1", P.C2: "BT"}

# A TQue is a TQueBind whose other end follows from its position.
ENDS = {P.VECIN: (P.GM, P.VECIN), P.VECOUT: (P.VECOUT, P.GM), P.CO1: (P.CO1, P.CO2), P.CO2: (P.CO2, P.GM)}
ENDS |= {P.A1: (P.GM, P.A1), P.B1: (P.GM, P.B1), P.A2: (P.A1, P.A2), P.B2: (P.B1, P.B2)}
ENDS |= {P.C1: (P.GM, P.C1), P.C2: (P.C1, P.C2), P.C2PIPE2GM: (P.C1, P.C2PIPE2GM)}

# From, to: where the buffers live, the pipe that fills them and the pipe that drains them.
HOPS = {
    (P.GM, P.VECIN): (P.VECIN, MTE2, V),
    (P.VECOUT, P.GM): (P.VECOUT, V, MTE3),
    (P.VECIN, P.VECOUT): (P.VECIN, MTE2, MTE3),
    (P.VECCALC, P.VECCALC): (P.VECCALC, V, V),
    (P.GM, P.A1): (P.A1, MTE2, MTE1),
    (P.GM, P.B1): (P.B1, MTE2, MTE1),
    (P.GM, P.C1): (P.C1, MTE2, MTE1),
    (P.C1, P.C2): (P.C2, MTE1, M),
    (P.C1, P.C2PIPE2GM): (P.C2PIPE2GM, FIX, FIX),
    (P.A1, P.A2): (P.A2, MTE1, M),
    (P.B1, P.B2): (P.B2, MTE1, M),
    (P.GM, P.A2): (P.A2, MTE2, M),
    (P.GM, P.B2): (P.B2, MTE2, M),
    (P.CO1, P.CO2): (P.CO1, M, FIX),
    (P.CO1, P.GM): (P.CO1, M, FIX),
    (P.CO2, P.GM): (P.CO2, FIX, MTE3),  # older chips used it: here it may be declared, but not used
}


def memory_of(core: Core, position: P) -> str:
    """The memory in which a buffer at this position lies."""
    if position in _MEMORIES:
        return _MEMORIES[position]
    raise Fault(mistakes.GLOBAL_POSITION(position=position, chip=core.chip))


def hop(src: P, dst: P) -> tuple[P, int, int]:
    """The row of HOPS for a queue between these positions."""
    if src is P.VECOUT and dst in (P.A1, P.B1, P.C1):
        raise unsupported(mistakes.A_QUEUE(src=src, dst=dst))
    if (src, dst) not in HOPS:
        joins = ", ".join(mistakes.JOIN(src=a, dst=b) for a, b in HOPS)
        raise Fault(mistakes.NO_SUCH_QUEUE(src=src, dst=dst, joins=joins))
    return HOPS[src, dst]
