"""The fields of a TCubeTiling that the engine goes by, once they are known to be legal and to fit."""

from typing import Any, NamedTuple

from ....host import plan_operands
from ....host.cube_tiling import TCubeTiling
from ....host.plan_operands import Operand
from ....machine.arguments import ArgumentError
from ....machine.core import Core
from ....machine.faults import Fault
from ....machine.global_memory import GlobalAddress
from ....machine.memory import DATA_BLOCK, ceil_div
from ....messages import speaking_cpp, spelled_field
from ...ops.tiling import get_tiling_data
from . import mistakes
from .types import Declaration

_IN_CPP = {"m": "M", "n": "N", "k_a": "Ka", "k_b": "Kb", "step_k_a": "stepKa", "step_k_b": "stepKb"}
_IN_CPP |= {"db_l0a": "dbL0A", "db_l0b": "dbL0B", "db_l0c": "dbL0C"}


class Plan(NamedTuple):
    """See TCubeTiling."""

    used_core_num: int
    m: int
    n: int
    k_a: int
    k_b: int
    single_core_m: int
    single_core_n: int
    single_core_k: int
    base_m: int
    base_n: int
    base_k: int
    depth_a1: int
    depth_b1: int
    step_m: int
    step_n: int
    step_k_a: int
    step_k_b: int
    db_l0a: int
    db_l0b: int
    db_l0c: int
    is_bias: int
    iterate_order: int
    transposed: tuple[str, ...] = ()  # the inputs that the host declared so: "A" and "B"


def read_plan(core: Core, tiling: TCubeTiling | GlobalAddress, declared: Declaration) -> Plan:
    """A copy of the plan. It stops the run unless each field has a value that means something."""
    if isinstance(tiling, GlobalAddress):
        tiling = get_tiling_data(TCubeTiling, tiling)
    if not isinstance(tiling, TCubeTiling):
        raise ArgumentError(mistakes.NOT_A_TILING(kind=type(tiling).__name__))
    numbers: dict[str, Any] = {name: int(getattr(tiling, name)) for name in Plan._fields[:-1]}
    transposed = [role.upper() for role, kind in plan_operands.declared(tiling).items() if kind.transposed]
    plan = Plan(**numbers, transposed=tuple(transposed))
    if not (plan.base_m or plan.base_n or plan.base_k):
        raise Fault(mistakes.PLAN_EMPTY())
    _compare_with_host(core, tiling, declared)
    is_mdl = declared.config.do_multi_data_load
    unused = ("used_core_num",) if is_mdl else ("used_core_num", "step_k_a", "step_k_b")
    k_unit = min(16, DATA_BLOCK // declared.a.dtype.itemsize)
    if declared.a.is_trans or not declared.b.is_trans:
        k_unit = 16
    units = {"base_m": 16, "base_n": 16, "base_k": k_unit}
    for name, value in numbers.items():
        if name in ("is_bias", "iterate_order") or name.startswith("db_"):
            low = 1 if name.startswith("db_") else 0
            if value not in (low, low + 1):
                raise Fault(mistakes.PLAN_CHOICE(name=_field(name), value=value, first=low, second=low + 1))
        elif value < 1 and name not in unused:
            raise Fault(mistakes.PLAN_NOT_POSITIVE(name=_field(name), value=value))
        elif value % units.get(name, 1):
            raise Fault(mistakes.PLAN_UNALIGNED(name=_field(name), value=value, unit=units[name]))
    if is_mdl:
        _check_packets(core, plan)
    return plan


def _compare_with_host(core: Core, tiling: TCubeTiling, declared: Declaration) -> None:
    """Another type changes every size in a plan. Another position or format may well leave it as it is."""
    used = {
        role: Operand(kind.memory, kind.format.name, kind.dtype, kind.is_trans)
        for role, kind in zip(plan_operands.ROLES, declared[:4], strict=True)
    }
    if statement := plan_operands.disagreement(tiling, used):
        planned = plan_operands.declared(tiling)
        if all(
            planned[role].dtype is used[role].dtype for role in planned if role != "bias" or tiling.is_bias
        ):
            statement = statement._replace(severity="warning")
        core.remark(statement.rule, lambda: statement)


def _check_packets(core: Core, plan: Plan) -> None:
    k_steps = ceil_div(plan.single_core_k, plan.base_k)
    packets = []
    for names in (("depth_a1", "step_m", "step_k_a"), ("depth_b1", "step_n", "step_k_b")):
        depth, step, step_k = (getattr(plan, name) for name in names)
        fields = dict(zip(("depth", "step", "step_k"), map(_field, names), strict=True))
        if depth < step * step_k:
            raise Fault(mistakes.PLAN_SHALLOW(value=depth, blocks=step * step_k, **fields))
        if step > 1 and step_k < k_steps:
            raise Fault(mistakes.PLAN_STEPS(step=fields["step"], step_k=fields["step_k"], k_steps=k_steps))
        packets.append(ceil_div(k_steps, step_k))
    if max(packets) % min(packets):
        core.remark("matmul", lambda: mistakes.PLAN_OUT_OF_STEP(of_a=packets[0], of_b=packets[1]))


def _field(name: str) -> str:
    return _IN_CPP[name] if speaking_cpp() and name in _IN_CPP else spelled_field(name)
