import argparse

import catalogue
import numpy as np
import pytest
from kernels import run_add

import workbench as wb
from workbench import asc, cli
from workbench.messages import Mistake, in_cpp, languages, say, say_count, templates


@pytest.fixture(scope="module")
def quoted():
    """A catalogue in which every text is the English one between « and »."""
    entries = [entry for entries in catalogue.extract().values() for entry in entries.values()]
    return {catalogue.key(entry): f"«{entry.msgid_plural or entry.msgid}»" for entry in entries}


@pytest.fixture
def translated(quoted, monkeypatch):
    monkeypatch.setattr(languages, "catalogue", lambda language, has_ids: quoted)


def test_a_verdict_and_a_summary_are_translated(translated):
    run = wb.launch(lambda: None).expect(np.ones(4), 1)
    assert run.outcome == "✓ «matches NumPy exactly»"
    assert run.summary.endswith("«0 transfers»")
    assert "«<lambda>, 1 cores of" in repr(run)


def test_an_error_is_translated(translated):
    with pytest.raises(ValueError, match=r"^«unknown pipe 'W'; choose from S, .*»$"):
        run_add().busy_cycles("W")


def test_a_finding_and_its_hint_are_translated(translated):
    class Narrow(asc.TilingData):
        size: asc.uint8

    with pytest.raises(wb.KernelError) as caught:
        Narrow(size=300)
    finding = caught.value.finding
    assert finding.rule == "field-range"
    assert finding.message.startswith("«Narrow.size is set to 300, and uint8 holds only 0 to 255.")
    assert finding.hint == "«Give the field a wider type.»"


def test_what_a_catalogue_lacks_stays_in_english(translated):
    assert say("test/new", "{size} is new", size=3) == "3 is new"
    assert say_count("test/tiles", "{count} tile", "{count} tiles", 2) == "2 tiles"


def test_names_are_spelled_in_the_learners_language():
    mistake = Mistake(
        "test/names", "{call} of {name} has no {field.block_len}.", "Try {api.enque} or {other_call}."
    )

    def words():
        statement = mistake(call="data_copy_pad", name="x_local", other_call="free_tensor")
        return statement.message, statement.hint

    with in_cpp():
        assert words() == ("DataCopyPad of x_local has no blockLen.", "Try EnQue or FreeTensor.")
    assert words() == ("data_copy_pad of x_local has no block_len.", "Try enque or free_tensor.")


@pytest.mark.parametrize("flag", [["--language", "zh"], ["--language=zh"]])
def test_help_follows_the_flag_and_argparse_is_left_as_it_was(flag, monkeypatch, capsys):
    words = {"zh": {("argparse/usage", "usage:"): "用法"}, "en": {}}
    monkeypatch.setattr(languages, "catalogue", lambda language, has_ids: words[language])
    monkeypatch.setenv(languages.VARIABLE, "en")
    before = dict(vars(argparse))
    try:
        with pytest.raises(SystemExit):
            cli.main(["init", *flag, "--help"])
    finally:
        languages.choose("en")
    assert capsys.readouterr().out.startswith("用法 workbench init")
    assert vars(argparse) == before


def test_chinese_words_in_a_field_take_no_spaces(monkeypatch):
    monkeypatch.setattr(templates, "look_up", lambda *_: "已在 {place} 释放")
    assert say("test/freed", "freed at {place}", place="第 5 行") == "已在第 5 行释放"
    assert say("test/freed", "freed at {place}", place="add.cpp:5") == "已在 add.cpp:5 释放"
