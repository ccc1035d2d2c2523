"""One JupyterLab serves all the browser tests of a process."""

import os

import pytest


@pytest.fixture(scope="session")
def driver_with_chromium():
    from browser import driver  # needs Playwright, without which the test files skip themselves

    if not driver.find_chromium():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("no Chromium: run `playwright install chromium`")
    return driver


@pytest.fixture(scope="session")
def address(driver_with_chromium):
    with driver_with_chromium.serving() as found:
        yield found


@pytest.fixture(scope="module")
def server(driver_with_chromium, address):
    """Chromium lasts for one file: Playwright occupies the thread's event loop, which other tests need."""
    with driver_with_chromium.browsing(*address) as running:
        yield running
