"""Where Python's own modules and the installed packages lie. Code in these folders is not the learner's."""

import contextlib
import os
import sysconfig

import numpy as np

# In a browser, sysconfig's names are not those under which modules are loaded, so two modules are asked as well.
INSTALLED = (
    *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
    os.path.dirname(contextlib.__file__),
    os.path.dirname(os.path.dirname(np.__file__)),
)
