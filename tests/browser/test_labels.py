"""The labels that labels.js writes into a lab's plot, against the same trace as Plotly draws it."""

from importlib.resources import files

import pytest

from workbench.figures import theme

HOSTILE = '<b>x</b> <img src=x onerror="window.ran=1"> &amp; %{y} $a$ </textarea><br>'
DRAW = """async ([trace, layout]) => {
    const graph = document.body.appendChild(document.createElement('div'));
    await Plotly.newPlot(graph, [trace], layout);
    drawLabels(graph, labelsOf([trace], layout));
    const look = node => {
        const {left, top, right, bottom} = node.getBoundingClientRect();
        const words = document.createTreeWalker(node, NodeFilter.SHOW_TEXT), parts = [];
        while (words.nextNode()) {
            const {fill, fontWeight} = getComputedStyle(words.currentNode.parentNode);
            if (words.currentNode.data) parts.push([words.currentNode.data, fill, fontWeight]);
        }
        return {box: [left, top, right, bottom], parts};
    };
    const shown = selector => [...graph.querySelectorAll(selector)].map(look).filter(({box}) => box[2] > box[0]);
    return [shown('.wb-labels text'), shown('.textpoint text')];
}"""


@pytest.fixture(scope="module")
def page(server):
    opened = server.browser.new_page()
    opened.set_content("<body></body>")
    opened.add_script_tag(path=files("plotly") / "package_data" / "plotly.min.js")
    opened.add_style_tag(path=files("workbench.figures") / "canvas.css")
    for name in ("outlines.js", "labels.js"):
        opened.add_script_tag(path=files("workbench.figures") / name)
    yield opened
    opened.close()


def both(page, labels):
    """Ours and Plotly's."""
    axes = {"xaxis": theme.hidden_axis(0, 100), "yaxis": theme.hidden_axis(300, 0)}
    return page.evaluate(DRAW, [labels.trace(), theme.layout(300, width=700, **axes)])


@pytest.mark.parametrize(
    "markup", ["GM", "<b>L1</b>  in use", f"{theme.swatch(theme.GREEN)} a<br>b<br><b>c</b>"]
)
def test_each_label_has_plotlys_place_and_look(page, markup):
    labels = theme.Labels()
    for row, vertical in enumerate(("top", "middle", "bottom"), 1):
        for column, side in enumerate(("left", "center", "right"), 1):
            labels.add(25 * column, 70 * row, markup, f"{vertical} {side}", theme.SERIES[row])
    ours, plotlys = both(page, labels)
    assert len(ours) == len(plotlys) == 9
    for own, reference in zip(ours, plotlys, strict=True):
        assert own["parts"] == reference["parts"]
        assert own["box"] == pytest.approx(reference["box"], abs=1)


def test_a_label_outside_the_axes_or_without_words_is_left_out(page):
    labels = theme.Labels()
    for x, y, text in ((0, 0, "corner"), (101, 9, "right"), (9, -1, "above"), (9, 9, "")):
        labels.add(x, y, text)
    ours, plotlys = both(page, labels)
    assert [label["parts"][0][0] for label in ours] == ["corner"]
    assert len(plotlys) == 1


def test_a_learners_text_stays_text(page):
    labels = theme.Labels()
    labels.add(50, 50, theme.plain(HOSTILE))
    (label,), _ = both(page, labels)
    assert [text for text, _, _ in label["parts"]] == [HOSTILE]
    assert page.evaluate("window.ran") is None
