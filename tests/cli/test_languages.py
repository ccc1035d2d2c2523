"""The chapters and the commands in Chinese."""

import json
import os
import re
import subprocess
import sys

import pytest

CHINESE = re.compile(r"[\u4e00-\u9fff]")
CLAIM = (
    "import workbench as wb; wb.claim('It matches np.where', True); print(wb.launch(lambda: None).outcome)"
)


@pytest.fixture
def python(checkout, tmp_path):
    def run(*words, folder=".", **variables):
        environment = {name: value for name, value in os.environ.items() if name != "WORKBENCH_LANGUAGE"}
        environment |= {"PYTHONPATH": str(checkout), "PYTHONUTF8": "1", **variables}
        command = [sys.executable, *words]
        return subprocess.run(
            command, cwd=tmp_path / folder, env=environment, capture_output=True, encoding="utf-8"
        )

    return run


def cells(path, kind):
    found = json.loads(path.read_text("utf-8"))["cells"]
    return ["".join(cell["source"]) for cell in found if cell["cell_type"] == kind]


def test_chinese_chapters_have_the_same_code_and_set_the_language(python, checkout, tmp_path):
    assert CHINESE.search(python("-m", "workbench", "init", "zh", "--language", "zh").stdout)
    for english in (checkout / "notebooks").glob("*.ipynb"):
        chinese = tmp_path / "zh" / english.name
        assert cells(chinese, "code") == cells(english, "code")
        assert all(CHINESE.search(text) for text in cells(chinese, "markdown"))
    claim, outcome = python("-c", CLAIM, folder="zh").stdout.splitlines()
    assert CHINESE.search(claim) and CHINESE.search(outcome)
    assert not CHINESE.search(python("-c", CLAIM, folder="zh", WORKBENCH_LANGUAGE="en").stdout)


def test_the_environment_sets_the_language_of_a_command(python):
    assert not CHINESE.search(python("-m", "workbench", "--help").stdout)
    assert CHINESE.search(python("-m", "workbench", "--help", WORKBENCH_LANGUAGE="zh_CN").stdout)
    refused = python("-m", "workbench", "init", "x", WORKBENCH_LANGUAGE="fr")
    assert refused.returncode == 2 and "there is no language 'fr'" in refused.stderr
