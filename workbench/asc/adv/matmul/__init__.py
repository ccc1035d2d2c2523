"""The Matmul object. Read it in this order:

- `types`: what a kernel declares, and `plan`: what the host decided;
- `product`: which matrices are multiplied, and in what order the blocks of C come;
- `engine`: the cube core's program, with `operands` for its copies, `residency` for what stays in L1, and `slots`;
- `channel`: how a vector core asks its cube core for work;
- `interface`: the calls that a kernel makes.
"""

from .interface import Matmul, register_matmul
from .types import CFG_MDL, CFG_NORM, MatmulConfig, MatmulType, get_mdl_config, get_normal_config

__all__ = [
    "CFG_MDL",
    "CFG_NORM",
    "Matmul",
    "MatmulConfig",
    "MatmulType",
    "get_mdl_config",
    "get_normal_config",
    "register_matmul",
]
