"""What the vendor's Python front end keeps under `asc.adv`."""

from ...host.cube_tiling import TCubeTiling
from ..ops.missing import stand_in as __getattr__  # noqa: F401
from . import exports as _library
from .exports import *  # noqa: F403

__all__ = ["TCubeTiling"]
__all__ += _library.__all__
