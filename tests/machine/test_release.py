"""What a launch leaves behind."""

import gc
import weakref

from kernels import run_add


def test_a_trace_goes_with_its_run_without_the_cycle_collector():
    gc.disable()
    try:
        run = run_add(size=2048)
        block = weakref.ref(run.blocks[0])
        del run
        assert block() is None
    finally:
        gc.enable()
