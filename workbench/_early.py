"""Imported before all else, so that a notebook's spare core can work while the rest of the package loads."""

import sys

_shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
if hasattr(_shell, "kernel") and sys.platform != "emscripten":
    from .cpp.building import ahead

    ahead.start()
