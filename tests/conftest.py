import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def checkout():
    """The root of the source tree."""
    return Path(__file__).resolve().parents[1]


def pytest_collection_modifyitems(items):
    """The C++ chapter needs a compiler. Without one, all that runs it is skipped, except in CI."""
    if not (os.environ.get("CI") or any(map(shutil.which, (os.environ.get("CXX", "g++"), "clang++")))):
        for item in items:
            if "08_cpp" in item.nodeid:
                item.add_marker(pytest.mark.skip(reason="no C++ compiler: install g++ or clang++"))
