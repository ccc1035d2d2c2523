import pytest
from nbval.kernel import CURRENT_ENV_KERNEL_NAME, start_new_kernel

CHECK = 'exercises.check("triple", triple)'
CARD = "✗ triple: not solved yet. The cell stopped before the check, with the error above."


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """Runs a cell in a real kernel, and gives the names of its errors and the text of what it displays."""
    manager, client = start_new_kernel(
        kernel_name=CURRENT_ENV_KERNEL_NAME, cwd=str(tmp_path_factory.mktemp("cells"))
    )

    def run(source):
        messages = []
        client.execute_interactive(source, output_hook=messages.append, stop_on_error=False, timeout=120)
        outputs = [each["content"] for each in messages if each["msg_type"] in ("error", "display_data")]
        outputs = [output for output in outputs if output.get("data") != {}]  # the place for a widget's note
        return [output.get("ename") or output["data"]["text/plain"] for output in outputs]

    run("from workbench import asc, exercises")
    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"def triple(x, y, size:\n    pass\n{CHECK}", ["SyntaxError", CARD]),
        (f"def triple(x, y, size):\npass\n{CHECK}", ["IndentationError", CARD]),
        (f"@asc.jti\ndef triple(x, y, size): pass\n{CHECK}", ["AttributeError", CARD]),
        (f"def triple(x, y, size): pass\n{CHECK}\n1 / 0", ["ZeroDivisionError"]),
        (f"raise KeyboardInterrupt\n{CHECK}", ["KeyboardInterrupt"]),
        ('exercises.check("unknown", None)', ["KeyError"]),
        ("1 / 0", ["ZeroDivisionError"]),
    ],
)
def test_a_cell_that_never_reaches_its_check_still_shows_the_card(shown, source, expected):
    assert shown(source) == expected
