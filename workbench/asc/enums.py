"""The enumerations of Ascend C, with the members and order of their C++ originals."""

from enum import IntEnum

from .ops.declare import Enumeration


class Named(IntEnum):
    """An enumeration whose members print as their names."""

    def __str__(self) -> str:
        return self.name


@Enumeration(last="MAX")
class TPosition(Named):
    """Where a buffer lives, and with that, which pipes its queue joins."""

    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, C2PIPE2GM = range(13)
    LCM = VECCALC


@Enumeration("pipe_t", namespace="", scoped=False)
class PipeID(Named):
    """A pipe, for `pipe_barrier`."""

    PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = range(8)


@Enumeration(base="uint8_t")
class HardEvent(Named):
    """A kind of flag: the pipe that sets it, then the pipe that waits."""

    MTE2_MTE1, MTE1_MTE2, MTE1_M, M_MTE1, MTE2_V, V_MTE2, MTE3_V, V_MTE3, M_V, V_M, V_V = range(11)
    MTE3_MTE1, MTE1_MTE3, MTE1_V, MTE2_M, M_MTE2, V_MTE1, M_FIX, FIX_M, MTE3_MTE2, MTE2_MTE3 = range(11, 21)
    S_V, V_S, S_MTE2, MTE2_S, S_MTE3, MTE3_S, MTE2_FIX, FIX_MTE2, FIX_S, M_S, FIX_MTE3 = range(21, 32)
    MTE1_FIX, FIX_MTE1, FIX_FIX = range(32, 35)


@Enumeration(base="uint8_t")
class RoundMode(Named):
    """How `cast` rounds: RINT takes ties to even, ROUND takes them away from zero."""

    CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD = range(7)


@Enumeration("QuantMode_t", namespace="", scoped=False)
class QuantModes(Named):
    """What `fixpipe` does to each value. F322F16 and F322BF16 round float to half and to bfloat16."""

    NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8 = range(9)


@Enumeration()
class CO2Layout(Named):
    """The order in which `fixpipe` writes."""

    NZ, ROW_MAJOR = range(2)


@Enumeration(base="uint8_t")
class CacheMode(Named):
    """Whether copies of a tensor go through L2. PERSISTENT counts as NORMAL here."""

    CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_PERSISTENT = 0, 1, 4
