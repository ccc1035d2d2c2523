import csv
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from kernels import compiler

import workbench as wb
from workbench import cli
from workbench.cli.check_marks import Row, Sheet, table
from workbench.cli.check_workers import run_apart


def test_a_class_gets_the_same_cases(tmp_path, capsys):
    compiler()
    folder = tmp_path / "class"
    shutil.make_archive(folder / "=1+1", "zip", wb.example("SinhAnySize"))
    shutil.make_archive(folder / os.fsdecode("张三".encode("gbk")), "gztar", wb.example("SinhCustom"))
    (folder / "bad.zip").write_text("PK")
    words = [
        "check",
        folder,
        "--ref",
        "np.sinh(x)",
        "--shape",
        "2048",
        "--shape",
        "2049",
        "--dtype",
        "float16",
    ]
    assert cli.main([*map(str, words), "--csv", f"{tmp_path}/m.csv", "--json", f"{tmp_path}/m.json"]) == 1
    text = (tmp_path / "m.csv").read_text("utf-8")
    assert text.startswith("\ufeff")
    assert [row[:5] for row in csv.reader(text.splitlines()[1:])] == [
        ["'=1+1.zip", "pass", "2", "2", "False"],
        ["bad.zip", "error", "0", "2", "False"],
        ["张三.tar.gz", "fail", "1", "2", "True"],
    ]
    assert json.loads((tmp_path / "m.json").read_text("utf-8"))["submissions"][0]["submission"] == "=1+1.zip"
    assert "1 of 3 submissions pass" in capsys.readouterr().out


@pytest.mark.skipif(not Path("/proc").is_dir(), reason="strays are found on Linux only")
def test_a_crash_or_an_endless_loop_costs_one_item_and_leaves_nothing():
    def work(item, send):
        send(subprocess.Popen(["sleep", "60"], start_new_session=True).pid)
        if item == "crash":
            os._exit(3)
        if item == "loop":
            time.sleep(60)

    endings = sorted(run_apart(work, ["crash", "loop", "fine"], 2, 2))
    assert [(each.timed_out, bool(each.trouble)) for each in endings] == [
        (False, True),
        (True, True),
        (False, False),
    ]
    time.sleep(0.2)
    for ending in endings:
        status = Path(f"/proc/{ending.messages[0]}/status")
        assert not status.exists() or "zombie" in status.read_text()


def test_a_submissions_words_stay_in_its_row_and_other_files_are_kept(tmp_path):
    rows = [Row("a", "error", "x\r\nb,pass\x1b[1A\u2028")]
    sheet = Sheet(tmp_path / "m.csv", is_csv=True)
    for _ in range(2):
        sheet.write(rows, "x")
    assert len(sheet.path.read_text("utf-8").splitlines()) == len(table(rows).splitlines()) == 2
    assert "\x1b" not in table(rows)
    sheet.path.write_text("mine")
    with pytest.raises(ValueError, match="is kept"):
        sheet.write(rows, "x")
