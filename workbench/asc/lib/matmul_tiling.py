"""The planners of the Matmul object: they collect what the host asks for, and hand that to the planner."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from numbers import Integral
from typing import Any, TypeVar

from ...host.cube_tiling import TCubeTiling
from ...host.failed_plans import Failure, failed_plan
from ...host.plan_operands import Operand, remember
from ...host.plan_rules import SUM_SIZE, why_illegal
from ...host.planner import LONGEST, Axis, NoPlanError, Request, plan_for, share_counts
from ...host.planning import planning
from ...machine.source import Site, caller_site
from ...messages import Mistake, Statement, say
from ...results.errors import stop
from ..ops.missing import UNSUPPORTED
from .enums import CubeFormat, DataType, DequantType, MatrixMadType, MatrixTraverse, ScheduleType, TPosition
from .operands import Declaration, input_type, operands_of
from .platform import PlatformAscendC

Member = TypeVar("Member", bound=IntEnum)
_L1_KEPT_BACK = 256  # bytes, for the library's own use
_SCALE_SIZE = 8  # bytes of one column's scale
_LEFT_OUT = (
    "set_a_layout",
    "set_b_layout",
    "set_c_layout",
    "set_batch_info_for_normal",
    "set_batch_num",
    "set_sparse",
)

NO_PLAN = Mistake(
    "host/no-plan",
    "{api.get_tiling} returns -1. There is no plan because {reason}.",
    "Mend what the planner was asked for.",
)
_REFUSED = Mistake(
    "host/setting-refused",
    "{call} returns -1 and changes nothing: it was given {value:,}, and takes {least} to {most:,}.",
    "Check how the number is computed.",
    severity="warning",
)


@dataclass
class MatmulConfigParams:
    """The kernel's config. Only `traverse` changes a plan here, since each suits both Norm (0) and MDL (1)."""

    mm_config_type: int = 1
    enable_l1_cache_ub: bool = False
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    traverse: MatrixTraverse = MatrixTraverse.NOSET
    en_vec_nd2nz: bool = False


def _member(kind: type[Member], value: Any) -> Member:
    """The kernel's enumeration of the same name will do, and so will a number."""
    if isinstance(value, IntEnum):
        found = kind.__members__.get(value.name)
    else:
        found = next((member for member in kind if isinstance(value, Integral) and member == value), None)
    if found is None:
        raise TypeError(
            say(
                "planner/not-a-member",
                "{value!r} is no {kind}; the choices are {choices}",
                value=value,
                kind=kind.__name__,
                choices=", ".join(kind.__members__),
            )
        )
    return found


class MatmulApiTiling:
    """Plans a matmul for one core. A setter returns 0, or -1 if it refuses a number. -1 leaves a size open."""

    def __init__(self, platform: PlatformAscendC | None = None) -> None:
        if not isinstance(platform, PlatformAscendC | None):
            raise TypeError(
                say(
                    "planner/not-a-platform",
                    "a planner is made from get_ascendc_platform(), not from {given!r}",
                    given=platform,
                )
            )
        self._chip = (platform or PlatformAscendC()).chip
        self._axes = Axis("M"), Axis("N"), Axis("K")
        self._stored = [0, 0, 0, 0]  # M, N, Ka and Kb
        self._declarations: dict[str, Declaration] = {}
        self._rooms: dict[str, int] = {}
        self._traverse = MatrixTraverse.NOSET
        self._dequant = DequantType.SCALAR
        self._has_bias = self._split_k = False
        self._cores = 1
        self._plan: TCubeTiling | None = None
        self._counts: tuple[int, ...] = ()  # of that plan's shares, along each axis
        self._failure: Failure | None = None

    @property
    def failure(self) -> str:
        """Why the latest `get_tiling` returned -1, or "" if it did not."""
        return self._failure.reason if self._failure else ""

    def set_a_type(
        self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False
    ) -> int:
        """Declare A, as the kernel's MatmulType does."""
        return self._declare("a", pos, type, data_type, is_trans)

    def set_b_type(
        self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False
    ) -> int:
        """Declare B."""
        return self._declare("b", pos, type, data_type, is_trans)

    def set_c_type(self, pos: TPosition, type: CubeFormat, data_type: DataType) -> int:
        """Declare C."""
        return self._declare("c", pos, type, data_type, False)

    def set_bias_type(self, pos: TPosition, type: CubeFormat, data_type: DataType) -> int:
        """Declare the bias."""
        return self._declare("bias", pos, type, data_type, False)

    def set_shape(self, m: int, n: int, k: int) -> int:
        """The product to compute. -1 takes the stored size."""
        return self._set_axes("set_shape", length=(m, n, k))

    def set_org_shape(self, org_m_in: int, org_n_in: int, org_k_in: int, org_kb_in: int | None = None) -> int:
        """The shapes as they are stored, which give the row pitches. A fourth size is B's own K."""
        sizes = org_m_in, org_n_in, org_k_in, org_k_in if org_kb_in is None else org_kb_in
        if self._refuses("set_org_shape", sizes):
            return -1
        self._stored = [max(int(size), 0) for size in sizes]
        return 0

    def enable_bias(self, is_bias_in: bool = False) -> int:
        """Whether a bias is added."""
        self._has_bias = bool(is_bias_in)
        return 0

    set_bias = enable_bias

    def set_fix_split(self, base_m_in: int = -1, base_n_in: int = -1, base_k_in: int = -1) -> int:
        """Fix sides of the base block."""
        return self._set_axes("set_fix_split", base=(base_m_in, base_n_in, base_k_in))

    def set_traverse(self, traverse: MatrixTraverse) -> int:
        """Fix the order of C's base blocks."""
        self._traverse = _member(MatrixTraverse, traverse)
        return 0

    def set_buffer_space(
        self, l1_size: int = -1, l0_c_size: int = -1, ub_size: int = -1, bt_size: int = -1
    ) -> int:
        """The bytes that the plan may use. -1 is all."""
        sizes = {"L1": l1_size, "L0C": l0_c_size, "UB": ub_size, "BT": bt_size}
        if self._refuses("set_buffer_space", list(sizes.values()), least=0):
            return -1
        self._rooms = {memory: int(size) for memory, size in sizes.items() if size != -1}
        return 0

    def set_dequant_type(self, dequant_type: DequantType) -> int:
        """With TENSOR, the plan leaves room in L1 for the scales."""
        self._dequant = _member(DequantType, dequant_type)
        return 0

    def set_matmul_config_params(self, *values: Any, **named: Any) -> None:
        """Takes a MatmulConfigParams, or its fields."""
        given = named.get("config_params", values[0] if values else None)
        config = given if isinstance(given, MatmulConfigParams) else MatmulConfigParams(*values, **named)
        if config.traverse != MatrixTraverse.NOSET:
            self.set_traverse(config.traverse)

    def set_mad_type(self, mad_type: MatrixMadType) -> int:
        """This changes no plan."""
        _member(MatrixMadType, mad_type)
        return 0

    def set_double_buffer(self, *values: bool, **named: bool) -> int:
        """The vendor reserves this call, and it changes no plan."""
        return 0

    def set_split_range(self, *values: int, **named: int) -> int:
        """The vendor reserves this call, and it changes no plan."""
        return 0

    def get_tiling(self, tiling: TCubeTiling) -> int:
        """Fill in the plan and return 0. If there is none, empty it, say why, and return -1."""
        if not isinstance(tiling, TCubeTiling):
            raise TypeError(
                say(
                    "planner/not-a-plan",
                    "{api.get_tiling} fills in an asc.adv.TCubeTiling, not a {kind}",
                    kind=type(tiling).__name__,
                )
            )
        try:
            plan = self._plan = self._planned()
            self._failure = None
        except NoPlanError as error:
            self._plan = None
            plan, self._failure = failed_plan(str(error), self._site())
        for name in TCubeTiling.dtype.names or ():
            setattr(tiling, name, getattr(plan, name))
        if state := planning.get():
            state.failure = self._failure
        if self._failure:
            self._warn(NO_PLAN(reason=self.failure))
            return -1
        return 0

    def get_base_m(self) -> int:
        """The base block's rows: as planned, or else as fixed, or else -1."""
        return self._plan.base_m if self._plan else self._axes[0].base or -1

    def get_base_n(self) -> int:
        """The same for its columns."""
        return self._plan.base_n if self._plan else self._axes[1].base or -1

    def get_base_k(self) -> int:
        """The same for its side along K."""
        return self._plan.base_k if self._plan else self._axes[2].base or -1

    def __getattr__(self, name: str) -> Any:
        if name in _LEFT_OUT:
            raise self._lacks(name)
        return object.__getattribute__(self, name)

    # A C++ host replaces these three.

    def _site(self) -> Site:
        return caller_site()

    def _warn(self, statement: Statement) -> None:
        site = self._site()
        warnings.warn_explicit(statement.message, UserWarning, site.file, site.line)

    def _lacks(self, what: str) -> BaseException:
        return stop(UNSUPPORTED(what=what))

    def _declare(self, role: str, position: Any, layout: Any, number: Any, transposed: bool) -> int:
        number = _member(DataType, number)
        if number == DataType.DT_INT4:
            raise self._lacks(number.name)
        position, layout = _member(TPosition, position), _member(CubeFormat, layout)
        self._declarations[role] = position, layout, number, bool(transposed)
        return 0

    def _refuses(self, call: str, values: Sequence[Any], least: int = 1, may_be_open: bool = True) -> bool:
        for value in values:
            if not isinstance(value, Integral):
                raise TypeError(
                    say(
                        "planner/not-whole",
                        "{call} takes whole numbers, not {value!r}; divide with // rather than /",
                        call=call,
                        value=value,
                    )
                )
            if not least <= int(value) <= LONGEST and not (may_be_open and value == -1):
                self._warn(_REFUSED(call=call, value=value, least=least, most=LONGEST))
                return True
        return False

    def _set_axes(self, call: str, **settings: Sequence[int]) -> int:
        """Each setting is a field of Axis, with its values for M, N and K."""
        if any(self._refuses(call, values) for values in settings.values()):
            return -1
        for name, values in settings.items():
            for axis, value in zip(self._axes, values, strict=True):
                setattr(axis, name, max(int(value), 0))
        return 0

    def _sized_axes(self) -> tuple[Axis, ...]:
        """The axes, with the stored size wherever set_shape gave none."""
        axes = []
        for axis, stored in zip(self._axes, self._stored, strict=False):
            if not axis.length and not stored:
                raise NoPlanError(
                    say(
                        "planner/no-shape",
                        "neither {api.set_shape} nor {api.set_org_shape} has given {axis}",
                        axis=axis.name,
                    )
                )
            if axis.length > stored > 0 and axis.name != "K":
                raise NoPlanError(
                    say(
                        "planner/past-stored",
                        "{api.set_shape} gives {length:,} for {axis}, and {api.set_org_shape} only {stored:,}",
                        length=axis.length,
                        axis=axis.name,
                        stored=stored,
                    )
                )
            if axis.least_share > axis.most_share > 0:
                raise NoPlanError(
                    say(
                        "planner/empty-range",
                        "{api.set_single_range} asks for at least {least:,} and at most {most:,} along {axis}",
                        least=axis.least_share,
                        most=axis.most_share,
                        axis=axis.name,
                    )
                )
            axes.append(replace(axis, length=axis.length or stored))
        return tuple(axes)

    def _request(self, operands: dict[str, Operand]) -> Request:
        request = Request(self._chip, input_type(operands), self._sized_axes(), self._cores)
        request.rooms = {"L1": max(self._chip.l1 - _L1_KEPT_BACK, 0)} | self._rooms
        if self._has_bias:
            request.bias_size = operands["bias"].dtype.itemsize if "bias" in operands else SUM_SIZE
        if self._dequant == DequantType.TENSOR:
            request.scale_size = _SCALE_SIZE
        c = operands.get("c")
        if c and c.memory == "UB":
            request.ub_size = c.dtype.itemsize
        c_is_in_gm = c is None or c.memory == "GM"
        if self._split_k and (self._has_bias or not c_is_in_gm):
            raise NoPlanError(
                say("planner/split-k", "{api.enable_multi_core_split_k} needs C in GM, and no bias")
            )
        request.split_k = self._split_k
        request.n_first = self._traverse == MatrixTraverse.FIRSTN
        # A host that fixes the block or the order, or takes C into UB, has a kernel that places the blocks itself.
        is_fixed = self._traverse != MatrixTraverse.NOSET or any(axis.base for axis in self._axes)
        request.grouped = c_is_in_gm and not is_fixed
        request.order_is_open = self._traverse == MatrixTraverse.NOSET
        return request

    def _planned(self) -> TCubeTiling:
        declarations = dict(self._declarations)
        if not self._has_bias:
            declarations.pop("bias", None)
        operands = operands_of(declarations)
        request = self._request(operands)
        plan = plan_for(request)
        for name, stored in zip(("m", "n", "k_a", "k_b"), self._stored, strict=True):
            setattr(plan, name, stored or getattr(plan, name))
        transposed = {role for role, operand in operands.items() if operand.transposed}
        broken = why_illegal(  # which only a side that the host fixed can be
            plan,
            self._chip,
            request.dtype,
            a_transposed="a" in transposed,
            b_transposed="b" in transposed,
            bias_size=request.bias_size,
            mdl=True,
        )
        if broken:
            raise NoPlanError(broken.message.rstrip(".。"))
        remember(plan, operands)
        self._counts = share_counts(request, (plan.single_core_m, plan.single_core_n, plan.single_core_k))
        return plan


class MultiCoreMatmulTiling(MatmulApiTiling):
    """Plans a matmul for several cores: by default, for as many as the chip has cube cores."""

    def __init__(self, platform: PlatformAscendC | None = None) -> None:
        super().__init__(platform)
        self._cores = self._chip.cube_cores

    def set_dim(self, dim: int) -> int:
        """The cores that the plan may use: vector cores in a mixed kernel, and otherwise cube cores."""
        if self._refuses("set_dim", [dim], may_be_open=False):
            return -1
        self._cores = min(int(dim), max(self._chip.vector_cores, self._chip.cube_cores))
        return 0

    def set_single_shape(self, single_m_in: int = -1, single_n_in: int = -1, single_k_in: int = -1) -> int:
        """Fix sides of one core's share."""
        return self._set_axes("set_single_shape", share=(single_m_in, single_n_in, single_k_in))

    def set_single_range(
        self,
        max_m: int = -1,
        max_n: int = -1,
        max_k: int = -1,
        min_m: int = -1,
        min_n: int = -1,
        min_k: int = -1,
    ) -> int:
        """Bound the sides of a share."""
        return self._set_axes(
            "set_single_range", most_share=(max_m, max_n, max_k), least_share=(min_m, min_n, min_k)
        )

    def set_align_split(self, align_m: int, align_n: int, align_k: int) -> int:
        """Make the sides of a share multiples of these."""
        return self._set_axes("set_align_split", share_unit=(align_m, align_n, align_k))

    def enable_multi_core_split_k(self, flag: bool) -> None:
        """Let the cores share K too. They must then add their parts atomically into a C of zeros."""
        self._split_k = bool(flag)

    def get_single_shape(self) -> tuple[int, int, int] | None:
        """One core's share, once there is a plan."""
        plan = self._plan
        return (plan.single_core_m, plan.single_core_n, plan.single_core_k) if plan else None

    def get_core_num(self) -> tuple[int, int, int] | None:
        """The cores used, and the shares along M and along N, once there is a plan."""
        return (self._plan.used_core_num, self._counts[0], self._counts[1]) if self._plan else None
