from kernels import chapter, run_add

import workbench as wb


def texts(figure):
    return [text for trace in figure.data if trace.type == "scatter" for text in trace.text or () if text]


def test_a_part_that_two_cores_wrote_is_labelled_once_for_both():
    labels = texts(wb.figures.coverage(chapter("07_debugging", until="crowded = ")["crowded"]))
    assert labels.count("several cores") == 1 and "core 0" not in labels


def test_the_memory_map_explains_the_cursor_only_when_it_has_one():
    run = run_add()
    for time in (None, 300):
        assert any("at the cursor" in text for text in texts(wb.figures.memory_map(run, time=time))) == bool(
            time
        )
