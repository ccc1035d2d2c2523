"""The Chinese catalogues are whole, fresh, and keep the placeholders of their English."""

import ast
import re

import catalogue
import pytest

WANTED = catalogue.extract()
names = pytest.mark.parametrize("name", WANTED)


def test_there_is_no_other_catalogue():
    assert {path.stem for path in catalogue.path_of("messages").parent.iterdir()} == set(WANTED)


@names
def test_nothing_is_missing(name):
    stored = catalogue.stored(name)
    done = {key for key, entry in stored.items() if catalogue.translation(entry) and not entry.fuzzy}
    assert not WANTED[name].keys() - done, "run `make messages`, and translate what is left"


@names
def test_nothing_is_stale(name):
    stored, wanted = catalogue.stored(name), WANTED[name]
    stale = [
        key for key in stored if key not in wanted or stored[key].msgid_plural != wanted[key].msgid_plural
    ]
    assert not stale, "the English has changed: run `make messages`"


@names
def test_placeholders_are_kept(name):
    wrong = []
    for key, entry in catalogue.stored(name).items():
        is_template = catalogue.TEMPLATE in entry.flags
        english, chinese = entry.msgid_plural or entry.msgid, catalogue.translation(entry)
        if catalogue.placeholders(english, is_template) != catalogue.placeholders(chinese, is_template):
            wrong.append(key)
    assert not wrong


def test_a_changed_placeholder_is_noticed():
    english = catalogue.placeholders("{size:,} B in `x`, see [6](06_tiling.ipynb)", True)
    assert english == catalogue.placeholders("`x` 中有 {size:,} B，见[第 6 章](06_tiling.ipynb)", True)
    for wrong in ("{size} `x` [6](06_tiling.ipynb)", "{size:,} `y` [6](06_tiling.ipynb)", "{size:,} `x`"):
        assert english != catalogue.placeholders(wrong, True)


@pytest.mark.parametrize("path", catalogue.CHAPTERS, ids=lambda path: path.stem)
def test_no_f_string_holds_prose(path):
    """Such a text could not be looked up. It needs `wb.translate`."""
    found = [node for tree in catalogue.python_cells(path) for node in ast.walk(tree)]
    texts = [
        " 0 ".join(part.value for part in node.values if isinstance(part, ast.Constant))
        for node in found
        if isinstance(node, ast.JoinedStr)
    ]
    assert not [
        text for text in texts if re.search(r"(?<![\w./])[a-z]{3,}(?![\w./(=])", text) and "__" not in text
    ]
