"""The timeline and the player as Chromium paints them, against the same runs made here."""

import pytest
from browser import rendered
from browser.test_jupyterlab import CELLS, expect, write_notebook
from faulty_kernels import run_passes
from kernels import run_add

LABS = {
    "short": "run_add()",
    "long": "run_add(size=2**15, tile=32, cores=1)",
    "passes": "run_passes()",
    "faults": "{rule: run_faulty(rule) for rule in ('overflow', 'uninitialized', 'no-free-buffer')}",
}
# A box is [left, top, right, bottom] on the screen.
READ = """const box = node => { const r = node.getBoundingClientRect(); return [r.left, r.top, r.right, r.bottom] };
const read = lab => {
    const all = selector => [...lab.querySelectorAll(selector)];
    const named = selector => all(selector).map(node => [node.textContent, box(node)]);
    return {
        cycle: Number(lab.querySelector('.wb-clock').textContent.replace(/\\D/g, '')),
        cursor: all('.wb-timeline .wb-layer path').map(node => box(node)[0])[0],
        rows: named('.wb-timeline .ytick text'),
        bars: bars(lab),
        lit: all('.wb-timeline .wb-layer polygon').map(box),
        stepped_bar: all('.wb-timeline .wb-layer .wb-stepped').map(box)[0],
        stepped_pipe: lab.querySelector('.wb-line.wb-stepped .wb-pipe')?.textContent,
        lines: Object.fromEntries(all('.wb-line:has(code)').map(line =>
            [line.firstChild.textContent, line.querySelector('code').textContent])),
        buffers: named('.wb-memory_map .wb-labels [data-name=names] text'),
        lit_buffers: all('.wb-memory_map .wb-layer polygon').map(box),
        marks: all('.wb-timeline .scatterlayer path.point').map(box),
    };
};"""
READ = f"const bars = {rendered.BARS};\n{READ}"


@pytest.fixture(scope="module")
def labs(server, tmp_path_factory):
    cells = [*CELLS[:2], "from faulty_kernels import *", *(f"wb.lab({run})" for run in LABS.values())]
    path = write_notebook(tmp_path_factory.mktemp("timeline") / "timeline.ipynb", cells)
    with server.open(path, (1280, 720)) as notebook:
        notebook.run_all()
        yield dict(zip(LABS, notebook.page.locator(".wb-lab").all(), strict=True))
        assert not notebook.errors()


def seen(lab):
    return lab.evaluate(f"lab => {{ {READ} return read(lab) }}")


def stepped(lab, count):
    """What is seen after each of some presses of Step."""
    press = "lab.querySelector('.wb-next').click()"
    return lab.evaluate(
        f"(lab, length) => {{ {READ} return Array.from({{length}}, () => ({press}, read(lab))) }}", count
    )


def scrubbed(lab, count):
    """What is seen at some evenly spaced places of the scrubber."""
    return lab.evaluate(
        f"""(lab, length) => {{ {READ}
            const scrub = lab.querySelector('.wb-scrub');
            return Array.from({{length}}, (_, i) => {{
                scrub.value = Number(scrub.min) + (scrub.max - scrub.min) * (i + 0.37) / length;
                scrub.dispatchEvent(new Event('input'));
                return read(lab);
            }});
        }}""",
        count,
    )


def row_of(picture, box):
    """The name of the row that a box lies in, if any."""
    middle = (box[1] + box[3]) / 2
    return next((name for name, label in picture["rows"] if label[1] <= middle <= label[3]), None)


def assert_agrees(picture, block):
    """The lines, the lit bars and the lit buffers are those of the instructions under way at the clock's cycle."""
    under_way = [i for i in block.instructions if i.start <= picture["cycle"] < i.end]
    assert picture["lines"] == {i.pipe: i.site.text for i in under_way}
    assert {row_of(picture, box) for box in picture["lit"]} == set(picture["lines"])
    assert all(left - 2 <= picture["cursor"] <= right + 2 for left, _, right, _ in picture["lit"])
    lit = [
        name
        for left, _, right, _ in picture["lit_buffers"]
        for name, label in picture["buffers"]
        if left < (label[0] + label[2]) / 2 < right
    ]
    assert len(lit) == len(set(lit)), "a buffer is lit as both filling and in use"
    assert {r.buffer.name for i in under_way for r in i.reads + i.writes if r.buffer.memory == "UB"} <= set(
        lit
    )


def assert_at_a_bars_start(picture):
    pipe, cursor = picture["stepped_pipe"], picture["cursor"]
    assert row_of(picture, picture["stepped_bar"]) == pipe
    assert picture["stepped_bar"][0] == pytest.approx(cursor, abs=2)
    starts = [bar["box"][0] for bar in picture["bars"] if row_of(picture, bar["box"]) == pipe]
    assert min(abs(start - cursor) for start in starts) <= 2


def test_every_step_and_scrub_shows_what_is_under_the_cursor(labs):
    lab, block = labs["short"], run_add().blocks[0]
    steps = stepped(lab, len(block.instructions))
    for picture in steps:
        assert_at_a_bars_start(picture)
    assert sorted((p["cycle"], p["stepped_pipe"]) for p in steps) == sorted(
        (i.start, i.pipe) for i in block.instructions
    )
    scrubs = scrubbed(lab, 25)
    for picture in steps + scrubs:
        assert_agrees(picture, block)
    assert max(len(picture["lines"]) for picture in steps + scrubs) == 3
    lab.locator(".wb-play").click()
    expect(lab.locator(".wb-clock")).not_to_have_text(f"cycle {scrubs[-1]['cycle']:,}")
    assert_agrees(seen(lab), block)
    lab.locator(".wb-back").click()  # which pauses


def test_a_long_run_agrees_while_merged_and_after_a_zoom(labs):
    lab, block = labs["long"], run_add(size=2**15, tile=32, cores=1).blocks[0]
    timeline = lab.locator(".wb-timeline")
    expect(timeline).to_contain_text("merged")
    for picture in stepped(lab, 3) + scrubbed(lab, 12):
        assert_agrees(picture, block)
    timeline.scroll_into_view_if_needed()
    box, mouse = timeline.bounding_box(), lab.page.mouse
    mouse.move(box["x"] + 300, box["y"] + 60)
    mouse.down()
    mouse.move(box["x"] + 315, box["y"] + 60, steps=3)
    mouse.up()
    expect(lab.locator(".wb-code")).to_contain_text("line by line")
    for picture in stepped(lab, 12):
        assert_at_a_bars_start(picture)
        assert_agrees(picture, block)


def test_a_tile_keeps_its_colour_and_a_barrier_shows(labs):
    picture = seen(labs["passes"])
    on = {
        pipe: [bar for bar in picture["bars"] if row_of(picture, bar["box"]) == pipe]
        for pipe in ("S", "MTE3")
    }
    colours = [bar["fill"] for bar in on["MTE3"]]
    assert len(set(colours)) == 4 and colours == colours[:4] * 3
    assert len(on["S"]) == len(run_passes().blocks[0].by_pipe[0]) == 3
    assert all(tick["stroke"] == tick["fill"] and tick["edge"] == "2px" for tick in on["S"])


def test_marks_sit_on_the_call_at_fault(labs):
    lab = labs["faults"]
    picture = seen(lab)
    assert [row_of(picture, mark) for mark in picture["marks"]] == ["V", "V", None]
    timeline = lab.locator(".wb-plots:has(.wb-timeline)")
    assert any(
        "no-free-buffer" in text and "out_y.alloc_tensor" in text for text in rendered.labels(timeline)
    )
    assert not rendered.flaws(timeline)
