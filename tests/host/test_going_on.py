import pytest

import workbench as wb
from workbench import asc


def stops():
    asc.wait_flag(asc.HardEvent.MTE2_V, 0)


def slips():
    return 1 // 0


def test_a_stop_comes_back_as_its_run():
    with wb.keep_going():
        run = wb.launch(stops)
    assert run.stopped and not run.passed and run.findings[0].rule == "flag"
    with pytest.raises(wb.KernelError):
        wb.launch(stops)


def test_a_python_error_is_a_finding_at_its_line():
    (finding,) = wb.keep_going()(wb.launch)(slips).findings
    assert finding.site.text == "return 1 // 0" and "ZeroDivisionError" in finding.message
    with pytest.raises(ZeroDivisionError):
        wb.launch(slips)


def test_a_bad_launch_still_raises():
    with wb.keep_going(), pytest.raises(ValueError, match="cores"):
        wb.launch(stops, cores=0)


def test_a_claim_prints_a_tick_only_when_it_holds(capsys):
    wb.claim("One is less than two", 1 < 2)
    wb.claim("Two is less than one", 2 < 1)
    true, false = capsys.readouterr().out.splitlines()
    assert true == "✓ One is less than two" and false.startswith("✗ Not true")
