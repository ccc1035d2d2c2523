import os
import shutil
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config


@pytest.fixture(scope="session")
def checkout():
    """The root of the source tree."""
    return Path(__file__).resolve().parents[1]


def pytest_collection_modifyitems(items):
    """Two chapters need a compiler. Without one, all that runs them is skipped, except in CI."""
    if not (os.environ.get("CI") or any(map(shutil.which, (os.environ.get("CXX", "g++"), "clang++")))):
        for item in items:
            if "08_cpp" in item.nodeid or "11_matmul_object" in item.nodeid:
                item.add_marker(pytest.mark.skip(reason="no C++ compiler: install g++ or clang++"))


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """An IPython shell in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.extension_manager.load_extension("workbench")  # the package was imported before this shell existed
    yield shell
    shell.restore_sys_module_state()
    shell.cleanup()
    InteractiveShell.clear_instance()
