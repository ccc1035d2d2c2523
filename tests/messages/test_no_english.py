"""In a language that has no Latin letters, all that is left of them must be names, code and units."""

import html
import json
import re
from contextlib import suppress
from pathlib import Path

import cube_kernels
import kernels
import numpy as np
import pytest
from cube_kernels import run_matmul, run_mixed
from kernels import run_add

import workbench as wb
from workbench import asc, cli, exercises
from workbench.cli.check_marks import Row, table
from workbench.figures import report as html_report
from workbench.figures.canvas import Canvas
from workbench.messages import languages, widths

CHAPTER = {
    "Small tiles",
    "Much larger tiles",
    "Is it faster?",
    "Which one wins?",
    "Each copy has a cost.",
    "Time taken",
}
CHAPTER |= {
    text for each in exercises.EXERCISES.values() for text in (each.task, *each.hints, each.reasoning)
}
SOURCES = [Path(file).read_text("utf-8") for file in (__file__, kernels.__file__, cube_kernels.__file__)]
SOURCES += [text for each in exercises.EXERCISES.values() for text in (each.starter, each.answer)]
CODE = sorted(
    {line.strip() for text in SOURCES for line in text.splitlines() if "(" in line}, key=len, reverse=True
)
NAMES = {
    *asc.__all__,
    "enque",
    "deque",
    "KiB",
    "MiB",
    "Vector",
    "Cube",
    "Zz",
    "Zn",
    "src",
    "dst",
    "nan",
    "copied",
}
SHOWN = {"text", "hovertext", "hovertemplate", "ticktext", "hint", "idle", "labels", "head"}  # keys of a plot


def foreign(text):
    """Each word becomes one Chinese character. Fields and tags stay."""
    return re.sub(
        r"(\{[^{}]*\}|</?b>|<br>)|[A-Za-z]\w*",
        lambda found: found[1] or ("后" if found[0] == "after" else "字"),
        text,
    )


class Foreign:
    def get(self, key):
        message_id, text = key
        return foreign(text) if message_id or text in CHAPTER else None


@pytest.fixture(autouse=True)
def translated(monkeypatch):
    monkeypatch.setattr(languages, "catalogue", lambda language, has_ids: Foreign())


def english(*texts, names=""):
    """The words that are neither translated nor names. Anything with a digit, a dot or an underscore is a name."""
    text = re.sub(r"(?s)<(style|script)>.*?</\1>|<!--.*?-->|%\{[^}]*\}", " ", "\n".join(texts))
    tips = " ".join(re.findall(r'title="([^"]*)"', text))
    text = html.unescape(re.sub(r"</?(?:[a-z]+\d?|!DOCTYPE html)(?: [a-z-]+=[^>]*)?>", " ", text) + tips)
    assert "字" in text
    for line in CODE:
        text = text.replace(line, " ")
    text = re.sub(
        r"(?m)(asc|self)\.\w+\(.*$|\S*\.py\b|--[a-z-]+", " ", text
    )  # a line that was cut short, a file, a flag
    words = set(re.findall(r"(?a)(?<![\w.-])[A-Za-z][a-z-]+[A-Za-z]?(?![\w-])", text))
    return words - NAMES - set(names.split())


def shown(spec, is_shown=False):
    """The texts that a reader of a plot sees."""
    if isinstance(spec, dict):
        if spec.get("layout", {}).get("showlegend"):
            yield from (trace.get("name", "") for trace in spec["data"])
        for key, value in spec.items():
            yield from shown(value, key in SHOWN or (key == "y" and spec.get("type") == "bar"))
    elif isinstance(spec, list):
        for value in spec:
            yield from shown(value, is_shown)
    elif is_shown and isinstance(spec, str):
        yield spec


def of_widget(widget):
    if isinstance(widget, Canvas):
        yield from shown(json.loads(widget.scene))
        yield from (text for key, text in widget.words.items() if key != "language")
    yield from (getattr(widget, name, "") for name in ("description", "placeholder"))
    yield from getattr(widget, "_options_labels", ())
    if type(widget).__name__ == "HTML":
        yield widget.value
    for child in getattr(widget, "children", ()):
        yield from of_widget(child)


class Plan(asc.TilingData):
    a: asc.uint8
    b: asc.uint32
    c: asc.uint16


def copied(x, z):
    local = kernels.scratch(asc.TPipe(), x.dtype, 64)
    asc.data_copy(local, kernels.gm(x), 64)
    asc.data_copy(kernels.gm(z), local, 64)


def faulty():
    """Two cores write the same half of the output, with a race."""
    z = np.zeros(128, np.float16)
    return wb.launch(copied, kernels.random(128), z, cores=2, outputs=[z]).expect(z, 1)


def tiled(tile=128, buffers=2):
    return run_add(size=2048 if tile < 2048 else 2 * tile, tile=tile, buffers=buffers, cores=2)


def both():
    return {"Small tiles": tiled(128), "Much larger tiles": tiled(512)}


RUNS = {
    "vector": both,
    "cube": run_matmul,
    "mixed": run_mixed,
    "faulty": faulty,
    "long": lambda: run_add(65536, 16),
}
OF_A_RUN = ["coverage", "dataflow", "memory_map", "memory_use", "tile_map", "timeline"]
FIGURES = {
    "instruction": lambda: wb.figures.instruction(both()),
    "fractals": wb.figures.fractals,
    "roofline": lambda: wb.figures.roofline({"Small tiles": run_matmul(), "Much larger tiles": tiled()}),
    "struct_bytes": lambda: wb.figures.struct_bytes(Plan(a=1, b=2, c=3)),
    "sweep": lambda: wb.sweep(tiled, tile=[128, 65536], buffers={"Small tiles": 1}),
    "lines": lambda: wb.figures.lines(
        [1, 2],
        {"Small tiles": [1, 2]},
        "Time taken",
        "Time taken",
        marks={"Much larger tiles": 1},
        title="Time taken",
    ),
    "bars": lambda: wb.figures.bars(
        {"Small tiles": {"Much larger tiles": 1}}, "Time taken", title="Time taken"
    ),
}
LEARNERS = "tile buffers buffer local Plan self source"  # names in these tests' own code
RULES = "race core-conflict unwritten-output capacity"


def english_of(figure):
    return english(*shown(json.loads(figure.to_json())), *figure._caption, names=f"{LEARNERS} {RULES}")


def test_the_search_finds_english():
    assert english("字 <b>moved</b> no data_copy of 2 KiB") == {"moved", "no", "of"}
    assert {*OF_A_RUN, *FIGURES} == set(wb.figures.__all__)


@pytest.mark.parametrize("kind", RUNS)
def test_figures_of_a_run(kind):
    run = RUNS[kind]()
    left = {name: english_of(getattr(wb.figures, name)(run)) for name in OF_A_RUN}
    assert not {name: words for name, words in left.items() if words}


@pytest.mark.parametrize("name", FIGURES)
def test_other_figures(name):
    assert not english_of(FIGURES[name]())


def rules_of(*runs):
    return " ".join(finding.rule for run in runs for finding in run.findings)


def test_a_lab_shows_translations_and_keeps_its_keys():
    def experiment(tile=128, buffers=2):
        return {"Small tiles": tiled(tile, buffers), "Much larger tiles": faulty()}

    lab = wb.lab(
        experiment, {"Much larger tiles": {"tile": 65536}}, tile=[128, 256], buffers={"Small tiles": 2}
    )
    assert list(lab.runs) == ["Small tiles", "Much larger tiles"]
    for act in (
        lambda: None,
        lambda: setattr(lab.tab, "value", "profile"),
        lab.presets["Much larger tiles"].click,
    ):
        act()
        assert not english(
            *of_widget(lab), lab._last_result(), names=f"{LEARNERS} {rules_of(*lab.runs.values())}"
        )


def test_profiles():
    runs = both()
    named, pair = wb.profile(runs), wb.profile(*runs.values())
    assert list(named.profiles) == list(runs) and list(pair.profiles) == ["before", "after"]
    for profile in (named, pair, wb.profile(runs["Small tiles"])):
        page = re.sub(r"<code.*?</code>", "", profile._repr_html_())
        assert not english(repr(profile), page, names=f"{LEARNERS} {rules_of(*runs.values())}")


def test_labels_that_would_read_alike_stay_apart():
    runs = {"Small tiles": tiled(128), "Time taken": tiled(512)}
    assert "Small tiles → Time taken" in repr(wb.profile(runs))
    assert len(wb.figures.dataflow(runs)._caption) == 2


def test_predict():
    questions = {
        "Is it faster?": True,
        "Which one wins?": ("Small tiles", ["Small tiles", "Much larger tiles"]),
        "Time taken": 3,
    }
    asked = wb.predict(questions, why=["Each copy has a cost."] * 3)
    menu = asked.children[1]
    for guess, mark in (("Small tiles", "✓"), ("Much larger tiles", "✗")):
        menu.guess.value = guess
        menu.reveal.click()
        assert mark in menu.outcome.value
        assert not english(*of_widget(asked), repr(asked), asked._html_form())


def test_an_exercise():
    exercise = exercises.get("triple")
    names = " ".join(exercises.names())
    for kernel in (exercise.starter, exercise.answer):
        result = exercise.check(kernel)
        card = result._panel()
        card.buttons["Hint"].click()
        card.buttons["Show the answer"].click()
        texts = [re.sub(r"(?s)<pre.*?</pre>", "", text) for text in of_widget(card)]
        assert not english(*texts, repr(result), names=f"{names} {rules_of(result.run)}")
    progress = exercises.progress()
    assert not english(repr(exercise), repr(progress), progress._repr_html_(), names=names)
    assert "字" not in exercise.task


def test_a_verify_report_and_its_page(tmp_path):
    report = wb.verify(lambda x, z: wb.launch(copied, x, z), lambda x: x, dtypes=["float16"], sizes=[64, 128])
    names = " ".join(finding.rule for case in report for finding in case.findings) + f" {LEARNERS}"
    assert not english(repr(report), report._repr_html_(), names=names)
    head, first = repr(report).splitlines()[1:3]
    assert head.startswith("字" + " " * 4 + "字") and first.startswith("half  64")
    html_report.write(tmp_path / "report.html", "字", report, "字")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert not english(page[page.index("<h1>") :], names=names)


def test_the_report_names_its_language(tmp_path, monkeypatch):
    monkeypatch.setattr(languages, "current", lambda: "zh")
    html_report.write_unchecked(tmp_path / "report.html", "字", "字")
    assert '<html lang="zh-CN">' in (tmp_path / "report.html").read_text("utf-8")


COMMANDS = [
    "--help",
    *(f"{command} --help" for command in ("init", "lab", "new", "run", "check")),
    "",
    "x9",
    "init",
    "init x1 x2",
    "init x1",
    "new X1 --input x --output y",
    "run x.cpp --timeout x9",
    "run x.cpp --chip",
    "check x1 --range 1",
    "check x1 --ref x",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_commands(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "60")
    with suppress(SystemExit):
        cli.main(command.split())
    output = "".join(capsys.readouterr())
    assert not english(re.sub(r"\S*/\S*", "", output), names="workbench init lab new run check en zh float")
    if "--help" in command:
        assert max(widths.width(line) for line in output.splitlines() if "[" not in line) <= 60


def test_a_class_is_translated_in_the_terminal_alone():
    rows = [Row("字", status) for status in ("pass", "fail", "error", "timeout", "unchecked")]
    assert not english(table(rows))
    assert rows[0].cells()["status"] == "pass"
