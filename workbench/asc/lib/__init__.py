"""What the vendor's Python front end keeps under `asc.lib`."""

from . import host

__all__ = ["host"]
