"""The start of chapter 1: three small kernels with every call in view, each one step beyond the last."""

from .writing import exercise

_QUEUES = """
    pipe = asc.TPipe()
    in_x = asc.TQue(asc.TPosition.VECIN, 1)
    out_y = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(in_x, 1, COUNT * x.dtype.sizeof())
    pipe.init_buffer(out_y, 1, COUNT * x.dtype.sizeof())
"""
_WHOLE_ARRAY = """
@asc.jit
def NAME(x, y, size):
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x, size)
    y_gm.set_global_buffer(y, size)""" + _QUEUES.replace("COUNT", "size")
_STAGES = """
    x_local = in_x.alloc_tensor(x.dtype)
    asc.data_copy(x_local, x_gm, COUNT)
    in_x.enque(x_local)

    x_local = in_x.deque(x.dtype)
    y_local = out_y.alloc_tensor(x.dtype)
    COMPUTE
    out_y.enque(y_local)
    in_x.free_tensor(x_local)

    y_local = out_y.deque(x.dtype)
    asc.data_copy(y_gm, y_local, COUNT)
    out_y.free_tensor(y_local)
"""
_ONE_TILE = [(128,), (512,), (2048,)]

EXERCISES = [
    exercise(
        "first_copy",
        _WHOLE_ARRAY
        + """
    x_local = in_x.alloc_tensor(x.dtype)
    asc.data_copy(x_local, x_gm, size)  # GM to UB
    in_x.enque(x_local)

    x_local = in_x.deque(x.dtype)
    y_local = out_y.alloc_tensor(x.dtype)
    asc.data_copy(y_local, x_local, size)  # UB to UB
    in_x.free_tensor(x_local)
    # 1. Put y_local into out_y.

    # 2. Take it out again.
    asc.data_copy(y_gm, y_local, size)  # UB to GM
    # 3. Give its buffer back.
""",
        {
            "# 1. Put y_local into out_y.": "out_y.enque(y_local)",
            "# 2. Take it out again.": "y_local = out_y.deque(x.dtype)",
            "# 3. Give its buffer back.": "out_y.free_tensor(y_local)",
        },
        chapter="01_add",
        task="This kernel copies one tile from x to y by way of UB. The queue `in_x` has all four of its calls, and "
        "`out_y` has only the first. Write the other three.",
        reference=lambda x: x,
        cases=_ONE_TILE,
        hints=[
            "Find the four lines that call `in_x`. `out_y` needs the same calls, in the same order.",
            "Step 1 is `out_y.enque(y_local)`.",
            "Step 2 is `y_local = out_y.deque(x.dtype)`, and step 3 is `out_y.free_tensor(y_local)`.",
        ],
        reasoning="`enque` and `deque` make the copy out wait until the tile is ready. `free_tensor` lets the next tile "
        "use the buffer.",
    ),
    exercise(
        "first_double",
        _WHOLE_ARRAY + _STAGES.replace("COUNT", "size").replace("COMPUTE", "# Compute goes here."),
        {"# Compute goes here.": "asc.add(y_local, x_local, x_local, size)"},
        chapter="01_add",
        task="The tile comes in and goes out, but nothing fills `y_local`. Add one line so that y = 2x. "
        "`asc.add(destination, first, second, count)` adds two tensors.",
        reference=lambda x: 2 * x,
        cases=_ONE_TILE,
        hints=[
            "2x is x + x, and both sources may be the same tensor.",
            "Write `asc.add(y_local, x_local, x_local, size)`.",
        ],
        reasoning="A vector call returns nothing. It writes into the tensor that you name first, which must be in UB.",
    ),
    exercise(
        "first_share",
        """
@asc.jit
def NAME(x, y, size):
    share = size // asc.get_block_num()
    start = 0  # where this block's share begins
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + start, share)
    y_gm.set_global_buffer(y + start, share)"""
        + (_QUEUES + _STAGES)
        .replace("COMPUTE", "asc.add(y_local, x_local, x_local, COUNT)")
        .replace("COUNT", "share"),
        {"start = 0": "start = asc.get_block_idx() * share"},
        chapter="01_add",
        kind="mend it",
        task="Four cores run this y = 2x, and all four work on the first quarter. Give each its own share. "
        "`asc.get_block_idx()` is 0 on the first core, 1 on the second, and so on.",
        reference=lambda x: 2 * x,
        cases=_ONE_TILE,
        cores=4,
        hints=[
            "Block 0 starts at 0, block 1 at `share`, and block 2 at `2 * share`.",
            "Write `start = asc.get_block_idx() * share`.",
        ],
        reasoning="All blocks run the same code with the same arguments. Only the block index tells them apart.",
    ),
]
