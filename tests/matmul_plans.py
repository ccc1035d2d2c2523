"""A host that asks for a matmul's plan in one call."""

from workbench import asc

host = asc.lib.host
GM, ND = host.TPosition.GM, host.CubeFormat.ND
TYPES = {
    "float16": host.DataType.DT_FLOAT16,
    "bfloat16": host.DataType.DT_BF16,
    "float32": host.DataType.DT_FLOAT,
    "int8": host.DataType.DT_INT8,
    "int32": host.DataType.DT_INT32,
}


def planner_for(shape, dtype="float16", chip=None, transposed=(False, False), c_at=GM, **calls):
    """Each further keyword is a call of the planner, with its arguments."""
    planner = host.MultiCoreMatmulTiling(host.get_ascendc_platform(chip))
    sums = TYPES["int32" if dtype == "int8" else "float32"]
    planner.set_a_type(GM, ND, TYPES[dtype], transposed[0])
    planner.set_b_type(GM, ND, TYPES[dtype], transposed[1])
    planner.set_c_type(c_at, ND, sums)
    planner.set_bias_type(GM, ND, sums)
    planner.set_shape(*shape)
    for name, arguments in calls.items():
        assert getattr(planner, name)(*arguments) in (0, None)
    return planner


def planned(*args, **kwargs):
    plan = asc.adv.TCubeTiling()
    assert planner_for(*args, **kwargs).get_tiling(plan) == 0
    return plan
