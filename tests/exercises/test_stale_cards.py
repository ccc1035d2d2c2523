"""A card never keeps its verdict for a kernel that has been replaced."""

import pytest
from kernels import compiler

from workbench import exercises
from workbench.exercises.record import Record

SETUP = "from workbench import asc, exercises\nfrom workbench.exercises import kit\nFACTOR = 3"
HELPER = "def factor():\n    return FACTOR"
KERNEL = """@asc.jit
def triple(x, y, size):
    for y_local, x_local, count in kit.Stream(x.dtype, tile=1024).tiles(size, y, x):
        asc.muls(y_local, x_local, factor(), count)
"""


@pytest.fixture(autouse=True)
def own_progress(monkeypatch):
    monkeypatch.setattr(exercises._BOOK, "record", Record(None))


def solved_card(shell, name, *cells):
    for cell in (SETUP, *cells, f"card = exercises.check({name!r}, {name})._panel()"):
        shell.run_cell(cell).raise_error()
    card = shell.user_ns["card"]
    assert "✓" in card.children[0].value
    return card


@pytest.mark.parametrize(
    ("cell", "name"),
    [(KERNEL, "triple"), (KERNEL + "(", "triple"), (HELPER, "factor"), ("FACTOR = 4", "FACTOR")],
)
def test_a_change_to_what_was_checked_withdraws_the_tick_and_the_lab(shell, cell, name):
    card = solved_card(shell, "triple", HELPER, KERNEL)
    card.buttons["Open the lab"].click()
    shell.run_cell(cell)
    assert repr(card) == f"Out of date. {name} changed after this check. Run this cell again."
    assert "Out of date" in card.children[0].value
    assert "✓" not in card.children[0].value
    assert card.children[-1].layout.display == "none"


def test_other_cells_leave_the_tick(shell):
    card = solved_card(shell, "triple", HELPER, KERNEL)
    for cell in (SETUP, "x = 1", "1 / 0", "def other(): pass"):
        shell.run_cell(cell)
    assert "✓" in card.children[0].value


def test_a_failed_build_withdraws_the_tick(shell):
    compiler()
    cell = f"%%ascendc\n{exercises.get('cpp_clamp').answer}"
    card = solved_card(shell, "cpp_clamp", cell)
    assert not shell.run_cell(cell + "nonsense").success
    assert "cpp_clamp changed after this check" in card.children[0].value
