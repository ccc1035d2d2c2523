"""What the vendor's Python front end keeps under `asc.adv`."""

from ...host.cube_tiling import TCubeTiling
from ..ops.missing import stand_in as __getattr__  # noqa: F401
from .composite import log, sigmoid, sinh, tanh

__all__ = ["TCubeTiling", "log", "sigmoid", "sinh", "tanh"]
