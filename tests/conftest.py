from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def checkout():
    """The root of the source tree."""
    return Path(__file__).resolve().parents[1]
