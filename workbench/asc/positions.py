"""Which memory each position names, and which pipes a queue there joins."""

from ..machine.block import Block
from ..machine.findings import Fault
from ..machine.trace import MTE2, MTE3, V
from .enums import TPosition as P
from .missing import unsupported

_MEMORIES = {P.VECIN: "UB", P.VECOUT: "UB", P.VECCALC: "UB"}

# A TQue is a TQueBind whose other end follows from its position.
ENDS = {P.VECIN: (P.GM, P.VECIN), P.VECOUT: (P.VECOUT, P.GM)}

# From, to: where the buffers live, the pipe that fills them and the pipe that drains them.
HOPS = {
    (P.GM, P.VECIN): (P.VECIN, MTE2, V),
    (P.VECOUT, P.GM): (P.VECOUT, V, MTE3),
    (P.VECIN, P.VECOUT): (P.VECIN, MTE2, MTE3),
    (P.VECCALC, P.VECCALC): (P.VECCALC, V, V),
}


def memory_of(block: Block, position: P) -> str:
    if position in _MEMORIES:
        return _MEMORIES[position]
    if position in (P.GM, P.CO2):
        message = f"position {position} is global memory on {block.chip}, and the kernel cannot reserve that."
        raise Fault("position", message, "Pass an array to the kernel, and reach it with a GlobalTensor.")
    raise unsupported(f"position {position}")


def hop(src: P, dst: P) -> tuple[P, int, int]:
    if (src, dst) not in HOPS:
        joins = ", ".join(f"{a} to {b}" for a, b in HOPS)
        raise Fault("position", f"no queue leads from {src} to {dst}.", f"Queues join {joins}.")
    return HOPS[src, dst]
