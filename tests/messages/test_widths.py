import textwrap

import pytest

from workbench.figures.theme import plain
from workbench.messages import widths

CHINESE = "队列 x_queue 的缓冲区放不下，请减小 tile_length。然后再运行一次（共 3 次）。" * 3


def test_a_chinese_character_takes_two_columns():
    assert [widths.width(text) for text in ("tile", "✓ 2 × 3", "核 1", "。")] == [4, 7, 4, 2]


def test_a_label_is_cut_by_columns():
    assert [plain(text, 6) for text in ("abcdef", "abcdefg", "一二三", "一二三四")] == [
        "abcdef",
        "abcde…",
        "一二三",
        "一二…",
    ]


def test_a_table_is_aligned_by_columns():
    assert widths.table([["类型", "n"], ["half1", ""], ["a", "1"]]) == ["类型   n", "half1", "a      1"]


@pytest.mark.parametrize("columns", range(16, 40))
def test_wrapping_keeps_every_character_and_every_name(columns):
    lines = widths.wrap(CHINESE, columns)
    assert max(map(widths.width, lines)) <= columns
    assert "".join(lines).replace(" ", "") == CHINESE.replace(" ", "")
    assert sum(line.count("tile_length") for line in lines) == 3
    assert not any(line[0] in "，。）" for line in lines)


def test_english_wraps_as_it_does_in_the_standard_library():
    text = "a well-known kernel → writes twice " * 9
    assert widths.wrap(text, 30) == textwrap.wrap(text, 30)
