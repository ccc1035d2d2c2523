"""What a launch leaves behind."""

import gc
import weakref

from kernels import run_add

from workbench.system import unavailable


def test_a_trace_goes_with_its_run_without_the_cycle_collector():
    gc.disable()
    try:
        run = run_add(size=2048)
        block = weakref.ref(run.blocks[0])
        del run
        assert block() is None
    finally:
        gc.enable()


def test_in_a_browser_no_chain_of_instructions_outlives_its_run(monkeypatch):
    """To free such a chain at once would overflow the browser's stack."""
    monkeypatch.setattr(unavailable, "IN_BROWSER", True)
    run = run_add(size=2048)
    last = run.blocks[0].instructions[-1]
    assert last.after
    del run
    assert not last.after and last.waited_for is None
