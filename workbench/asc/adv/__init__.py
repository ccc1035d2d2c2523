"""What the vendor's Python front end keeps under `asc.adv`."""

from ...host.cube_tiling import TCubeTiling
from ..lib.row_sizes import ReducePattern
from ..ops.missing import stand_in as __getattr__  # noqa: F401
from . import exports as _library
from .exports import *  # noqa: F403
from .matmul import (
    CFG_MDL,
    CFG_NORM,
    Matmul,
    MatmulConfig,
    MatmulType,
    get_mdl_config,
    get_normal_config,
    register_matmul,
)
from .pattern_reductions import reduce_max, reduce_min, reduce_sum
from .row_params import SoftMaxTiling as SoftmaxTiling  # pyasc's spelling

__all__ = [
    "CFG_MDL",
    "CFG_NORM",
    "Matmul",
    "MatmulConfig",
    "MatmulType",
    "ReducePattern",
    "SoftmaxTiling",
    "TCubeTiling",
    "get_mdl_config",
    "get_normal_config",
    "reduce_max",
    "reduce_min",
    "reduce_sum",
    "register_matmul",
]
__all__ += _library.__all__
